name: a ReplicaSet whose pods are refused says so, until it has them
steps:
  - apply: ../manifests/workers.yaml
  - patch: # only a pod's finalizers are validated, not a template's
      object: replicaset/workers
      merge: {spec: {replicas: 3, template: {metadata: {finalizers: [not a name]}}}}
  - wait: 2s
  - expect:
      object: replicaset/workers
      matches: {status: {replicas: 2, conditions: [{type: ReplicaFailure, status: "True", reason: FailedCreate}]}}
  - patch: {object: replicaset/workers, merge: {spec: {template: {metadata: {finalizers: null}}}}}
  - expect: {object: replicaset/workers, matches: {status: {replicas: 3, conditions: []}}}

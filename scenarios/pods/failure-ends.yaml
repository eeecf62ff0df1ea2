name: a ReplicaSet that no longer wants the refused pod has no failure
steps:
  - apply: ../manifests/workers.yaml
  - patch: {object: replicaset/workers, merge: {spec: {replicas: 3, template: {metadata: {finalizers: [not a name]}}}}}
  - expect: {object: replicaset/workers, matches: {status: {conditions: [{type: ReplicaFailure}]}}}
  - patch: {object: replicaset/workers, merge: {spec: {replicas: 2}}}
  - expect: {object: replicaset/workers, matches: {status: {conditions: []}}}

name: a ReplicaSet uses a changed template for new pods only
steps:
  - apply: ../manifests/workers.yaml
  - wait: 2s
  - patch:
      object: replicaset/workers
      merge:
        spec:
          replicas: 3
          template: {metadata: {labels: {shift: night}, annotations: {example.com/note: late}}}
  - expect: {object: pods -l shift=night, count: 1, matches: {metadata: {annotations: {example.com/note: late}}}}
  - expect: {object: replicaset/workers, matches: {status: {replicas: 3, fullyLabeledReplicas: 1, observedGeneration: 2}}}

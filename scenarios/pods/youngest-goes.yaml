name: of pods that are alike, the youngest goes
explore: {mayDiffer: [{object: pods}, {object: replicasets}]} # a fault changes how old the pods are
steps:
  - apply: ../manifests/workers.yaml
  - wait: 2s
  - wait: 6s
  - patch: {object: replicaset/workers, merge: {spec: {replicas: 4, template: {metadata: {labels: {age: young}}}}}}
  - wait: 2s
  - expect: {object: replicaset/workers, matches: {status: {readyReplicas: 4}}}
  - patch: {object: replicaset/workers, merge: {spec: {replicas: 2}}}
  - wait: 2s
  - expect: {object: pods -l age=young, absent: true}

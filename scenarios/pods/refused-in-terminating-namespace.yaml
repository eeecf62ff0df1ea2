name: a pod that a terminating namespace refuses is no failure of its ReplicaSet
namespace: shop
steps:
  - apply: ../manifests/workers.yaml
  - wait: 2s
  - patch: {object: replicaset/workers, merge: {metadata: {finalizers: [example.com/hold]}}}
  - delete: namespace/shop
  - patch: {object: replicaset/workers, merge: {spec: {replicas: 3}}}
  - patch: {object: replicaset/workers, merge: {spec: {replicas: 4}}}
  - expect: {object: replicaset/workers, matches: {spec: {replicas: 4}, status: {conditions: []}}}

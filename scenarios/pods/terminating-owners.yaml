name: a Deployment or ReplicaSet that is being deleted only keeps its status
steps:
  - apply: ../manifests/web.yaml
  - wait: 2s
  - patch: {object: deployment/web, merge: {metadata: {finalizers: [example.com/hold]}}}
  - delete: deployment/web
  - patch: {object: deployment/web, merge: {spec: {replicas: 6}}}
  - patch: {object: replicasets, merge: {metadata: {finalizers: [example.com/hold]}}}
  - delete: replicasets
  - delete: pods --first 1
  - wait: 2s
  - expect: {object: pods, count: 3}
  - expect: {object: replicasets, matches: {spec: {replicas: 4}, status: {replicas: 3}}}
  - expect: {object: deployment/web, matches: {status: {replicas: 3, unavailableReplicas: 1}}}

name: a Deployment whose ReplicaSet's name is taken draws another
steps:
  - apply: ../manifests/web.yaml
  - wait: 2s
  - patch: {object: replicasets, merge: {metadata: {labels: {app: other}}}}
  - expect: {object: replicasets -l app=other, matches: {metadata: {ownerReferences: []}}}
  - expect: {object: replicasets -l app=web, count: 1}
  - expect: {object: deployment/web, matches: {status: {collisionCount: 1}}}

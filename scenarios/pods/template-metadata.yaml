name: a change to the template's metadata alone is a new revision
steps:
  - apply: ../manifests/web.yaml
  - wait: 2s
  - patch: {object: deployment/web, merge: {spec: {replicas: 1}}}
  - patch: {object: deployment/web, merge: {spec: {template: {metadata: {labels: {tier: front}}}}}}
  - expect: {object: replicasets, count: 2}
  - patch: {object: deployment/web, merge: {spec: {template: {metadata: {annotations: {restarted: "1"}}}}}}
  - expect: {object: replicasets, count: 3}
  - patch: {object: deployment/web, merge: {spec: {template: {metadata: {labels: {tier: null}}}}}}
  - expect: {object: replicasets, count: 4}
  - patch: {object: deployment/web, merge: {spec: {template: {metadata: {name: named}}}}}
  - expect: {object: replicasets, count: 5}
  - wait: 3s
  - expect: {object: pods, matches: {metadata: {labels: {tier: null}, annotations: {restarted: "1"}}}}

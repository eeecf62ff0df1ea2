name: a broken release that overtakes the first one leaves nothing to fall back on
steps:
  - fault: {type: slow, reconciler: deployment, for: 1s}
  - apply: ../manifests/web.yaml
  - patch: {object: deployment/web, json: [{op: replace, path: /spec/template/spec/containers/0/image, value: "web:broken"}]}
  - wait: 1m
  - expect: {object: replicasets, count: 1}
  - expect: {object: endpoints/web, matches: {subsets: [{addresses: []}]}}

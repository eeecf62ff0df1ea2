name: a weight that is no number is left out
invariants:
  - {name: no record has a null, object: cm/skupper-services, cel: "!self.data.web.contains('null')"}
steps:
  - apply: ../../../scenarios/manifests/proxied-deployments.yaml
  - patch: {object: deploy/web-v1, merge: {metadata: {annotations: {skupper.io/weight: heavy}}}}

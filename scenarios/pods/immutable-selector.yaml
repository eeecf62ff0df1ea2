name: a Deployment's selector cannot change
steps:
  - apply: ../manifests/web.yaml
  - patch:
      object: deployment/web
      merge: {spec: {selector: {matchLabels: {app: shop}}, template: {metadata: {labels: {app: shop}}}}}
  - expect: {refused: Invalid}

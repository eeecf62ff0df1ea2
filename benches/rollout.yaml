name: three replicas behind a Service are rolled out anew
steps:
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 3
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec: {containers: [{name: app, image: "example.com/web:1"}]}
      - {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}
  - wait: 2s
  - patch: {object: deployment/web, json: [{op: replace, path: /spec/template/spec/containers/0/image, value: "example.com/web:2"}]}
  - wait: 10s
  - expect: {object: deployment/web, matches: {status: {updatedReplicas: 3, availableReplicas: 3}}}

name: a pod is available only once it has been ready for minReadySeconds
steps:
  - apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        replicas: 1
        minReadySeconds: 25
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers: [{name: app, image: "example.com/web:1", ports: [{name: http, containerPort: 8080}]}]
  - wait: 2s
  - expect:
      object: deployment/web
      matches: {status: {readyReplicas: 1, availableReplicas: null}}
  - wait: 24s
  - expect:
      object: deployment/web
      matches: {status: {availableReplicas: 1}}

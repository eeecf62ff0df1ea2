name: only as many old ReplicaSets are kept as the history limit says
steps:
  - apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        replicas: 1
        revisionHistoryLimit: 1
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers: [{name: app, image: "example.com/web:1", ports: [{name: http, containerPort: 8080}]}]
  - wait: 2s
  - patch:
      object: deployment/web
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/web:2"}]}}}}
  - wait: 3s
  - patch:
      object: deployment/web
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/web:3"}]}}}}
  - wait: 3s
  - expect: {object: replicasets, count: 2}
  - expect:
      object: replicasets
      count: 0
      matches: {metadata: {annotations: {deployment.kubernetes.io/revision: "1"}}}

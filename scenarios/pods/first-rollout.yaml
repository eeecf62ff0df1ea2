name: a Deployment in an empty cluster rolls out and serves
steps:
  - apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        replicas: 1
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers: [{name: app, image: "example.com/web:1", ports: [{name: http, containerPort: 8080}]}]
  - apply:
      apiVersion: v1
      kind: Service
      metadata: {name: web}
      spec: {selector: {app: web}, ports: [{port: 80, targetPort: http}]}
  - wait: 2s
  - expect:
      object: deployment/web
      matches: {status: {availableReplicas: 1, conditions: [{type: Available, status: "True"}, {reason: NewReplicaSetAvailable}]}}
  - expect:
      object: endpoints/web
      matches: {subsets: [{addresses: [{}], ports: [{port: 8080}]}]}
  - snapshot: serving

name: a slice holds at most 100 endpoints, and one pod's change rewrites one slice
steps:
  - apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: big}
      spec:
        replicas: 130
        selector: {matchLabels: {app: big}}
        template:
          metadata: {labels: {app: big}}
          spec:
            containers: [{name: app, image: "example.com/big:1", ports: [{name: http, containerPort: 8080}]}]
  - wait: 10s
  - apply:
      apiVersion: v1
      kind: Service
      metadata: {name: big}
      spec: {selector: {app: big}, ports: [{port: 80}]}
  - expect:
      object: endpointslices -l kubernetes.io/service-name=big
      count: 2
      matches: {metadata: {generation: 1}}
  - world: {unready: pods -l app=big --first 1}
  - expect:
      object: endpointslices -l kubernetes.io/service-name=big
      count: 1
      matches: {metadata: {generation: 1}}
  - expect:
      object: endpointslices -l kubernetes.io/service-name=big
      count: 1
      matches: {metadata: {generation: 2}}

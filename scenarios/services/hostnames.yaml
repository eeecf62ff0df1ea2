name: a pod's hostname is published only by the Service that is its subdomain
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: db-0, labels: {app: db}}
      spec:
        hostname: db-0
        subdomain: db
        containers: [{name: app, image: "example.com/app:1"}]
  - apply:
      apiVersion: v1
      kind: Service
      metadata: {name: db}
      spec: {selector: {app: db}, clusterIP: None, ports: [{port: 5432}]}
  - apply:
      apiVersion: v1
      kind: Service
      metadata: {name: db-read}
      spec: {selector: {app: db}, ports: [{port: 5432}]}
  - wait: 2s
  - expect:
      object: endpoints/db
      matches: {subsets: [{addresses: [{hostname: db-0}], ports: [{port: 5432}]}]}
  - expect:
      object: endpointslices -l kubernetes.io/service-name=db
      matches: {endpoints: [{hostname: db-0}]}
  - expect:
      object: endpoints/db-read
      matches: {subsets: [{addresses: [{hostname: null, targetRef: {name: db-0}}]}]}

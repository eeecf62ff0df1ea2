name: a named port may belong to a sidecar, but not to an init container that ends
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: meshed, labels: {app: meshed}}
      spec:
        initContainers:
          - {name: setup, image: "example.com/setup:1", ports: [{name: proxy, containerPort: 1111}]}
          - {name: proxy, image: "example.com/proxy:1", restartPolicy: Always, ports: [{name: proxy, containerPort: 2222}]}
        containers: [{name: app, image: "example.com/app:1"}]
  - apply:
      apiVersion: v1
      kind: Service
      metadata: {name: meshed}
      spec: {selector: {app: meshed}, ports: [{port: 80, targetPort: proxy}]}
  - wait: 2s
  - expect:
      object: endpoints/meshed
      matches: {subsets: [{ports: [{port: 2222}]}]}

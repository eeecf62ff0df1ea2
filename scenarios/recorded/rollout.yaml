name: the workload of the recording `rollout`
namespace: shop
steps:
  - apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: cart}
      spec:
        replicas: 4
        selector: {matchLabels: {app: cart}}
        template:
          metadata: {labels: {app: cart}}
          spec:
            containers: [{name: app, image: "example.com/cart:1", ports: [{name: http, containerPort: 8080}]}]
  - apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        replicas: 2
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers: [{name: app, image: "example.com/web:1", ports: [{name: http, containerPort: 8080}]}]
  - apply:
      apiVersion: v1
      kind: Service
      metadata: {name: cart}
      spec: {selector: {app: cart}, ports: [{name: http, port: 80, targetPort: http}]}
  - apply:
      apiVersion: v1
      kind: Service
      metadata: {name: cart-peers}
      spec: {selector: {app: cart}, clusterIP: None, ports: [{name: http, port: 8080}]}
  - apply:
      apiVersion: v1
      kind: Service
      metadata: {name: web}
      spec: {selector: {app: web}, type: NodePort, ports: [{port: 443, targetPort: 8080}]}
  - wait: 3s
  - patch:
      object: deployment/cart
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/cart:2"}]}}}}
  - wait: 5s
  - patch:
      object: deployment/cart
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/cart:broken"}]}}}}
  - wait: 8s
  - patch:
      object: deployment/cart
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/cart:2"}]}}}}
  - wait: 5s
  - patch: {object: deployment/web, subresource: scale, merge: {spec: {replicas: 5}}}
  - wait: 3s
  - patch: {object: deployment/web, subresource: scale, merge: {spec: {replicas: 3}}}
  - wait: 3s
  - world: {unready: pods -l app=web --first 1}
  - wait: 3s
  - world: {ready: pods -l app=web --first 1}
  - world: {unready: pods -l app=cart --first 1}
  - wait: 8s
  - expect:
      object: deployment/cart
      matches: {status: {updatedReplicas: 4, availableReplicas: 3}}

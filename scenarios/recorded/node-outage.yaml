name: the workload of the recording `node-outage`
namespace: shop
steps:
  - apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: cart}
      spec:
        replicas: 6
        selector: {matchLabels: {app: cart}}
        template:
          metadata: {labels: {app: cart}}
          spec:
            tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 15}]
            containers: [{name: app, image: "example.com/cart:1", ports: [{name: http, containerPort: 8080}]}]
  - apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        replicas: 3
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers: [{name: app, image: "example.com/web:1", ports: [{name: http, containerPort: 8080}]}]
  - apply:
      apiVersion: v1
      kind: Service
      metadata: {name: cart}
      spec: {selector: {app: cart}, ports: [{port: 80, targetPort: http}]}
  - apply:
      apiVersion: v1
      kind: Service
      metadata: {name: web}
      spec: {selector: {app: web}, ports: [{port: 80, targetPort: http}]}
  - wait: 3s
  - world: {silent: node/node-2}
  - wait: 90s
  - expect:
      object: deployment/cart
      matches: {status: {availableReplicas: 6}}
  - expect:
      object: deployment/web
      matches: {status: {availableReplicas: 2}}
  - world: {back: node/node-2}
  - wait: 20s
  - world: {silent: node/node-3}
  - delete: node/node-3
  - wait: 93s
  - expect: {object: pods --field-selector spec.nodeName=node-3, absent: true}

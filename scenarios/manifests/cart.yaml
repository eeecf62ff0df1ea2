# A Service and the two pods behind it.
apiVersion: v1
kind: Service
metadata: {name: cart}
spec:
  selector: {app: cart}
  ports: [{name: http, port: 80, targetPort: http}]
---
apiVersion: v1
kind: Pod
metadata: {name: cart-0, labels: {app: cart}}
spec:
  nodeName: node-1
  containers: [{name: app, image: "example.com/cart:1", ports: [{name: http, containerPort: 8080}]}]
---
apiVersion: v1
kind: Pod
metadata: {name: cart-1, labels: {app: cart}}
spec:
  nodeName: node-2
  containers: [{name: app, image: "example.com/cart:1", ports: [{name: http, containerPort: 8080}]}]

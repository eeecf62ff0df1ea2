apiVersion: apps/v1
kind: Deployment
metadata:
  name: web-v1
  annotations: {skupper.io/proxy: http, skupper.io/address: web}
spec:
  selector: {matchLabels: {app: web-v1}}
  template:
    metadata: {labels: {app: web-v1}}
    spec:
      containers: [{name: web, image: "web:1", ports: [{containerPort: 8080}]}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web-v2
  annotations: {skupper.io/proxy: http, skupper.io/address: web}
spec:
  selector: {matchLabels: {app: web-v2}}
  template:
    metadata: {labels: {app: web-v2}}
    spec:
      containers: [{name: web, image: "web:2", ports: [{containerPort: 8080}]}]

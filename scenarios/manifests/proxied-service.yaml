apiVersion: v1
kind: Service
metadata:
  name: web
  annotations: {skupper.io/proxy: http}
spec:
  selector: {app: web}
  ports: [{port: 80, targetPort: 8080}]
---
apiVersion: v1
kind: Pod
metadata: {name: web-0, labels: {app: web}}
spec:
  containers: [{name: web, image: "web:0"}]

apiVersion: v1
kind: Service
metadata:
  name: web
  labels: {mirror.semaphore.uw.io/global-service: "true"}
spec:
  selector: {app: web}
  ports: [{port: 80}]
---
apiVersion: v1
kind: Pod
metadata: {name: web-0, labels: {app: web}}
spec:
  containers: [{name: web, image: "web:1"}]

# A ReplicaSet of two pods.
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: workers}
spec:
  replicas: 2
  selector: {matchLabels: {app: worker}}
  template:
    metadata: {labels: {app: worker}}
    spec:
      containers: [{name: app, image: "example.com/worker:1"}]

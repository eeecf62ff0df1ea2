# A DaemonSet for every node.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      terminationGracePeriodSeconds: 2
      containers:
        - name: app
          image: example.com/agent:1
          readinessProbe: {httpGet: {port: 8080}, periodSeconds: 1}

apiVersion: example.com/v1
kind: Greeter
metadata: {name: hello}
spec: {greeting: Hello, replicas: 2}

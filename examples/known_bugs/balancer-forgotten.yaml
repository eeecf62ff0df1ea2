name: a load balancer goes with its Service
steps:
  - apply: {apiVersion: v1, kind: Service, metadata: {name: shop}, spec: {type: LoadBalancer, ports: [{port: 443}]}}
  - wait: 1m
  - delete: svc/shop

name: a Service that is created again has one load balancer
steps:
  - apply: &service {apiVersion: v1, kind: Service, metadata: {name: shop}, spec: {type: LoadBalancer, ports: [{port: 443}]}}
  - wait: 1m
  - delete: svc/shop
  - apply: *service

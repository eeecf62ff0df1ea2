name: no balancer is made for a deleted Service that a stale view still has
steps:
  - apply: {apiVersion: v1, kind: Service, metadata: {name: front}, spec: {type: LoadBalancer, ports: [{port: 443}]}}
  - fault: {type: stale, reconciler: load-balancer, kind: services, after: 1s, for: 10s}
  - delete: svc/front
  - recover

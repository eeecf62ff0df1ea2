name: a deleted LoadBalancer stays until the cloud has removed its balancer
steps:
  - apply:
      apiVersion: v1
      kind: Service
      metadata: {name: front}
      spec: {type: LoadBalancer, ports: [{port: 443}]}
  - world: {cloud: {down: true}}
  - delete: svc/front
  - wait: 1m
  - expect: {object: svc/front, count: 1}
  - world: {cloud: {down: false}}
  - wait: 20s
  - expect: {object: svc/front, absent: true}

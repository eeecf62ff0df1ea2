name: a LoadBalancer gets an address, and gives it up when its type changes
steps:
  - world: {cloud: {delay: 30s}}
  - apply:
      apiVersion: v1
      kind: Service
      metadata: {name: front}
      spec: {type: LoadBalancer, ports: [{port: 443}]}
  - wait: 29s
  - expect:
      object: svc/front
      matches: {metadata: {finalizers: [service.kubernetes.io/load-balancer-cleanup]}, status: {loadBalancer: {ingress: []}}}
  - wait: 1s
  - expect:
      object: svc/front
      matches: {status: {loadBalancer: {ingress: [{ip: 198.18.0.1, ipMode: VIP}]}}}
  - patch: {object: svc/front, merge: {spec: {type: ClusterIP}}}
  - expect:
      object: svc/front
      matches: {metadata: {finalizers: []}, spec: {ports: [{nodePort: null}]}, status: {loadBalancer: {ingress: []}}}

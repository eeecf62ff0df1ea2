name: a LoadBalancer with a class is left to that implementation
steps:
  - apply:
      apiVersion: v1
      kind: Service
      metadata: {name: front}
      spec: {type: LoadBalancer, loadBalancerClass: example.com/metal, ports: [{port: 443}]}
  - wait: 1s
  - expect:
      object: svc/front
      matches: {metadata: {finalizers: []}, status: {loadBalancer: {ingress: []}}}

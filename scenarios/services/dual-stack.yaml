name: a dual-stack Service has slices of both families, and Endpoints of its first
simulationOnly: it needs a cluster with IPv6 addresses
steps:
  - apply: ../manifests/cart.yaml
  - wait: 2s
  - patch:
      object: pod/cart-0
      subresource: status
      merge: {status: {podIP: 10.1.0.7, podIPs: [{ip: 10.1.0.7}, {ip: "fd00::7"}]}}
  - apply:
      apiVersion: v1
      kind: Service
      metadata: {name: both}
      spec: {selector: {app: cart}, ipFamilyPolicy: RequireDualStack, ipFamilies: [IPv6], ports: [{port: 80}]}
  - expect:
      object: endpoints/both
      matches: {subsets: [{addresses: [{ip: "fd00::7"}]}]}
  - expect:
      object: endpointslices -l kubernetes.io/service-name=both
      count: 1
      matches: {addressType: IPv6, endpoints: [{addresses: ["fd00::7"]}]}
  - expect:
      object: endpointslices -l kubernetes.io/service-name=both
      count: 1
      matches: {addressType: IPv4, endpoints: [{addresses: [10.1.0.7]}, {}]}

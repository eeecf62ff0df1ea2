name: another controller's slice for the same Service is left alone
steps:
  - apply:
      apiVersion: discovery.k8s.io/v1
      kind: EndpointSlice
      metadata:
        name: mesh
        labels: {kubernetes.io/service-name: cart, endpointslice.kubernetes.io/managed-by: mesh.example.com}
      addressType: IPv4
      endpoints: [{addresses: [203.0.113.9]}]
  - apply: ../manifests/cart.yaml
  - wait: 2s
  - expect: {object: endpointslices, count: 2}
  - expect: {object: endpointslice/mesh, matches: {metadata: {generation: 1}}}

name: a slice that bears the controller's label, but that the Service does not own, is deleted
steps:
  - apply: ../manifests/cart.yaml
  - wait: 2s
  - apply:
      apiVersion: discovery.k8s.io/v1
      kind: EndpointSlice
      metadata:
        name: stray
        labels: {kubernetes.io/service-name: cart, endpointslice.kubernetes.io/managed-by: endpointslice-controller.k8s.io}
      addressType: IPv4
      endpoints: [{addresses: [203.0.113.9]}]
  - patch: {object: svc/cart, merge: {spec: {ports: [{name: web, port: 80, targetPort: 9090}]}}}
  - expect: {object: endpointslice/stray, absent: true}
  - expect: {object: endpointslices, count: 1}

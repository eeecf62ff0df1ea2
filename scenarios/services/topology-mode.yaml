name: the topology-mode annotation takes precedence over trafficDistribution
steps:
  - apply: ../manifests/cart.yaml
  - wait: 2s
  - patch:
      object: svc/cart
      merge: {metadata: {annotations: {service.kubernetes.io/topology-mode: Auto}}, spec: {trafficDistribution: PreferClose}}
  - expect: {object: endpointslices, matches: {endpoints: [{zone: zone-a, hints: null}, {zone: zone-b, hints: null}]}}
  - patch: {object: svc/cart, merge: {metadata: {annotations: {service.kubernetes.io/topology-mode: Disabled}}}}
  - expect: {object: endpointslices, cel: "self.endpoints.all(endpoint, has(endpoint.hints))"}

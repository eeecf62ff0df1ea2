name: PreferSameNode hints each endpoint at its node and its zone
steps:
  - apply: ../manifests/cart.yaml
  - wait: 2s
  - patch: {object: svc/cart, merge: {spec: {trafficDistribution: PreferSameNode}}}
  - expect:
      object: endpointslices -l kubernetes.io/service-name=cart
      matches:
        endpoints:
          - hints: {forZones: [{name: zone-a}], forNodes: [{name: node-1}]}
          - hints: {forZones: [{name: zone-b}], forNodes: [{name: node-2}]}

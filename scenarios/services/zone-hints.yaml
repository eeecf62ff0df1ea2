name: PreferClose hints each ready endpoint at its own zone
steps:
  - apply: ../manifests/cart.yaml
  - wait: 2s
  - world: {unready: pod/cart-1}
  - patch: {object: svc/cart, merge: {spec: {trafficDistribution: PreferClose}}}
  - expect:
      object: endpointslices -l kubernetes.io/service-name=cart
      matches: {endpoints: [{zone: zone-a, hints: {forZones: [{name: zone-a}], forNodes: []}}, {zone: zone-b, hints: null}]}
  - patch: {object: svc/cart, merge: {spec: {trafficDistribution: null}}}
  - expect:
      object: endpointslices -l kubernetes.io/service-name=cart
      matches: {endpoints: [{hints: null}, {hints: null}]}

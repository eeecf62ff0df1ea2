name: the pods of a removed node are collected after 40s
steps:
  - apply: ../manifests/cart.yaml
  - wait: 2s
  - delete: node/node-2
  - wait: 39s
  - expect:
      object: endpointslices -l kubernetes.io/service-name=cart
      matches: {endpoints: [{}, {}]}
  - wait: 1s
  - expect: {object: pod/cart-1, absent: true}
  - expect:
      object: endpointslices -l kubernetes.io/service-name=cart
      matches: {endpoints: [{nodeName: node-1}]}

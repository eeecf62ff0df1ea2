name: a finished pod is not published, not even as unready
steps:
  - apply: ../manifests/cart.yaml
  - wait: 2s
  - patch:
      object: pod/cart-1
      subresource: status
      strategic: {status: {phase: Succeeded, conditions: [{type: Ready, status: "False"}]}}
  - expect:
      object: endpoints/cart
      matches: {subsets: [{addresses: [{targetRef: {name: cart-0}}], notReadyAddresses: []}]}
  - expect:
      object: endpointslices -l kubernetes.io/service-name=cart
      matches: {endpoints: [{targetRef: {name: cart-0}}]}

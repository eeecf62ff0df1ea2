name: a crashing pod restarts after 10s, 20s and 40s
steps:
  - apply: ../manifests/cart.yaml
  - wait: 2s
  - world: {crashes: pod/cart-1}
  - wait: 72s
  - expect:
      object: pod/cart-1
      matches: {status: {containerStatuses: [{restartCount: 3, state: {running: {}}}]}}
  - wait: 1s
  - expect:
      object: pod/cart-1
      matches: {status: {containerStatuses: [{restartCount: 3, state: {waiting: {reason: CrashLoopBackOff}}}]}}
  - expect:
      object: endpoints/cart
      matches: {subsets: [{notReadyAddresses: [{targetRef: {name: cart-1}}]}]}

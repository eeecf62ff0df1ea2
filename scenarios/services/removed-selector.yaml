name: Endpoints are left as they are when their Service loses its selector
steps:
  - apply: ../manifests/cart.yaml
  - wait: 2s
  - expect: {object: endpoints/cart, matches: {subsets: [{addresses: [{}, {}]}]}}
  - expect: {object: endpointslices, matches: {endpoints: [{}, {}]}}
  - patch: {object: svc/cart, merge: {spec: {selector: null}}}
  - delete: pod/cart-0
  - wait: 2s
  - expect: {object: endpoints/cart, matches: {subsets: [{addresses: [{}, {}]}]}}

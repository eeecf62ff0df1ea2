name: an edit to Endpoints stays until their Service or one of its pods changes
explore: {mayDiffer: [{object: endpoints/cart, fields: [/subsets]}]} # a restart undoes the edit too
steps:
  - apply: ../manifests/cart.yaml
  - wait: 2s
  - expect: {object: endpoints/cart, matches: {subsets: [{addresses: [{}, {}]}]}}
  - patch: {object: endpoints/cart, merge: {subsets: null}}
  - wait: 2s
  - expect:
      object: endpoints/cart
      matches: {subsets: []}
  - patch: {object: svc/cart, merge: {metadata: {annotations: {example.com/touched: "yes"}}}}
  - expect:
      object: endpoints/cart
      matches: {subsets: [{addresses: [{}, {}]}]}

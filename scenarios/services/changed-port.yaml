name: a changed port rewrites the slice in place
steps:
  - apply: ../manifests/cart.yaml
  - wait: 2s
  - invariant: {name: there is one slice, with: {slices: endpointslices}, cel: size(slices) == 1}
  - patch: {object: svc/cart, merge: {spec: {ports: [{name: web, port: 80, targetPort: 9090, appProtocol: http}]}}}
  - expect: {object: endpointslices, matches: {ports: [{name: web, port: 9090, appProtocol: http}], endpoints: [{}, {}]}}
  - expect: {object: endpoints/cart, matches: {subsets: [{ports: [{name: web, port: 9090, appProtocol: http}]}]}}

name: a relabelled pod moves from one Service to another
steps:
  - apply: ../manifests/cart.yaml
  - wait: 2s
  - apply:
      apiVersion: v1
      kind: Service
      metadata: {name: debug}
      spec: {selector: {app: debug}, ports: [{port: 80}]}
  - expect:
      object: endpointslices -l kubernetes.io/service-name=debug
      matches: {endpoints: [], ports: []}
  - patch: {object: pod/cart-1, merge: {metadata: {labels: {app: debug}}}}
  - expect:
      object: endpoints/cart
      matches: {subsets: [{addresses: [{targetRef: {name: cart-0}}]}]}
  - expect:
      object: endpoints/debug
      matches: {subsets: [{addresses: [{targetRef: {name: cart-1}}]}]}
  - expect:
      object: endpointslices -l kubernetes.io/service-name=debug
      matches: {endpoints: [{targetRef: {name: cart-1}}]}

name: pods that give a named port different numbers are published apart
steps:
  - apply: ../manifests/cart.yaml
  - wait: 2s
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: cart-new, labels: {app: cart}}
      spec:
        containers: [{name: app, image: "example.com/app:1", ports: [{name: http, containerPort: 9090}]}]
  - wait: 2s
  - expect:
      object: endpoints/cart
      matches:
        subsets:
          - {ports: [{name: http, port: 8080}], addresses: [{targetRef: {name: cart-0}}, {targetRef: {name: cart-1}}]}
          - {ports: [{name: http, port: 9090}], addresses: [{targetRef: {name: cart-new}}]}
  - expect: {object: endpointslices -l kubernetes.io/service-name=cart, count: 2}
  - expect:
      object: endpointslices -l kubernetes.io/service-name=cart
      count: 1
      matches: {ports: [{port: 9090}], endpoints: [{targetRef: {name: cart-new}}]}
  - delete: pod/cart-new
  - wait: 2s
  - expect: {object: endpointslices -l kubernetes.io/service-name=cart, count: 1}

name: a pod whose node is unknown is in Endpoints, but in a slice only once the node appears
steps:
  - apply: ../manifests/cart.yaml
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: cart-2, labels: {app: cart}}
      spec:
        nodeName: node-9
        containers: [{name: app, image: "example.com/app:1"}]
  - patch: {object: svc/cart, merge: {spec: {ports: [{name: http, port: 80, targetPort: 8080}]}}}
  - patch: {object: pod/cart-2, subresource: status, merge: {status: {phase: Running, podIP: 10.0.0.9}}}
  - wait: 2s
  - expect: {object: endpoints/cart, matches: {subsets: [{notReadyAddresses: [{ip: 10.0.0.9}]}]}}
  - expect: {object: endpointslices, matches: {endpoints: [{}, {}]}}
  - apply: {apiVersion: v1, kind: Node, metadata: {name: node-9}}
  - expect: {object: endpointslices, matches: {endpoints: [{}, {}, {nodeName: node-9, zone: null}]}}

name: a port name that no pod has leaves Endpoints empty, and slices without ports
steps:
  - apply: ../manifests/cart.yaml
  - wait: 2s
  - apply:
      apiVersion: v1
      kind: Service
      metadata: {name: grpc}
      spec: {selector: {app: cart}, ports: [{port: 81, targetPort: grpc}]}
  - expect:
      object: endpoints/grpc
      matches: {subsets: []}
  - expect:
      object: endpointslices -l kubernetes.io/service-name=grpc
      matches: {ports: [], endpoints: [{}, {}]}

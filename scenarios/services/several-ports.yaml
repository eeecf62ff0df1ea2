name: ports that lead to the same pods share a subset
steps:
  - apply: ../manifests/cart.yaml
  - wait: 2s
  - patch:
      object: svc/cart
      strategic: {spec: {ports: [{name: dns, port: 53, protocol: UDP, appProtocol: dns}]}}
  - expect:
      object: endpoints/cart
      matches:
        subsets:
          - addresses: [{}, {}]
            ports: [{name: http, port: 8080, protocol: TCP}, {name: dns, port: 53, protocol: UDP, appProtocol: dns}]
  - expect:
      object: endpointslices -l kubernetes.io/service-name=cart
      count: 1
      matches: {ports: [{port: 8080}, {port: 53}]}

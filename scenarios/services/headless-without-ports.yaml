name: a headless Service without ports still publishes its addresses
steps:
  - apply: ../manifests/cart.yaml
  - wait: 2s
  - apply:
      apiVersion: v1
      kind: Service
      metadata: {name: peers}
      spec: {selector: {app: cart}, clusterIP: None}
  - expect:
      object: endpoints/peers
      matches:
        metadata: {labels: {service.kubernetes.io/headless: ""}}
        subsets: [{addresses: [{}, {}], ports: []}]
  - expect:
      object: endpointslices -l kubernetes.io/service-name=peers
      matches: {metadata: {labels: {service.kubernetes.io/headless: ""}}, endpoints: [{}, {}], ports: []}

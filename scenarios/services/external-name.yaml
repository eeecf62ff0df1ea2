name: an ExternalName Service gets nothing, whatever it selects
steps:
  - apply: ../manifests/cart.yaml
  - wait: 2s
  - apply:
      apiVersion: v1
      kind: Service
      metadata: {name: alias}
      spec: {type: ExternalName, externalName: cart.example.com, selector: {app: cart}}
  - wait: 1s
  - expect: {object: endpoints/alias, absent: true}
  - expect: {object: endpointslices -l kubernetes.io/service-name=alias, absent: true}

name: a failed fetch is tried again after 1s, 2s and 4s
steps:
  - world: {broker: {name: data, fails: connection refused}}
  - apply: ../manifests/broker.yaml
  - wait: 3s
  - snapshot: {name: failing, of: [clusterservicebroker/data]}
  - world:
      broker:
        name: data
        catalog:
          services:
            - id: db
              name: postgres
              description: A database
              plans:
                - {id: small, name: small, description: One core, free: true}
  - wait: 3s
  - expect: {object: clusterservicebroker/data, matches: {status: {lastConditionState: ErrorFetchingCatalog}}}
  - wait: 1s
  - expect: {object: clusterservicebroker/data, matches: {status: {lastConditionState: Ready}}}

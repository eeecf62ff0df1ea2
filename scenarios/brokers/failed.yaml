name: a broker is Failed after a week of errors, and still recovers
without: [pods, world] # a week of heartbeats is beside the point
steps:
  - world: {broker: {name: data, fails: connection refused}}
  - apply: ../manifests/broker.yaml
  - wait: 167h
  - expect: {object: clusterservicebroker/data, matches: {status: {lastConditionState: ErrorFetchingCatalog}}}
  - wait: 2h
  - expect: {object: clusterservicebroker/data, matches: {status: {lastConditionState: Failed}}}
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
  - wait: 5m
  - expect: {object: clusterservicebroker/data, matches: {status: {conditions: [{type: Ready, status: "True"}]}}}

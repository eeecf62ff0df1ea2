name: a plan in use leaves the catalog, and then the broker goes down
# The source of traces/simulated-brokers.jsonl.
without: [pods, world]
explore: {without: [incomplete]} # the outage would keep a missing part from coming back
steps:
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
                - {id: large, name: large, description: Eight cores}
  - apply: ../manifests/broker.yaml
  - apply: ../manifests/instance.yaml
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
  - wait: 20m
  - expect: {object: clusterserviceplan/large, matches: {status: {removedFromBrokerCatalog: true}}}
  - world: {broker: {name: data, fails: connection refused}}
  - wait: 11m
  - expect: {object: clusterservicebroker/data, matches: {status: {lastConditionState: ErrorFetchingCatalog}}}

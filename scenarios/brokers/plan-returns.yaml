name: a plan in use that comes back loses its mark
steps:
  - world: &both-plans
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
  - wait: 16m
  - expect: {object: clusterserviceplan/large, matches: {status: {removedFromBrokerCatalog: true}}}
  - world: *both-plans
  - wait: 15m
  - expect: {object: clusterserviceplan/large, matches: {status: {removedFromBrokerCatalog: false}}}

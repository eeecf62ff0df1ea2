name: a plan that has left the catalog stays until the resync after its last instance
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
  - wait: 16m
  - expect: {object: clusterserviceplan/large, matches: {status: {removedFromBrokerCatalog: true}}}
  - delete: serviceinstance/orders
  - expect: {object: clusterserviceplan/large, matches: {status: {removedFromBrokerCatalog: true}}}
  - wait: 5m
  - expect: {object: clusterserviceplan/large, absent: true}

name: a plan that leaves the catalog unused is deleted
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
  - expect: {object: clusterserviceplan/large, absent: true}
  - expect: {object: clusterserviceplan/small, count: 1}

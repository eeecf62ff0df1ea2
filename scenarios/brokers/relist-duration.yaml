name: a new plan appears once the relist duration has passed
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
                - {id: large, name: large, description: Eight cores}
  - wait: 15m
  - expect: {object: clusterserviceplans, count: 1}
  - wait: 1s
  - expect: {object: clusterserviceplans, count: 2}

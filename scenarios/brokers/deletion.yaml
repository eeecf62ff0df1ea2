name: a deleted broker takes its entries along, even those in use
without: [garbage-collector]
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
  - world: {broker: {name: data, fails: connection refused}}
  - delete: clusterservicebroker/data
  - expect: {object: clusterservicebroker/data, absent: true}
  - expect: {object: clusterserviceclasses, absent: true}
  - expect: {object: clusterserviceplans, absent: true}

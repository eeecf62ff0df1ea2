name: a manual broker is asked again only on request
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
  - patch: {object: clusterservicebroker/data, merge: {spec: {relistBehavior: Manual}}}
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
  - wait: 1h
  - expect: {object: clusterserviceplans, count: 1}
  - patch: {object: clusterservicebroker/data, merge: {spec: {relistRequests: 1}}}
  - expect: {object: clusterserviceplans, count: 2}

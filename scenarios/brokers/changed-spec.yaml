name: a changed spec is fetched at once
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
  - patch: {object: clusterservicebroker/data, merge: {spec: {url: "https://new.example.com"}}}
  - expect: {object: clusterserviceplans, count: 2}
  - expect: {object: clusterservicebroker/data, matches: {status: {reconciledGeneration: 2}}}

name: a manual broker is asked again only on request
explore: {without: [incomplete]} # nothing would ever ask for the missing part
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
  - expect: {object: clusterservicebroker/data, cel: self.status.reconciledGeneration == self.metadata.generation}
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

name: a broker cannot take another broker's class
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
        name: rival
        catalog:
          services:
            - id: db
              name: postgres
              description: A database
              plans:
                - {id: small, name: small, description: One core, free: true}
  - apply:
      apiVersion: servicecatalog.k8s.io/v1beta1
      kind: ClusterServiceBroker
      metadata: {name: rival}
      spec: {url: "https://rival.example.com"}
  - expect: {object: clusterservicebroker/rival, matches: {status: {lastConditionState: ErrorSyncingCatalog}}}
  - snapshot: {name: refused, of: [clusterservicebroker/rival]}
  - delete: clusterservicebroker/data
  - wait: 1s
  - expect: {object: clusterserviceclass/db, matches: {spec: {clusterServiceBrokerName: rival}}}

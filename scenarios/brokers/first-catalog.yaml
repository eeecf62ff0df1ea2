name: a new broker's catalog becomes classes and plans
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
  - expect: {object: clusterservicebroker/data, matches: {status: {lastConditionState: Ready}}}
  - expect: {object: clusterserviceclasses, count: 1}
  - expect: {object: clusterserviceplans, count: 2}
  - snapshot: synced

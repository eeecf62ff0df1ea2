name: a malformed catalog is an error, and leaves the entries alone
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
  - world: {broker: {name: data, body: '{"services": [{"id": "db", "plans": 7}]}'}}
  - wait: 16m
  - expect: {object: clusterservicebroker/data, matches: {status: {lastConditionState: ErrorFetchingCatalog}}}
  - expect: {object: clusterserviceplans, count: 2, matches: {status: null}}
  - snapshot: {name: not-ready, of: [clusterservicebroker/data]}

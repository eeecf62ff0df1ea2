name: a broker waits for its Secret, which only a retry finds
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
  - patch: {object: clusterservicebroker/data, merge: {spec: {authInfo: {bearer: {secretRef: {namespace: default, name: login}}}}}}
  - expect: {object: clusterservicebroker/data, matches: {status: {lastConditionState: ErrorFetchingCatalog}}}
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: login}, data: {token: dG9rZW4=}}
  - expect: {object: clusterservicebroker/data, matches: {status: {lastConditionState: ErrorFetchingCatalog}}}
  - wait: 1s
  - expect: {object: clusterservicebroker/data, matches: {status: {lastConditionState: Ready}}}

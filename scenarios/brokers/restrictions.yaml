name: what a restriction filters out counts as removed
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
  - patch: {object: clusterservicebroker/data, merge: {spec: {catalogRestrictions: {servicePlan: [spec.free==true]}}}}
  - expect: {object: clusterserviceplans, count: 1}
  - expect: {object: clusterserviceplan/small, count: 1}
  - patch: {object: clusterservicebroker/data, merge: {spec: {catalogRestrictions: {servicePlan: [spec.price==0]}}}}
  - expect: {refused: Invalid}

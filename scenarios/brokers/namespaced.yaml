name: a namespaced broker's entries lie in its namespace, and have no owner
namespace: team
steps:
  - world:
      broker:
        name: team/data
        catalog:
          services:
            - id: db
              name: postgres
              description: A database
              plans:
                - {id: small, name: small, description: One core, free: true}
  - apply:
      apiVersion: servicecatalog.k8s.io/v1beta1
      kind: ServiceBroker
      metadata: {name: data}
      spec: {url: "https://data.example.com"}
  - expect: {object: serviceplan/small, matches: {metadata: {namespace: team, ownerReferences: null}}}
  - expect: {object: clusterserviceplans, absent: true}
  - snapshot: synced

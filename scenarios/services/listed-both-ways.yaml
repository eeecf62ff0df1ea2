name: an address that is listed as both ready and not is mirrored as not ready
steps:
  - apply: ../manifests/external-db.yaml
  - patch:
      object: endpoints/db
      merge: {subsets: [{addresses: [{ip: 203.0.113.9}], notReadyAddresses: [{ip: 203.0.113.9}], ports: [{port: 5432}]}]}
  - expect: {object: endpointslices, matches: {endpoints: [{conditions: {ready: false}}]}}

name: changes to hand-made Endpoints reach their slices
steps:
  - apply: ../manifests/external-db.yaml
  - patch: {object: endpoints/db, merge: {metadata: {annotations: {example.com/ticket: "43"}}}}
  - expect: {object: endpointslices, matches: {metadata: {annotations: {example.com/ticket: "43"}}}}
  - patch:
      object: endpoints/db
      merge: {subsets: [{addresses: [{ip: 203.0.113.11, targetRef: {kind: Machine, name: db-1}}], ports: [{port: 5433}]}]}
  - expect: {object: endpointslices, count: 1}
  - expect:
      object: endpointslices
      matches: {addressType: IPv4, ports: [{port: 5433}], endpoints: [{addresses: [203.0.113.11], targetRef: {name: db-1}}]}
  - delete: endpointslices
  - expect: {object: endpointslices, count: 1}

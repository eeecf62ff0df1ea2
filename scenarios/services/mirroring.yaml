name: hand-made Endpoints are mirrored into a slice for each family
steps:
  - apply: ../manifests/external-db.yaml
  - expect:
      object: endpointslices -l kubernetes.io/service-name=db
      count: 1
      matches:
        metadata: {labels: {team: data}, annotations: {example.com/ticket: "42"}}
        addressType: IPv4
        endpoints:
          - {addresses: [203.0.113.9], conditions: {ready: true}}
          - {addresses: [203.0.113.10], conditions: {ready: false}}
  - snapshot: {name: mirrored, of: [endpointslices]}
  - delete: endpoints/db
  - expect: {object: endpointslices -l kubernetes.io/service-name=db, absent: true}

name: Endpoints can opt out of being mirrored
steps:
  - apply: ../manifests/external-db.yaml
  - expect: {object: endpointslices -l kubernetes.io/service-name=db, count: 2}
  - patch:
      object: endpoints/db
      merge: {metadata: {labels: {endpointslice.kubernetes.io/skip-mirror: "true"}}}
  - expect: {object: endpointslices -l kubernetes.io/service-name=db, absent: true}

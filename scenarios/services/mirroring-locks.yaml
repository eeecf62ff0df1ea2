name: Endpoints that serve as a lock for leader election are not mirrored
steps:
  - apply: ../manifests/external-db.yaml
  - patch: {object: endpoints/db, merge: {metadata: {annotations: {control-plane.alpha.kubernetes.io/leader: "{}"}}}}
  - expect: {object: endpointslices, absent: true}

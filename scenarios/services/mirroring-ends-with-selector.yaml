name: a Service that gains a selector is no longer mirrored
steps:
  - apply: ../manifests/external-db.yaml
  - patch: {object: svc/db, merge: {spec: {selector: {app: db}}}}
  - expect:
      object: endpointslices -l kubernetes.io/service-name=db
      matches:
        metadata: {labels: {endpointslice.kubernetes.io/managed-by: endpointslice-controller.k8s.io}}
        endpoints: []

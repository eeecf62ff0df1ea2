name: a Service without ports comes after one with
steps:
  - apply: ../../../scenarios/manifests/proxied-service.yaml
  - apply: {apiVersion: v1, kind: Service, metadata: {name: db, annotations: {skupper.io/proxy: tcp}}, spec: {clusterIP: None}}

name: without the mirror, labelled Services stay in their clusters
# The source of traces/simulated-east.jsonl and traces/simulated-west.jsonl.
clusters: [east, west]
namespace: shop
without: [global-services]
steps:
  - apply: ../manifests/global-web.yaml
  - apply:
      apiVersion: v1
      kind: Service
      metadata: {name: db, labels: {mirror.semaphore.uw.io/global-service: "true"}}
      spec: {clusterIP: None, ports: [{port: 5432}]}
  - wait: 5s
  - cluster: west
  - apply: ../manifests/global-web.yaml
  - apply:
      apiVersion: v1
      kind: Service
      metadata: {name: db, labels: {mirror.semaphore.uw.io/global-service: "true"}}
      spec: {ports: [{port: 5432}]}
  - wait: 5s
  - expect: {object: svc/gl-shop-73736d-web -n semaphore --cluster east, absent: true}

name: the mirror removes what lost its source while it was down, and keeps the rest
clusters: [east, west]
namespace: shop
steps:
  - apply: {apiVersion: v1, kind: Service, metadata: {name: db, labels: {mirror.semaphore.uw.io/global-service: "true"}}, spec: {selector: {app: db}, ports: [{port: 5432}]}}
  - cluster: west
  - apply: ../manifests/global-web.yaml
  - fault: {type: restart, reconciler: global-services, for: 1s}
  - delete: svc/web
  - recover
  - expect: {object: services -n semaphore --cluster east, matches: {metadata: {name: gl-shop-73736d-db}}}
  - expect: {object: endpointslices -n semaphore --cluster east, count: 1}

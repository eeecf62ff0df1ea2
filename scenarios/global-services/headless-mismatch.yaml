name: a headless namesake is refused until the others have gone
clusters: [east, west]
namespace: shop
steps:
  - apply: ../manifests/global-web.yaml
  - expect: {object: svc/gl-shop-73736d-web -n semaphore, count: 1}
  - cluster: west
  - apply:
      apiVersion: v1
      kind: Service
      metadata: {name: web, labels: {mirror.semaphore.uw.io/global-service: "true"}}
      spec: {clusterIP: None, ports: [{port: 8080}]}
  - expect:
      object: svc/gl-shop-73736d-web -n semaphore --cluster east
      matches: {metadata: {annotations: {global-svc-clusters: "east"}}}
  - expect:
      object: svc/gl-shop-73736d-web -n semaphore --cluster east
      matches: {spec: {ports: [{port: 80}]}}
  - delete: svc/web --cluster east
  - expect:
      object: svc/gl-shop-73736d-web -n semaphore --cluster east
      matches: {metadata: {annotations: {global-svc-clusters: "west"}}}
  - expect:
      object: svc/gl-shop-73736d-web -n semaphore --cluster east
      matches: {spec: {clusterIP: None, ports: [{port: 8080}]}}

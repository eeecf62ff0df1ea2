name: namesakes in two clusters become one Service, with the endpoints of both
clusters: [east, west]
namespace: shop
settings: {global-services.zones: "zone-a,zone-b"}
steps:
  - apply: ../manifests/global-web.yaml
  - cluster: west
  - apply: ../manifests/global-web.yaml
  - wait: 5s
  - expect:
      object: svc/gl-shop-73736d-web -n semaphore --cluster east
      matches: {metadata: {annotations: {global-svc-clusters: "east,west"}}}
  - expect: {object: endpointslices -n semaphore --cluster east, count: 2}
  - snapshot: {name: gathered, of: [svc -n semaphore --cluster east, endpointslices -n semaphore --cluster east]}

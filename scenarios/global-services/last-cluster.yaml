name: the global Service and its slices go with the last cluster
clusters: [east, west]
namespace: shop
steps:
  - apply: ../manifests/global-web.yaml
  - cluster: west
  - apply: ../manifests/global-web.yaml
  - wait: 5s
  - delete: svc/web --cluster east
  - expect:
      object: svc/gl-shop-73736d-web -n semaphore --cluster east
      matches: {metadata: {annotations: {global-svc-clusters: "west"}}}
  - expect: {object: endpointslices -n semaphore --cluster east, count: 1}
  - patch: {object: svc/web, merge: {metadata: {labels: null}}}
  - expect: {object: svc/gl-shop-73736d-web -n semaphore --cluster east, absent: true}
  - expect: {object: endpointslices -n semaphore --cluster east, absent: true}

name: the mirror removes a copy whose source went while it was being created
namespace: shop
steps:
  - fault: {type: late-write, reconciler: global-services, afterWrites: 2, for: 1s}
  - apply: ../manifests/global-web.yaml
  - delete: svc/web
  - recover
  - expect: {object: endpointslices -n semaphore, absent: true}

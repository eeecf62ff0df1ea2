name: the mirror removes a copy that a stale list hid until its source had gone
namespace: shop
steps:
  - fault: {type: stale, reconciler: global-services, kind: endpointslices, after: 1s, for: 10s}
  - apply: ../manifests/global-web.yaml
  - wait: 5s
  - delete: svc/web
  - recover
  - expect: {object: endpointslices -n semaphore, absent: true}

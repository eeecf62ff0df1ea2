name: a global Service has the ports of the cluster that the mirror hears from last, not of the one that wrote last
clusters: [east, west]
namespace: shop
steps:
  - fault: {type: lag, reconciler: global-services, cluster: west, kind: services, for: 1s}
  - cluster: west
  - apply: ../manifests/global-web.yaml
  - patch: {object: svc/web, merge: {spec: {ports: [{port: 8080}]}}}
  - cluster: east
  - apply: ../manifests/global-web.yaml
  - wait: 1m
  - expect: {object: svc/gl-shop-73736d-web -n semaphore, matches: {spec: {ports: [{port: 8080}]}}}

name: the local cluster, the namespace and the selector are settings
clusters: [east, west]
namespace: shop
settings:
  global-services.localCluster: west
  global-services.mirrorNamespace: global
  global-services.globalSvcLabelSelector: export=all
steps:
  - apply: ../manifests/global-web.yaml
  - expect: {object: svc -n global --cluster west, absent: true}
  - patch: {object: svc/web, merge: {metadata: {labels: {export: all}}}}
  - expect: {object: svc/gl-shop-73736d-web -n global --cluster west, count: 1}
  - expect: {object: svc -n global --cluster east, absent: true}

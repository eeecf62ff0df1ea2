name: the original drops `clobber` in a merge, and keeps a target that has gone
# The source of traces/simulated-enlist.jsonl.
namespace: shop
settings: {enlist.quirks: all}
explore: {mayDiffer: [{object: cm/skupper-services}]} # the quirks make it depend on the order
steps:
  - apply: ../manifests/proxied-service.yaml
  - wait: 30s
  - apply: ../manifests/proxied-deployments.yaml
  - wait: 30s
  - delete: deploy/web-v1
  - wait: 30s
  - patch: {object: deploy/web-v2, merge: {spec: {replicas: 2}}}
  - expect:
      object: cm/skupper-services
      matches:
        data:
          web: '{"address":"web","port":80,"protocol":"http","targets":[{"selector":"app=web","targetPort":8080},{"name":"web-v1","selector":"app=web-v1","targetPort":8080},{"name":"web-v2","selector":"app=web-v2","targetPort":8080}]}'

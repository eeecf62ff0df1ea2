name: the latest update decides the ports and the hints
clusters: [east, west]
namespace: shop
explore:
  mayDiffer: [{object: svc/gl-shop-73736d-web -n semaphore, fields: [/spec/ports, /metadata/annotations]}]
steps:
  - apply: ../manifests/global-web.yaml
  - cluster: west
  - apply: ../manifests/global-web.yaml
  - patch:
      object: svc/web
      merge:
        metadata: {labels: {mirror.semaphore.uw.io/global-service-routing-strategy: local-first}}
        spec: {ports: [{port: 8080}]}
  - expect:
      object: svc/gl-shop-73736d-web -n semaphore --cluster east
      matches: {metadata: {annotations: {service.kubernetes.io/topology-aware-hints: auto}}, spec: {ports: [{port: 8080}]}}
  - patch: {object: svc/web --cluster east, merge: {metadata: {labels: {tier: front}}}}
  - expect:
      object: svc/gl-shop-73736d-web -n semaphore --cluster east
      matches: {metadata: {annotations: {service.kubernetes.io/topology-aware-hints: null}}, spec: {ports: [{port: 80}]}}

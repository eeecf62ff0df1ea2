name: a terminating namespace's conditions count what is left
namespace: shop
steps:
  - apply:
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: a, finalizers: [example.com/hold]}}
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: b, finalizers: [example.com/hold]}}
  - delete: namespace/shop
  - wait: 5s
  - expect:
      object: namespace/shop
      cel: self.status.conditions.exists(c, c.message.endsWith('configmaps. has 2 resource instances'))
  - patch: {object: configmap/a, merge: {metadata: {finalizers: null}}}
  - expect:
      object: namespace/shop
      cel: self.status.conditions.exists(c, c.message.endsWith('example.com/hold in 1 resource instances'))

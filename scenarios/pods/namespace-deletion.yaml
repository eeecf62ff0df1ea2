name: a terminating namespace is emptied, takes nothing new, and waits for finalizers
namespace: shop
steps:
  - apply: ../manifests/web.yaml
  - wait: 2s
  - patch: {object: svc/web, merge: {metadata: {finalizers: [example.com/cleanup]}}}
  - delete: namespace/shop
  - apply: ../manifests/workers.yaml
  - expect: {refused: Forbidden}
  - expect: {object: pods, count: 4}
  - wait: 7s
  - expect: {object: pods, absent: true}
  - snapshot: {name: held, of: [namespace/shop]}
  - patch: {object: svc/web, merge: {metadata: {finalizers: null}}}
  - expect: {object: namespace/shop, absent: true}

name: nothing else in a terminating namespace is deleted until its pods are gone
namespace: shop
steps:
  - apply:
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
      - apiVersion: v1
        kind: Pod
        metadata: {name: held, finalizers: [example.com/hold]}
        spec:
          terminationGracePeriodSeconds: 1
          containers: [{name: app, image: "example.com/app:1"}]
  - delete: namespace/shop
  - wait: 7s
  - expect: {object: pod/held, cel: has(self.metadata.deletionTimestamp)}
  - expect: {object: configmap/settings, count: 1}
  - patch: {object: pod/held, merge: {metadata: {finalizers: null}}}
  - wait: 10s
  - expect: {object: namespace/shop, absent: true}

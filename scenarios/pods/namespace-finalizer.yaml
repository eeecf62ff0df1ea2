name: an emptied namespace stays for as long as it has another controller's finalizer
steps:
  - apply: {apiVersion: v1, kind: Namespace, metadata: {name: old}, spec: {finalizers: [example.com/archive]}}
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: old}}
  - delete: namespace/old
  - wait: 4s
  - expect: {object: configmaps -n old, count: 1}
  - wait: 1s
  - expect: {object: configmaps -n old, absent: true}
  - expect: {object: namespace/old, matches: {spec: {finalizers: [example.com/archive]}}}
  - snapshot: {name: emptied, of: [namespace/old]}

name: a namespace is emptied of objects that its controller saw late
steps:
  - fault: {type: restart, reconciler: namespace, for: 10s}
  - apply: {apiVersion: v1, kind: Namespace, metadata: {name: old}}
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: old}}
  - fault: {type: lag, reconciler: namespace, kind: configmaps, for: 1m}
  - delete: namespace/old
  - recover
  - expect: {object: namespace/old, absent: true}

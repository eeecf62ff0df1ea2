name: a backup gets one worker, and its catalog entry goes with it
steps:
  - apply: definitions.yaml
  - apply: {apiVersion: example.com/v1, kind: Backup, metadata: {name: orders}, spec: {source: db/orders, keepDays: 7}}
  - expect: {object: pods -l backup=orders, count: 1}
  - patch: {object: backup/orders, merge: {spec: {keepDays: 30}}}
  - expect: {object: configmap/default.orders -n catalog, matches: {data: {keepDays: "30"}}}
  - apply: {apiVersion: example.com/v1, kind: Backup, metadata: {name: carts}, spec: {source: db/carts, keepDays: 1}}
  - delete: backup/carts
  - wait: 5s
  - expect: {object: configmaps -n catalog, count: 1}
  - snapshot: {name: one-left, of: [backups, pods, configmaps -n catalog]}

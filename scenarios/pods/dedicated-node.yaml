name: a taint that is tolerated for ever does not start the clock of one that is not
steps:
  - patch: {object: node/node-1, merge: {spec: {taints: [&pool {key: pool, effect: NoExecute}]}}}
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: resident}
      spec:
        nodeName: node-1
        tolerations:
          - {key: pool, operator: Exists}
          - {key: repair, operator: Exists, effect: NoExecute, tolerationSeconds: 8}
        containers: [{name: app, image: "example.com/app:1"}]
  - wait: 10s
  - patch: {object: node/node-1, merge: {spec: {taints: [*pool, {key: repair, effect: NoExecute}]}}}
  - wait: 3s
  - expect: {object: pod/resident, matches: {metadata: {deletionTimestamp: null}}}
  - wait: 8s
  - expect: {object: pod/resident, absent: true}

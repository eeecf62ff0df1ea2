name: a toleration runs from the latest taint or the pod's arrival, whichever is later
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: early}
      spec:
        nodeName: node-1
        tolerations: [{key: repair, operator: Exists, effect: NoExecute, tolerationSeconds: 60}]
        containers: [{name: app, image: "example.com/app:1"}]
  - patch: {object: node/node-1, merge: {spec: {taints: [{key: repair, effect: NoExecute}]}}}
  - wait: 50s
  - patch: {object: node/node-1, merge: {spec: {taints: null}}}
  - patch: {object: node/node-1, merge: {spec: {taints: [{key: repair, effect: NoExecute}]}}}
  - wait: 30s
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: late}
      spec:
        nodeName: node-1
        tolerations: [{key: repair, operator: Exists, effect: NoExecute, tolerationSeconds: 60}]
        containers: [{name: app, image: "example.com/app:1"}]
  - wait: 29s
  - expect: {object: pods, count: 2, matches: {metadata: {deletionTimestamp: null}}}
  - wait: 1s
  - expect:
      object: pod/early
      cel: self.status.conditions.exists(c, c.?reason.orValue('') == 'DeletionByTaintManager')
  - wait: 29s
  - expect: {object: pod/late, matches: {metadata: {deletionTimestamp: null}}}
  - wait: 2s
  - expect: {object: pods, absent: true}

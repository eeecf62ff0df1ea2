name: a NoExecute taint evicts at once, unless it is tolerated
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: plain}
      spec:
        nodeName: node-1
        containers: [{name: app, image: "example.com/app:1"}]
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: patient}
      spec:
        nodeName: node-1
        tolerations: [{key: repair, operator: Exists, tolerationSeconds: 10, effect: NoExecute}]
        containers: [{name: app, image: "example.com/app:1"}]
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: resident}
      spec:
        nodeName: node-1
        tolerations: [{key: repair, value: disk}]
        containers: [{name: app, image: "example.com/app:1"}]
  - wait: 2s
  - patch:
      object: node/node-1
      merge: {spec: {taints: [{key: repair, value: disk, effect: NoExecute}]}}
  - wait: 2s
  - expect: {object: pod/plain, absent: true}
  - expect: {object: pod/patient, count: 1}
  - wait: 10s
  - expect:
      object: pods
      matches: {metadata: {name: resident}}

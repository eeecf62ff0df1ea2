name: an object stays if it names its missing owner by a version that is no longer served
steps:
  - apply:
      - apiVersion: v1
        kind: Secret
        metadata:
          name: retired
          ownerReferences: [{apiVersion: extensions/v1beta1, kind: Deployment, name: a, uid: 00000000-0000-4000-8000-00000000000a}]
      - apiVersion: v1
        kind: Secret
        metadata:
          name: current
          ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: b, uid: 00000000-0000-4000-8000-00000000000b}]
  - expect: {object: secret/current, absent: true}
  - wait: 2s
  - expect: {object: secret/retired, count: 1}

name: a StatefulSet that shrinks and grows again gives a pod the volume that it had
steps:
  - apply:
      apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: store}
      spec:
        replicas: 2
        selector: {matchLabels: {app: store}}
        template:
          metadata: {labels: {app: store}}
          spec:
            containers: [{name: app, image: "example.com/store:1", volumeMounts: [{name: data, mountPath: /data}]}]
        volumeClaimTemplates:
          - metadata: {name: data}
            spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  - wait: 5s
  - expect: {object: statefulset/store, matches: {status: {availableReplicas: 2}}}
  - invariant: {name: no claim is deleted, object: persistentvolumeclaims, cel: "!has(self.metadata.deletionTimestamp)"}
  - patch: {object: statefulset/store, merge: {spec: {replicas: 1}}}
  - wait: 2s
  - expect: {object: pod/store-1, absent: true}
  - patch: {object: statefulset/store, merge: {spec: {replicas: 2}}}
  - wait: 2s
  - expect: {object: pod/store-1, matches: {status: {phase: Running}}}
  - expect: {object: persistentvolumes, count: 2}

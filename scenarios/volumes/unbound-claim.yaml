# yaml-language-server: $schema=../../schema/scenario.json
name: a pod on a node waits for its claim to bind, and keeps it from being deleted
steps:
  - apply:
      - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: fast, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
      - apiVersion: v1
        kind: Pod
        metadata: {name: db}
        spec:
          nodeName: node-1
          containers: [{name: app, image: "example.com/db:1", volumeMounts: [{name: data, mountPath: /data}]}]
          volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
  - wait: 2s
  - expect:
      object: events --field-selector reason=ProvisioningFailed
      matches: {message: storageclass.storage.k8s.io "fast" not found, source: {component: persistentvolume-controller}}
  - expect: {object: events --field-selector reason=FailedMount, cel: "self.message.endsWith('/data: PVC is not bound')", count: 1}
  - delete: pvc/data
  - wait: 2s
  - expect: {object: pvc/data, matches: {metadata: {finalizers: [kubernetes.io/pvc-protection]}}}
  - expect: {object: pod/db, matches: {status: {phase: Pending}}}
  - delete: pod/db
  - wait: 2s
  - expect: {object: pvc, absent: true}

name: a claim that waits for its pod is bound to a local volume, which then ties pods to its node
steps:
  - apply:
      apiVersion: storage.k8s.io/v1
      kind: StorageClass
      metadata: {name: local}
      provisioner: kubernetes.io/no-provisioner
      volumeBindingMode: WaitForFirstConsumer
  - apply:
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec: {storageClassName: local, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: first}
      spec:
        volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
        containers: [{name: app, image: "example.com/app:1"}]
  - expect:
      object: pod/first
      matches:
        status:
          conditions:
            - reason: Unschedulable
              message: >-
                0/3 nodes are available: 3 node(s) didn't find available persistent volumes to bind.
                no new claims to deallocate, preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.
  - apply:
      apiVersion: v1
      kind: PersistentVolume
      metadata: {name: disk}
      spec:
        storageClassName: local
        accessModes: [ReadWriteOnce]
        capacity: {storage: 1Gi}
        local: {path: /mnt/disk}
        nodeAffinity:
          required:
            nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-3]}]}]
  - wait: 2s
  - expect: {object: pvc/data, matches: {spec: {volumeName: disk}, status: {phase: Bound}}}
  - expect: {object: pod/first, matches: {spec: {nodeName: node-3}}}
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: second}
      spec:
        nodeSelector: {kubernetes.io/hostname: node-1}
        volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
        containers: [{name: app, image: "example.com/app:1"}]
  - expect:
      object: pod/second
      matches:
        status:
          conditions:
            - reason: Unschedulable
              message: >-
                0/3 nodes are available: 1 node(s) didn't match PersistentVolume's node affinity,
                2 node(s) didn't match Pod's node affinity/selector.
                no new claims to deallocate, preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.

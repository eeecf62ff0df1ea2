name: pods that avoid each other have their volumes provisioned on different nodes
explore:
  mayDiffer: [{object: persistentvolumes}, {object: persistentvolumeclaims, fields: [/metadata/annotations, /spec/volumeName]}]
steps:
  - apply:
      apiVersion: storage.k8s.io/v1
      kind: StorageClass
      metadata: {name: zonal}
      provisioner: disk.example.com
      volumeBindingMode: WaitForFirstConsumer
  - apply:
      apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: db}
      spec:
        replicas: 3
        podManagementPolicy: Parallel
        selector: {matchLabels: {app: db}}
        template:
          metadata: {labels: {app: db}}
          spec:
            affinity:
              podAntiAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  - {labelSelector: {matchLabels: {app: db}}, topologyKey: kubernetes.io/hostname}
            containers: [{name: app, image: "example.com/app:1"}]
        volumeClaimTemplates:
          - metadata: {name: data}
            spec: {storageClassName: zonal, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  - wait: 5s
  - expect: {object: statefulset/db, matches: {status: {availableReplicas: 3}}}
  - expect:
      object: persistentvolumeclaims
      with: {pods: pods}
      cel: >
        pods.exists(pod, 'data-' + pod.metadata.name == self.metadata.name
          && pod.spec.nodeName == self.metadata.annotations['volume.kubernetes.io/selected-node'])

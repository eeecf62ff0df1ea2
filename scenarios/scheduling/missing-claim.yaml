name: a pod is not scheduled while its claim is missing, or is not bound
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: reader}
      spec:
        volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
        containers: [{name: app, image: "example.com/app:1"}]
  - expect:
      object: pod/reader
      matches:
        status:
          conditions:
            - reason: Unschedulable
              message: >-
                0/3 nodes are available: persistentvolumeclaim "data" not found. not found
  - apply:
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec: {storageClassName: nowhere, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  - expect:
      object: pod/reader
      matches:
        status:
          conditions:
            - reason: Unschedulable
              message: >-
                0/3 nodes are available: pod has unbound immediate PersistentVolumeClaims. not found

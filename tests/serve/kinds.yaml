# One object of each kind that has columns of its own.
apiVersion: v1
kind: List
items:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: cart}
    spec: &workload
      selector: {matchLabels: {app: cart}}
      template: &template
        metadata: {labels: {app: cart}}
        spec: &pod
          containers: [{name: app, image: "example.com/cart:1"}, {name: proxy, image: "example.com/proxy:1"}]
  - {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: *workload}
  - {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent}, spec: *workload}
  - {apiVersion: v1, kind: ReplicationController, metadata: {name: old}, spec: {template: *template}}
  - {apiVersion: v1, kind: Pod, metadata: {name: gated}, spec: {<<: *pod, nodeSelector: {disk: none}, readinessGates: [{conditionType: example.com/open}]}}
  - {apiVersion: batch/v1, kind: Job, metadata: {name: once}, spec: &job {template: {spec: {<<: *pod, restartPolicy: Never}}}}
  - {apiVersion: batch/v1, kind: CronJob, metadata: {name: yearly}, spec: {schedule: "0 3 1 1 *", suspend: true, jobTemplate: {spec: *job}}}
  - {apiVersion: v1, kind: Service, metadata: {name: cart}, spec: {type: NodePort, selector: {app: cart}, ports: [{port: 80}]}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {a: b}}
  - {apiVersion: v1, kind: Secret, metadata: {name: token}, stringData: {a: b}}
  - {apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: leader}, spec: {holderIdentity: me}}
  - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
  - {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: door}, spec: {rules: [{host: shop.example.com}]}}
  - {apiVersion: v1, kind: PersistentVolume, metadata: {name: disk}, spec: {accessModes: [ReadWriteMany, ReadWriteOnce], capacity: {storage: 2Gi}, hostPath: {path: /disk}}}
  - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: slow, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}, provisioner: example.com/disks}
  - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: cart}, spec: {maxUnavailable: 10%, selector: {matchLabels: {app: cart}}}}
  - {apiVersion: v1, kind: ResourceQuota, metadata: {name: roomy}, spec: {hard: {pods: "100", services: "10"}}}
  - {apiVersion: v1, kind: LimitRange, metadata: {name: small}, spec: {limits: [{type: PersistentVolumeClaim, max: {storage: 9Gi}}]}}
  - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: urgent}, value: 1000}
  - {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: closed}, spec: {podSelector: {matchLabels: {app: cart}}}}
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: reader}, rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: named}
    spec:
      paramKind: {apiVersion: v1, kind: ConfigMap}
      matchConstraints: {resourceRules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [boxes]}]}
      validations: [{expression: "object.metadata.name != params.data.a"}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: named}
    spec: {policyName: named, validationActions: [Deny], paramRef: {name: settings, parameterNotFoundAction: Allow}}
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: readers}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
    subjects: [{kind: User, name: ann}, {kind: User, name: bob}, {kind: Group, name: staff}, {kind: ServiceAccount, namespace: default, name: default}]

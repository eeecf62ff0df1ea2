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

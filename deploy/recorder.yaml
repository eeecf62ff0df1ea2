# A flight recorder: the last 24 hours of the cluster, in files of an hour that each replay alone.
# Build the image from deploy/Dockerfile and put its name below. See docs/traces.md.
apiVersion: v1
kind: Namespace
metadata: {name: kreplay}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: recorder, namespace: kreplay}
---
# The kinds that `kreplay record` takes by default. Secrets are not among them. It reads ConfigMaps, and saves only
# digests of their values.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: kreplay-recorder}
rules:
- apiGroups: [""]
  resources: [namespaces, nodes, pods, services, endpoints, replicationcontrollers, events, configmaps, serviceaccounts,
    persistentvolumeclaims, persistentvolumes, resourcequotas, limitranges]
  verbs: [list, watch]
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations, mutatingadmissionpolicies,
    mutatingadmissionpolicybindings, validatingadmissionpolicies, validatingadmissionpolicybindings]
  verbs: [list, watch]
- {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [list, watch]}
- apiGroups: [apps]
  resources: [deployments, replicasets, statefulsets, daemonsets, controllerrevisions]
  verbs: [list, watch]
- {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list, watch]}
- {apiGroups: [batch], resources: [jobs, cronjobs], verbs: [list, watch]}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [list, watch]}
- {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
- {apiGroups: [networking.k8s.io], resources: [ingresses, ingressclasses, networkpolicies], verbs: [list, watch]}
- {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [list, watch]}
- {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
- apiGroups: [rbac.authorization.k8s.io]
  resources: [roles, rolebindings, clusterroles, clusterrolebindings]
  verbs: [list, watch]
- {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [list, watch]}
- {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: kreplay-recorder}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kreplay-recorder}
subjects: [{kind: ServiceAccount, name: recorder, namespace: kreplay}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: recorder, namespace: kreplay}
spec:
  serviceName: recorder
  selector: {matchLabels: {app.kubernetes.io/name: kreplay}}
  template:
    metadata: {labels: {app.kubernetes.io/name: kreplay}}
    spec:
      serviceAccountName: recorder
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: recorder
        image: registry.example.com/kreplay:0.1.0
        args: [record, --rotate=1h, --keep=24, --out=/traces/cluster.kre, --digest-key=/key/digests]
        resources: {requests: {cpu: 50m, memory: 256Mi}}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        # The key lies apart from the traces, so that it is not handed on with them.
        volumeMounts: [{name: traces, mountPath: /traces, subPath: traces}, {name: traces, mountPath: /key, subPath: key}]
  volumeClaimTemplates:
  - metadata: {name: traces}
    spec:
      accessModes: [ReadWriteOnce]
      resources: {requests: {storage: 10Gi}}

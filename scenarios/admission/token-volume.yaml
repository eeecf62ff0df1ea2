name: a pod gets its account's token, unless the pod or else the account declines
steps:
  - apply: {apiVersion: v1, kind: ServiceAccount, metadata: {name: shy}, automountServiceAccountToken: false}
  - apply:
      - {apiVersion: v1, kind: Pod, metadata: {name: usual}, spec: {containers: [&app {name: app, image: "example.com/app:1"}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: declines}, spec: {automountServiceAccountToken: false, containers: [*app]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: shy}, spec: {serviceAccountName: shy, containers: [*app]}}
      - apiVersion: v1
        kind: Pod
        metadata: {name: insists}
        spec: {serviceAccountName: shy, automountServiceAccountToken: true, containers: [*app]}
  - expect:
      object: pods
      cel: has(self.spec.volumes) == (self.metadata.name in ['usual', 'insists'])
  - expect:
      object: pod/usual
      cel: >-
        self.spec.containers[0].volumeMounts[0].name == self.spec.volumes[0].name
          && self.spec.volumes[0].projected.sources[1].configMap.name == 'kube-root-ca.crt'
  - snapshot: {name: mounted, of: [pod/usual], show: [kube-api-access]}

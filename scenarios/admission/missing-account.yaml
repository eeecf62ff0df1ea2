name: a workload has no pods until its ServiceAccount exists
steps:
  - apply:
      apiVersion: apps/v1
      kind: ReplicaSet
      metadata: {name: agent}
      spec:
        selector: {matchLabels: {app: agent}}
        template:
          metadata: {labels: {app: agent}}
          spec: {serviceAccountName: agent, containers: [{name: app, image: "example.com/agent:1"}]}
  - wait: 2s
  - expect: {object: pods, absent: true}
  - expect:
      object: replicaset/agent
      cel: >-
        self.status.conditions[0].message.startsWith('pods "agent-" is forbidden: error looking up service account ')
          && self.status.conditions[0].message.endsWith('/agent: serviceaccount "agent" not found')
  - apply: {apiVersion: v1, kind: ServiceAccount, metadata: {name: agent}, imagePullSecrets: [{name: registry}]}
  - wait: 10s
  - expect: {object: pods, count: 1, matches: {spec: {imagePullSecrets: [{name: registry}]}}}

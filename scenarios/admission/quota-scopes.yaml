name: a quota with scopes counts only the pods that are in all of them
steps:
  - apply:
      - {apiVersion: v1, kind: ResourceQuota, metadata: {name: careless}, spec: {scopes: [BestEffort, NotTerminating], hard: {pods: "1"}}}
      - apiVersion: v1
        kind: ResourceQuota
        metadata: {name: critical}
        spec:
          hard: {pods: "0"}
          scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [system-node-critical]}]}
  - expect: {object: quota, count: 2, matches: {status: {used: {pods: "0"}}}}
  - apply:
      - {apiVersion: v1, kind: Pod, metadata: {name: counted}, spec: {containers: [&app {name: app, image: "example.com/app:1"}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: brief}, spec: {activeDeadlineSeconds: 86400, containers: [*app]}}
      - apiVersion: v1
        kind: Pod
        metadata: {name: sized}
        spec: {containers: [&sized {name: app, image: "example.com/app:1", resources: {requests: {cpu: 10m}}}]}
  - expect: {object: quota/careless, matches: {status: {used: {pods: "1"}}}}
  - apply: {apiVersion: v1, kind: Pod, metadata: {name: one-too-many}, spec: {containers: [*app]}}
  - expect: {refused: Forbidden}
  - apply: {apiVersion: v1, kind: Pod, metadata: {name: agent}, spec: {priorityClassName: system-node-critical, containers: [*sized]}}
  - expect: {refused: Forbidden}
  - apply: {apiVersion: v1, kind: Pod, metadata: {name: agent}, spec: {priorityClassName: system-cluster-critical, containers: [*sized]}}
  - expect: {object: pod/agent, matches: {spec: {priority: 2000000000}}}
  - expect: {object: quota/critical, matches: {status: {used: {pods: "0"}}}}

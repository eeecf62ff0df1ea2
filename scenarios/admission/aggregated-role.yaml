name: a role that is aggregated to view reaches edit and admin too, and leaves with its label
steps:
  - apply:
      apiVersion: rbac.authorization.k8s.io/v1
      kind: ClusterRole
      metadata: {name: view-widgets, labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}}
      rules: [{apiGroups: [example.com], resources: [widgets], verbs: [get, list]}]
  - expect: {object: clusterrole/admin, cel: "self.rules.exists(rule, 'widgets' in rule.resources)"}
  - snapshot: only-the-new-role
  - patch: {object: clusterrole/view-widgets, merge: {metadata: {labels: null}}}
  - expect: {object: clusterrole/admin, cel: "!self.rules.exists(rule, 'widgets' in rule.resources)"}

name: a quota keeps a Deployment from its last pod, until it is raised
invariants:
  - name: there are never more pods than the quota allows
    with: {pods: pods, quotas: resourcequotas}
    cel: quotas.all(quota, size(pods) <= int(quota.spec.hard.pods))
steps:
  - apply: {apiVersion: v1, kind: ResourceQuota, metadata: {name: budget}, spec: {hard: {pods: "3"}}}
  - expect: {object: quota/budget, matches: {status: {hard: {pods: "3"}, used: {pods: "0"}}}}
  - apply: ../manifests/web.yaml
  - wait: 2s
  - expect: {object: pods, count: 3}
  - expect:
      object: deployment/web
      cel: >-
        self.status.conditions.exists(it, it.type == 'ReplicaFailure' && it.message.endsWith(
          'is forbidden: exceeded quota: budget, requested: pods=1, used: pods=3, limited: pods=3'))
  - patch: {object: quota/budget, merge: {spec: {hard: {pods: "4"}}}}
  - wait: 10s # nothing wakes the ReplicaSet but its back-off
  - expect: {object: deployment/web, matches: {status: {readyReplicas: 4}}}
  - expect: {object: quota/budget, matches: {status: {used: {pods: "4"}}}}

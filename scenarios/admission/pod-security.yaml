name: a restricted namespace takes a Deployment but not its pods, until they give up their privileges
namespace: shop
steps:
  - patch: {object: namespace/shop, merge: {metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}}}
  - apply: ../manifests/web.yaml
  - wait: 2s
  - expect: {object: pods, absent: true}
  - expect:
      object: deployment/web
      cel: >-
        self.status.conditions.exists(it, it.type == 'ReplicaFailure' && it.message.contains(
          'is forbidden: violates PodSecurity "restricted:latest": allowPrivilegeEscalation != false (container "app" must'))
  - patch:
      object: deployment/web
      strategic:
        spec:
          template:
            spec:
              securityContext: {runAsNonRoot: true, runAsUser: 1000, seccompProfile: {type: RuntimeDefault}}
              containers: [{name: app, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]
  - wait: 15s
  - expect: {object: deployment/web, matches: {status: {updatedReplicas: 4, readyReplicas: 4}}}

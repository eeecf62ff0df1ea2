name: a LimitRange refuses a release that asks for too much, and the old pods go on serving
steps:
  - apply: ../manifests/web.yaml
  - wait: 5s
  - apply: {apiVersion: v1, kind: LimitRange, metadata: {name: sizes}, spec: {limits: [{type: Container, max: {cpu: 500m}}]}}
  - patch:
      object: deployment/web
      strategic: {spec: {template: {spec: {containers: [{name: app, resources: {limits: {cpu: "2"}}}]}}}}
  - wait: 5s
  - expect:
      object: deployment/web
      cel: >-
        self.status.readyReplicas == 3 && self.status.conditions.exists(it, it.type == 'ReplicaFailure'
          && it.message.endsWith('is forbidden: maximum cpu usage per Container is 500m, but limit is 2'))
  - patch:
      object: deployment/web
      strategic: {spec: {template: {spec: {containers: [{name: app, resources: {limits: {cpu: 500m}}}]}}}}
  - wait: 15s
  - expect: {object: deployment/web, matches: {status: {replicas: 4, updatedReplicas: 4, readyReplicas: 4}}}

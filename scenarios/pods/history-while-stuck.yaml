name: history is pruned when a rollout ends or is paused, not while it is stuck
steps:
  - apply: ../manifests/web.yaml
  - wait: 2s
  - patch: {object: deployment/web, merge: {spec: {revisionHistoryLimit: 1}}}
  - patch:
      object: deployment/web
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/web:2"}]}}}}
  - wait: 4s
  - expect: {object: deployment/web, matches: {status: {replicas: 4, updatedReplicas: 4, availableReplicas: 4}}}
  - patch:
      object: deployment/web
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/web:broken"}]}}}}
  - wait: 2s
  - expect: {object: replicasets, count: 3}
  - patch: {object: deployment/web, merge: {spec: {paused: true, revisionHistoryLimit: 0}}}
  - expect: {object: replicasets, count: 2}
  - expect:
      object: replicasets
      count: 1
      matches: {spec: {replicas: 3, template: {spec: {containers: [{image: "example.com/web:2"}]}}}}
  - expect:
      object: replicasets
      count: 1
      matches: {spec: {replicas: 2, template: {spec: {containers: [{image: "example.com/web:broken"}]}}}}

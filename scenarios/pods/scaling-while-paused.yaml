name: a paused rollout is scaled in proportion, down to nothing and up again
steps:
  - apply: ../manifests/web.yaml
  - wait: 2s
  - patch:
      object: deployment/web
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/web:broken"}]}}}}
  - wait: 1s
  - expect:
      object: replicasets
      count: 1
      matches: {spec: {replicas: 3, template: {spec: {containers: [{image: "example.com/web:1"}]}}}}
  - expect:
      object: replicasets
      count: 1
      matches: {spec: {replicas: 2, template: {spec: {containers: [{image: "example.com/web:broken"}]}}}}
  - patch: {object: deployment/web, merge: {spec: {paused: true, replicas: 8}}}
  - expect:
      object: replicasets
      count: 1
      matches: {spec: {replicas: 6, template: {spec: {containers: [{image: "example.com/web:1"}]}}}}
  - expect:
      object: replicasets
      count: 1
      matches: {spec: {replicas: 4, template: {spec: {containers: [{image: "example.com/web:broken"}]}}}}
  - patch: {object: deployment/web, merge: {spec: {replicas: 7}}} # 5.4 and 3.6
  - expect:
      object: replicasets
      count: 1
      matches: {spec: {replicas: 5, template: {spec: {containers: [{image: "example.com/web:1"}]}}}}
  - expect:
      object: replicasets
      count: 1
      matches: {spec: {replicas: 4, template: {spec: {containers: [{image: "example.com/web:broken"}]}}}}
  - patch: {object: deployment/web, merge: {spec: {replicas: 0}}}
  - expect:
      object: replicasets
      count: 1
      matches: {spec: {replicas: 0, template: {spec: {containers: [{image: "example.com/web:1"}]}}}}
  - expect:
      object: replicasets
      count: 1
      matches: {spec: {replicas: 0, template: {spec: {containers: [{image: "example.com/web:broken"}]}}}}
  - patch: {object: deployment/web, merge: {spec: {replicas: 2}}}
  - expect:
      object: replicasets
      count: 1
      matches: {spec: {replicas: 0, template: {spec: {containers: [{image: "example.com/web:1"}]}}}}
  - expect:
      object: replicasets
      count: 1
      matches: {spec: {replicas: 2, template: {spec: {containers: [{image: "example.com/web:broken"}]}}}}

name: of two equal ReplicaSets the newer grows first, and the older shrinks first
steps:
  - apply: ../manifests/web.yaml
  - wait: 2s
  - patch: {object: deployment/web, merge: {spec: {strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 2}}}}}
  - patch:
      object: deployment/web
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/web:broken"}]}}}}
  - wait: 1s
  - expect:
      object: replicasets
      count: 1
      matches: {spec: {replicas: 2, template: {spec: {containers: [{image: "example.com/web:1"}]}}}}
  - expect:
      object: replicasets
      count: 1
      matches: {spec: {replicas: 2, template: {spec: {containers: [{image: "example.com/web:broken"}]}}}}
  - patch: {object: deployment/web, merge: {spec: {paused: true, replicas: 5}}}
  - expect:
      object: replicasets
      count: 1
      matches: {spec: {replicas: 2, template: {spec: {containers: [{image: "example.com/web:1"}]}}}}
  - expect:
      object: replicasets
      count: 1
      matches: {spec: {replicas: 3, template: {spec: {containers: [{image: "example.com/web:broken"}]}}}}
  - patch: {object: deployment/web, merge: {spec: {replicas: 4}}}
  - expect:
      object: replicasets
      count: 1
      matches: {spec: {replicas: 2, template: {spec: {containers: [{image: "example.com/web:1"}]}}}}
  - expect:
      object: replicasets
      count: 1
      matches: {spec: {replicas: 2, template: {spec: {containers: [{image: "example.com/web:broken"}]}}}}
  - patch: {object: deployment/web, merge: {spec: {replicas: 3}}}
  - expect:
      object: replicasets
      count: 1
      matches: {spec: {replicas: 1, template: {spec: {containers: [{image: "example.com/web:1"}]}}}}
  - expect:
      object: replicasets
      count: 1
      matches: {spec: {replicas: 2, template: {spec: {containers: [{image: "example.com/web:broken"}]}}}}

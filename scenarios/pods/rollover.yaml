name: a release during a stuck rollout replaces the unavailable pods first
steps:
  - apply: ../manifests/web.yaml
  - wait: 2s
  - patch:
      object: deployment/web
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/web:broken"}]}}}}
  - wait: 2s
  - expect:
      object: replicasets
      count: 1
      matches: {spec: {replicas: 3, template: {spec: {containers: [{image: "example.com/web:1"}]}}}}
  - expect:
      object: replicasets
      count: 1
      matches: {spec: {replicas: 2, template: {spec: {containers: [{image: "example.com/web:broken"}]}}}}
  - patch:
      object: deployment/web
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/web:broken-too"}]}}}}
  - wait: 2s
  - expect:
      object: replicasets
      count: 1
      matches: {spec: {replicas: 3, template: {spec: {containers: [{image: "example.com/web:1"}]}}}}
  - expect:
      object: replicasets
      count: 1
      matches: {spec: {replicas: 0, template: {spec: {containers: [{image: "example.com/web:broken"}]}}}}
  - expect:
      object: replicasets
      count: 1
      matches: {spec: {replicas: 2, template: {spec: {containers: [{image: "example.com/web:broken-too"}]}}}}
  - patch:
      object: deployment/web
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/web:2"}]}}}}
  - wait: 5s
  - expect:
      object: replicasets
      count: 1
      matches: {spec: {replicas: 0, template: {spec: {containers: [{image: "example.com/web:1"}]}}}}
  - expect:
      object: replicasets
      count: 1
      matches: {spec: {replicas: 0, template: {spec: {containers: [{image: "example.com/web:broken-too"}]}}}}
  - expect:
      object: replicasets
      count: 1
      matches: {spec: {replicas: 4, template: {spec: {containers: [{image: "example.com/web:2"}]}}}}

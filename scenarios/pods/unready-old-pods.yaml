name: old pods that are unready anyway do not hold a rollout up
steps:
  - apply: ../manifests/web.yaml
  - wait: 2s
  - world: {unready: pods --first 3}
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
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/web:2"}]}}}}
  - wait: 5s
  - expect:
      object: replicasets
      count: 1
      matches: {spec: {replicas: 0, template: {spec: {containers: [{image: "example.com/web:1"}]}}}}
  - expect:
      object: replicasets
      count: 1
      matches: {spec: {replicas: 0, template: {spec: {containers: [{image: "example.com/web:broken"}]}}}}
  - expect:
      object: replicasets
      count: 1
      matches: {spec: {replicas: 4, template: {spec: {containers: [{image: "example.com/web:2"}]}}}}

name: without surge, old pods go before new ones come
steps:
  - apply: ../manifests/web.yaml
  - wait: 2s
  - patch: {object: deployment/web, merge: {spec: {strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 2}}}}}
  - patch:
      object: deployment/web
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/web:broken"}]}}}}
  - wait: 2s
  - expect:
      object: replicasets
      count: 1
      matches: {spec: {replicas: 2, template: {spec: {containers: [{image: "example.com/web:1"}]}}}}
  - expect:
      object: replicasets
      count: 1
      matches: {spec: {replicas: 2, template: {spec: {containers: [{image: "example.com/web:broken"}]}}}}

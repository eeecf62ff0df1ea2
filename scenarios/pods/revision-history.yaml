name: a ReplicaSet that is rolled back to remembers its earlier revisions
steps:
  - apply: ../manifests/web.yaml
  - wait: 2s
  - patch: {object: deployment/web, merge: {spec: {replicas: 0}}}
  - patch:
      object: deployment/web
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/web:2"}]}}}}
  - patch:
      object: deployment/web
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/web:1"}]}}}}
  - patch:
      object: deployment/web
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/web:2"}]}}}}
  - patch:
      object: deployment/web
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/web:1"}]}}}}
  - expect:
      object: replicasets
      count: 1
      matches: {metadata: {annotations: {deployment.kubernetes.io/revision: "5", deployment.kubernetes.io/revision-history: "1,3"}}}
  - expect:
      object: replicasets
      count: 1
      matches: {metadata: {annotations: {deployment.kubernetes.io/revision: "4", deployment.kubernetes.io/revision-history: "2"}}}

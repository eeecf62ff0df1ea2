name: a rollback reuses the old ReplicaSet under a new revision
steps:
  - apply: ../manifests/web.yaml
  - wait: 2s
  - patch:
      object: deployment/web
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/web:broken"}]}}}}
  - wait: 2s
  - patch:
      object: deployment/web
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/web:1"}]}}}}
  - wait: 5s
  - expect: {object: replicasets, count: 2}
  - expect:
      object: replicasets
      count: 1
      matches:
        metadata: {annotations: {deployment.kubernetes.io/revision: "3", deployment.kubernetes.io/revision-history: "1"}}
        status: {availableReplicas: 4}
  - expect:
      object: pods
      matches: {spec: {containers: [{image: "example.com/web:1"}]}}

name: a rolling update replaces every pod and keeps the old ReplicaSet empty
steps:
  - apply: ../manifests/web.yaml
  - wait: 2s
  - patch:
      object: deployment/web
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/web:2"}]}}}}
  - wait: 10s
  - expect: {object: pods, count: 4}
  - expect:
      object: pods
      matches: {spec: {containers: [{image: "example.com/web:2"}]}}
  - expect:
      object: replicasets
      count: 1
      matches: {spec: {replicas: 0}, metadata: {annotations: {deployment.kubernetes.io/revision: "1"}}}
  - expect:
      object: deployment/web
      matches: {metadata: {annotations: {deployment.kubernetes.io/revision: "2"}}, status: {updatedReplicas: 4, availableReplicas: 4}}

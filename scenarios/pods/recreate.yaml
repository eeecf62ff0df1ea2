name: Recreate starts no new pod while an old one is still terminating
steps:
  - apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: db}
      spec:
        replicas: 3
        strategy: {type: Recreate}
        selector: {matchLabels: {app: db}}
        template:
          metadata: {labels: {app: db}}
          spec:
            containers: [{name: app, image: "example.com/db:1", ports: [{name: http, containerPort: 8080}]}]
  - wait: 2s
  - world: {silent: node/node-2} # so that one pod lingers
  - patch:
      object: deployment/db
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/db:2"}]}}}}
  - wait: 5s
  - expect:
      object: pods
      count: 1
      matches: {spec: {containers: [{image: "example.com/db:1"}]}}
  - expect: {object: replicasets, count: 1}
  - world: {back: node/node-2}
  - wait: 5s
  - expect:
      object: pods
      count: 3
      matches: {spec: {containers: [{image: "example.com/db:2"}]}}

name: scaling during a stuck rollout keeps the proportion of old and new
steps:
  - apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        replicas: 10
        strategy: {rollingUpdate: {maxSurge: 3, maxUnavailable: 2}}
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers: [{name: app, image: "example.com/web:1", ports: [{name: http, containerPort: 8080}]}]
  - wait: 2s
  - patch:
      object: deployment/web
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/web:broken"}]}}}}
  - wait: 2s
  - expect:
      object: pods
      count: 8
      matches: {spec: {containers: [{image: "example.com/web:1"}]}}
  - expect:
      object: pods
      count: 5
      matches: {spec: {containers: [{image: "example.com/web:broken"}]}}
  - patch: {object: deployment/web, subresource: scale, merge: {spec: {replicas: 15}}}
  - wait: 2s
  - expect:
      object: pods
      count: 11
      matches: {spec: {containers: [{image: "example.com/web:1"}]}}
  - expect:
      object: pods
      count: 7
      matches: {spec: {containers: [{image: "example.com/web:broken"}]}}
  - patch: {object: deployment/web, subresource: scale, merge: {spec: {replicas: 6}}}
  - wait: 2s # to 5 and 4, from where the rollout can take one more step
  - expect:
      object: pods
      count: 4
      matches: {spec: {containers: [{image: "example.com/web:1"}]}}
  - expect:
      object: pods
      count: 5
      matches: {spec: {containers: [{image: "example.com/web:broken"}]}}

name: a Deployment rolls out a new image, and scales down
without: [deployment, replica-set, stateful-set, job, endpoint-slices]
steps:
  - apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        replicas: 2
        selector: {matchLabels: {app: web}}
        template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "example.com/web:1"}]}}
  - wait: 2s
  - expect: {object: deployment/web, matches: {status: {availableReplicas: 2}}}
  - patch: {object: deployment/web, strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/web:2"}]}}}}}
  - wait: 5s
  - expect: {object: deployment/web, matches: {status: {replicas: 2, updatedReplicas: 2, availableReplicas: 2}}}
  - snapshot: rolled-out
  - patch: {object: deployment/web, merge: {spec: {replicas: 1}}}
  - wait: 2s
  - expect: {object: pods, count: 1}

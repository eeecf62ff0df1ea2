name: the workload of the recording `deletion`
namespace: shop
steps:
  - apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: background}
      spec:
        replicas: 3
        selector: {matchLabels: {app: background}}
        template:
          metadata: {labels: {app: background}}
          spec:
            containers: [{name: app, image: "example.com/background:1", ports: [{name: http, containerPort: 8080}]}]
  - apply:
      apiVersion: v1
      kind: Service
      metadata: {name: background}
      spec: {selector: {app: background}, ports: [{port: 80, targetPort: http}]}
  - apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: foreground}
      spec:
        replicas: 3
        selector: {matchLabels: {app: foreground}}
        template:
          metadata: {labels: {app: foreground}}
          spec:
            containers: [{name: app, image: "example.com/foreground:1", ports: [{name: http, containerPort: 8080}]}]
  - apply:
      apiVersion: v1
      kind: Service
      metadata: {name: foreground}
      spec: {selector: {app: foreground}, ports: [{port: 80, targetPort: http}]}
  - apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: orphan}
      spec:
        replicas: 3
        selector: {matchLabels: {app: orphan}}
        template:
          metadata: {labels: {app: orphan}}
          spec:
            containers: [{name: app, image: "example.com/orphan:1", ports: [{name: http, containerPort: 8080}]}]
  - apply:
      apiVersion: v1
      kind: Service
      metadata: {name: orphan}
      spec: {selector: {app: orphan}, ports: [{port: 80, targetPort: http}]}
  - apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: kept}
      spec:
        replicas: 3
        selector: {matchLabels: {app: kept}}
        template:
          metadata: {labels: {app: kept}}
          spec:
            containers: [{name: app, image: "example.com/kept:1", ports: [{name: http, containerPort: 8080}]}]
  - apply:
      apiVersion: v1
      kind: Service
      metadata: {name: kept}
      spec: {selector: {app: kept}, ports: [{port: 80, targetPort: http}]}
  - apply:
      apiVersion: v1
      kind: ReplicationController
      metadata: {name: classic}
      spec:
        replicas: 2
        template:
          metadata: {labels: {app: classic}}
          spec: {containers: [{name: app, image: "example.com/classic:1"}]}
  - apply: {apiVersion: v1, kind: Namespace, metadata: {name: scratch}}
  - apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: temp, namespace: scratch}
      spec:
        replicas: 2
        selector: {matchLabels: {app: temp}}
        template:
          metadata: {labels: {app: temp}}
          spec:
            containers: [{name: app, image: "example.com/temp:1", ports: [{name: http, containerPort: 8080}]}]
  - apply:
      apiVersion: v1
      kind: Service
      metadata: {name: temp, namespace: scratch}
      spec: {selector: {app: temp}, ports: [{port: 80}]}
  - wait: 4s
  - patch:
      object: pods -l app=foreground --first 1
      merge: {metadata: {finalizers: [example.com/hold]}}
  - delete: deployment/background
  - delete: {object: deployment/foreground, cascade: foreground}
  - delete: {object: deployment/orphan, cascade: orphan}
  - wait: 5s
  - patch: {object: pods -l app=foreground, json: [{op: remove, path: /metadata/finalizers}]}
  - apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: orphan}
      spec:
        replicas: 2
        selector: {matchLabels: {app: orphan}}
        template:
          metadata: {labels: {app: orphan}}
          spec:
            containers: [{name: app, image: "example.com/orphan:1", ports: [{name: http, containerPort: 8080}]}]
  - patch: {object: pods -l app=kept --first 1, merge: {metadata: {labels: {app: debug}}}}
  - evict: pods -l app=classic --first 1
  - delete: svc/background
  - delete: namespace/scratch
  - wait: 15s
  - expect: {object: namespace/scratch, absent: true}

name: a ReplicationController takes its selector from its template
steps:
  - apply:
      apiVersion: v1
      kind: ReplicationController
      metadata: {name: classic}
      spec:
        replicas: 2
        template:
          metadata: {labels: {app: classic}}
          spec: {containers: [{name: app, image: "example.com/classic:1"}]}
  - wait: 2s
  - expect:
      object: rc/classic
      matches: {spec: {selector: {app: classic}}, status: {readyReplicas: 2}}
  - expect:
      object: pods
      count: 2
      matches: {metadata: {ownerReferences: [{kind: ReplicationController}]}}

name: a long name is cut to leave room for the template's hash
steps:
  - apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: "long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-\
          long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-\
          long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-one"
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers: [{name: app, image: "example.com/web:1"}]
  - expect:
      object: replicasets
      cel: size(self.metadata.name) == 253 && self.metadata.name.endsWith('-' + self.metadata.labels['pod-template-hash'])
  - expect: {object: pods, cel: size(self.metadata.name) == 63}

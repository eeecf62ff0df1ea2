# yaml-language-server: $schema=../../schema/scenario.json
name: controllers record Events, and similar ones are combined
steps:
  - apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        replicas: 12
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec: {nodeSelector: {fits: nowhere}, containers: [{name: app, image: "example.com/web:1"}]}
  - expect:
      object: events --field-selector reason=ScalingReplicaSet
      matches: {type: Normal, count: 1, involvedObject: {kind: Deployment, name: web}, source: {component: deployment-controller}}
      cel: self.message.matches('^Scaled up replica set web-.* from 0 to 12$')
  - expect: {object: events --field-selector reason=SuccessfulCreate, count: 9, cel: "self.message.startsWith('Created pod: web-')"}
  - expect:
      object: events --field-selector reason=SuccessfulCreate
      count: 1
      cel: self.count == 3 && self.message.startsWith('(combined from similar events)')

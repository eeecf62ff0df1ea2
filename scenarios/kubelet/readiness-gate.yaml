# yaml-language-server: $schema=../../schema/scenario.json
name: a pod is ready only while its readiness gate is open
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: web}
      spec: {readinessGates: [{conditionType: example.com/registered}], containers: [{name: app, image: "example.com/web:1"}]}
  - wait: 2s
  - expect: &closed
      object: pod/web
      cel: self.status.conditions.exists(it, it.type == 'Ready' && it.?reason.orValue('') == 'ReadinessGatesNotReady')
  - patch: {object: pod/web, subresource: status, strategic: {status: {conditions: [{type: example.com/registered, status: "True"}]}}}
  - expect: {object: pod/web, cel: "self.status.conditions.exists(it, it.type == 'Ready' && it.status == 'True')"}
  - patch: {object: pod/web, subresource: status, strategic: {status: {conditions: [{type: example.com/registered, status: "False"}]}}}
  - expect: *closed

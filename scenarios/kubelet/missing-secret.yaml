# yaml-language-server: $schema=../../schema/scenario.json
name: a container waits for its Secret, and then for the key in it
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: web}
      spec:
        containers:
          - name: app
            image: example.com/web:1
            env: [{name: PASSWORD, valueFrom: {secretKeyRef: {name: database, key: password}}}]
  - wait: 2s
  - expect:
      object: pod/web
      matches:
        status:
          phase: Pending
          containerStatuses: [{state: {waiting: {reason: CreateContainerConfigError, message: secret "database" not found}}}]
  - expect:
      object: events --field-selector reason=Failed
      matches: {type: Warning, message: 'Error: secret "database" not found', involvedObject: {fieldPath: "spec.containers{app}"}}
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: database}, stringData: {user: shop}}
  - expect:
      object: pod/web
      cel: self.status.containerStatuses[0].state.waiting.message.startsWith("couldn't find key password in Secret")
  - patch: {object: secret/database, merge: {stringData: {password: open}}}
  - expect:
      object: pod/web
      matches: {status: {phase: Running, containerStatuses: [{ready: true, started: true, restartCount: 0}]}}
      cel: self.status.containerStatuses[0].imageID.matches('^example.com/.*@sha256:[0-9a-f]{64}$')

# yaml-language-server: $schema=../../schema/scenario.json
name: a pod is not started until the ConfigMap that it mounts is there, unless that is optional
steps:
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: strict}
        spec:
          containers: &containers [{name: app, image: "example.com/web:1", volumeMounts: [{name: settings, mountPath: /etc/web}]}]
          volumes: [{name: settings, configMap: {name: settings}}]
      - apiVersion: v1
        kind: Pod
        metadata: {name: lenient}
        spec:
          containers: *containers
          volumes: [{name: settings, configMap: {name: settings, optional: true}}]
  - wait: 2s
  - expect: {object: pod/lenient, matches: {status: {phase: Running}}}
  - expect:
      object: pod/strict
      matches: {status: {phase: Pending, podIP: null, containerStatuses: [{state: {waiting: {reason: ContainerCreating}}}]}}
  - expect:
      object: events --field-selector reason=FailedMount,involvedObject.name=strict
      count: 1
      matches: {message: 'MountVolume.SetUp failed for volume "settings" : configmap "settings" not found'}
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
  - expect: {object: pod/strict, matches: {status: {phase: Running}}}

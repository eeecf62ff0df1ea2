name: a rolling update never exceeds its surge, nor takes down more than it may
steps:
  - apply: ../manifests/web.yaml
  - wait: 2s
  - patch: {object: deployment/web, merge: {spec: {strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}}}}
  - invariant:
      name: four pods are ready
      with: {pods: pods}
      cel: >
        size(pods.filter(pod, !has(pod.metadata.deletionTimestamp)
          && pod.status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True'))) >= 4
  - invariant:
      name: at most five are asked for
      with: {sets: replicasets}
      cel: size(sets) < 2 || sets[0].spec.replicas + sets[1].spec.replicas <= 5
  - patch:
      object: deployment/web
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/web:2"}]}}}}
  - wait: 5s
  - expect:
      object: replicasets
      count: 1
      matches: {spec: {replicas: 0, template: {spec: {containers: [{image: "example.com/web:1"}]}}}}
  - expect:
      object: replicasets
      count: 1
      matches: {spec: {replicas: 4, template: {spec: {containers: [{image: "example.com/web:2"}]}}}}
  - snapshot: {name: done, of: [deployment/web, replicasets]}

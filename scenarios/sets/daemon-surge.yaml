name: with maxSurge every node keeps a ready pod throughout a DaemonSet's rollout
steps:
  - apply: ../manifests/agent.yaml
  - wait: 2s
  - expect: {object: daemonset/agent, matches: {status: {numberAvailable: 3}}}
  - patch: {object: daemonset/agent, merge: {spec: {updateStrategy: {rollingUpdate: {maxSurge: 34%, maxUnavailable: 0}}}}}
  - invariant:
      name: every node has a ready pod
      with: {pods: pods}
      cel: >
        ['node-1', 'node-2', 'node-3'].all(node, pods.exists(pod, pod.spec.?nodeName.orValue('') == node
          && !has(pod.metadata.deletionTimestamp)
          && pod.status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')))
  - invariant:
      name: at most two nodes have a second pod
      with: {pods: pods}
      cel: size(pods.filter(pod, !has(pod.metadata.deletionTimestamp))) <= 5
  - patch:
      object: daemonset/agent
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/agent:2"}]}}}}
  - wait: 4s
  - expect: {object: pods, count: 3, matches: {spec: {containers: [{image: "example.com/agent:2"}]}}}
  - expect: {object: pods, count: 3}

name: a DaemonSet runs only on the nodes that its affinity and its selector allow
steps:
  - apply: ../manifests/agent.yaml
  - wait: 2s
  - expect: {object: daemonset/agent, matches: {status: {numberAvailable: 3}}}
  - patch:
      object: daemonset/agent
      merge:
        spec:
          updateStrategy: {type: OnDelete, rollingUpdate: null}
          template:
            spec:
              affinity:
                nodeAffinity:
                  requiredDuringSchedulingIgnoredDuringExecution:
                    nodeSelectorTerms:
                      - matchExpressions: [{key: kubernetes.io/hostname, operator: NotIn, values: [node-3]}]
  - wait: 2s
  - expect: {with: {pods: pods}, cel: "pods.map(pod, pod.spec.nodeName).sort() == ['node-1', 'node-2']"}
  - patch: {object: daemonset/agent, merge: {spec: {template: {spec: {nodeSelector: {kubernetes.io/hostname: node-2}}}}}}
  - wait: 2s
  - expect: {with: {pods: pods}, cel: "pods.map(pod, pod.spec.nodeName) == ['node-2']"}
  - expect:
      object: daemonset/agent
      matches: {status: {desiredNumberScheduled: 1, numberMisscheduled: 0, updatedNumberScheduled: null}}

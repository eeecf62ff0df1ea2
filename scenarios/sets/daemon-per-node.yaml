name: a DaemonSet ties one pod to each node, and replaces one that is deleted
steps:
  - apply: ../manifests/agent.yaml
  - wait: 2s
  - expect: {object: daemonset/agent, matches: {status: {numberAvailable: 3}}}
  - expect: {with: {pods: pods}, cel: "pods.map(pod, pod.spec.nodeName).sort() == ['node-1', 'node-2', 'node-3']"}
  - expect:
      object: pods
      cel: >
        self.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms
          == [{'matchFields': [{'key': 'metadata.name', 'operator': 'In', 'values': [self.spec.nodeName]}]}]
        && size(self.spec.tolerations) == 6 && self.spec.tolerations.all(it, !has(it.tolerationSeconds))
  - snapshot: {name: running, of: [daemonset/agent, controllerrevisions]}
  - delete: pods --field-selector spec.nodeName=node-2
  - wait: 3s
  - expect: {object: events --field-selector reason=SuccessfulCreate, count: 4}
  - expect:
      object: pods --field-selector spec.nodeName=node-2
      count: 1
      matches: {metadata: {deletionTimestamp: null}, status: {phase: Running}}

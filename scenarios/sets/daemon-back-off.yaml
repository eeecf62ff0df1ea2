name: a DaemonSet replaces a failed pod at once, and the next on that node after a pause
steps:
  - apply: ../manifests/agent.yaml
  - wait: 2s
  - expect: {object: daemonset/agent, matches: {status: {numberAvailable: 3}}}
  - patch: &fails
      object: pods --field-selector spec.nodeName=node-1
      subresource: status
      merge: {status: {phase: Failed}}
  - expect: &replaced
      object: pods --field-selector spec.nodeName=node-1
      cel: self.status.phase != 'Failed'
  - patch: *fails
  - expect: {object: pods, count: 1, matches: {status: {phase: Failed}}}
  - wait: 1s
  - expect: *replaced
  - expect: {object: events --field-selector reason=FailedDaemonPod, count: 2}

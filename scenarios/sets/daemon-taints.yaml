name: a daemon stays through a cordon and a NoSchedule taint, and leaves for a NoExecute taint
steps:
  - apply: ../manifests/agent.yaml
  - wait: 2s
  - expect: {object: daemonset/agent, matches: {status: {numberAvailable: 3}}}
  - patch: {object: node/node-1, merge: {spec: {unschedulable: true}}}
  - delete: pods --field-selector spec.nodeName=node-1
  - wait: 3s
  - expect: {object: pods --field-selector spec.nodeName=node-1, matches: {status: {phase: Running}}}
  - patch: {object: node/node-2, merge: {spec: {taints: [{key: pool, effect: NoSchedule}]}}}
  - wait: 2s
  - expect: {object: pods, count: 3}
  - expect: {object: daemonset/agent, matches: {status: {desiredNumberScheduled: 2, numberMisscheduled: 1}}}
  - patch: {object: node/node-2, merge: {spec: {taints: [{key: pool, effect: NoExecute}]}}}
  - wait: 2s
  - expect: {object: pods --field-selector spec.nodeName=node-2, absent: true}
  - patch: {object: daemonset/agent, merge: {spec: {template: {spec: {tolerations: [{key: pool, operator: Exists}]}}}}}
  - wait: 7s
  - expect: {object: daemonset/agent, matches: {status: {updatedNumberScheduled: 3, numberAvailable: 3}}}

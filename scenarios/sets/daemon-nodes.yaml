name: a node that joins gets a daemon, and one that is removed no longer counts
steps:
  - apply: ../manifests/agent.yaml
  - wait: 2s
  - expect: {object: daemonset/agent, matches: {status: {numberAvailable: 3}}}
  - apply: {apiVersion: v1, kind: Node, metadata: {name: node-4}}
  - wait: 7s
  - expect: {object: pods --field-selector spec.nodeName=node-4, matches: {status: {phase: Running}}}
  - expect: {object: daemonset/agent, matches: {status: {numberAvailable: 4}}}
  - delete: node/node-1
  - wait: 1m
  - expect: {object: pods, count: 3}
  - expect: {object: daemonset/agent, matches: {status: {desiredNumberScheduled: 3, numberAvailable: 3, numberMisscheduled: 0}}}

name: a DaemonSet's bad release stops at one node, and a revert replaces only that pod
steps:
  - apply: ../manifests/agent.yaml
  - wait: 2s
  - expect: {object: daemonset/agent, matches: {status: {numberAvailable: 3}}}
  - patch:
      object: daemonset/agent
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/agent:broken"}]}}}}
  - wait: 5s
  - expect: {object: pods, count: 1, matches: {spec: {containers: [{image: "example.com/agent:broken"}]}}}
  - expect: {object: daemonset/agent, matches: {status: {updatedNumberScheduled: 1, numberAvailable: 2, numberUnavailable: 1}}}
  - patch:
      object: daemonset/agent
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/agent:1"}]}}}}
  - wait: 3s
  - expect: {object: daemonset/agent, matches: {status: {updatedNumberScheduled: 3, numberAvailable: 3}}}
  - expect: {object: pods -l pod-template-generation=1, count: 2}
  - expect: {with: {revisions: controllerrevisions}, cel: "revisions.map(it, it.revision).sort() == [2, 3]"}

name: a DaemonSet's rollout takes down no more than maxUnavailable nodes, and never doubles a pod
steps:
  - apply: ../manifests/agent.yaml
  - wait: 2s
  - expect: {object: daemonset/agent, matches: {status: {numberAvailable: 3}}}
  - invariant: {name: two pods are available, object: daemonset/agent, cel: self.status.numberAvailable >= 2}
  - invariant: {name: at most three run, with: {running: pods --field-selector status.phase=Running}, cel: size(running) <= 3}
  - patch:
      object: daemonset/agent
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/agent:2"}]}}}}
  - wait: 7s
  - expect: {object: daemonset/agent, matches: {status: {observedGeneration: 2, updatedNumberScheduled: 3, numberAvailable: 3}}}
  - expect: {object: pods, count: 3, matches: {spec: {containers: [{image: "example.com/agent:2"}]}}}

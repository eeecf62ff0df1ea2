# yaml-language-server: $schema=../../schema/scenario.json
name: every node has the standard labels, also one that joins later
steps:
  - apply:
      - {apiVersion: v1, kind: Node, metadata: {name: extra}}
      - apiVersion: apps/v1
        kind: DaemonSet
        metadata: {name: agent}
        spec:
          selector: {matchLabels: {app: agent}}
          template:
            metadata: {labels: {app: agent}}
            spec: {nodeSelector: {kubernetes.io/os: linux, kubernetes.io/arch: amd64}, containers: [{name: app, image: "agent:1"}]}
  - wait: 2s
  - expect: {object: daemonset/agent, matches: {status: {numberReady: 4}}}
  - expect: {object: events --field-selector reason=NodeReady, count: 1, matches: {involvedObject: {kind: Node, name: extra}}}

# yaml-language-server: $schema=../../schema/scenario.json
name: a pod that is killed for its memory stops receiving traffic until it has restarted
steps:
  - apply: ../manifests/cart.yaml
  - wait: 2s
  - world: {oom: pod/cart-1}
  - expect: {object: endpoints/cart, matches: {subsets: [{notReadyAddresses: [{targetRef: {name: cart-1}}]}]}}
  - wait: 1s
  - expect:
      object: pod/cart-1
      matches: {status: {containerStatuses: [{ready: true, restartCount: 1, lastState: {terminated: {exitCode: 137, reason: OOMKilled}}}]}}
  - world: {oom: pod/cart-1}
  - expect: {object: pod/cart-1, matches: {status: {containerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}}}]}}}
  - wait: 20s
  - expect: {object: endpoints/cart, cel: "size(self.subsets[0].addresses) == 2"}

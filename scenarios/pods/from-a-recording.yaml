name: the bad release of a recording is mended instead of rolled back
from: {traces: [../../recordings/rollout/watch.jsonl.zst], at: "07:59:50"}
namespace: shop
steps:
  - expect: {object: deployment/cart, matches: {status: {unavailableReplicas: 2}}}
  - patch:
      object: deployment/cart
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/cart:3"}]}}}}
  - wait: 10s
  - expect: {object: pods -l app=cart, count: 4, matches: {spec: {containers: [{image: "example.com/cart:3"}]}}}
  - expect: {object: endpoints/cart, cel: "size(self.subsets[0].addresses) == 4"}

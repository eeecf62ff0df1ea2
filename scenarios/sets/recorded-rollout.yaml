name: the stuck rollout of a recording is mended, and the sets that were healthy keep their pods
from: {traces: [../../recordings/production/watch.jsonl.zst]}
namespace: shop
steps:
  - invariant: {name: no daemon is stopped, object: pods -l app=agent, cel: "!has(self.metadata.deletionTimestamp)"}
  - wait: 5s
  - expect: {object: statefulset/db, matches: {status: {readyReplicas: 2, updatedReplicas: 1}}}
  - patch:
      object: statefulset/db
      json: [{op: replace, path: /spec/template/spec/containers/0/image, value: "example.com/db:3"}]
  - delete: pod/db-2
  - wait: 10s
  - expect: {object: pods -l app=db, count: 3, matches: {spec: {containers: [{image: "example.com/db:3"}]}}}
  - expect: {object: daemonset/agent, matches: {status: {updatedNumberScheduled: 3}}}

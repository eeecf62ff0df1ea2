name: more new pods, more ready or available ones, or fewer old ones each restart the deadline
without: [replica-set]
steps:
  - apply: ../manifests/web.yaml
  - patch: {object: replicasets, merge: {metadata: {labels: {release: old}}}}
  - patch: {object: replicasets -l release=old, subresource: status, merge: {status: {replicas: 4}}}
  - patch: {object: deployment/web, merge: {spec: {template: {metadata: {labels: {release: new}}}}}}
  - invariant:
      name: the deadline passes only ten minutes after the last change
      object: deployment/web
      cel: >
        self.status.conditions.all(c, c.reason != 'ProgressDeadlineExceeded' || c.lastUpdateTime >= '2026-01-01T00:46:01Z')
  - wait: 9m
  - patch: {object: replicasets -l release=new, subresource: status, merge: {status: {replicas: 1}}}
  - wait: 9m
  - patch: {object: replicasets -l release=new, subresource: status, merge: {status: {readyReplicas: 1}}}
  - wait: 9m
  - patch: {object: replicasets -l release=new, subresource: status, merge: {status: {availableReplicas: 1}}}
  - wait: 9m
  - patch: {object: replicasets -l release=old, subresource: status, merge: {status: {replicas: 3}}}
  - wait: 10m1s
  - expect:
      object: deployment/web
      matches: {status: {conditions: [{type: Available}, {type: Progressing, reason: ProgressDeadlineExceeded}]}}

name: a ReplicaSet's failure shows on its Deployment for as long as it lasts
without: [replica-set]
steps:
  - apply: ../manifests/web.yaml
  - patch:
      object: replicasets
      subresource: status
      merge: {status: {conditions: [{type: ReplicaFailure, status: "True", reason: FailedCreate, message: exceeded quota}]}}
  - expect:
      object: deployment/web
      matches: {status: {conditions: [{}, {}, {type: ReplicaFailure, message: exceeded quota}]}}
  - patch: {object: replicasets, subresource: status, merge: {status: {conditions: null}}}
  - expect: {object: deployment/web, matches: {status: {conditions: [{type: Available}, {type: Progressing}]}}}

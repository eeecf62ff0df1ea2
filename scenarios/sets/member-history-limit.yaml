name: a StatefulSet keeps the revisions that its pods use, and as many more as its limit says
steps:
  - apply: ../manifests/db.yaml
  - wait: 4s
  - expect: {object: statefulset/db, matches: {status: {availableReplicas: 3}}}
  - patch:
      object: statefulset/db
      merge: {spec: {revisionHistoryLimit: 1, updateStrategy: {type: OnDelete, rollingUpdate: null}}}
  - patch:
      object: statefulset/db
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/db:2"}]}}}}
  - expect: {object: controllerrevisions, count: 2}
  - patch:
      object: statefulset/db
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/db:3"}]}}}}
  - expect: {object: controllerrevisions, count: 3}
  - patch:
      object: statefulset/db
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/db:4"}]}}}}
  - expect: {with: {revisions: controllerrevisions}, cel: "revisions.map(it, it.revision).sort() == [1, 3, 4]"}

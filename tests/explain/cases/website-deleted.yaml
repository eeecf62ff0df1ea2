name: a pod needs the page of a Website that has been deleted
steps:
  - apply: {apiVersion: example.com/v1, kind: Website, metadata: {name: shop}, spec: {title: Open}}
  - wait: 1m
  - delete: website/shop
  - wait: 1m
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: server}
      spec: {containers: [{name: app, image: "web:1", envFrom: [{configMapRef: {name: shop}}]}]}
  - wait: 1m
  - patch: {object: pod/server, merge: {metadata: {labels: {end: here}}}}

name: a target goes with its source, and the record with the last
simulationOnly: it needs Skupper's controller
steps:
  - apply: ../manifests/proxied-deployments.yaml
  - delete: deploy/web-v1
  - expect:
      object: cm/skupper-services
      matches:
        data:
          web: '{"address":"web","origin":"annotation","port":8080,"protocol":"http","targets":[{"name":"web-v2","selector":"app=web-v2"}]}'
  - patch: {object: deploy/web-v2, merge: {metadata: {annotations: {skupper.io/proxy: null}}}}
  - expect: {object: cm/skupper-services, matches: {data: {web: null}}}

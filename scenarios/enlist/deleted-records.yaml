name: records that are deleted by hand come back
simulationOnly: it needs Skupper's controller
steps:
  - apply: ../manifests/proxied-deployments.yaml
  - delete: cm/skupper-services
  - expect:
      object: cm/skupper-services
      matches:
        data:
          web: '{"address":"web","origin":"annotation","port":8080,"protocol":"http","targets":[{"name":"web-v1","selector":"app=web-v1"},{"name":"web-v2","selector":"app=web-v2"}]}'

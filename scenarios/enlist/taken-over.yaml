name: a Service that Skupper has taken over keeps its record
simulationOnly: it needs Skupper's controller
steps:
  - apply: ../manifests/proxied-service.yaml
  - expect: {object: cm/skupper-services, count: 1}
  - patch:
      object: svc/web
      merge:
        metadata: {annotations: {internal.skupper.io/original-selector: app=web}}
        spec: {selector: {app: null, internal.skupper.io/service: web}}
  - expect:
      object: cm/skupper-services
      matches:
        data:
          web: '{"address":"web","clobber":true,"origin":"annotation","port":80,"protocol":"http","targets":[{"selector":"app=web","targetPort":8080}]}'
  - delete: svc/web
  - expect: {object: cm/skupper-services, matches: {data: {web: null}}}

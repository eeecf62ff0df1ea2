name: a Service's traffic goes to its targetPort, whichever source gave the record its port
explore: {mayDiffer: [{object: cm/skupper-services}]}
invariants:
  - name: nothing is sent to port 80
    object: cm/skupper-services
    cel: "!self.?data.?web.orValue('').matches('targetPort.:80[,}]')"
steps:
  - apply: ../../../scenarios/manifests/proxied-deployments.yaml
  - delete: deployments
  - apply: ../../../scenarios/manifests/proxied-service.yaml

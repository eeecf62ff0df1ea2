name: a LimitRange gives containers what they leave out, so that a quota can count them
steps:
  - apply:
      - apiVersion: v1
        kind: LimitRange
        metadata: {name: sizes}
        spec: {limits: [{type: Container, max: {memory: 256Mi}, defaultRequest: {cpu: 100m}}]}
      - {apiVersion: v1, kind: ResourceQuota, metadata: {name: compute}, spec: {hard: {cpu: "2", memory: 2Gi}}}
  - expect: {object: quota/compute, matches: {status: {used: {cpu: "0"}}}}
  - apply: ../manifests/web.yaml
  - expect:
      object: pods
      count: 4
      matches:
        metadata:
          annotations:
            kubernetes.io/limit-ranger: "LimitRanger plugin set: cpu, memory request for container app; memory limit for container app"
        spec: {containers: [{resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 256Mi}}}]}
        status: {qosClass: Burstable}
  - expect: {object: quota/compute, matches: {status: {used: {cpu: 400m, memory: 1Gi}}}}

name: a quota on processors and memory counts the most that a pod needs at once, and gets it back
steps:
  - apply:
      apiVersion: v1
      kind: ResourceQuota
      metadata: {name: compute}
      spec: {hard: {requests.cpu: "1", limits.memory: 1Gi}}
  - expect: {object: quota/compute, matches: {status: {used: {requests.cpu: "0", limits.memory: "0"}}}}
  - apply: {apiVersion: v1, kind: Pod, metadata: {name: vague}, spec: {containers: [{name: app, image: "example.com/app:1"}]}}
  - expect: {refused: Forbidden}
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: first}
      spec:
        initContainers:
          - {name: proxy, image: "example.com/proxy:1", restartPolicy: Always, resources: {requests: {cpu: 100m}, limits: {memory: 64Mi}}}
          - {name: migrate, image: "example.com/app:1", resources: {requests: {cpu: 600m}, limits: {memory: 128Mi}}}
        containers:
          - {name: app, image: "example.com/app:1", resources: {requests: {cpu: 250m}, limits: {memory: 512Mi}}}
  - expect: {object: quota/compute, matches: {status: {used: {requests.cpu: 700m, limits.memory: 576Mi}}}}
  - apply: &second
      apiVersion: v1
      kind: Pod
      metadata: {name: second}
      spec:
        containers:
          - {name: app, image: "example.com/app:1", resources: {requests: {cpu: 500m}, limits: {memory: 256Mi}}}
  - expect: {refused: Forbidden}
  - delete: {object: pod/first, graceSeconds: 0}
  - expect: {object: quota/compute, matches: {status: {used: {requests.cpu: "0"}}}}
  - apply: *second
  - expect: {object: quota/compute, matches: {status: {used: {requests.cpu: 500m, limits.memory: 256Mi}}}}
  - snapshot: {name: charged, of: [quota/compute]}

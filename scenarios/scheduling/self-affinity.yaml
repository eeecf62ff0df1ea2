name: pods that want to be together all follow the first
steps:
  - apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: flock}
      spec:
        replicas: 3
        selector: {matchLabels: {app: flock}}
        template:
          metadata: {labels: {app: flock}}
          spec:
            affinity:
              podAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  - {labelSelector: {matchLabels: {app: flock}}, topologyKey: kubernetes.io/hostname}
            containers: [{name: app, image: "example.com/app:1"}]
  - wait: 2s
  - expect: {object: deployment/flock, matches: {status: {availableReplicas: 3}}}
  - expect: {with: {pods: pods}, cel: "pods.all(pod, pod.spec.nodeName == pods[0].spec.nodeName)"}

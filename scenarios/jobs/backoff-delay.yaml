name: a failed pod is replaced after 10s, 20s and 40s
simulationOnly: a real kubelet's pace would blur the times
steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: migrate}
      spec:
        template:
          spec:
            restartPolicy: Never
            terminationGracePeriodSeconds: 2
            containers: [{name: app, image: "example.com/task:1", command: [sh, -c, 'exit 1']}]
  - wait: 10s
  - expect: {object: pods, count: 1}
  - wait: 5s
  - expect: {object: pods, count: 2}
  - wait: 15s
  - expect: {object: pods, count: 2}
  - wait: 10s
  - expect: {object: pods, count: 3}
  - wait: 30s
  - expect: {object: pods, count: 3}
  - wait: 10s
  - expect: {object: pods, count: 4}

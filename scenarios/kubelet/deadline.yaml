# yaml-language-server: $schema=../../schema/scenario.json
name: a pod fails when its deadline has passed
explore:
  mayDiffer: [{object: pod/slow, fields: [/status/podIP, /status/podIPs]}] # a slow kubelet never starts it
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: slow}
      spec:
        restartPolicy: Never
        activeDeadlineSeconds: 5
        containers: [{name: app, image: "example.com/task:1", command: [sh, -c, "trap exit TERM; sleep 600 & wait"]}]
  - wait: 6s
  - expect:
      object: pod/slow
      matches: {status: {phase: Failed, reason: DeadlineExceeded, message: Pod was active on the node longer than the specified deadline}}

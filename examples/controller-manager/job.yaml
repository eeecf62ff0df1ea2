name: a Job runs its pods to completion
without: [deployment, replica-set, stateful-set, job, endpoint-slices]
steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: report}
      spec:
        completions: 2
        parallelism: 2
        template: {spec: {restartPolicy: Never, containers: [{name: report, image: "example.com/report:1"}]}}
  - expect: {object: job/report, matches: {status: {active: 2}}}
  - wait: 5s
  - patch: {object: pods, subresource: status, merge: {status: {phase: Succeeded}}}
  # The controller takes a second's changes to pods together, on its own clock.
  - expect: {object: job/report, cel: "self.status.?conditions.orValue([]).exists(it, it.type == 'Complete')"}
  - snapshot: complete

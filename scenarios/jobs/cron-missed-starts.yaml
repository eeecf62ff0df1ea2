name: a resumed CronJob makes up its last missed run, unless that is past its deadline
simulationOnly: it names times of day
steps:
  - apply:
      apiVersion: batch/v1
      kind: CronJob
      metadata: {name: patient}
      spec:
        schedule: "@hourly"
        suspend: true
        jobTemplate:
          spec:
            template:
              spec:
                restartPolicy: Never
                terminationGracePeriodSeconds: 2
                containers: [{name: app, image: "example.com/task:1", command: [sh, -c, 'true']}]
  - apply:
      apiVersion: batch/v1
      kind: CronJob
      metadata: {name: punctual}
      spec:
        schedule: "@hourly"
        suspend: true
        startingDeadlineSeconds: 300
        jobTemplate:
          spec:
            template:
              spec:
                restartPolicy: Never
                terminationGracePeriodSeconds: 2
                containers: [{name: app, image: "example.com/task:1", command: [sh, -c, 'true']}]
  - wait: 120h10m
  - expect: {object: jobs, absent: true}
  - patch: {object: cronjobs, merge: {spec: {suspend: false}}}
  - expect: {object: jobs, count: 1}
  - expect: {object: cronjob/patient, matches: {status: {lastScheduleTime: "2026-01-06T00:00:00Z"}}}
  - expect: {object: events --field-selector reason=TooManyMissedTimes, count: 1}
  - wait: 51m
  - expect: {object: cronjob/punctual, matches: {status: {lastScheduleTime: "2026-01-06T01:00:00Z"}}}

name: a schedule has steps from a start, names and intervals, and either of two day fields is enough
simulationOnly: it names times of day
steps:
  - apply:
      - apiVersion: batch/v1
        kind: CronJob
        metadata: {name: steps}
        spec:
          schedule: 5/20 1 ? * mon-THU
          jobTemplate: &task
            spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: "example.com/task:1"}]}}}
      - {apiVersion: batch/v1, kind: CronJob, metadata: {name: days}, spec: {schedule: 0 0 15 * fri, jobTemplate: *task}}
      - {apiVersion: batch/v1, kind: CronJob, metadata: {name: every}, spec: {schedule: "@every 7h", jobTemplate: *task}}
      - {apiVersion: batch/v1, kind: CronJob, metadata: {name: never}, spec: {schedule: 0 0 30 2 *, jobTemplate: *task}}
  - wait: 30h # from the start of a Thursday
  - expect: {object: cronjob/steps, matches: {status: {lastScheduleTime: "2026-01-01T01:45:00Z"}}}
  - expect: {object: cronjob/days, matches: {status: {lastScheduleTime: "2026-01-02T00:00:00Z"}}}
  - expect: {object: cronjob/every, matches: {status: {lastScheduleTime: "2026-01-02T04:00:00Z"}}}
  - expect: {object: cronjob/never, matches: {status: {lastScheduleTime: null}}}

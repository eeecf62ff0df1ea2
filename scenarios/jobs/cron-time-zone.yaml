name: a CronJob follows its time zone, and skips a time that daylight saving does
simulationOnly: it names times of day
steps:
  - apply:
      apiVersion: batch/v1
      kind: CronJob
      metadata: {name: nightly}
      spec:
        schedule: "30 2 28-30 MAR *"
        timeZone: Europe/Berlin
        jobTemplate:
          spec:
            template:
              spec:
                restartPolicy: Never
                terminationGracePeriodSeconds: 2
                containers: [{name: app, image: "example.com/task:1", command: [sh, -c, 'true']}]
  - wait: 2136h # to the 31st of March
  - expect:
      with: {jobs: jobs}
      cel: >-
        jobs.map(job, job.metadata.annotations["batch.kubernetes.io/cronjob-scheduled-timestamp"])
        == ["2026-03-28T02:30:00+01:00", "2026-03-30T02:30:00+02:00"]

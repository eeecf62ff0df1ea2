# The rules of Jobs and CronJobs.
pod: &pod {restartPolicy: Never, containers: [{name: app, image: app}]}
job: &job {template: {spec: *pod}}
cron: &cron {schedule: "0 * * * *", jobTemplate: {spec: *job}}

writes:
  - {why: a namespace, write: create Namespace/jobs, gives: "201"}

  # Jobs
  - why: a Job says whether its pods restart
    write: create Job/a
    body: {spec: {template: {spec: {containers: [{name: app, image: app}]}}}}
    gives: 422 Invalid
    says: 'spec.template.spec.restartPolicy: Required value: valid values: "OnFailure", "Never"'
  - why: its template is a pod's
    write: create Job/a
    body: {spec: {template: {spec: {<<: *pod, containers: [{name: app}]}}}}
    gives: 422 Invalid
    says: 'spec.template.spec.containers[0].image: Required value'
  - why: its name fits a label
    write: create Job/a123456789012345678901234567890123456789012345678901234567890123
    body: {spec: *job}
    gives: 422 Invalid
    says: 'spec.template.labels: Invalid value: "a123456789012345678901234567890123456789012345678901234567890123": must be no more than 63 characters'
  - why: its retries are not negative
    write: create Job/a
    body: {spec: {<<: *job, backoffLimit: -1}}
    gives: 422 Invalid
    says: 'spec.backoffLimit: Invalid value: -1: must be greater than or equal to 0'
  - why: its selector is made for it
    write: create Job/a
    body: {spec: {selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: *pod}}}
    gives: 422 Invalid
    says: '`selector` not auto-generated'
  - why: one of its own matches its template
    write: create Job/a
    body: {spec: {<<: *job, manualSelector: true, selector: {matchLabels: {app: a}}}}
    gives: 422 Invalid
    says: 'spec.template.metadata.labels: Invalid value: null: `selector` does not match template `labels`'
  - why: an indexed Job says how many indexes
    write: create Job/a
    body: {spec: {<<: *job, completionMode: Indexed, parallelism: 2}}
    gives: 422 Invalid
    says: 'spec.completions: Required value: when completion mode is Indexed'
  - why: retries for each index need indexes
    write: create Job/a
    body: {spec: {<<: *job, backoffLimitPerIndex: 1}}
    gives: 422 Invalid
    says: 'spec.backoffLimitPerIndex: Invalid value: 1: requires indexed completion mode'
  - why: a failure policy needs pods that fail
    write: create Job/a
    body: {spec: {template: {spec: {<<: *pod, restartPolicy: OnFailure}}, podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [1]}}]}}}
    gives: 422 Invalid
    says: 'spec.template.spec.restartPolicy: Invalid value: "OnFailure": only "Never" is supported when podFailurePolicy is specified'
  - why: and names their containers
    write: create Job/a
    body: {spec: {<<: *job, podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {containerName: other, operator: In, values: [1]}}]}}}
    gives: 422 Invalid
    says: 'spec.podFailurePolicy.rules[0].onExitCodes.containerName: Invalid value: "other": must be one of the container or initContainer names in the pod template'
  - why: a rule has a condition
    write: create Job/a
    body: {spec: {<<: *job, podFailurePolicy: {rules: [{action: FailJob}]}}}
    gives: 422 Invalid
    says: 'spec.podFailurePolicy.rules[0]: Invalid value: specifying one of OnExitCodes and OnPodConditions is required'
  - why: a success policy needs indexes
    write: create Job/a
    body: {spec: {<<: *job, successPolicy: {rules: [{succeededCount: 1}]}}}
    gives: 422 Invalid
    says: requires indexed completion mode
  - why: a Job
    write: create Job/once
    body: {spec: *job}
    gives: "201"
  - why: its template is fixed
    write: strategic Job/once
    body: {spec: {template: {spec: {containers: [{name: app, image: "app:2"}]}}}}
    gives: 422 Invalid
    says: field is immutable
  - why: and so are its completions
    write: merge Job/once
    body: {spec: {completions: 2}}
    gives: 422 Invalid
    says: 'spec.completions: Invalid value: 2: field is immutable'
  - why: and its mode
    write: merge Job/once
    body: {spec: {completionMode: Indexed}}
    gives: 422 Invalid
    says: 'spec.completionMode: Invalid value: "Indexed": field is immutable'
  - why: its parallelism is not
    write: merge Job/once
    body: {spec: {parallelism: 2, suspend: true, activeDeadlineSeconds: 60}}
    gives: "200"
  - why: a suspended Job that never ran can be placed
    write: merge Job/once
    body: {spec: {template: {spec: {nodeSelector: {disk: fast}}}}}
    gives: "200"
  - why: an indexed Job
    write: create Job/indexed
    body: {spec: {<<: *job, completionMode: Indexed, completions: 2, parallelism: 2}}
    gives: "201"
  - why: grows with its parallelism
    write: merge Job/indexed
    body: {spec: {completions: 3, parallelism: 3}}
    gives: "200"
  - why: and only so
    write: merge Job/indexed
    body: {spec: {completions: 4}}
    gives: 422 Invalid
    says: 'spec.completions: Invalid value: 4: can only be modified in tandem with spec.parallelism'

  # CronJobs
  - why: a CronJob has a schedule
    write: create CronJob/a
    body: {spec: {jobTemplate: {spec: *job}}}
    gives: 422 Invalid
    says: 'spec.schedule: Required value'
  - why: of five fields
    write: create CronJob/a
    body: {spec: {<<: *cron, schedule: "0 0 * * * *"}}
    gives: 422 Invalid
    says: 'spec.schedule: Invalid value: "0 0 * * * *": expected exactly 5 fields, found 6: [0 0 * * * *]'
  - why: each in its range
    write: create CronJob/a
    body: {spec: {<<: *cron, schedule: "60 * * * *"}}
    gives: 422 Invalid
    says: 'spec.schedule: Invalid value: "60 * * * *":'
  - why: and without a zone
    write: create CronJob/a
    body: {spec: {<<: *cron, schedule: "TZ=UTC 0 * * * *"}}
    gives: 422 Invalid
    says: 'spec.schedule: Invalid value: "TZ=UTC 0 * * * *": cannot use TZ or CRON_TZ in schedule, use timeZone field instead'
  - why: its zone is known
    write: create CronJob/a
    body: {spec: {<<: *cron, timeZone: Mars/Olympus}}
    gives: 422 Invalid
    says: 'spec.timeZone: Invalid value: "Mars/Olympus": unknown time zone Mars/Olympus'
  - why: its policy is one of three
    write: create CronJob/a
    body: {spec: {<<: *cron, concurrencyPolicy: Queue}}
    gives: 422 Invalid
    says: 'spec.concurrencyPolicy: Unsupported value: "Queue": supported values: "Allow", "Forbid", "Replace"'
  - why: its name leaves room for its Jobs'
    write: create CronJob/a1234567890123456789012345678901234567890123456789012
    body: {spec: *cron}
    gives: 422 Invalid
    says: 'metadata.name: Invalid value: "a1234567890123456789012345678901234567890123456789012": must be no more than 52 characters'
  - why: its pods do not always restart
    write: create CronJob/a
    body: {spec: {<<: *cron, jobTemplate: {spec: {template: {spec: {<<: *pod, restartPolicy: Always}}}}}}
    gives: 422 Invalid
    says: 'spec.jobTemplate.spec.template.spec.restartPolicy: Required value: valid values: "OnFailure", "Never"'
  - why: its Jobs have no selector
    write: create CronJob/a
    body: {spec: {<<: *cron, jobTemplate: {spec: {<<: *job, selector: {matchLabels: {a: b}}}}}}
    gives: 422 Invalid
    says: 'spec.jobTemplate.spec.selector: Invalid value: {"matchLabels":{"a":"b"}}: `selector` will be auto-generated'
  - why: a schedule may be a word
    write: create CronJob/daily
    body: {spec: {<<: *cron, schedule: "@daily", timeZone: Europe/Paris}}
    gives: "201"
  - why: its template may change
    write: strategic CronJob/daily
    body: {spec: {jobTemplate: {spec: {template: {spec: {containers: [{name: app, image: "app:2"}]}}}}}}
    gives: "200"

# The defaults, subresources and deletion of workloads.
pod: &pod
  containers: [{name: app, image: "example.com/app:1", ports: [{containerPort: 8080}]}]
template: &template
  metadata: {labels: {app: web}}
  spec: *pod
workload: &workload
  selector: {matchLabels: {app: web}}
  template: *template

writes:
  - {why: a namespace, write: create Namespace/workloads, gives: "201"}

  # Deployments and ReplicaSets
  - why: a Deployment gets its defaults
    write: create Deployment/web
    body: {spec: *workload}
    gives: "201"
  - why: its selector must match its template
    write: create Deployment/blind
    body: {spec: {<<: *workload, selector: {matchLabels: {app: other}}}}
    gives: 422 Invalid
  - why: a rollout must be able to move
    write: merge Deployment/web
    body: {spec: {strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 0}}}}
    gives: 422 Invalid
  - why: a label is no new generation
    write: merge Deployment/web
    body: {metadata: {labels: {tier: front}}}
    gives: "200"
  - why: an annotation is
    write: merge Deployment/web
    body: {metadata: {annotations: {note: x}}}
    gives: "200"
  - why: a status write is not
    write: edit Deployment/web/status
    body: {metadata: {annotations: {note: z}, labels: {tier: back}}, status: {replicas: 2, readyReplicas: 0}}
    gives: "200"
  - why: no more are ready than exist
    write: merge Deployment/web/status
    body: {status: {readyReplicas: 3}}
    gives: 422 Invalid
  - why: scale can be patched
    write: merge Deployment/web/scale
    body: {spec: {replicas: 5}}
    gives: "200"
  - why: or updated, where no number means none
    write: update Deployment/web/scale
    body: {apiVersion: autoscaling/v1, kind: Scale, metadata: {name: web}, spec: {}}
    gives: "200"
  - why: but not below zero
    write: merge Deployment/web/scale
    body: {spec: {replicas: -1}}
    gives: 422 Invalid
  - why: Recreate has no rolling limits
    write: strategic Deployment/web
    body: {spec: {strategy: {type: Recreate}}}
    gives: 422 Invalid
  - why: so a patch has to drop them
    write: strategic Deployment/web
    body: {spec: {strategy: {$retainKeys: [type], type: Recreate}}}
    gives: "200"
  - why: a foreground deletion waits for the collector
    write: delete Deployment/web
    body: {propagationPolicy: Foreground}
    gives: "200"
  - why: it can turn into an orphaning one
    write: delete Deployment/web
    body: {propagationPolicy: Orphan}
    gives: "200"
  - why: and a background one ends the wait
    write: delete Deployment/web
    body: {propagationPolicy: Background}
    gives: "200"
  - why: a ReplicaSet gets its defaults
    write: create ReplicaSet/web
    body: {spec: *workload}
    gives: "201"
  - why: its selector cannot change
    write: merge ReplicaSet/web
    body: {spec: {selector: {matchExpressions: [{key: app, operator: Exists}]}}}
    gives: 422 Invalid
  - why: a ReplicationController goes by its template
    write: create ReplicationController/web
    body: {spec: {template: *template}}
    gives: "201"
  - why: and orphans by default
    write: delete ReplicationController/web
    gives: "200"

  # The defaults of other workloads
  - why: a claim is pending
    write: create PersistentVolumeClaim/data
    body: {spec: &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
    gives: "201"
  - why: a StatefulSet gets its defaults, and so do its claims
    write: create StatefulSet/db
    body: {spec: {<<: *workload, volumeClaimTemplates: [{metadata: {name: data}, spec: *claim}]}}
    gives: "201"
  - why: one that names its strategy gets no partition
    write: create StatefulSet/cache
    body: {spec: {<<: *workload, updateStrategy: {type: RollingUpdate}}}
    gives: "201"
  - why: a DaemonSet gets its defaults
    write: create DaemonSet/agent
    body: {spec: *workload}
    gives: "201"
  - why: it counts its templates
    write: merge DaemonSet/agent
    body: {spec: {template: {metadata: {annotations: {release: "2"}}}}}
    gives: "200"
  - why: and no other change
    write: merge DaemonSet/agent
    body: {spec: {minReadySeconds: 5}}
    gives: "200"
  - why: a Job selects by its uid
    write: create Job/once
    body: {spec: &job {template: {spec: {<<: *pod, restartPolicy: Never}}}}
    gives: "201"
  - why: a parallel one has no number of completions
    write: create Job/queue
    body: {metadata: {labels: {own: label}}, spec: {<<: *job, parallelism: 3}}
    gives: "201"
  - why: a CronJob gets its defaults, but not those of a Job
    write: create CronJob/yearly
    body: {spec: {schedule: "0 3 1 1 *", jobTemplate: {spec: *job}}}
    gives: "201"

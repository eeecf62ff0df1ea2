# The rules of Deployments, ReplicaSets, StatefulSets and DaemonSets.
pod: &pod {containers: [{name: app, image: app}]}
mounting: &mounting {containers: [{name: app, image: app, volumeMounts: [{name: data, mountPath: /data}]}]}
labels: &web {labels: {app: web}}
workload: &workload {selector: {matchLabels: {app: web}}, template: {metadata: *web, spec: *pod}}
claim: &claim {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}

writes:
  - {why: a namespace, write: create Namespace/workload-rules, gives: "201"}

  # Deployments
  - why: a Deployment's selector matches its template
    write: create Deployment/a
    body: {spec: {<<: *workload, selector: {matchLabels: {app: db}}}}
    gives: 422 Invalid
    says: 'spec.template.metadata.labels: Invalid value: {"app":"web"}: `selector` does not match template `labels`'
  - why: it has one
    write: create Deployment/a
    body: {spec: {template: {metadata: *web, spec: *pod}}}
    gives: 422 Invalid
    says: 'spec.selector: Required value'
  - why: that is not empty
    write: create Deployment/a
    body: {spec: {<<: *workload, selector: {}}}
    gives: 422 Invalid
    says: 'spec.selector: Invalid value: {}: empty selector is invalid for deployment'
  - why: nor a Service's
    write: create Deployment/a
    body: {spec: {<<: *workload, selector: {app: web}}}
    gives: 422 Invalid
    says: 'spec.selector: Invalid value: {}: empty selector is invalid for deployment'
    warns: ['unknown field "spec.selector.app"']
  - why: In takes values
    write: create Deployment/a
    body: {spec: {<<: *workload, selector: {matchExpressions: [{key: app, operator: In}]}}}
    gives: 422 Invalid
    says: '[spec.selector.matchExpressions[0].values: Required value: must be specified when `operator` is ''In'' or ''NotIn'', spec.selector: Invalid value: {"matchExpressions":[{"key":"app","operator":"In"}]}: invalid label selector]'
  - why: an operator is one of four
    write: create Deployment/a
    body: {spec: {<<: *workload, selector: {matchExpressions: [{key: app, operator: Is, values: [web]}]}}}
    gives: 422 Invalid
    says: '[spec.selector.matchExpressions[0].operator: Invalid value: "Is": not a valid selector operator, spec.selector: Invalid value: {"matchExpressions":[{"key":"app","operator":"Is","values":["web"]}]}: invalid label selector]'
  - why: replicas are not negative
    write: create Deployment/a
    body: {spec: {<<: *workload, replicas: -1}}
    gives: 422 Invalid
    says: 'spec.replicas: Invalid value: -1: must be greater than or equal to 0'
  - why: nor a string
    write: create Deployment/a
    body: {spec: {<<: *workload, replicas: "2"}}
    gives: 400 BadRequest
    says: 'json: cannot unmarshal string into Go struct field DeploymentSpec.spec.replicas of type int32'
  - why: its pods restart
    write: create Deployment/a
    body: {spec: {<<: *workload, template: {metadata: *web, spec: {<<: *pod, restartPolicy: Never}}}}
    gives: 422 Invalid
    says: 'spec.template.spec.restartPolicy: Unsupported value: "Never": supported values: "Always"'
  - why: and have no deadline
    write: create Deployment/a
    body: {spec: {<<: *workload, template: {metadata: *web, spec: {<<: *pod, activeDeadlineSeconds: 5}}}}
    gives: 422 Invalid
    says: 'spec.template.spec.activeDeadlineSeconds: Forbidden: activeDeadlineSeconds in ReplicaSet is not Supported'
  - why: a template's mounts need volumes
    write: create Deployment/a
    body: {spec: {<<: *workload, template: {metadata: *web, spec: *mounting}}}
    gives: 422 Invalid
    says: 'spec.template.spec.containers[0].volumeMounts[0].name: Not found: "data"'
  - why: its annotations have proper keys
    write: create Deployment/a
    body: {spec: {<<: *workload, template: {metadata: {<<: *web, annotations: {a b: c}}, spec: *pod}}}
    gives: 422 Invalid
    says: 'spec.template.annotations: Invalid value: "a b": name part must consist of alphanumeric characters, ''-'', ''_'' or ''.'''
  - why: a rollout must be able to move
    write: create Deployment/a
    body: {spec: {<<: *workload, strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 0}}}}
    gives: 422 Invalid
    says: 'spec.strategy.rollingUpdate.maxUnavailable: Invalid value: 0: may not be 0 when `maxSurge` is 0'
  - why: its limits are counts or percentages
    write: create Deployment/a
    body: {spec: {<<: *workload, strategy: {rollingUpdate: {maxSurge: "1"}}}}
    gives: 422 Invalid
    says: 'spec.strategy.rollingUpdate.maxSurge: Invalid value: "1": a valid percent string must be a numeric string followed by an ending ''%'''
  - why: of at most all pods
    write: create Deployment/a
    body: {spec: {<<: *workload, strategy: {rollingUpdate: {maxUnavailable: 101%}}}}
    gives: 422 Invalid
    says: 'spec.strategy.rollingUpdate.maxUnavailable: Invalid value: "101%": must not be greater than 100%'
  - why: a Deployment
    write: create Deployment/web
    body: {spec: *workload}
    gives: "201"
  - why: Recreate takes no limits
    write: merge Deployment/web
    body: {spec: {strategy: {type: Recreate}}}
    gives: 422 Invalid
    says: 'spec.strategy.rollingUpdate: Forbidden: may not be specified when strategy `type` is ''Recreate'''
  - why: its selector is fixed
    write: merge Deployment/web
    body: {spec: {selector: {matchLabels: {tier: a}}, template: {metadata: {labels: {tier: a}}}}}
    gives: 422 Invalid
    says: 'spec.selector: Invalid value: {"matchLabels":{"app":"web","tier":"a"}}: field is immutable'
  - why: its template cannot leave the selector
    write: merge Deployment/web
    body: {spec: {template: {metadata: {labels: {app: db}}}}}
    gives: 422 Invalid
    says: 'spec.template.metadata.labels: Invalid value: {"app":"db"}: `selector` does not match template `labels`'
  - why: a scale is not negative
    write: merge Deployment/web/scale
    body: {spec: {replicas: -1}}
    gives: 422 Invalid
    says: 'spec.replicas: Invalid value: -1: must be greater than or equal to 0'

  # ReplicaSets
  - why: a ReplicaSet's selector matches its template
    write: create ReplicaSet/a
    body: {spec: {<<: *workload, selector: {matchLabels: {app: db}}}}
    gives: 422 Invalid
    says: 'spec.template.metadata.labels: Invalid value: {"app":"web"}: `selector` does not match template `labels`'
  - why: its template has containers
    write: create ReplicaSet/a
    body: {spec: {<<: *workload, template: {metadata: *web}}}
    gives: 422 Invalid
    says: 'spec.template.spec.containers: Required value'

  # StatefulSets
  - why: a StatefulSet's selector matches its template
    write: create StatefulSet/a
    body: {spec: {<<: *workload, selector: {matchLabels: {app: db}}}}
    gives: 422 Invalid
    says: 'spec.template.metadata.labels: Invalid value: {"app":"web"}: `selector` does not match template `labels`'
  - why: its name is a label
    write: create StatefulSet/a.b
    body: {spec: *workload}
    gives: 422 Invalid
    says: 'metadata.name: Invalid value: "a.b": must not contain dots'
  - why: its pods restart too
    write: create StatefulSet/a
    body: {spec: {<<: *workload, template: {metadata: *web, spec: {<<: *pod, restartPolicy: OnFailure}}}}
    gives: 422 Invalid
    says: 'spec.template.spec.restartPolicy: Unsupported value: "OnFailure": supported values: "Always"'
  - why: its policy is one of two
    write: create StatefulSet/a
    body: {spec: {<<: *workload, podManagementPolicy: Serial}}
    gives: 422 Invalid
    says: 'spec.podManagementPolicy: Invalid value: "Serial": must be ''OrderedReady'' or ''Parallel'''
  - why: and so is its strategy
    write: create StatefulSet/a
    body: {spec: {<<: *workload, updateStrategy: {type: Recreate}}}
    gives: 422 Invalid
    says: 'must be ''RollingUpdate'' or ''OnDelete'''
  - why: OnDelete has no partition
    write: create StatefulSet/a
    body: {spec: {<<: *workload, updateStrategy: {type: OnDelete, rollingUpdate: {partition: 1}}}}
    gives: 422 Invalid
    says: only allowed for updateStrategy 'RollingUpdate'
  - why: a mount needs a volume or a claim
    write: create StatefulSet/unclaimed
    body: {spec: {<<: *workload, template: {metadata: *web, spec: *mounting}}}
    gives: 422 Invalid
    says: 'spec.template.spec.containers[0].volumeMounts[0].name: Not found: "data"'
  - why: a claim has a size
    write: create StatefulSet/sizeless
    body: {spec: {<<: *workload, volumeClaimTemplates: [{<<: *claim, spec: {accessModes: [ReadWriteOnce]}}]}}
    gives: 422 Invalid
    says: 'spec.volumeClaimTemplates[0].spec.resources[storage]: Required value'
  - why: and a mode of access
    write: create StatefulSet/modeless
    body: {spec: {<<: *workload, volumeClaimTemplates: [{<<: *claim, spec: {resources: {requests: {storage: 1Gi}}}}]}}
    gives: 422 Invalid
    says: 'spec.volumeClaimTemplates[0].spec.accessModes: Required value: at least 1 access mode is required'
  - why: a claim serves as a volume
    write: create StatefulSet/db
    body: {spec: {<<: *workload, serviceName: db, template: {metadata: *web, spec: *mounting}, volumeClaimTemplates: [*claim]}}
    gives: "201"
  - why: its claims cannot grow
    write: json StatefulSet/db
    body: [{op: replace, path: /spec/volumeClaimTemplates/0/spec/resources/requests/storage, value: 2Gi}]
    gives: 422 Invalid
    says: 'spec: Forbidden: updates to statefulset spec for fields other than ''replicas'', ''ordinals'', ''template'', ''updateStrategy'', ''revisionHistoryLimit'', ''persistentVolumeClaimRetentionPolicy'' and ''minReadySeconds'' are forbidden'
  - why: its Service is fixed
    write: merge StatefulSet/db
    body: {spec: {serviceName: other}}
    gives: 422 Invalid
    says: 'spec: Forbidden: updates to statefulset spec for fields other than ''replicas'', ''ordinals'', ''template'', ''updateStrategy'', ''revisionHistoryLimit'', ''persistentVolumeClaimRetentionPolicy'' and ''minReadySeconds'' are forbidden'
  - why: and so is its policy
    write: merge StatefulSet/db
    body: {spec: {podManagementPolicy: Parallel}}
    gives: 422 Invalid
    says: 'spec: Forbidden: updates to statefulset spec for fields other than ''replicas'', ''ordinals'', ''template'', ''updateStrategy'', ''revisionHistoryLimit'', ''persistentVolumeClaimRetentionPolicy'' and ''minReadySeconds'' are forbidden'
  - why: its size, template and strategy are not
    write: merge StatefulSet/db
    body: {spec: {replicas: 3, minReadySeconds: 5, template: {metadata: {annotations: {a: b}}}, updateStrategy: {rollingUpdate: {partition: 1}}}}
    gives: "200"

  # DaemonSets
  - why: a DaemonSet's selector matches its template
    write: create DaemonSet/a
    body: {spec: {<<: *workload, selector: {matchLabels: {app: db}}}}
    gives: 422 Invalid
    says: 'spec.template.metadata.labels: Invalid value: {"app":"web"}: `selector` does not match template `labels`'
  - why: its mounts need volumes
    write: create DaemonSet/a
    body: {spec: {<<: *workload, template: {metadata: *web, spec: *mounting}}}
    gives: 422 Invalid
    says: 'spec.template.spec.containers[0].volumeMounts[0].name: Not found: "data"'
  - why: it surges or goes unavailable
    write: create DaemonSet/a
    body: {spec: {<<: *workload, updateStrategy: {rollingUpdate: {maxSurge: 1}}}}
    gives: 422 Invalid
    says: 'spec.updateStrategy.rollingUpdate.maxSurge: Invalid value: 1: may not be set when maxUnavailable is non-zero'
  - why: one of the two
    write: create DaemonSet/a
    body: {spec: {<<: *workload, updateStrategy: {rollingUpdate: {maxUnavailable: 0}}}}
    gives: 422 Invalid
    says: 'spec.updateStrategy.rollingUpdate.maxUnavailable: Required value: cannot be 0 when maxSurge is 0'
  - why: it has no replicas
    write: create DaemonSet/agent
    body: {spec: {<<: *workload, replicas: 2}}
    gives: "201"
    warns: ['unknown field "spec.replicas"']
  - why: its selector is fixed too
    write: merge DaemonSet/agent
    body: {spec: {selector: {matchLabels: {tier: a}}, template: {metadata: {labels: {tier: a}}}}}
    gives: 422 Invalid
    says: 'spec.selector: Invalid value: {"matchLabels":{"app":"web","tier":"a"}}: field is immutable'

# The rules of a pod's spec.
container: &app {name: app, image: app}
volume: &data {name: data, emptyDir: {}}

writes:
  - {why: a namespace, write: create Namespace/pod-specs, gives: "201"}
  - {why: the account that pods run as, write: create ServiceAccount/default, body: {automountServiceAccountToken: false}, gives: "201"}

  # Containers
  - why: a container needs an image
    write: create Pod/a
    body: {spec: {containers: [{name: app}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].image: Required value'
  - why: without space around it
    write: create Pod/a
    body: {spec: {containers: [{name: app, image: "app "}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].image: Invalid value: "app ": must not have leading or trailing whitespace'
  - why: and a name
    write: create Pod/a
    body: {spec: {containers: [{image: app}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].name: Required value'
  - why: that is a DNS label
    write: create Pod/a
    body: {spec: {containers: [{name: my_app, image: app}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].name: Invalid value: "my_app": a lowercase RFC 1123 label must consist of lower case alphanumeric characters or ''-'''
  - why: without dots
    write: create Pod/a
    body: {spec: {containers: [{name: my.app, image: app}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].name: Invalid value: "my.app": must not contain dots'
  - why: and that no init container has
    write: create Pod/a
    body: {spec: {containers: [*app], initContainers: [*app]}}
    gives: 422 Invalid
    says: 'spec.initContainers[0].name: Duplicate value: "app"'
  - why: a pull policy is one of three
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, imagePullPolicy: always}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].imagePullPolicy: Unsupported value: "always": supported values: "Always", "IfNotPresent", "Never"'
  - why: and so is a restart policy
    write: create Pod/a
    body: {spec: {containers: [*app], restartPolicy: Sometimes}}
    gives: 422 Invalid
    says: 'spec.restartPolicy: Unsupported value: "Sometimes": supported values: "Always", "OnFailure", "Never"'
  - why: a hostname is a label
    write: create Pod/a
    body: {spec: {containers: [*app], hostname: a.b}}
    gives: 422 Invalid
    says: 'spec.hostname: Invalid value: "a.b": must not contain dots'
  - why: a user is not negative
    write: create Pod/a
    body: {spec: {containers: [*app], securityContext: {runAsUser: -1}}}
    gives: 422 Invalid
    says: 'spec.securityContext.runAsUser: Invalid value: -1: must be between 0 and 2147483647, inclusive'

  # Ports
  - why: a port is in range
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, ports: [{containerPort: 65536}]}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].ports[0].containerPort: Invalid value: 65536: must be between 1 and 65535, inclusive'
  - why: and is required
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, ports: [{name: http}]}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].ports[0].containerPort: Required value'
  - why: its name is short
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, ports: [{name: prometheus-metrics, containerPort: 80}]}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].ports[0].name: Invalid value: "prometheus-metrics": must be no more than 15 characters'
  - why: in lower case
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, ports: [{name: HTTP, containerPort: 80}]}]}}
    gives: 422 Invalid
    says: '[spec.containers[0].ports[0].name: Invalid value: "HTTP": must contain only alpha-numeric characters (a-z, 0-9), and hyphens (-), spec.containers[0].ports[0].name: Invalid value: "HTTP": must contain at least one letter (a-z)]'
  - why: has a letter
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, ports: [{name: "80", containerPort: 80}]}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].ports[0].name: Invalid value: "80": must contain at least one letter (a-z)'
  - why: and is used once
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, ports: [{name: http, containerPort: 80}, {name: http, containerPort: 81}]}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].ports[1].name: Duplicate value: "http"'
  - why: a protocol is in capitals
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, ports: [{containerPort: 80, protocol: tcp}]}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].ports[0].protocol: Unsupported value: "tcp": supported values: "SCTP", "TCP", "UDP"'
  - why: a host's port is used once
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, ports: [{containerPort: 80, hostPort: 80}, {containerPort: 81, hostPort: 80}]}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].ports[1].hostPort: Duplicate value: "TCP//80"'
  - why: on the host's network both ports are the same
    write: create Pod/a
    body: {spec: {hostNetwork: true, containers: [{<<: *app, ports: [{containerPort: 80, hostPort: 8080}]}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].ports[0].hostPort: Invalid value: 8080: must match `containerPort` when `hostNetwork` is true'

  # Variables
  - why: a variable has a name
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, env: [{value: a}]}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].env[0].name: Required value'
  - why: without an equals sign
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, env: [{name: A=b}]}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].env[0].name: Invalid value: "A=b": a valid environment variable name must consist only of printable ASCII characters other than ''='''
  - why: and a value or a source
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, env: [{name: A, value: a, valueFrom: {secretKeyRef: {name: s, key: k}}}]}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].env[0].valueFrom: Invalid value: "": may not be specified when `value` is not empty'
  - why: a source is not empty
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, env: [{name: A, valueFrom: {}}]}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].env[0].valueFrom: Invalid value: "": must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef` or `secretKeyRef`'
  - why: nor double
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: k}, configMapKeyRef: {name: c, key: k}}}]}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].env[0].valueFrom: Invalid value: "": may not have more than one field specified at a time'
  - why: a Secret's key is named
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, env: [{name: A, valueFrom: {secretKeyRef: {name: s}}}]}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].env[0].valueFrom.secretKeyRef.key: Required value'
  - why: only some fields can be read
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, env: [{name: A, valueFrom: {fieldRef: {fieldPath: spec.hostname}}}]}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].env[0].valueFrom.fieldRef.fieldPath:'
  - why: all labels cannot be one variable
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.labels}}}]}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].env[0].valueFrom.fieldRef.fieldPath: Unsupported value: "metadata.labels": supported values: "metadata.name", "metadata.namespace", "metadata.uid", "spec.nodeName",'
  - why: but one label can
    write: create Pod/labelled
    body: {spec: {containers: [{<<: *app, env: [{name: my.a-1, valueFrom: {fieldRef: {fieldPath: "metadata.labels['app']"}}}]}]}}
    gives: "201"
  - why: envFrom needs a source
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, envFrom: [{prefix: A}]}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].envFrom: Invalid value: "": must specify one of: `configMapRef` or `secretRef`'

  # Volumes
  - why: a mount needs its volume
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, volumeMounts: [{name: data, mountPath: /data}]}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].volumeMounts[0].name: Not found: "data"'
  - why: in an init container too
    write: create Pod/a
    body: {spec: {containers: [*app], initContainers: [{name: init, image: a, volumeMounts: [{name: data, mountPath: /data}]}]}}
    gives: 422 Invalid
    says: 'spec.initContainers[0].volumeMounts[0].name: Not found: "data"'
  - why: and a path
    write: create Pod/a
    body: {spec: {volumes: [*data], containers: [{<<: *app, volumeMounts: [{name: data}]}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].volumeMounts[0].mountPath: Required value'
  - why: of its own
    write: create Pod/a
    body: {spec: {volumes: [*data], containers: [{<<: *app, volumeMounts: [{name: data, mountPath: /a}, {name: data, mountPath: /a}]}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].volumeMounts[1].mountPath: Invalid value: "/a": must be unique'
  - why: a subPath is relative
    write: create Pod/a
    body: {spec: {volumes: [*data], containers: [{<<: *app, volumeMounts: [{name: data, mountPath: /a, subPath: /b}]}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].volumeMounts.subPath: Invalid value: "/b": must be a relative path'
  - why: and stays inside
    write: create Pod/a
    body: {spec: {volumes: [*data], containers: [{<<: *app, volumeMounts: [{name: data, mountPath: /a, subPath: ../b}]}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].volumeMounts.subPath: Invalid value: "../b": must not contain ''..'''
  - why: volumes have different names
    write: create Pod/a
    body: {spec: {volumes: [*data, *data], containers: [*app]}}
    gives: 422 Invalid
    says: 'spec.volumes[1].name: Duplicate value: "data"'
  - why: and one source each
    write: create Pod/a
    body: {spec: {volumes: [{<<: *data, secret: {secretName: s}}], containers: [*app]}}
    gives: 422 Invalid
    says: 'spec.volumes[0].secret: Forbidden: may not specify more than 1 volume type'
  - why: a Secret's volume says secretName
    write: create Pod/a
    body: {spec: {volumes: [{name: data, secret: {name: s}}], containers: [*app]}}
    gives: 422 Invalid
    says: 'spec.volumes[0].secret.secretName: Required value'
    warns: ['unknown field "spec.volumes[0].secret.name"']
  - why: a ConfigMap's needs a name
    write: create Pod/a
    body: {spec: {volumes: [{name: data, configMap: {}}], containers: [*app]}}
    gives: 422 Invalid
    says: 'spec.volumes[0].configMap.name: Required value'
  - why: a mode is octal
    write: create Pod/a
    body: {spec: {volumes: [{name: data, configMap: {name: c, defaultMode: 755}}], containers: [*app]}}
    gives: 422 Invalid
    says: 'spec.volumes[0].configMap.defaultMode: Invalid value: 755: must be a number between 0 and 0777 (octal), both inclusive'
  - why: a volume without a source is an empty folder
    write: create Pod/scratch
    body: {spec: {volumes: [{name: data}], containers: [{<<: *app, volumeMounts: [{name: data, mountPath: /a}]}]}}
    gives: "201"

  # Resources
  - why: a request is not above its limit
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, resources: {requests: {memory: 1Gi}, limits: {memory: 1G}}}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].resources.requests: Invalid value: "1Gi": must be less than or equal to memory limit of 1G'
  - why: nor negative
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, resources: {requests: {cpu: "-1"}}}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].resources.requests[cpu]: Invalid value: "-1": must be greater than or equal to 0'
  - why: a resource is known, or has a domain
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, resources: {requests: {gpu: "1"}}}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].resources.requests[gpu]: Invalid value: "gpu": must be a standard resource for containers'
  - why: a device needs a limit
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, resources: {requests: {example.com/gpu: "1"}}}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].resources.limits: Required value: Limit must be set for non overcommitable resources'
  - why: that is its request
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, resources: {requests: {example.com/gpu: "1"}, limits: {example.com/gpu: "2"}}}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].resources.requests: Invalid value: "1": must be equal to example.com/gpu limit of 2'

  # Probes
  - why: a probe does something
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, readinessProbe: {periodSeconds: 5}}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].readinessProbe: Required value: must specify a handler type'
  - why: but only one thing
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, readinessProbe: {httpGet: {port: 80}, tcpSocket: {port: 80}}}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].readinessProbe.tcpSocket: Forbidden: may not specify more than 1 handler type'
  - why: at a port
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, readinessProbe: {httpGet: {path: /}}}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].readinessProbe.httpGet.port: Invalid value: 0: must be between 1 and 65535, inclusive'
  - why: that is no number in quotes
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, readinessProbe: {tcpSocket: {port: "80"}}}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].readinessProbe.tcpSocket.port: Invalid value: "80": must contain at least one letter (a-z)'
  - why: its times are not negative
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, readinessProbe: {tcpSocket: {port: 80}, initialDelaySeconds: -1}}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].readinessProbe.initialDelaySeconds: Invalid value: -1: must be greater than or equal to 0'
  - why: one success shows that a container lives
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, livenessProbe: {tcpSocket: {port: 80}, successThreshold: 2}}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].livenessProbe.successThreshold: Invalid value: 2: must be 1'
  - why: an init container has no probe
    write: create Pod/a
    body: {spec: {containers: [*app], initContainers: [{name: init, image: a, readinessProbe: {tcpSocket: {port: 80}}}]}}
    gives: 422 Invalid
    says: 'spec.initContainers[0].readinessProbe: Forbidden: may not be set for init containers without restartPolicy=Always'
  - why: unless it is a sidecar
    write: create Pod/sidecar
    body: {spec: {containers: [*app], initContainers: [{name: init, image: a, restartPolicy: Always, readinessProbe: {tcpSocket: {port: 80}}}]}}
    gives: "201"
  - why: a hook does something
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, lifecycle: {preStop: {}}}]}}
    gives: 422 Invalid
    says: 'spec.containers[0].lifecycle.preStop: Required value: must specify a handler type'

  # Placement
  - why: a node selector has labels
    write: create Pod/a
    body: {spec: {containers: [*app], nodeSelector: {disk: very fast}}}
    gives: 422 Invalid
    says: 'spec.nodeSelector: Invalid value: "very fast": a valid label must be an empty string or consist of alphanumeric characters, ''-'', ''_'' or ''.'''
  - why: a toleration that only asks for a key has no value
    write: create Pod/a
    body: {spec: {containers: [*app], tolerations: [{key: a, operator: Exists, value: b}]}}
    gives: 422 Invalid
    says: 'spec.tolerations[0].operator: Invalid value: "b": value must be empty when `operator` is ''Exists'''
  - why: one without a key tolerates all
    write: create Pod/a
    body: {spec: {containers: [*app], tolerations: [{effect: NoSchedule}]}}
    gives: 422 Invalid
    says: 'spec.tolerations[0].operator: Invalid value: "": operator must be Exists when `key` is empty, which means "match all values and all keys"'
  - why: only an eviction can be put off
    write: create Pod/a
    body: {spec: {containers: [*app], tolerations: [{key: a, effect: NoSchedule, tolerationSeconds: 5}]}}
    gives: 422 Invalid
    says: 'spec.tolerations[0].effect: Invalid value: "NoSchedule": effect must be ''NoExecute'' when `tolerationSeconds` is set'
  - why: an effect is one of three
    write: create Pod/a
    body: {spec: {containers: [*app], tolerations: [{key: a, effect: NoScheduling}]}}
    gives: 422 Invalid
    says: 'spec.tolerations[0].effect: Unsupported value: "NoScheduling": supported values: "NoSchedule", "PreferNoSchedule", "NoExecute"'
  - why: a node affinity has terms
    write: create Pod/a
    body: {spec: {containers: [*app], affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {}}}}}
    gives: 422 Invalid
    says: 'spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms: Required value: must have at least one node selector term'
  - why: whose In has values
    write: create Pod/a
    body: {spec: {containers: [*app], affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: In}]}]}}}}}
    gives: 422 Invalid
    says: 'spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[0].matchExpressions[0].values: Required value: must be specified when `operator` is ''In'' or ''NotIn'''
  - why: a spread has a skew
    write: create Pod/a
    body: {spec: {containers: [*app], topologySpreadConstraints: [{topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]}}
    gives: 422 Invalid
    says: 'spec.topologySpreadConstraints[0].maxSkew: Invalid value: 0: must be greater than zero'
  - why: without a DNS policy a pod needs its own settings
    write: create Pod/a
    body: {spec: {containers: [*app], dnsPolicy: None}}
    gives: 422 Invalid
    says: 'spec.dnsConfig: Required value: must provide `dnsConfig` when `dnsPolicy` is None'

  # Changes
  - why: a pod's variables are fixed
    write: strategic Pod/scratch
    body: {spec: {containers: [{name: app, env: [{name: A, value: a}]}]}}
    gives: 422 Invalid
    says: 'spec: Forbidden: pod updates may not change fields other than `spec.containers[*].image`,`spec.initContainers[*].image`,`spec.activeDeadlineSeconds`,`spec.tolerations` (only additions to existing'
  - why: and so is its number of containers
    write: strategic Pod/scratch
    body: {spec: {containers: [{name: other, image: other}]}}
    gives: 422 Invalid
    says: 'spec.containers: Forbidden: pod updates may not add or remove containers'
  - why: it can get a deadline
    write: merge Pod/scratch
    body: {spec: {activeDeadlineSeconds: 60}}
    gives: "200"
  - why: but not a later one
    write: merge Pod/scratch
    body: {spec: {activeDeadlineSeconds: 90}}
    gives: 422 Invalid
    says: 'spec.activeDeadlineSeconds: Invalid value: 90: must be less than or equal to previous value'
  - why: nor a gate
    write: merge Pod/scratch
    body: {spec: {schedulingGates: [{name: example.com/late}]}}
    gives: 422 Invalid
    says: 'spec.schedulingGates[0].name: Forbidden: only deletion is allowed, but found new scheduling gate ''example.com/late'''

# What the schema says of fields: their types, which ones exist, and how quantities and times are stored.
container: &app {name: app, image: app}

writes:
  - {why: a namespace, write: create Namespace/fields, gives: "201"}
  - {why: the account that pods run as, write: create ServiceAccount/default, body: {automountServiceAccountToken: false}, gives: "201"}

  # Types
  - why: a variable's value is a string
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, env: [{name: PORT, value: 8080}]}]}}
    gives: 400 BadRequest
    says: 'json: cannot unmarshal number into Go struct field EnvVar.spec.containers.env.value of type string'
  - why: nor is it a truth value
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, env: [{name: DEBUG, value: true}]}]}}
    gives: 400 BadRequest
    says: 'json: cannot unmarshal bool into Go struct field EnvVar.spec.containers.env.value of type string'
  - why: a port is a number
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, ports: [{containerPort: "80"}]}]}}
    gives: 400 BadRequest
    says: 'json: cannot unmarshal string into Go struct field ContainerPort.spec.containers.ports.containerPort of type int32'
  - why: without a fraction
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, ports: [{containerPort: 80.5}]}]}}
    gives: 400 BadRequest
    says: 'json: cannot unmarshal number 80.5 into Go struct field ContainerPort.spec.containers.ports.containerPort of type int32'
  - why: and fits its bits
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, ports: [{containerPort: 4294967296}]}]}}
    gives: 400 BadRequest
    says: 'json: cannot unmarshal number 4294967296 into Go struct field ContainerPort.spec.containers.ports.containerPort of type int32'
  - why: a command is a list
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, command: sleep}]}}
    gives: 400 BadRequest
    says: 'json: cannot unmarshal string into Go struct field Container.spec.containers.command of type []string'
  - why: of strings
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, command: [sleep, 5]}]}}
    gives: 400 BadRequest
    says: 'json: cannot unmarshal number into Go struct field Container.spec.containers.command of type string'
  - why: variables are no map
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, env: {PORT: "80"}}]}}
    gives: 400 BadRequest
    says: 'json: cannot unmarshal object into Go struct field Container.spec.containers.env of type []v1.EnvVar'
  - why: a struct is no list
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, resources: []}]}}
    gives: 400 BadRequest
    says: 'json: cannot unmarshal array into Go struct field Container.spec.containers.resources of type v1.ResourceRequirements'
  - why: a truth value is no string
    write: create Pod/a
    body: {spec: {containers: [*app], hostNetwork: "true"}}
    gives: 400 BadRequest
    says: 'json: cannot unmarshal string into Go struct field PodSpec.spec.hostNetwork of type bool'
  - why: a label is a string
    write: create ConfigMap/a
    body: {metadata: {labels: {version: 1}}}
    gives: 400 BadRequest
    says: 'json: cannot unmarshal number into Go struct field ObjectMeta.metadata.labels of type string'
  - why: and so is an annotation
    write: create ConfigMap/a
    body: {metadata: {annotations: {scrape: true}}}
    gives: 400 BadRequest
    says: 'json: cannot unmarshal bool into Go struct field ObjectMeta.metadata.annotations of type string'
  - why: and so are a ConfigMap's data
    write: create ConfigMap/a
    body: {data: {port: 80}}
    gives: 400 BadRequest
    says: 'json: cannot unmarshal number into Go struct field ConfigMap.data of type string'
  - why: a port by name or number is one of those
    write: create Service/a
    body: {spec: {ports: [{port: 80, targetPort: true}]}}
    gives: 400 BadRequest
    says: 'json: cannot unmarshal bool into Go struct field ServicePort.spec.ports.targetPort of type int32'
  - why: a time is in RFC 3339
    write: create Lease/a
    body: {spec: {renewTime: yesterday}}
    gives: 400 BadRequest
    says: parsing time "yesterday"
  - why: null is as good as absent
    write: create ConfigMap/plain
    body: {metadata: {labels: null}, data: {a: "1"}, binaryData: null}
    gives: "201"
  - why: a patch keeps to the types too
    write: merge ConfigMap/plain
    body: {data: {a: 1}}
    gives: 422 Invalid
    says: 'json: cannot unmarshal number into Go struct field ConfigMap.data of type string'
  - why: and a strategic one
    write: strategic ConfigMap/plain
    body: {data: {a: 1}}
    gives: 422 Invalid
  - why: and an update
    write: edit ConfigMap/plain
    body: {data: {a: 1}}
    gives: 400 BadRequest
    says: 'json: cannot unmarshal number into Go struct field ConfigMap.data of type string'
  - why: and an apply
    write: apply ConfigMap/plain
    body: {data: {b: 1}}
    gives: 500 InternalError
    says: 'failed to create typed patch object (/plain; /v1, Kind=ConfigMap): .data.b: expected string'
  - why: a required field that nobody checks gets its zero
    write: create Pod/terse
    body: {spec: {containers: [{<<: *app, readinessProbe: {httpGet: {port: 80, httpHeaders: [{name: Accept}]}}}]}}
    gives: "201"
  - why: in a status too
    write: merge Pod/terse/status
    body: {status: {containerStatuses: [{name: app, state: {}, lastState: {}}]}}
    gives: "200"

  # Unknown fields
  - why: an unknown field is dropped with a warning
    write: create Pod/typo
    body: {spec: {containers: [{<<: *app, imagePullPolcy: Never}], replicas: 2}}
    gives: "201"
    warns: ['unknown field "spec.containers[0].imagePullPolcy"', 'unknown field "spec.replicas"']
  - why: a field's case matters
    write: create ConfigMap/cased
    body: {Data: {a: "1"}, metadata: {Labels: {a: b}}}
    gives: "201"
    warns: ['unknown field "Data"', 'unknown field "metadata.Labels"']
  - why: it can be dropped in silence
    write: create ConfigMap/quiet
    validation: Ignore
    body: {date: {a: "1"}}
    gives: "201"
  - why: or refused
    write: create ConfigMap/strict
    validation: Strict
    body: {date: {a: "1"}, imutable: true}
    gives: 400 BadRequest
    says: 'strict decoding error: unknown field "date", unknown field "imutable"'
  - why: in an update
    write: edit ConfigMap/plain
    validation: Strict
    body: {date: {a: "1"}}
    gives: 400 BadRequest
    says: 'strict decoding error: unknown field "date"'
  - why: in a patch
    write: merge ConfigMap/plain
    validation: Strict
    body: {date: {a: "1"}}
    gives: 422 Invalid
    says: 'strict decoding error: unknown field "date"'
  - why: a patch of nothing known changes nothing
    write: merge ConfigMap/plain
    body: {date: {a: "1"}}
    gives: "200"
    warns: ['unknown field "date"']
  - why: an apply always refuses it
    write: apply ConfigMap/plain
    body: {date: {a: "1"}}
    gives: 500 InternalError
    says: 'failed to create typed patch object (/plain; /v1, Kind=ConfigMap): .date: field not declared in schema'
  - why: a status has known fields too
    write: merge Pod/typo/status
    body: {status: {mood: fine, message: hello}}
    gives: "200"
    warns: ['unknown field "status.mood"']
  - why: a refusal comes with its warnings
    write: create Pod/a
    body: {spec: {container: [*app]}}
    gives: 422 Invalid
    says: 'spec.containers: Required value'
    warns: ['unknown field "spec.container"']

  # Quantities and times
  - why: quantities are stored in their canonical form
    write: create Pod/sized
    body: {spec: {containers: [{<<: *app, resources: {requests: {cpu: 0.5, memory: 1.5Gi, ephemeral-storage: 1000M}, limits: {cpu: 2000m, memory: 2048Mi, ephemeral-storage: 2e9}}}]}}
    gives: "201"
  - why: the same amount in other words is no change
    write: strategic Pod/sized
    body: {spec: {containers: [{name: app, resources: {requests: {cpu: "0.5"}, limits: {cpu: 2}}}]}}
    gives: "200"
  - why: odd ones too
    write: create Pod/odd
    body: {spec: {containers: [{<<: *app, resources: {limits: {cpu: 100u, memory: 0.5Ki, ephemeral-storage: "12e4"}}}, {name: b, image: b, resources: {limits: {cpu: "1.250", memory: 1025Ki, ephemeral-storage: 0Gi}}}, {name: c, image: c, resources: {limits: {cpu: "0.100", memory: 0.25Gi, ephemeral-storage: 1000000}}}], volumes: [{name: v, emptyDir: {sizeLimit: 1024Mi}}]}}
    gives: "201"
  - why: megabytes are not MB
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, resources: {limits: {memory: 512MB}}}]}}
    gives: 400 BadRequest
    says: quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'
  - why: and have no space
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, resources: {limits: {memory: 512 Mi}}}]}}
    gives: 400 BadRequest
    says: quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'
  - why: a suffix has its case
    write: create Pod/a
    body: {spec: {containers: [{<<: *app, resources: {limits: {memory: 512mi}}}]}}
    gives: 400 BadRequest
    says: unable to parse quantity's suffix

  # Rules on single fields, of any kind
  - why: a role's rule needs verbs
    write: create Role/a
    body: {rules: [{apiGroups: [""], resources: [pods]}]}
    gives: 422 Invalid
    says: 'rules[0].verbs: Required value: verbs must contain at least one value'
  - why: an Ingress path needs its type
    write: create Ingress/a
    body: {spec: {rules: [{http: {paths: [{path: /, backend: {service: {name: web, port: {number: 80}}}}]}}]}}
    gives: 422 Invalid
    says: 'spec.rules[0].http.paths[0].pathType: Required value: pathType must be specified'
  - why: a host may be a wildcard
    write: create Ingress/wild
    body: {spec: {rules: [{host: "*.example.com"}]}}
    gives: "201"
  - why: a class needs a provisioner
    write: create StorageClass/a
    gives: 422 Invalid
    says: 'provisioner: Required value'
  - why: and a known binding mode
    write: create StorageClass/a
    body: {provisioner: example.com/disks, volumeBindingMode: Later}
    gives: 422 Invalid
    says: 'volumeBindingMode: Unsupported value: "Later": supported values: "Immediate", "WaitForFirstConsumer"'
  - why: a lease lasts some time
    write: create Lease/a
    body: {spec: {leaseDurationSeconds: -1}}
    gives: 422 Invalid
    says: 'spec.leaseDurationSeconds: Invalid value: -1: must be greater than 0'
  - why: a Service's port is in range
    write: create Service/a
    body: {spec: {ports: [{port: 70000, targetPort: 80}]}}
    gives: 422 Invalid
    says: 'spec.ports[0].port: Invalid value: 70000: must be between 1 and 65535, inclusive'

  # Names and metadata
  - why: a name is in lower case
    write: create ConfigMap/Settings
    gives: 422 Invalid
    says: 'metadata.name: Invalid value: "Settings": a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, ''-'' or ''.'''
  - why: a namespace's has no dot
    write: create Namespace/a.b
    gives: 422 Invalid
    says: 'metadata.name: Invalid value: "a.b": must not contain dots'
  - why: a Service's begins with a letter
    write: create Service/1st
    body: {spec: {ports: [{port: 80}]}}
    gives: 422 Invalid
    says: 'metadata.name: Invalid value: "1st": a DNS-1035 label must consist of lower case alphanumeric characters or ''-'''
  - why: a label's value is short
    write: create ConfigMap/a
    body: {metadata: {labels: {commit: a123456789012345678901234567890123456789012345678901234567890123}}}
    gives: 422 Invalid
    says: 'metadata.labels: Invalid value: "a123456789012345678901234567890123456789012345678901234567890123": must be no more than 63 characters'
  - why: a label's key has one slash
    write: create ConfigMap/a
    body: {metadata: {labels: {a/b/c: d}}}
    gives: 422 Invalid
    says: 'metadata.labels: Invalid value: "a/b/c": a qualified name must consist of alphanumeric characters, ''-'', ''_'' or ''.'''
  - why: and no space
    write: create ConfigMap/a
    body: {metadata: {labels: {a b: c}}}
    gives: 422 Invalid
    says: 'metadata.labels: Invalid value: "a b": name part must consist of alphanumeric characters, ''-'', ''_'' or ''.'''
  - why: behind a DNS name
    write: create ConfigMap/a
    body: {metadata: {labels: {My_Team/a: c}}}
    gives: 422 Invalid
    says: 'metadata.labels: Invalid value: "My_Team/a": prefix part a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, ''-'' or ''.'''

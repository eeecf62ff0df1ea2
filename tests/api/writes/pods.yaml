# The life of a pod: defaults, status, binding, eviction and deletion.
pod: &pod
  containers: [{name: app, image: "example.com/app:1", ports: [{containerPort: 8080}]}]

writes:
  - {why: a namespace, write: create Namespace/pods, gives: "201"}
  - {why: the account that pods run as, write: create ServiceAccount/default, body: {automountServiceAccountToken: false}, gives: "201"}

  - why: a pod gets its defaults, and loses its status
    write: create Pod/app
    body: {spec: *pod, status: {phase: Running}}
    gives: "201"
  - why: limits stand in for requests
    write: create Pod/sized
    body: {spec: {containers: [{name: app, image: app, resources: {limits: {cpu: "1", memory: 1Gi}}, readinessProbe: {httpGet: {port: 80}}}]}}
    gives: "201"
  - why: a pod needs a container
    write: create Pod/empty
    body: {spec: {}}
    gives: 422 Invalid
  - why: containers have different names
    write: create Pod/twins
    body: {spec: {containers: [{name: app, image: a}, {name: app, image: b}]}}
    gives: 422 Invalid
  - why: a field must have its type
    write: create Pod/typed
    body: {spec: {containers: app}}
    gives: 400 BadRequest
  - why: an image may change
    write: strategic Pod/app
    body: {spec: {containers: [{name: app, image: "example.com/app:2"}]}}
    gives: "200"
  - why: little else of a pod may
    write: strategic Pod/app
    body: {spec: {hostname: other}}
    gives: 422 Invalid
  - why: an item needs its merge key
    write: strategic Pod/app
    body: {spec: {containers: [{image: other}]}}
    gives: 500 InternalError
  - why: a spec write ignores the status
    write: edit Pod/app
    body: {status: {phase: Failed}}
    gives: "200"
  - why: a status write ignores the spec
    write: edit Pod/app/status
    body: {spec: {hostname: other}, status: {phase: Running, podIP: 10.1.0.7}}
    gives: "200"
  - why: an update cannot bind a pod
    write: merge Pod/app
    body: {spec: {nodeName: node-1}}
    gives: 422 Invalid
  - why: a binding can
    write: bind Pod/app
    body: node-1
    gives: "201"
  - why: but only once
    write: bind Pod/app
    body: node-2
    gives: 409 Conflict
  - why: a status write does not move a pod
    write: edit Pod/app/status
    body: {spec: {nodeName: node-2}}
    gives: "200"
  - why: conditions merge by type
    write: strategic Pod/app/status
    body: {status: {conditions: [{type: Ready, status: "True"}, {type: Initialized, status: "True"}]}}
    gives: "200"
  - why: a patch can order them
    write: strategic Pod/app/status
    body: {status: {$setElementOrder/conditions: [{type: PodScheduled}, {type: Initialized}, {type: Ready}], conditions: [{type: Ready, status: "False"}]}}
    gives: "200"
  - why: and delete one
    write: strategic Pod/app/status
    body: {status: {conditions: [{type: Initialized, $patch: delete}]}}
    gives: "200"
  - why: a running pod gets its grace period
    write: delete Pod/app
    gives: "200"
  - why: which cannot be lengthened
    write: delete Pod/app
    body: {gracePeriodSeconds: 60}
    gives: "200"
  - why: but can be shortened
    write: delete Pod/app
    body: {gracePeriodSeconds: 10}
    gives: "200"
  - why: down to nothing
    write: delete Pod/app
    body: {gracePeriodSeconds: 0}
    gives: "200"
  - why: a pod without a node goes at once
    write: delete Pod/sized
    gives: "200"
  - why: a pod may be created on its node
    write: create Pod/placed
    body: {spec: {<<: *pod, nodeName: node-1}}
    gives: "201"
  - why: an eviction marks the pod and begins its deletion
    write: evict Pod/placed
    gives: "201"
  - why: an eviction needs its pod
    write: evict Pod/missing
    gives: 404 NotFound

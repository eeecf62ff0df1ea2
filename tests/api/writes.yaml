# Writes in order, good and bad. Our API layer and the real API server must give each the same code, reason and object.
# `edit` reads the object, merges the body into it, and updates.
pod: &pod
  containers: [{name: app, image: "example.com/app:1", ports: [{containerPort: 8080}]}]
template: &template
  metadata: {labels: {app: web}}
  spec: *pod
workload: &workload
  selector: {matchLabels: {app: web}}
  template: *template

writes:
  # Creating
  - why: a namespace gets its label, finalizer and phase
    write: create Namespace/writes
    gives: "201"
  - why: the account that pods run as
    write: create ServiceAccount/default
    body: {automountServiceAccountToken: false}
    gives: "201"
  - why: an object gets a uid and a time
    write: create ConfigMap/settings
    body: {metadata: {labels: {}, uid: mine}, data: {a: "1", b: "2"}}
    gives: "201"
  - why: a name is taken once
    write: create ConfigMap/settings
    gives: 409 AlreadyExists
  - why: a name can be generated
    write: create ConfigMap/generated-
    gives: "201"
  - why: a name must be a DNS name
    write: create ConfigMap/Bad_Name
    gives: 422 Invalid
  - why: a label must be well formed
    write: create ConfigMap/labelled
    body: {metadata: {labels: {app: not valid}}}
    gives: 422 Invalid
  - why: the namespace must exist
    write: create ConfigMap/lost
    namespace: nowhere
    gives: 404 NotFound
  - why: the body must be of the namespace
    write: create ConfigMap/astray
    body: {metadata: {namespace: default}}
    gives: 400 BadRequest
  - why: a new object has no version
    write: create ConfigMap/versioned
    body: {metadata: {resourceVersion: "7"}}
    gives: 500 InternalError
  - why: an object has one controller
    write: create ConfigMap/torn
    body: {metadata: {ownerReferences: [{apiVersion: v1, kind: Pod, name: a, uid: a, controller: true}, {apiVersion: v1, kind: Pod, name: b, uid: b, controller: true}]}}
    gives: 422 Invalid

  # Updating and patching
  - why: an update of the current version is taken
    write: edit ConfigMap/settings
    body: {data: {a: "3"}}
    gives: "200"
  - why: an update that changes nothing keeps the version
    write: edit ConfigMap/settings
    body: {}
    gives: "200"
  - why: an update of an old version conflicts
    write: edit ConfigMap/settings
    body: {metadata: {resourceVersion: "1"}, data: {a: "4"}}
    gives: 409 Conflict
  - why: an update without a version is unconditional
    write: update ConfigMap/settings
    body: {data: {a: "5", c: "6"}}
    gives: "200"
  - why: an update with another uid conflicts
    write: edit ConfigMap/settings
    body: {metadata: {uid: other}}
    gives: 409 Conflict
  - why: an update cannot rename
    write: edit ConfigMap/settings
    body: {metadata: {name: other}}
    gives: 400 BadRequest
  - why: an update needs its object
    write: update ConfigMap/missing
    gives: 404 NotFound
  - why: a merge patch sets and removes
    write: merge ConfigMap/settings
    body: {data: {a: null, d: "7"}}
    gives: "200"
  - why: a patch that changes nothing keeps the version
    write: merge ConfigMap/settings
    body: {data: {d: "7"}, metadata: {labels: {}}}
    gives: "200"
  - why: a patch may demand a version
    write: merge ConfigMap/settings
    body: {metadata: {resourceVersion: "1"}, data: {e: "8"}}
    gives: 409 Conflict
  - why: a patch cannot change the uid
    write: merge ConfigMap/settings
    body: {metadata: {uid: other}}
    gives: 422 Invalid
  - why: a patch cannot begin a deletion
    write: merge ConfigMap/settings
    body: {metadata: {deletionTimestamp: "2030-01-01T00:00:00Z"}}
    gives: 422 Invalid
  - why: a patch needs its object
    write: merge ConfigMap/missing
    body: {data: {a: "1"}}
    gives: 404 NotFound
  - why: a JSON patch applies in order
    write: json ConfigMap/settings
    body: [{op: test, path: /data/d, value: "7"}, {op: move, from: /data/d, path: /data/e}]
    gives: "200"
  - why: a failed test refuses a JSON patch
    write: json ConfigMap/settings
    body: [{op: test, path: /data/e, value: "0"}]
    gives: 422 Invalid
  - why: a JSON patch is a list
    write: json ConfigMap/settings
    body: {op: remove}
    gives: 400 BadRequest
  - why: not every kind has a status
    write: merge ConfigMap/settings/status
    body: {}
    gives: 404 NotFound

  # Deleting
  - why: a deletion may demand a uid
    write: delete ConfigMap/settings
    body: {preconditions: {uid: other}}
    gives: 409 Conflict
  - why: a deletion may demand a version
    write: delete ConfigMap/settings
    body: {preconditions: {resourceVersion: "1"}}
    gives: 409 Conflict
  - why: finalizers can be added
    write: strategic ConfigMap/settings
    body: {metadata: {finalizers: [example.com/a]}}
    gives: "200"
  - why: a strategic patch merges finalizers
    write: strategic ConfigMap/settings
    body: {metadata: {finalizers: [example.com/b]}}
    gives: "200"
  - why: finalizers hold a deletion
    write: delete ConfigMap/settings
    gives: "200"
  - why: a second deletion changes nothing
    write: delete ConfigMap/settings
    gives: "200"
  - why: a terminating object takes no new finalizer
    write: strategic ConfigMap/settings
    body: {metadata: {finalizers: [example.com/c]}}
    gives: 422 Invalid
  - why: one finalizer still holds
    write: strategic ConfigMap/settings
    body: {metadata: {$deleteFromPrimitiveList/finalizers: [example.com/a]}}
    gives: "200"
  - why: the last finalizer lets go
    write: merge ConfigMap/settings
    body: {metadata: {finalizers: null}}
    gives: "200"
  - why: a deletion needs its object
    write: delete ConfigMap/settings
    gives: 404 NotFound

  # Pods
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

  # Services
  - why: a Service gets an address and its defaults
    write: create Service/cart
    body: {spec: {selector: {app: cart}, ports: [{name: http, port: 80}]}}
    gives: "201"
  - why: an update that leaves the address out keeps it
    write: update Service/cart
    body: {spec: {selector: {app: shop}, ports: [{name: http, port: 80}]}}
    gives: "200"
  - why: the address cannot change
    write: merge Service/cart
    body: {spec: {clusterIP: 10.96.0.50, clusterIPs: [10.96.0.50]}}
    gives: 422 Invalid
  - why: ports merge by number, and get node ports
    write: strategic Service/cart
    body: {spec: {type: NodePort, ports: [{name: dns, port: 53, protocol: UDP}]}}
    gives: "200"
  - why: only a LoadBalancer has ingress
    write: merge Service/cart/status
    body: {status: {loadBalancer: {ingress: [{ip: 203.0.113.9}]}}}
    gives: 422 Invalid
  - why: a local LoadBalancer gets a health port
    write: merge Service/cart
    body: {spec: {type: LoadBalancer, externalTrafficPolicy: Local}}
    gives: "200"
  - why: its ingress gets a mode
    write: merge Service/cart/status
    body: {status: {loadBalancer: {ingress: [{ip: 203.0.113.9}, {hostname: lb.example.com}]}}}
    gives: "200"
  - why: a plainer type drops all that
    write: merge Service/cart
    body: {spec: {type: ClusterIP}}
    gives: "200"
  - why: an ExternalName gives up its address
    write: merge Service/cart
    body: {spec: {type: ExternalName, externalName: db.example.com}}
    gives: "200"
  - why: an address and a node port can be asked for
    write: create Service/fixed
    body: {spec: {type: NodePort, clusterIP: 10.96.0.77, ports: [{port: 80, nodePort: 30007}]}}
    gives: "201"
  - why: an address is taken once
    write: create Service/rival
    body: {spec: {clusterIP: 10.96.0.77, ports: [{port: 80}]}}
    gives: 422 Invalid
  - why: so is a node port
    write: create Service/rival
    body: {spec: {type: NodePort, ports: [{port: 80, nodePort: 30007}]}}
    gives: 422 Invalid
  - why: a node port has a range
    write: create Service/rival
    body: {spec: {type: NodePort, ports: [{port: 80, nodePort: 80}]}}
    gives: 422 Invalid
  - why: a Service needs a port
    write: create Service/closed
    body: {spec: {selector: {app: cart}}}
    gives: 422 Invalid
  - why: unless it is headless
    write: create Service/peers
    body: {spec: {selector: {app: cart}, clusterIP: None}}
    gives: "201"
  - why: headless without a selector has both families
    write: create Service/manual
    body: {spec: {clusterIP: None}}
    gives: "201"
  - why: several ports need names
    write: create Service/nameless
    body: {spec: {ports: [{port: 80}, {port: 81}]}}
    gives: 422 Invalid
  - why: an update may create Endpoints
    write: update Endpoints/manual
    body: {subsets: [{addresses: [{ip: 203.0.113.9}], ports: [{port: 80}]}]}
    gives: "201"
  - why: an endpoint is no loopback address
    write: create Endpoints/local
    body: {subsets: [{addresses: [{ip: 127.0.0.1}]}]}
    gives: 422 Invalid
  - why: a Service can be deleted
    write: delete Service/manual
    gives: "200"
  - why: and takes its Endpoints along
    write: delete Endpoints/manual
    gives: 404 NotFound
  - why: a slice gets its defaults
    write: create EndpointSlice/slice
    body: {addressType: IPv4, endpoints: [{addresses: [10.1.0.7]}], ports: [{port: 80}]}
    gives: "201"
  - why: its labels count as a generation
    write: merge EndpointSlice/slice
    body: {metadata: {labels: {a: b}}}
    gives: "200"
  - why: its family cannot change
    write: merge EndpointSlice/slice
    body: {addressType: IPv6, endpoints: null}
    gives: 422 Invalid

  # Workloads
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

  # Nodes
  - why: a new node keeps its status, and is tainted
    write: create Node/extra
    body: {status: {capacity: {cpu: "4"}}}
    gives: "201"
  - why: a taint needs a known effect
    write: merge Node/extra
    body: {spec: {taints: [{key: a, effect: Sometimes}]}}
    gives: 422 Invalid

  # Custom resources
  - why: a definition
    write: create CustomResourceDefinition/widgets.example.com
    body: {spec: {group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}
    gives: "201"
  - why: a custom resource keeps its empty values, but not its status
    write: create Widget/w
    body: {spec: {size: 0, parts: []}, status: {ready: true}}
    gives: "201"
  - why: its spec counts as a generation
    write: merge Widget/w
    body: {spec: {size: 2}, status: {ready: true}}
    gives: "200"
  - why: its status write changes nothing else
    write: merge Widget/w/status
    body: {metadata: {labels: {a: b}}, spec: {size: 3}, status: {ready: true}}
    gives: "200"
  - why: it takes no strategic patch
    write: strategic Widget/w
    body: {spec: {size: 4}}
    gives: 415 UnsupportedMediaType
  - why: its update needs a version
    write: update Widget/w
    body: {spec: {size: 5}}
    gives: 422 Invalid

  # Workloads that have no reconciler here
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

  # What discovery and OpenAPI say of a kind
  - why: a PriorityClass has no namespace
    write: create PriorityClass/urgent
    body: {metadata: {namespace: writes}, value: 1000}
    gives: "201"
  - why: a StorageClass gets its defaults
    write: create StorageClass/fast
    body: {provisioner: example.com/disks, parameters: {}}
    gives: "201"
  - why: and has no status
    write: merge StorageClass/fast/status
    body: {status: {ready: true}}
    gives: 404 NotFound
  - why: a budget is created
    write: create PodDisruptionBudget/web
    body: {spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}}
    gives: "201"
  - why: and a strategic patch replaces its selector
    write: strategic PodDisruptionBudget/web
    body: {spec: {selector: {matchLabels: {tier: front}}}}
    gives: "200"
  - why: an Ingress is created
    write: create Ingress/door
    body: {spec: {rules: [{host: shop.example.com}]}}
    gives: "201"
  - why: a pod has resource claims
    write: create Pod/claiming
    body:
      spec:
        resourceClaims: [{name: gpu, resourceClaimName: gpu}]
        containers: [{name: app, image: "example.com/app:1", resources: {claims: [{name: gpu}]}, envFrom: [{secretRef: {name: token}}]}]
    gives: "201"

  # The end of a namespace
  - why: some namespaces stay
    write: delete Namespace/default
    gives: 403 Forbidden
  - why: a deleted namespace is terminating
    write: delete Namespace/writes
    gives: "200"
  - why: and takes nothing new
    write: create ConfigMap/late
    gives: 403 Forbidden
  - why: an update cannot finalize it
    write: edit Namespace/writes
    body: {spec: {finalizers: null}}
    gives: "200"
  - why: the subresource can
    write: edit Namespace/writes/finalize
    body: {spec: {finalizers: null}}
    gives: "200"

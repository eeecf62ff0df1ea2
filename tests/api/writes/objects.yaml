# What is the same for all kinds: creating, updating, patching and deleting.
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

  # Nodes
  - why: a new node keeps its status, and is tainted
    write: create Node/extra
    body: {status: {capacity: {cpu: "4"}}}
    gives: "201"
  - why: a taint needs a known effect
    write: merge Node/extra
    body: {spec: {taints: [{key: a, effect: Sometimes}]}}
    gives: 422 Invalid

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

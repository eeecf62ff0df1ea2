# Field ownership and server-side apply. `by` names the field manager,
# and `force` is an apply that wins its conflicts.
app: &app {name: app, image: "example.com/app:1"}
selector: &selector {matchLabels: {app: web}}
labelled: &labelled {labels: {app: web}}

writes:
  - {why: a namespace, write: create Namespace/owners, gives: "201"}
  - {why: the account that pods run as, write: create ServiceAccount/default, body: {automountServiceAccountToken: false}, gives: "201"}

  # Maps
  - why: an apply creates
    write: apply ConfigMap/shared
    by: ann
    body: {metadata: {labels: {team: a}}, data: {a: "1", b: "2"}}
    gives: "201"
  - why: the same apply changes nothing
    write: apply ConfigMap/shared
    by: ann
    body: {metadata: {labels: {team: a}}, data: {a: "1", b: "2"}}
    gives: "200"
  - why: another manager shares a field by agreeing, and adds its own
    write: apply ConfigMap/shared
    by: bob
    body: {data: {b: "2", c: "3"}}
    gives: "200"
  - why: changing another's field conflicts
    write: apply ConfigMap/shared
    by: bob
    body: {data: {a: "9", b: "2", c: "3"}}
    gives: 409 Conflict
  - why: so does changing a shared one
    write: apply ConfigMap/shared
    by: eve
    body: {data: {a: "9", b: "9"}}
    gives: 409 Conflict
  - why: force takes the field
    write: force ConfigMap/shared
    by: bob
    body: {data: {a: "9", b: "2", c: "3"}}
    gives: "200"
  - why: what an applier drops goes, unless another has it too
    write: apply ConfigMap/shared
    by: ann
    body: {data: {d: "4"}}
    gives: "200"
  - why: an update takes fields without a conflict
    write: merge ConfigMap/shared
    by: bob
    body: {data: {d: "5", c: null, e: "6"}}
    gives: "200"
  - why: a manager's apply conflicts with its own update
    write: apply ConfigMap/shared
    by: bob
    body: {data: {e: "7"}}
    gives: 409 Conflict
  - why: an empty apply gives everything up
    write: apply ConfigMap/shared
    by: bob
    gives: "200"
  - why: an update that leaves the entries out keeps them
    write: update ConfigMap/shared
    by: eve
    body: {data: {d: "5", e: "8"}}
    gives: "200"
  - why: an apply of an old version conflicts
    write: force ConfigMap/shared
    body: {metadata: {resourceVersion: "1"}, data: {z: "1"}}
    gives: 409 Conflict
  - why: an apply may not set the entries
    write: apply ConfigMap/shared
    body: {metadata: {managedFields: [{manager: me}]}}
    gives: 400 BadRequest
  - why: an apply with a uid does not create
    write: apply ConfigMap/absent
    body: {metadata: {uid: gone}}
    gives: 409 Conflict
  - why: an apply needs its namespace
    write: apply ConfigMap/lost
    namespace: nowhere
    gives: 404 NotFound
  - why: one empty entry clears them
    write: merge ConfigMap/shared
    body: {metadata: {managedFields: [{}]}}
    gives: "200"
  - why: and updates are no longer tracked
    write: merge ConfigMap/shared
    body: {data: {f: "1"}}
    gives: "200"
  - why: until an apply finds what was there before it
    write: apply ConfigMap/shared
    by: ann
    body: {data: {g: "1"}}
    gives: "200"
  - why: finalizers are a set, and owners are whole items
    write: apply ConfigMap/held
    by: ann
    body: {metadata: {finalizers: [example.com/a], ownerReferences: [{apiVersion: v1, kind: Pod, name: a, uid: a}]}}
    gives: "201"
  - why: another adds to both
    write: apply ConfigMap/held
    by: bob
    body: {metadata: {finalizers: [example.com/b], ownerReferences: [{apiVersion: v1, kind: Pod, name: b, uid: b}]}}
    gives: "200"
  - {why: a deletion waits for them, write: delete ConfigMap/held, gives: "200"}
  - {why: one lets go, write: apply ConfigMap/held, by: ann, gives: "200"}
  - {why: the last ends the object, write: apply ConfigMap/held, by: bob, gives: "200"}
  - why: an updater owns a Secret's data, however it was written
    write: create Secret/token
    body: {stringData: {token: open sesame}}
    gives: "201"
  - why: an applier owns what it wrote
    write: apply Secret/token
    by: ann
    body: {stringData: {user: ann}}
    gives: "200"

  # From client-side apply
  - why: kubectl applied this on its side
    write: create ConfigMap/moved
    by: kubectl-client-side-apply
    body:
      metadata:
        annotations:
          kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"v1","data":{"a":"1","b":"2"},"kind":"ConfigMap","metadata":{"name":"moved"}}'
      data: {a: "1", b: "2"}
    gives: "201"
  - {why: someone edits a field, write: merge ConfigMap/moved, by: bob, body: {data: {b: "3"}}, gives: "200"}
  - {why: which conflicts, write: apply ConfigMap/moved, by: kubectl, body: {data: {a: "5", b: "5"}}, gives: 409 Conflict}
  - why: the others move to the server's side freely
    write: apply ConfigMap/moved
    by: kubectl
    body: {metadata: {namespace: owners}, data: {a: "5"}}
    gives: "200"

  # Lists, defaults and subresources
  - why: an applier owns no default
    write: apply Deployment/web
    by: ann
    body:
      metadata: {creationTimestamp: null}
      spec: &web
        replicas: 2
        selector: *selector
        template:
          metadata: *labelled
          spec:
            containers:
              - {<<: *app, args: [a, b], ports: [{containerPort: 80}], env: [{name: A, value: "1"}, {name: B, value: "2"}]}
      status: {replicas: 7}
    gives: "201"
  - {why: so applying again changes nothing, write: apply Deployment/web, by: ann, body: {spec: *web}, gives: "200"}
  - why: keyed lists merge
    write: apply Deployment/web
    by: mesh
    body:
      spec:
        template:
          spec:
            containers:
              - {name: proxy, image: "example.com/proxy:1"}
              - {name: app, env: [{name: C, value: "3"}], ports: [{containerPort: 80, protocol: UDP}]}
    gives: "200"
  - why: other lists are one value
    write: apply Deployment/web
    by: eve
    body: {spec: {template: {spec: {containers: [{name: app, args: [a, b, c]}]}}}}
    gives: 409 Conflict
  - why: and so is a selector
    write: apply Deployment/web
    by: eve
    body: {spec: {selector: {matchLabels: {tier: front}}}}
    gives: 409 Conflict
  - why: items must differ in their keys
    write: apply Deployment/web
    by: eve
    body: {spec: {template: {spec: {containers: [{name: twin}, {name: twin}]}}}}
    gives: 500 InternalError
  - why: and must have them
    write: apply Deployment/web
    by: eve
    body: {spec: {template: {spec: {containers: [{name: app, ports: [{name: web}]}]}}}}
    gives: 422 Invalid
  - why: an apply orders the items that it names, and drops those that it no longer does
    write: apply Deployment/web
    by: ann
    body:
      spec: &reordered
        replicas: 2
        selector: *selector
        template:
          metadata: *labelled
          spec: {containers: [{<<: *app, env: [{name: D, value: "4"}, {name: B, value: "2"}, {name: A, value: "1"}]}]}
    gives: "200"
  - {why: scaling takes the replicas, write: merge Deployment/web/scale, by: autoscaler, body: {spec: {replicas: 5}}, gives: "200"}
  - {why: so the manifest conflicts, write: apply Deployment/web, by: ann, body: {spec: *reordered}, gives: 409 Conflict}
  - why: a scale can be applied
    write: force Deployment/web/scale
    by: bob
    body: {apiVersion: autoscaling/v1, kind: Scale, spec: {replicas: 6}}
    gives: "200"
  - {why: what a dropped field leaves is its default, write: apply Deployment/web, by: mesh, gives: "200"}
  - why: a status apply owns only status
    write: apply Deployment/web/status
    by: operator
    body: {spec: {paused: true}, status: {replicas: 1, conditions: [{type: Tuned, status: "True", lastUpdateTime: &then "2026-01-01T00:00:00Z", lastTransitionTime: *then}]}}
    gives: "200"
  - why: and conflicts there
    write: apply Deployment/web/status
    by: eve
    body: {status: {conditions: [{type: Tuned, status: "False"}]}}
    gives: 409 Conflict
  - {why: a status apply creates nothing, write: apply Deployment/absent/status, gives: 404 NotFound}
  - why: an apply is validated
    write: force Deployment/web
    by: eve
    body: {spec: {replicas: -1}}
    gives: 422 Invalid
  - why: a Service's address belongs to nobody
    write: apply Service/web
    by: ann
    body: {spec: {selector: {app: web}, ports: [{name: web, port: 80}]}}
    gives: "201"
  - why: and outlasts an apply
    write: apply Service/web
    by: ann
    body: {spec: {selector: {app: web}, ports: [{name: tls, port: 443}]}}
    gives: "200"
  - {why: nor does what admission adds to a pod, write: apply Pod/solo, by: ann, body: {spec: {containers: [*app]}}, gives: "201"}

  # Custom resources
  - why: a definition with list types and defaults
    write: create CustomResourceDefinition/gadgets.example.com
    body:
      spec:
        group: example.com
        scope: Namespaced
        names: {kind: Gadget, plural: gadgets}
        versions:
          - name: v1
            served: true
            storage: true
            subresources: {status: {}}
            schema:
              openAPIV3Schema:
                type: object
                properties:
                  status: {type: object, x-kubernetes-preserve-unknown-fields: true}
                  spec:
                    type: object
                    properties:
                      size: {type: integer, default: 1}
                      tags: {type: array, x-kubernetes-list-type: set, items: {type: string}}
                      order: {type: array, items: {type: string}}
                      look: {type: object, x-kubernetes-map-type: atomic, additionalProperties: {type: string}}
                      extra: {type: object, x-kubernetes-preserve-unknown-fields: true}
                      parts:
                        type: array
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys: [name, side]
                        items:
                          type: object
                          required: [name]
                          properties: {name: {type: string}, side: {type: string, default: left}, count: {type: integer}}
    gives: "201"
  - why: a definition is named for its resource
    write: create CustomResourceDefinition/gizmos.example.com
    body: {spec: {group: example.com, scope: Cluster, names: {kind: Gizmo, plural: others}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}
    gives: 422 Invalid
  - why: the schema says what is owned, and gives defaults
    write: apply Gadget/g
    by: ann
    body: {spec: {tags: [a], order: [a], look: {hue: red}, extra: {deep: {a: 1}}, parts: [{name: arm, count: 1}]}}
    gives: "201"
  - why: and what merges
    write: apply Gadget/g
    by: bob
    body: {spec: {size: 2, tags: [b], extra: {deep: {b: 2}}, parts: [{name: arm, side: right}]}}
    gives: "200"
  - why: and what does not
    write: apply Gadget/g
    by: eve
    body: {spec: {order: [b], look: {shape: round}, parts: [{name: arm, count: 2}]}}
    gives: 409 Conflict
  - {why: the first leaves, write: apply Gadget/g, by: ann, gives: "200"}
  - {why: a status is applied, write: apply Gadget/g/status, by: operator, body: {status: {ready: true, seen: {at: 1}}}, gives: "200"}
  - {why: and applied again, write: apply Gadget/g/status, by: operator, body: {status: {ready: false}}, gives: "200"}
  - {why: a creator owns the defaults, write: create Gadget/h, body: {spec: {size: null, parts: [{name: leg}]}}, gives: "201"}

# Custom resources, checked against their definition.
schema: &schema
  type: object
  required: [spec]
  properties:
    metadata: {type: object, properties: {name: {type: string, maxLength: 10}}}
    spec:
      type: object
      properties:
        size: {type: integer, minimum: 1, maximum: 10, default: 1}
        ratio: {type: number, minimum: 1.5, exclusiveMinimum: true, multipleOf: 0.5}
        colour: {type: string, enum: [red, green]}
        code: {type: string, pattern: '^\w+$', minLength: 2, maxLength: 5}
        since: {type: string, format: date-time}
        address: {type: string, format: ipv4}
        port: {x-kubernetes-int-or-string: true}
        note: {type: string, nullable: true}
        extra: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {known: {type: object}}}
        limits: {type: object, maxProperties: 2, additionalProperties: {type: integer}}
        steps: {type: array, minItems: 1, maxItems: 2, items: {type: string}}
        tags: {type: array, x-kubernetes-list-type: set, items: {type: string}}
        parts:
          type: array
          x-kubernetes-list-type: map
          x-kubernetes-list-map-keys: [name]
          items: {type: object, required: [name], properties: {name: {type: string}, count: {type: integer, default: 1}}}
        source:
          type: object
          properties: {git: {type: string}, image: {type: string}}
          oneOf: [{required: [git]}, {required: [image]}]
        user: {type: string, not: {enum: [root]}}
        manifest: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
    status: {type: object, properties: {size: {type: integer}, pods: {type: string}, phase: {type: string, enum: [Up, Down]}}}

writes:
  - {why: a namespace, write: create Namespace/custom-resources, gives: "201"}

  # A definition that keeps everything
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

  # A definition with a schema
  - why: a definition
    write: create CustomResourceDefinition/machines.example.com
    body: {spec: {group: example.com, scope: Namespaced, names: {kind: Machine, plural: machines, shortNames: [mc]}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: *schema}, subresources: {status: {}, scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size, labelSelectorPath: .status.pods}}}]}}
    gives: "201"

  # Pruning and defaults
  - why: unknown fields are pruned, except where they are asked for
    write: create Machine/pruned
    body: {other: 1, metadata: {label: a}, spec: {sise: 2, extra: {a: {b: 1}, known: {c: 1}}, parts: [{name: a, cuont: 2}]}}
    gives: "201"
    warns: ['unknown field "metadata.label"', 'unknown field "other"', 'unknown field "spec.extra.known.c"', 'unknown field "spec.parts[0].cuont"', 'unknown field "spec.sise"']
  - why: or refused
    write: create Machine/a
    validation: Strict
    body: {spec: {sise: 2}}
    gives: 400 BadRequest
    says: 'strict decoding error: unknown field "spec.sise"'
  - why: a null is dropped or defaulted unless it is allowed
    write: create Machine/nulls
    body: {spec: {size: null, colour: null, note: null}}
    gives: "201"
  - why: a valid one
    write: create Machine/m
    body: {spec: {size: 2, ratio: 2.5, code: a_1, since: "2030-01-01T00:00:00+02:00", address: 10.0.0.1, port: http, source: {git: a}, manifest: {apiVersion: v1, kind: Pod, spec: {}}}}
    gives: "201"

  # Values
  - why: a required field is there
    write: create Machine/a
    gives: 422 Invalid
    says: 'spec: Required value'
  - why: a field has its type
    write: create Machine/a
    body: {spec: {ratio: "2"}}
    gives: 422 Invalid
    says: 'spec.ratio: Invalid value: "string": spec.ratio in body must be of type number: "string"'
  - why: an integer has no fraction
    write: create Machine/a
    body: {spec: {limits: {a: 1.5}}}
    gives: 422 Invalid
    says: 'spec.limits.a: Invalid value: "number": spec.limits.a in body must be of type integer: "number"'
  - why: a map's values have theirs
    write: create Machine/a
    body: {spec: {limits: {a: b}}}
    gives: 422 Invalid
    says: 'spec.limits.a: Invalid value: "string": spec.limits.a in body must be of type integer: "string"'
  - why: and a list's items
    write: create Machine/a
    body: {spec: {steps: [1]}}
    gives: 422 Invalid
    says: 'spec.steps[0]: Invalid value: "integer": spec.steps[0] in body must be of type string: "integer"'
  - why: which are not null
    write: create Machine/a
    body: {spec: {steps: [null]}}
    gives: 422 Invalid
    says: 'spec.steps[0]: Invalid value: "null": spec.steps[0] in body must be of type string: "null"'
  - why: a number or a string is no list
    write: create Machine/a
    body: {spec: {port: []}}
    gives: 422 Invalid
    says: 'spec.port: Invalid value: "array": spec.port in body must be of type integer,string: "array"'
  - why: the metadata have Go's types
    write: create Machine/a
    body: {metadata: {labels: {a: 1}}, spec: {}}
    gives: 400 BadRequest
    says: 'json: cannot unmarshal number into Go struct field ObjectMeta.'
  - why: a maximum
    write: create Machine/a
    body: {spec: {size: 11}}
    gives: 422 Invalid
    says: 'spec.size: Invalid value: 11: spec.size in body should be less than or equal to 10'
  - why: a minimum
    write: create Machine/a
    body: {spec: {size: 0}}
    gives: 422 Invalid
    says: 'spec.size: Invalid value: 0: spec.size in body should be greater than or equal to 1'
  - why: an exclusive one
    write: create Machine/a
    body: {spec: {ratio: 1.5}}
    gives: 422 Invalid
    says: 'spec.ratio: Invalid value: 1.5: spec.ratio in body should be greater than 1.5'
  - why: a multiple
    write: create Machine/a
    body: {spec: {ratio: 1.7}}
    gives: 422 Invalid
    says: 'spec.ratio: Invalid value: 1.7: spec.ratio in body should be a multiple of 0.5'
  - why: a choice
    write: create Machine/a
    body: {spec: {colour: blue}}
    gives: 422 Invalid
    says: 'spec.colour: Unsupported value: "blue": supported values: "red", "green"'
  - why: a pattern, in which a letter is ASCII
    write: create Machine/a
    body: {spec: {code: été}}
    gives: 422 Invalid
    says: 'spec.code: Invalid value: "été": spec.code in body should match ''^\w+$'''
  - why: a shortest length
    write: create Machine/a
    body: {spec: {code: a}}
    gives: 422 Invalid
    says: 'spec.code: Invalid value: "a": spec.code in body should be at least 2 chars long'
  - why: a longest
    write: create Machine/a
    body: {spec: {code: abcdef}}
    gives: 422 Invalid
    says: 'spec.code: Too long: may not be more than 5 bytes'
  - why: of the name too
    write: create Machine/much-too-long
    body: {spec: {}}
    gives: 422 Invalid
    says: 'metadata.name: Too long: may not be more than 10 bytes'
  - why: a time
    write: create Machine/a
    body: {spec: {since: today}}
    gives: 422 Invalid
    says: 'spec.since: Invalid value: "today": spec.since in body must be of type date-time: "today"'
  - why: an address
    write: create Machine/a
    body: {spec: {address: 10.0.0}}
    gives: 422 Invalid
    says: 'spec.address: Invalid value: "10.0.0": spec.address in body must be of type ipv4: "10.0.0"'
  - why: the fewest items
    write: create Machine/a
    body: {spec: {steps: []}}
    gives: 422 Invalid
    says: 'spec.steps: Invalid value: 0: spec.steps in body should have at least 1 items'
  - why: the most
    write: create Machine/a
    body: {spec: {steps: [a, b, c]}}
    gives: 422 Invalid
    says: 'spec.steps: Too many: 3: must have at most 2 items'
  - why: the most entries
    write: create Machine/a
    body: {spec: {limits: {a: 1, b: 2, c: 3}}}
    gives: 422 Invalid
    says: 'spec.limits: Too many: 3: must have at most 2 items'
  - why: one alternative
    write: create Machine/a
    body: {spec: {source: {}}}
    gives: 422 Invalid
    says: '[<nil>: Invalid value: "": "spec.source" must validate one and only one schema (oneOf). Found none valid, spec.source.git: Required value]'
  - why: and not two
    write: create Machine/a
    body: {spec: {source: {git: a, image: b}}}
    gives: 422 Invalid
    says: '<nil>: Invalid value: "": "spec.source" must validate one and only one schema (oneOf). Found 2 valid alternatives'
  - why: what is ruled out
    write: create Machine/a
    body: {spec: {user: root}}
    gives: 422 Invalid
    says: '<nil>: Invalid value: "": "spec.user" must not validate the schema (not)'
  - why: an embedded object has a kind
    write: create Machine/a
    body: {spec: {manifest: {apiVersion: v1}}}
    gives: 422 Invalid
    says: 'spec.manifest.kind: Required value'
  - why: a status is checked
    write: merge Machine/m/status
    body: {status: {phase: Sideways}}
    gives: 422 Invalid
    says: 'status.phase: Unsupported value: "Sideways": supported values: "Up", "Down"'
  - why: a patch is checked
    write: merge Machine/m
    body: {spec: {size: 11}}
    gives: 422 Invalid
    says: 'spec.size: Invalid value: 11: spec.size in body should be less than or equal to 10'

  # Lists
  - why: a set has no item twice
    write: create Machine/a
    body: {spec: {tags: [a, a]}}
    gives: 422 Invalid
    says: 'spec.tags[1]: Duplicate value: "a"'
  - why: a map of items has no key twice
    write: create Machine/a
    body: {spec: {parts: [{name: a}, {name: a, count: 2}]}}
    gives: 422 Invalid
    says: 'spec.parts[1]: Duplicate value: {"name":"a"}'
  - why: one applier's items
    write: apply Machine/shared
    by: one
    body: {spec: {tags: [a], parts: [{name: a}], steps: [a]}}
    gives: "201"
  - why: merge with another's
    write: apply Machine/shared
    by: two
    body: {spec: {tags: [b], parts: [{name: b}]}}
    gives: "200"
  - why: but a plain list has one owner
    write: apply Machine/shared
    by: two
    body: {spec: {tags: [b], parts: [{name: b}], steps: [b]}}
    gives: 409 Conflict
    says: 'Apply failed with 1 conflict: conflict with "one": .spec.steps'
  - why: an applier takes back only its own
    write: apply Machine/shared
    by: one
    body: {spec: {steps: [a]}}
    gives: "200"
  - why: an apply refuses an unknown field
    write: apply Machine/shared
    by: one
    body: {spec: {sise: 1}}
    gives: 500 InternalError
    says: 'failed to create typed patch object (/shared; example.com/v1, Kind=Machine): .spec.sise: field not declared in schema'
  - why: and a wrong type
    write: apply Machine/shared
    by: one
    body: {spec: {size: big}}
    gives: 500 InternalError
    says: 'failed to create typed patch object (/shared; example.com/v1, Kind=Machine): .spec.size: expected numeric (int or float), got string'

  # Scale
  - why: a scale writes the field that the definition names
    write: merge Machine/m/scale
    body: {spec: {replicas: 5}}
    gives: "200"
  - why: within that field's limits
    write: merge Machine/m/scale
    body: {spec: {replicas: 11}}
    gives: 422 Invalid
    says: 'spec.size: Invalid value: 11: spec.size in body should be less than or equal to 10'
  - why: an update of the scale
    write: update Machine/m/scale
    body: {apiVersion: autoscaling/v1, kind: Scale, metadata: {name: m}, spec: {replicas: 6}}
    gives: "200"

  # Ratcheting
  - why: a definition gets stricter
    write: json CustomResourceDefinition/machines.example.com
    body: [{op: replace, path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/size/maximum, value: 3}]
    gives: "200"
  - why: what is stored may stay as it is
    write: merge Machine/m
    body: {spec: {colour: red}}
    gives: "200"
  - why: but not become wrong in another way
    write: merge Machine/m
    body: {spec: {size: 5}}
    gives: 422 Invalid
    says: 'spec.size: Invalid value: 5: spec.size in body should be less than or equal to 3'

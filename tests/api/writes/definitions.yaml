# What a CustomResourceDefinition must be like.
things: &things {group: example.com, scope: Namespaced, names: {kind: Thing, plural: things}}
version: &v1 {name: v1, served: true, storage: true}
any: &any {openAPIV3Schema: {type: object}}

writes:
  - {why: a namespace, write: create Namespace/definitions, gives: "201"}

  # Versions and names
  - why: a version has a schema
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, versions: [*v1]}}
    gives: 422 Invalid
    says: 'spec.versions[0].schema.openAPIV3Schema: Required value'
  - why: and a name of its own
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, versions: [{<<: *v1, schema: *any}, {<<: *v1, storage: false, schema: *any}]}}
    gives: 422 Invalid
    says: 'must contain unique version names'
  - why: a short name is in lower case
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, names: {kind: Thing, plural: things, shortNames: [TH]}, versions: [{<<: *v1, schema: *any}]}}
    gives: 422 Invalid
    says: 'spec.names.shortNames[0]: Invalid value: "TH": a DNS-1035 label must consist of lower case alphanumeric characters or ''-'''
  - why: Kubernetes' groups need approval
    write: create CustomResourceDefinition/things.example.k8s.io
    body: {spec: {<<: *things, group: example.k8s.io, versions: [{<<: *v1, schema: *any}]}}
    gives: 422 Invalid
    says: 'metadata.annotations[api-approved.kubernetes.io]: Required value: protected groups must have approval annotation "api-approved.kubernetes.io"'
  - why: pruning cannot be turned off for all versions
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, preserveUnknownFields: true, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object}}}]}}
    gives: 422 Invalid
    says: 'spec.preserveUnknownFields: Invalid value: true: cannot set to true, set x-kubernetes-preserve-unknown-fields to true in spec.versions[*].schema instead'
  - why: a scale's replicas are in the spec
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, versions: [{<<: *v1, subresources: {scale: {specReplicasPath: .replicas, statusReplicasPath: .status.replicas}}, schema: {openAPIV3Schema: {type: object}}}]}}
    gives: 422 Invalid
    says: 'spec.subresources.scale.specReplicasPath: Invalid value: ".replicas": should be a json path under .spec'
  - why: a column has a known type
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, versions: [{<<: *v1, additionalPrinterColumns: [{name: A, type: text, jsonPath: .a}], schema: {openAPIV3Schema: {type: object}}}]}}
    gives: 422 Invalid
    says: 'spec.additionalPrinterColumns[0].type: Invalid value: "text": must be one of boolean,date,integer,number,string'

  # Structural schemas
  - why: the root has a type
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, versions: [{<<: *v1, schema: {openAPIV3Schema: {properties: {a: {type: string}}}}}]}}
    gives: 422 Invalid
    says: 'spec.validation.openAPIV3Schema.type: Required value: must not be empty at the root'
  - why: which is object
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: string}}}]}}
    gives: 422 Invalid
    says: 'spec.validation.openAPIV3Schema.type: Invalid value: "string": must be object at the root'
  - why: a field has a type
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {description: anything}}}}}]}}
    gives: 422 Invalid
    says: 'spec.validation.openAPIV3Schema.properties[a].type: Required value: must not be empty for specified object fields'
  - why: that exists
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {type: int}}}}}]}}
    gives: 422 Invalid
    says: 'spec.validation.openAPIV3Schema.properties[a].type: Unsupported value: "int": supported values: "array", "boolean", "integer", "number", "object", "string"'
  - why: a list has items
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {type: array}}}}}]}}
    gives: 422 Invalid
    says: 'spec.validation.openAPIV3Schema.properties[a].items: Required value: must be specified'
  - why: with a type
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {type: array, items: {}}}}}}]}}
    gives: 422 Invalid
    says: 'spec.validation.openAPIV3Schema.properties[a].items.type: Required value: must not be empty for specified array items'
  - why: a struct is no map
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {type: object, properties: {b: {type: string}}, additionalProperties: {type: string}}}}}}]}}
    gives: 422 Invalid
    says: 'spec.validation.openAPIV3Schema.properties[a].additionalProperties: Forbidden: additionalProperties and properties are mutual exclusive'
  - why: an alternative sets no type
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {type: string, anyOf: [{type: string}]}}}}}]}}
    gives: 422 Invalid
    says: 'spec.validation.openAPIV3Schema.properties[a].anyOf[0].type: Forbidden: must be empty to be structural'
  - why: and no default
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {type: string, oneOf: [{default: a}]}}}}}]}}
    gives: 422 Invalid
    says: 'spec.validation.openAPIV3Schema.properties[a].oneOf[0].default: Forbidden: must be undefined to be structural'
  - why: and brings no field of its own
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, anyOf: [{properties: {a: {minimum: 1}}}]}}}]}}
    gives: 422 Invalid
    says: 'spec.validation.openAPIV3Schema.properties[a]: Required value: because it is defined in spec.validation.openAPIV3Schema.anyOf[0].properties[a]'
  - why: of the metadata only the name can be limited
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {metadata: {type: object, properties: {labels: {type: object}}}}}}}]}}
    gives: 422 Invalid
    says: 'spec.validation.openAPIV3Schema.properties[metadata]: Forbidden: must not specify anything other than name and generateName, but metadata is implicitly specified'
  - why: nothing is referred to
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {type: object, $ref: "#/b"}}}}}]}}
    gives: 422 Invalid
    says: 'spec.validation.openAPIV3Schema.properties[a].$ref: Forbidden: $ref is not supported'
  - why: uniqueItems is not offered
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {type: array, items: {type: string}, uniqueItems: true}}}}}]}}
    gives: 422 Invalid
    says: 'spec.validation.openAPIV3Schema.properties[a].uniqueItems: Forbidden: uniqueItems cannot be set to true since the runtime complexity becomes quadratic'
  - why: a pattern is a regular expression
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {type: string, pattern: "(a"}}}}}]}}
    gives: 422 Invalid
    says: 'spec.validation.openAPIV3Schema.properties[a].pattern: Invalid value: "(a": must be a valid regular expression, but isn''t: error parsing regexp:'
  - why: without lookahead
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {type: string, pattern: "^(?!a)"}}}}}]}}
    gives: 422 Invalid
    says: 'spec.validation.openAPIV3Schema.properties[a].pattern: Invalid value: "^(?!a)": must be a valid regular expression, but isn''t: error parsing regexp:'
  - why: a keyword has its type
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {type: string, maxLength: "5"}}}}}]}}
    gives: 400 BadRequest
    says: 'json: cannot unmarshal string into Go struct field JSONSchemaProps.spec.versions.schema.openAPIV3Schema.properties.maxLength of type int64'
  - why: an embedded object is an object
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {type: string, x-kubernetes-embedded-resource: true}}}}}]}}
    gives: 422 Invalid
    says: '[spec.validation.openAPIV3Schema.properties[a].properties: Required value: must not be empty if x-kubernetes-embedded-resource is true without x-kubernetes-preserve-unknown-fields,'

  # Lists
  - why: a list type is one of three
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {type: array, items: {type: string}, x-kubernetes-list-type: bag}}}}}]}}
    gives: 422 Invalid
    says: 'spec.validation.openAPIV3Schema.properties[a].x-kubernetes-list-type: Unsupported value: "bag": supported values: "atomic", "set", "map"'
  - why: a map of items has keys
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {type: array, items: {type: object}, x-kubernetes-list-type: map}}}}}]}}
    gives: 422 Invalid
    says: 'spec.validation.openAPIV3Schema.properties[a].x-kubernetes-list-map-keys: Required value: must not be empty if x-kubernetes-list-type is map'
  - why: that its items have
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {type: array, items: {type: object}, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name]}}}}}]}}
    gives: 422 Invalid
    says: 'spec.validation.openAPIV3Schema.properties[a].x-kubernetes-list-map-keys: Invalid value: ["name"]: entries must all be names of item properties'
  - why: for certain
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {type: array, items: {type: object, properties: {name: {type: string}}}, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name]}}}}}]}}
    gives: 422 Invalid
    says: 'spec.validation.openAPIV3Schema.properties[a].items.properties[name].default: Required value: this property is in x-kubernetes-list-map-keys, so it must have a default or be a required property'
  - why: a set's items are atomic
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {type: array, items: {type: object}, x-kubernetes-list-type: set}}}}}]}}
    gives: 422 Invalid
    says: 'spec.validation.openAPIV3Schema.properties[a].items.x-kubernetes-map-type: Invalid value: null: must be atomic as item of a list with x-kubernetes-list-type=set'

  # Defaults
  - why: a default has its field's type
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {type: integer, default: one}}}}}]}}
    gives: 422 Invalid
    says: 'spec.validation.openAPIV3Schema.properties[a].default: Invalid value: "string":  in body must be of type integer: "string"'
  - why: keeps its limits
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {type: integer, minimum: 1, default: 0}}}}}]}}
    gives: 422 Invalid
    says: 'spec.validation.openAPIV3Schema.properties[a].default: Invalid value: 0:  in body should be greater than or equal to 1'
  - why: and has no unknown field
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {type: object, default: {b: 1}}}}}}]}}
    gives: 422 Invalid
    says: 'spec.validation.openAPIV3Schema.properties[a].default: Invalid value: {"b":1}: must not have unknown fields'

  # Rules
  - why: a rule is in CEL
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {type: integer, x-kubernetes-validations: [{rule: "self >"}]}}}}}]}}
    gives: 422 Invalid
    says: 'Syntax error: mismatched input'
  - why: is not empty
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {type: integer, x-kubernetes-validations: [{message: wrong}]}}}}}]}}
    gives: 422 Invalid
    says: 'spec.validation.openAPIV3Schema.properties[a].x-kubernetes-validations[0].rule: Required value: rule is not specified'
  - why: reads fields that exist
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {type: object, properties: {b: {type: integer}}, x-kubernetes-validations: [{rule: "self.c > 0"}]}}}}}]}}
    gives: 422 Invalid
    says: undefined field 'c'
  - why: and variables that do
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {type: integer, x-kubernetes-validations: [{rule: "this > 0"}]}}}}}]}}
    gives: 422 Invalid
    says: undeclared reference to 'this'
  - why: an item of a plain list has no old self
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {type: array, maxItems: 5, items: {type: integer, x-kubernetes-validations: [{rule: "self == oldSelf"}]}}}}}}]}}
    gives: 422 Invalid
    says: 'spec.validation.openAPIV3Schema.properties[a].items.x-kubernetes-validations[0].rule: Invalid value: "self == oldSelf": oldSelf cannot be used on the uncorrelatable portion of the schema within'
  - why: a rule's reason is known
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {type: integer, x-kubernetes-validations: [{rule: "self > 0", reason: Wrong}]}}}}}]}}
    gives: 422 Invalid
    says: 'spec.validation.openAPIV3Schema.properties[a].x-kubernetes-validations[0].reason: Unsupported value: "Wrong": supported values: "FieldValueDuplicate", "FieldValueForbidden", "FieldValueInvalid", "FieldValueRequired"'
  - why: its path leads to a field
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {type: object, x-kubernetes-validations: [{rule: "true", fieldPath: .b}]}}}}}]}}
    gives: 422 Invalid
    says: 'spec.validation.openAPIV3Schema.properties[a].x-kubernetes-validations[0].fieldPath: Invalid value: ".b": must be a valid path'
  - why: a number or a string is structural, and an unknown keyword is dropped
    write: create CustomResourceDefinition/things.example.com
    body: {spec: {<<: *things, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}], readOnly: true}}}}}]}}
    gives: "201"
    warns: ['unknown field "spec.versions[0].schema.openAPIV3Schema.properties.a.readOnly"']

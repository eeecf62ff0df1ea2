# The rules in CEL that a definition has for its objects.
schema: &schema
  type: object
  x-kubernetes-validations: [{rule: "!self.metadata.name.startsWith('x')", message: names do not begin with x}]
  properties:
    spec:
      type: object
      x-kubernetes-validations:
        - {rule: "!has(self.min) || self.min <= self.max", messageExpression: "'min is over %d'.format([self.max])", fieldPath: .min}
        - {rule: "!has(oldSelf.owner) || has(self.owner)", message: an owner stays, reason: FieldValueForbidden}
        - {rule: "!has(self.max__dash__age) || self.max__dash__age < duration('1h')"}
      properties:
        min: {type: integer}
        max: {type: integer}
        max-age: {type: string, format: duration}
        owner: {type: string, maxLength: 20, x-kubernetes-validations: [{rule: self == oldSelf, message: is immutable}]}
        share: {type: number, x-kubernetes-validations: [{rule: "self / 2.0 < 1.0"}]}
        until: {type: string, format: date-time, x-kubernetes-validations: [{rule: "self.getFullYear() < 2100"}]}
        stage:
          type: integer
          x-kubernetes-validations: [{rule: "self == oldSelf.orValue(0) + 1 || oldSelf == optional.of(self)", optionalOldSelf: true, message: one stage at a time}]
        zones: {type: array, maxItems: 5, x-kubernetes-list-type: set, items: {type: string, maxLength: 5}, x-kubernetes-validations: [{rule: self == oldSelf}]}
        disks:
          type: array
          maxItems: 5
          x-kubernetes-list-type: map
          x-kubernetes-list-map-keys: [name]
          items:
            type: object
            required: [name]
            properties:
              name: {type: string}
              size: {type: string, maxLength: 10, x-kubernetes-validations: [{rule: "!quantity(self).isLessThan(quantity(oldSelf))", message: cannot shrink}]}
    # Each rule is true if the functions in it are right, and compares that with the field.
    functions:
      type: object
      properties:
        quantities:
          type: boolean
          x-kubernetes-validations:
            - rule: >-
                self == (isQuantity('1Gi') && !isQuantity('1GB') && quantity('1Gi').isGreaterThan(quantity('1G'))
                && quantity('1').add(2).sub(quantity('2')).asInteger() == 1 && !quantity('1.5').isInteger()
                && quantity('1k') == quantity('1000') && quantity('250m').asApproximateFloat() == 0.25
                && quantity('1').compareTo(quantity('2')) == -1)
              message: is not what the functions give
        lists:
          type: boolean
          x-kubernetes-validations:
            - rule: >-
                self == ([1, 2, 3].isSorted() && ![2, 1].isSorted() && [1, 2].sum() == 3 && [2, 1].min() == 1
                && [1.5, 2.5].max() == 2.5 && [1, 2, 1].indexOf(1) == 0 && [1, 2, 1].lastIndexOf(1) == 2
                && [1].indexOf(2) == -1)
              message: is not what the functions give
        sets:
          type: boolean
          x-kubernetes-validations:
            - rule: >-
                self == (sets.contains([1, 2], [2]) && !sets.intersects([1], [2]) && sets.equivalent([1, 2, 2], [2, 1]))
              message: is not what the functions give
        patterns:
          type: boolean
          x-kubernetes-validations:
            - rule: >-
                self == ('a1b22'.find('[0-9]+') == '1' && 'a1b22'.findAll('[0-9]+') == ['1', '22']
                && 'a1b22'.findAll('[0-9]+', 1) == ['1'] && 'a'.find('b') == '' && 'a{'.matches('^a{$'))
              message: is not what the functions give
        urls:
          type: boolean
          x-kubernetes-validations:
            - rule: >-
                self == (isURL('https://a.example:8443/x') && !isURL('a.example')
                && url('https://u@a.example:8443/x y?k=1&k=2').getHost() == 'a.example:8443'
                && url('https://[::1]:80/').getHostname() == '::1' && url('https://a.example').getPort() == ''
                && url('/x y').getEscapedPath() == '/x%20y'
                && url('http://a/?k=1&k=a%20b').getQuery() == {'k': ['1', 'a b']}
                && url('HTTP://a').getScheme() == 'http')
              message: is not what the functions give
        addresses:
          type: boolean
          x-kubernetes-validations:
            - rule: >-
                self == (isIP('::1') && !isIP('1.2.3') && ip('10.0.0.1').family() == 4 && ip('127.0.0.1').isLoopback()
                && ip('10.0.0.1').isGlobalUnicast() && !ip.isCanonical('2001:DB8::1') && isCIDR('10.0.0.0/8')
                && cidr('10.0.0.0/8').containsIP('10.1.2.3') && !cidr('10.0.0.0/16').containsCIDR('10.0.0.0/8')
                && string(cidr('10.1.2.3/8').masked()) == '10.0.0.0/8' && cidr('::/0').prefixLength() == 0)
              message: is not what the functions give
        formats:
          type: boolean
          x-kubernetes-validations:
            - rule: >-
                self == (!format.dns1123Label().validate('a-b').hasValue()
                && format.dns1123Label().validate('a.b').hasValue()
                && !format.named('uuid').value().validate('123e4567-e89b-12d3-a456-426614174000').hasValue()
                && !format.named('other').hasValue())
              message: is not what the functions give
        versions:
          type: boolean
          x-kubernetes-validations:
            - rule: >-
                self == (isSemver('1.2.3-rc.1') && !isSemver('v1.2') && isSemver('v1.2', true)
                && semver('1.10.0').isGreaterThan(semver('1.9.0')) && semver('1.0.0-rc.1').isLessThan(semver('1.0.0'))
                && semver('1.2.3').minor() == 2)
              message: is not what the functions give
        pairs:
          type: boolean
          x-kubernetes-validations:
            - rule: >-
                self == ([5, 6].all(i, v, v == i + 5) && {'a': 1}.exists(k, v, k == 'a' && v == 1)
                && [1, 1].existsOne(i, v, i == v) && [5, 6].transformList(i, v, i > 0, v * 2) == [12]
                && {'a': 1}.transformMap(k, v, v + 1) == {'a': 2})
              message: is not what the functions give

writes:
  - {why: a namespace, write: create Namespace/cel-rules, gives: "201"}
  - why: a definition
    write: create CustomResourceDefinition/pools.example.com
    body: {spec: {group: example.com, scope: Namespaced, names: {kind: Pool, plural: pools}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: *schema}}]}}
    gives: "201"
  - why: a rule at the root sees the name
    write: create Pool/x
    gives: 422 Invalid
    says: '<nil>: Invalid value: "object": names do not begin with x'
  - why: a rule has its own message and field
    write: create Pool/a
    body: {spec: {min: 3, max: 2}}
    gives: 422 Invalid
    says: 'spec.min: Invalid value: "object": min is over 2'
  - why: one that reads an absent field fails
    write: create Pool/a
    body: {spec: {min: 3}}
    gives: 422 Invalid
    says: 'spec: Invalid value: "object": no such key: max evaluating rule: !has(self.min) || self.min <= self.max'
  - why: no rule is asked about a value of the wrong type
    write: create Pool/a
    body: {spec: {min: three}}
    gives: 422 Invalid
    says: '[spec.min: Invalid value: "string": spec.min in body must be of type integer: "string", <nil>: Invalid value: null: some validation rules were not checked because the object was invalid; correct the'
  - why: a dash in a name is spelt out, and a duration is one
    write: create Pool/a
    body: {spec: {max-age: 2h}}
    gives: 422 Invalid
    says: 'spec: Invalid value: "object": failed rule: !has(self.max__dash__age) || self.max__dash__age < duration(''1h'')'
  - why: a whole number can be a double
    write: create Pool/a
    body: {spec: {share: 2}}
    gives: 422 Invalid
    says: 'spec.share: Invalid value: "number": failed rule: self / 2.0 < 1.0'
  - why: a time is a timestamp
    write: create Pool/a
    body: {spec: {until: "2200-01-01T00:00:00Z"}}
    gives: 422 Invalid
    says: 'spec.until: Invalid value: "string": failed rule: self.getFullYear() < 2100'
  - why: an optional old self is asked about at once
    write: create Pool/a
    body: {spec: {stage: 2}}
    gives: 422 Invalid
    says: 'spec.stage: Invalid value: "integer": one stage at a time'
  - why: other rules on changes are not
    write: create Pool/p
    body: {spec: {min: 1, max: 2, max-age: 5m, share: 1, stage: 1, owner: a, zones: [a, b], disks: [{name: a, size: 1Gi}, {name: b, size: 5Gi}]}}
    gives: "201"
  - why: a field can be immutable
    write: merge Pool/p
    body: {spec: {owner: b}}
    gives: 422 Invalid
    says: 'spec.owner: Invalid value: "string": is immutable'
  - why: its parent can keep it from going
    write: merge Pool/p
    body: {spec: {owner: null}}
    gives: 422 Invalid
    says: 'spec: Forbidden: an owner stays'
  - why: an optional old self has its value
    write: merge Pool/p
    body: {spec: {stage: 2}}
    gives: "200"
  - why: a set has no order
    write: merge Pool/p
    body: {spec: {zones: [b, a]}}
    gives: "200"
  - why: but has its items
    write: merge Pool/p
    body: {spec: {zones: [a]}}
    gives: 422 Invalid
    says: 'spec.zones: Invalid value: "array": failed rule: self == oldSelf'
  - why: an item is compared with the one of its key
    write: merge Pool/p
    body: {spec: {disks: [{name: b, size: 2Gi}]}}
    gives: 422 Invalid
    says: 'spec.disks[0].size: Invalid value: "string": cannot shrink'
  - why: wherever that was
    write: merge Pool/p
    body: {spec: {disks: [{name: c, size: 1Mi}, {name: a, size: 2Gi}]}}
    gives: "200"
  - why: a rule gets stricter
    write: json CustomResourceDefinition/pools.example.com
    body: [{op: replace, path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/share/x-kubernetes-validations/0/rule, value: self < 0.5}]
    gives: "200"
  - why: what is stored may stay as it is
    write: merge Pool/p
    body: {spec: {max: 3}}
    gives: "200"
    warns: ['spec.share: Invalid value: "number": failed rule: self < 0.5']
  - why: but not become wrong in another way
    write: merge Pool/p
    body: {spec: {share: 0.75}}
    gives: 422 Invalid
    says: 'spec.share: Invalid value: "number": failed rule: self < 0.5'

  # Kubernetes' functions
  - why: on quantities
    write: merge Pool/p
    body: {functions: {quantities: true}}
    gives: "200"
  - why: on lists
    write: merge Pool/p
    body: {functions: {lists: true}}
    gives: "200"
  - why: on sets
    write: merge Pool/p
    body: {functions: {sets: true}}
    gives: "200"
  - why: on patterns
    write: merge Pool/p
    body: {functions: {patterns: true}}
    gives: "200"
  - why: on urls
    write: merge Pool/p
    body: {functions: {urls: true}}
    gives: "200"
  - why: on addresses
    write: merge Pool/p
    body: {functions: {addresses: true}}
    gives: "200"
  - why: on formats
    write: merge Pool/p
    body: {functions: {formats: true}}
    gives: "200"
  - why: on versions
    write: merge Pool/p
    body: {functions: {versions: true}}
    gives: "200"
  - why: on pairs
    write: merge Pool/p
    body: {functions: {pairs: true}}
    gives: "200"
  - why: and those rules can fail
    write: merge Pool/p
    body: {functions: {lists: false}}
    gives: 422 Invalid
    says: 'functions.lists: Invalid value: "boolean": is not what the functions give'

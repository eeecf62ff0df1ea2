# The rules of ConfigMaps and Secrets.
writes:
  - {why: a namespace, write: create Namespace/configuration, gives: "201"}

  # ConfigMaps
  - why: a key is a file's name
    write: create ConfigMap/a
    body: {data: {conf/app.yaml: a}}
    gives: 422 Invalid
    says: 'data[conf/app.yaml]: Invalid value: "conf/app.yaml": a valid config key must consist of alphanumeric characters, ''-'', ''_'' or ''.'''
  - why: that does not lead upwards
    write: create ConfigMap/a
    body: {data: {..a: a}}
    gives: 422 Invalid
    says: 'data[..a]: Invalid value: "..a": must not start with ''..'''
  - why: and is used once
    write: create ConfigMap/a
    body: {data: {a: a}, binaryData: {a: YQ==}}
    gives: 422 Invalid
    says: 'data[a]: Invalid value: "a": duplicate of key present in binaryData'
  - why: binary data are in base64
    write: create ConfigMap/a
    body: {binaryData: {a: not base64}}
    gives: 400 BadRequest
    says: illegal base64 data at input byte 3
  - why: a ConfigMap can be frozen
    write: create ConfigMap/frozen
    body: {immutable: true, data: {a: "1"}}
    gives: "201"
  - why: then its data are fixed
    write: merge ConfigMap/frozen
    body: {data: {a: "2"}}
    gives: 422 Invalid
    says: 'data: Forbidden: field is immutable when `immutable` is set'
  - why: for good
    write: merge ConfigMap/frozen
    body: {immutable: false}
    gives: 422 Invalid
    says: 'immutable: Forbidden: field is immutable when `immutable` is set'
  - why: but not its labels
    write: merge ConfigMap/frozen
    body: {metadata: {labels: {a: b}}}
    gives: "200"

  # Secrets
  - why: a Secret's data are in base64
    write: create Secret/a
    body: {data: {password: hunter2}}
    gives: 400 BadRequest
    says: illegal base64 data at input byte 4
  - why: its stringData are strings
    write: create Secret/a
    body: {stringData: {port: 5432}}
    gives: 400 BadRequest
    says: 'json: cannot unmarshal number into Go struct field Secret.stringData of type string'
  - why: its keys are files' names
    write: create Secret/a
    body: {stringData: {a b: c}}
    gives: 422 Invalid
    says: 'data[a b]: Invalid value: "a b": a valid config key must consist of alphanumeric characters, ''-'', ''_'' or ''.'''
  - why: a TLS Secret has a key
    write: create Secret/a
    body: {type: kubernetes.io/tls, stringData: {tls.crt: a}}
    gives: 422 Invalid
    says: 'data[tls.key]: Required value'
  - why: a registry's has its settings
    write: create Secret/a
    body: {type: kubernetes.io/dockerconfigjson, stringData: {config.json: "{}"}}
    gives: 422 Invalid
    says: 'data[.dockerconfigjson]: Required value'
  - why: in JSON
    write: create Secret/a
    body: {type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: user}}
    gives: 422 Invalid
    says: 'data[.dockerconfigjson]: Invalid value: "<secret contents redacted>":'
  - why: a login has a name or a password
    write: create Secret/a
    body: {type: kubernetes.io/basic-auth}
    gives: 422 Invalid
    says: '[data[username]: Required value, data[password]: Required value]'
  - why: an SSH Secret has a key
    write: create Secret/a
    body: {type: kubernetes.io/ssh-auth}
    gives: 422 Invalid
    says: 'data[ssh-privatekey]: Required value'
  - why: a token names its account
    write: create Secret/a
    body: {type: kubernetes.io/service-account-token}
    gives: 422 Invalid
    says: 'metadata.annotations[kubernetes.io/service-account.name]: Required value'
  - why: a Secret
    write: create Secret/login
    body: {stringData: {password: a}}
    gives: "201"
  - why: its type is fixed
    write: merge Secret/login
    body: {type: kubernetes.io/basic-auth}
    gives: 422 Invalid
    says: 'type: Invalid value: "kubernetes.io/basic-auth": field is immutable'
  - why: it can be frozen
    write: merge Secret/login
    body: {immutable: true}
    gives: "200"
  - why: then stringData cannot change it either
    write: merge Secret/login
    body: {stringData: {password: b}}
    gives: 422 Invalid
    says: 'data: Forbidden: field is immutable when `immutable` is set'

# kreplay test examples/greeting.yaml --controller target/debug/examples/kube-rs
name: a greeter gets its pods, and they go with it
steps:
  - apply: greeter.yaml
  - wait: 2s
  - expect: {object: greeter/hello, matches: {status: {ready: 2}}}
  - patch: {object: greeter/hello, merge: {spec: {greeting: Hi, replicas: 3}}}
  - wait: 2s
  - expect: {object: greeter/hello, matches: {status: {ready: 3}}}
  - snapshot: {name: three-ready, of: [greeters, configmap/hello, deployments]}
  - delete: greeter/hello
  - wait: 2s
  - expect: {object: pods, absent: true}

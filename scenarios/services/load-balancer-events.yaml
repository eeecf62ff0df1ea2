# yaml-language-server: $schema=../../schema/scenario.json
name: a Service's Events tell of a cloud that is down, and of its recovery
steps:
  - world: {cloud: {down: true}}
  - apply: {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: LoadBalancer, ports: [{port: 80}]}}
  - wait: 10s
  - expect: {object: events --field-selector reason=SyncLoadBalancerFailed, matches: {type: Warning}, cel: self.count > 1}
  - world: {cloud: {down: false}}
  - wait: 1m
  - expect: {object: events --field-selector reason=EnsuredLoadBalancer, matches: {source: {component: service-controller}}}

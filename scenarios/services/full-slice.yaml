name: exactly 100 endpoints make one slice, and no empty one beside it
simulationOnly: so many pods would hold up other scenarios at the real rate limits
steps:
  - apply: ../manifests/workers.yaml
  - patch: {object: replicaset/workers, merge: {spec: {replicas: 100}}}
  - wait: 2s
  - invariant: {name: every slice is full, object: endpointslices, cel: size(self.endpoints) == 100}
  - apply: {apiVersion: v1, kind: Service, metadata: {name: workers}, spec: {selector: {app: worker}, ports: [{port: 80}]}}
  - expect: {object: endpointslices, count: 1}

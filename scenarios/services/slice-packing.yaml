name: new endpoints fill a slice that is written anyway, but are not split to fill one that is not
simulationOnly: so many pods would hold up other scenarios at the real rate limits
steps:
  - apply:
      - apiVersion: v1
        kind: ReplicationController
        metadata: {name: first}
        spec:
          replicas: 60
          template:
            metadata: {labels: {app: big, group: first}}
            spec:
              containers: [{name: app, image: "example.com/big:1"}]
      - apiVersion: v1
        kind: ReplicationController
        metadata: {name: second}
        spec:
          replicas: 45
          template:
            metadata: {labels: {app: big, group: second}}
            spec:
              containers: [{name: app, image: "example.com/big:1"}]
      - apiVersion: v1
        kind: Service
        metadata: {name: big}
        spec: {selector: {group: first}, ports: [{port: 80}]}
  - wait: 2s
  - patch: {object: svc/big, merge: {spec: {selector: {app: big, group: null}}}}
  - expect:
      with: {slices: endpointslices}
      cel: slices.map(slice, size(slice.endpoints)).sort() == [45, 60]
  - patch: {object: svc/big, merge: {spec: {selector: {group: first}}}}
  - expect:
      with: {slices: endpointslices}
      cel: slices.map(slice, size(slice.endpoints)).sort() == [60]
  - patch: {object: svc/big, merge: {metadata: {labels: {tier: front}}, spec: {selector: {group: null}}}}
  - expect:
      with: {slices: endpointslices}
      cel: slices.map(slice, size(slice.endpoints)).sort() == [5, 100]

name: Endpoints are cut to 1,000 addresses in all, the unready ones first
simulationOnly: so many pods would hold up other scenarios at the real rate limits
steps:
  - apply:
      - apiVersion: v1
        kind: ReplicationController
        metadata: {name: all}
        spec:
          replicas: 254
          template:
            metadata: {labels: {app: big, group: all}}
            spec:
              containers: [{name: app, image: "example.com/big:1", ports: [{name: a, containerPort: 8080}, {name: b, containerPort: 8081}, {name: c, containerPort: 8082}, {name: d, containerPort: 8083}]}]
      - apiVersion: v1
        kind: ReplicationController
        metadata: {name: a}
        spec:
          replicas: 1
          template:
            metadata: {labels: {app: big, group: a}}
            spec:
              containers: [{name: app, image: "example.com/big:1", ports: [{name: a, containerPort: 8080}]}]
      - apiVersion: v1
        kind: ReplicationController
        metadata: {name: b}
        spec:
          replicas: 1
          template:
            metadata: {labels: {app: big, group: b}}
            spec:
              containers: [{name: app, image: "example.com/big:1", ports: [{name: b, containerPort: 8081}]}]
      - apiVersion: v1
        kind: ReplicationController
        metadata: {name: c}
        spec:
          replicas: 1
          template:
            metadata: {labels: {app: big, group: c}}
            spec:
              containers: [{name: app, image: "example.com/big:1", ports: [{name: c, containerPort: 8082}]}]
  - wait: 2s
  - world: {unready: pods -l group=all --first 10}
  - apply:
      apiVersion: v1
      kind: Service
      metadata: {name: big}
      spec:
        selector: {app: big}
        ports: # each leads to other pods, so each has a subset
          - {name: a, port: 80, targetPort: a}
          - {name: b, port: 81, targetPort: b}
          - {name: c, port: 82, targetPort: c}
          - {name: d, port: 83, targetPort: d}
  - expect: # 979 are ready, which leaves room for 21 of the 40 others
      object: endpoints/big
      matches: {metadata: {annotations: {endpoints.kubernetes.io/over-capacity: truncated}}}
      cel: >
        self.subsets.map(subset, size(subset.addresses)).sort() == [244, 245, 245, 245]
        && self.subsets.map(subset, size(subset.notReadyAddresses)).sort() == [3, 6, 6, 6]
  - world: {ready: pods -l group=all --first 10}
  - expect:
      object: endpoints/big
      cel: >
        size(self.subsets.map(subset, subset.addresses).flatten()) == 1000
        && self.subsets.all(subset, size(subset.addresses) in [247, 248, 250, 251])
  - patch: {object: svc/big, json: [{op: remove, path: /spec/ports/3}]}
  - expect:
      object: endpoints/big
      matches: {metadata: {annotations: {endpoints.kubernetes.io/over-capacity: null}}}
      cel: self.subsets.map(subset, size(subset.addresses)) == [255, 255, 255]

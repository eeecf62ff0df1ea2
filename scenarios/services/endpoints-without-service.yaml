name: hand-made Endpoints stay without a Service, and are mirrored only once there is one
steps:
  - apply:
      apiVersion: v1
      kind: Endpoints
      metadata: {name: db}
      subsets: [{addresses: [{ip: 203.0.113.9, hostname: primary, nodeName: node-1}], ports: [{port: 5432}]}]
  - expect: {object: endpoints/db, count: 1}
  - expect: {object: endpointslices, absent: true}
  - apply: {apiVersion: v1, kind: Service, metadata: {name: db}, spec: {ports: [{port: 5432}]}}
  - expect: {object: endpointslices, matches: {endpoints: [{hostname: primary, nodeName: node-1}]}}

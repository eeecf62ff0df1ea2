name: of two hostnames for one address, the first is mirrored
steps:
  - apply: ../manifests/external-db.yaml
  - patch:
      object: endpoints/db
      merge:
        subsets:
          - addresses: [{ip: 203.0.113.9, hostname: middle}, {ip: 203.0.113.9, hostname: alpha}, {ip: 203.0.113.9, hostname: zulu}]
            ports: [{port: 5432}]
  - expect: {object: endpointslices, matches: {endpoints: [{hostname: middle}]}}

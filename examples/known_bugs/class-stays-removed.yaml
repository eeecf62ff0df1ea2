name: a class that is in the catalog has no mark
without: [service-class]
steps:
  - apply: ../../scenarios/manifests/broker.yaml
  - wait: 20m

name: a quota counts the objects that were there before it, and an update that takes more
steps:
  - apply: {apiVersion: v1, kind: Service, metadata: {name: shop}, spec: {ports: [{name: a, port: 80}, {name: b, port: 81}]}}
  - apply:
      apiVersion: v1
      kind: ResourceQuota
      metadata: {name: objects}
      spec: {hard: {configmaps: "2", services.nodeports: "1", count/leases.coordination.k8s.io: "0"}}
  - expect: {object: quota/objects, matches: {status: {used: {configmaps: "1", services.nodeports: "0"}}}} # kube-root-ca.crt
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: first}}
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: second}}
  - expect: {refused: Forbidden}
  - apply: {apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: leader}}
  - expect: {refused: Forbidden}
  - patch: {object: service/shop, merge: {spec: {type: NodePort}}}
  - expect: {refused: Forbidden}
  - patch: {object: service/shop, merge: {spec: {type: NodePort, ports: [{name: a, port: 80}]}}}
  - expect: {object: quota/objects, matches: {status: {used: {configmaps: "2", services.nodeports: "1"}}}}
  - patch: {object: service/shop, merge: {spec: {type: ClusterIP}}}
  - delete: configmap/first
  - expect: {object: quota/objects, matches: {status: {used: {configmaps: "1", services.nodeports: "0"}}}}

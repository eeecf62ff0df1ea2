apiVersion: servicecatalog.k8s.io/v1beta1
kind: ServiceInstance
metadata: {name: orders}
spec:
  clusterServiceClassRef: {name: db}
  clusterServicePlanRef: {name: large}

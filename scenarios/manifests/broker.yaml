apiVersion: servicecatalog.k8s.io/v1beta1
kind: ClusterServiceBroker
metadata: {name: data}
spec: {url: "https://data.example.com", relistDuration: 15m}

# A Service without a selector, and its hand-made Endpoints.
apiVersion: v1
kind: Service
metadata: {name: db}
spec:
  ports: [{name: sql, port: 5432}]
---
apiVersion: v1
kind: Endpoints
metadata: {name: db, labels: {team: data}, annotations: {example.com/ticket: "42"}}
subsets:
  - addresses: [{ip: 203.0.113.9}, {ip: "2001:db8::9"}]
    notReadyAddresses: [{ip: 203.0.113.10}]
    ports: [{name: sql, port: 5432}]

# Gives the pods of catalog/web back the key that they read.
apiVersion: v1
kind: ConfigMap
metadata: {name: addresses, namespace: catalog}
data: {database: "db:5432", database-url: "db:5432"}

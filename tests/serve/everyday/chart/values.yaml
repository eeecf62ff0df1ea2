release: 1
replicas: 2

# As `everything`, and every read without its body.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- {level: Metadata, verbs: [get, list, watch]}
- {level: None, users: ["system:apiserver"], resources: [{group: rbac.authorization.k8s.io}, {group: flowcontrol.apiserver.k8s.io}, {group: apiregistration.k8s.io}]}
- {level: Metadata, resources: [{group: "", resources: [secrets, configmaps, serviceaccounts/token]}]}
- {level: Metadata, resources: [{group: authentication.k8s.io}]}
- {level: RequestResponse}

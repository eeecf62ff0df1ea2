name: an admission policy holds Deployments, and their scale, to the limit in its parameters
steps:
  - apply:
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: limits}, data: {replicas: "4"}}
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata: {name: replicas}
        spec:
          paramKind: {apiVersion: v1, kind: ConfigMap}
          matchConstraints:
            resourceRules:
              - {apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments, deployments/scale]}
          variables: [{name: most, expression: int(params.data.replicas)}]
          validations: [{expression: object.spec.replicas <= variables.most, reason: Forbidden}]
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata: {name: replicas}
        spec: {policyName: replicas, validationActions: [Deny], paramRef: {name: limits, parameterNotFoundAction: Deny}}
  - apply: ../manifests/web.yaml
  - patch: {object: deployment/web, subresource: scale, merge: {spec: {replicas: 5}}}
  - expect: {refused: Forbidden}
  - patch: {object: configmap/limits, merge: {data: {replicas: "5"}}}
  - patch: {object: deployment/web, subresource: scale, merge: {spec: {replicas: 5}}}
  - expect: {object: pods, count: 5}
  - delete: configmap/limits
  - patch: {object: deployment/web, merge: {spec: {replicas: 1}}}
  - expect: {refused: Invalid}

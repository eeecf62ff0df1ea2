# Writes that admission completes or refuses. A refusal by a plugin must have the same message on both servers.
app: &app {name: app, image: "example.com/app:1"}
plain: &plain {spec: {containers: [*app]}}
sized: &sized {spec: {containers: [{name: app, image: "example.com/app:1", resources: {requests: {cpu: 600m}, limits: {memory: 600Mi}}}]}}
reckless: &reckless
  spec:
    hostNetwork: true
    hostPID: true
    securityContext:
      runAsUser: 0
      runAsNonRoot: false
      seccompProfile: {type: Unconfined}
      appArmorProfile: {type: Unconfined}
      seLinuxOptions: {type: spc_t, user: root}
      sysctls: [{name: kernel.msgmax, value: "1"}]
    volumes: [{name: root, hostPath: {path: /}}, {name: share, nfs: {server: files, path: /}}]
    initContainers:
      - {name: setup, image: "example.com/app:1", securityContext: {seLinuxOptions: {role: admin}}}
    containers:
      - name: app
        image: example.com/app:1
        ports: [{containerPort: 80, hostPort: 80}, {containerPort: 443, hostPort: 443}]
        livenessProbe: {tcpSocket: {port: 80, host: example.com}}
        securityContext: {runAsUser: 0, capabilities: {add: [NET_ADMIN, CHOWN]}, seccompProfile: {type: Unconfined}}

writes:
  # ServiceAccounts
  - {why: a namespace for admission, write: create Namespace/admission, gives: "201"}
  - {why: its default account, write: create ServiceAccount/default, body: {imagePullSecrets: [{name: registry}]}, gives: "201"}
  - {why: a pod gets a token and pull secrets, write: create Pod/usual, body: *plain, gives: "201"}
  - {why: an account must exist, write: create Pod/lost-, body: {spec: {serviceAccountName: nobody, containers: [*app]}}, gives: 403 Forbidden}

  # Priority
  - {why: a class must exist, write: create Pod/urgent, body: {spec: {priorityClassName: none, containers: [*app]}}, gives: 403 Forbidden}
  - {why: a system class always does, write: create Pod/agent, body: {spec: {priorityClassName: system-node-critical, containers: [*app]}}, gives: "201"}
  - {why: a default class, write: create PriorityClass/batch, body: {value: 5, globalDefault: true, preemptionPolicy: Never}, gives: "201"}
  - {why: there is one default class, write: create PriorityClass/other, body: {value: 6, globalDefault: true}, gives: 403 Forbidden}
  - {why: a class keeps its value, write: merge PriorityClass/batch, body: {value: 6}, gives: 422 Invalid}
  - {why: system classes are reserved, write: create PriorityClass/system-mine, body: {value: 6}, gives: 422 Invalid}
  - {why: the highest priorities are reserved, write: create PriorityClass/top, body: {value: 2000000000}, gives: 422 Invalid}
  - {why: a pod gets the default class, write: create Pod/batch, body: *plain, gives: "201"}
  - {why: a pod cannot pick its priority, write: create Pod/urgent, body: {spec: {priority: 9, containers: [*app]}}, gives: 403 Forbidden}
  - {why: nor its preemption policy, write: create Pod/urgent, body: {spec: {preemptionPolicy: PreemptLowerPriority, containers: [*app]}}, gives: 403 Forbidden}
  - {why: the default class goes, write: delete PriorityClass/batch, gives: "200"}

  # Quotas. No controller runs, so their status is written by hand.
  - {why: a quota names known resources, write: create ResourceQuota/odd, body: {spec: {hard: {widgets: "1"}}}, gives: 422 Invalid}
  - {why: scopes must agree, write: create ResourceQuota/odd, body: {spec: {scopes: [BestEffort, NotBestEffort], hard: {pods: "1"}}}, gives: 422 Invalid}
  - {why: a scope must suit the resources, write: create ResourceQuota/odd, body: {spec: {scopes: [BestEffort], hard: {cpu: "1"}}}, gives: 422 Invalid}
  - why: a quota
    write: create ResourceQuota/budget
    body: {spec: {hard: &hard {cpu: "1", limits.memory: 1Gi, secrets: "1", services.nodeports: "1", fast.storageclass.storage.k8s.io/requests.storage: 1Gi}}}
    gives: "201"
  - why: its first count
    write: merge ResourceQuota/budget/status
    body: {status: {hard: *hard, used: {cpu: "0", limits.memory: "0", services.nodeports: "0", fast.storageclass.storage.k8s.io/requests.storage: "0"}}}
    gives: "200"
  - {why: what is not counted yet is refused, write: create Secret/early, gives: 403 Forbidden}
  - {why: a container must say what it takes, write: create Pod/vague, body: *plain, gives: 403 Forbidden}
  - {why: a pod that fits, write: create Pod/first, body: *sized, gives: "201"}
  - {why: it was charged, write: merge ResourceQuota/budget, body: {}, gives: "200"}
  - {why: a pod that does not fit, write: create Pod/second, body: *sized, gives: 403 Forbidden}
  - why: node ports are counted
    write: create Service/wide
    body: {spec: {type: NodePort, ports: [{name: a, port: 80}, {name: b, port: 81}]}}
    gives: 403 Forbidden
  - why: storage is counted by class
    write: create PersistentVolumeClaim/large
    body: {spec: {storageClassName: fast, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1536Mi}}}}
    gives: 403 Forbidden
  - {why: the quota goes, write: delete ResourceQuota/budget, gives: "200"}

  # LimitRanges
  - {why: a minimum is below its maximum, write: create LimitRange/odd, body: {spec: {limits: [{type: Container, min: {cpu: "2"}, max: {cpu: "1"}}]}}, gives: 422 Invalid}
  - why: a range gets its defaults from its bounds
    write: create LimitRange/sizes
    body:
      spec:
        limits:
          - {type: Container, min: {cpu: 100m}, max: {cpu: "1"}, default: {memory: 1Gi}, maxLimitRequestRatio: {cpu: "2"}}
          - {type: Pod, max: {memory: 1500Mi}}
          - {type: PersistentVolumeClaim, min: {storage: 1Gi}, max: {storage: 2Gi}}
    gives: "201"
  - {why: containers get those defaults, write: create Pod/filled, body: {spec: {initContainers: [{name: setup, image: "example.com/app:1"}], containers: [*app]}}, gives: "201"}
  - why: every breach is named
    write: create Pod/odd
    body: {spec: {containers: [{name: app, image: "example.com/app:1", resources: {requests: {cpu: 50m}, limits: {cpu: "2"}}}]}}
    gives: 403 Forbidden
  - {why: a pod is bounded as a whole, write: create Pod/twins, body: {spec: {containers: [*app, {name: twin, image: "example.com/app:1"}]}}, gives: 403 Forbidden}
  - why: a default limit below the request is invalid
    write: create Pod/greedy
    body: {spec: {containers: [{name: app, image: "example.com/app:1", resources: {requests: {cpu: "2"}}}]}}
    gives: 422 Invalid
  - why: a claim is bounded
    write: create PersistentVolumeClaim/large
    body: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 3Gi}}}}
    gives: 403 Forbidden
  - {why: the range goes, write: delete LimitRange/sizes, gives: "200"}

  # Pod security
  - {why: a level must be known, write: merge Namespace/admission, body: {metadata: {labels: {pod-security.kubernetes.io/enforce: strict}}}, gives: 422 Invalid}
  - {why: the baseline level, write: merge Namespace/admission, body: {metadata: {labels: {pod-security.kubernetes.io/enforce: baseline}}}, gives: "200"}
  - {why: all that the baseline forbids, write: create Pod/reckless, body: *reckless, gives: 403 Forbidden}
  - {why: the restricted level, write: merge Namespace/admission, body: {metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}}, gives: "200"}
  - {why: all that it forbids, write: create Pod/reckless, body: *reckless, gives: 403 Forbidden}
  - {why: all that it requires, write: create Pod/plain, body: *plain, gives: 403 Forbidden}
  - {why: an older pod may be labelled, write: merge Pod/usual, body: {metadata: {labels: {a: b}}}, gives: "200"}
  - {why: but gets no new image, write: strategic Pod/usual, body: {spec: {containers: [{name: app, image: "example.com/app:2"}]}}, gives: 403 Forbidden}
  - {why: an older standard, write: merge Namespace/admission, body: {metadata: {labels: {pod-security.kubernetes.io/enforce-version: v1.21}}}, gives: "200"}
  - {why: it has fewer checks, write: create Pod/reckless, body: *reckless, gives: 403 Forbidden}

  # Admission policies
  - {why: a policy must compile, write: create ValidatingAdmissionPolicy/odd, body: {spec: {matchConstraints: &secrets {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: ["*"], resources: [secrets]}]}, validations: [{expression: "1 +"}]}}, gives: 422 Invalid}
  - {why: a binding needs an action, write: create ValidatingAdmissionPolicyBinding/odd, body: {spec: {policyName: names}}, gives: 422 Invalid}
  - why: a policy
    write: create ValidatingAdmissionPolicy/names
    body:
      spec:
        paramKind: {apiVersion: v1, kind: ConfigMap}
        matchConstraints: *secrets
        matchConditions: [{name: not-exempt, expression: "request.name != 'exempt'"}]
        variables: [{name: name, expression: "object == null ? oldObject.metadata.name : object.metadata.name"}]
        validations:
          - {expression: "!(variables.name in ['bare', 'exempt'])"}
          - {expression: "variables.name != 'worded'", message: not that name, reason: Forbidden}
          - {expression: "variables.name != params.data.banned", messageExpression: "request.operation + ' in ' + namespaceObject.metadata.name + ' by ' + request.userInfo.username"}
          - {expression: "variables.name != 'broken' || object.data.absent == ''"}
          - {expression: "request.operation != 'DELETE'", reason: RequestEntityTooLarge}
    gives: "201"
  - why: its binding
    write: create ValidatingAdmissionPolicyBinding/names
    body:
      spec:
        policyName: names
        validationActions: [Deny]
        paramRef: {name: rules, parameterNotFoundAction: Deny}
        matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: admission}}}
    gives: "201"
  - {why: its parameters must exist, write: create Secret/fine, gives: 422 Invalid}
  - {why: its parameters, write: create ConfigMap/rules, body: {data: {banned: listed}}, gives: "201"}
  - {why: a write that passes, write: create Secret/fine, gives: "201"}
  - {why: one that a condition exempts, write: create Secret/exempt, gives: "201"}
  - {why: one in another namespace, write: create Secret/bare, namespace: default, gives: "201"}
  - {why: a failure quotes its expression, write: create Secret/bare, gives: 422 Invalid}
  - {why: or has a message and a reason, write: create Secret/worded, gives: 403 Forbidden}
  - {why: or computes its message, write: create Secret/listed, gives: 422 Invalid}
  - {why: an error is a failure, write: create Secret/broken, gives: 422 Invalid}
  - {why: a deletion is judged too, write: delete Secret/fine, gives: 413 RequestEntityTooLarge}
  - {why: a binding that only warns, write: merge ValidatingAdmissionPolicyBinding/names, body: {spec: {validationActions: [Warn]}}, gives: "200"}
  - {why: lets the write through, write: create Secret/bare, gives: "201"}

  # Roles and bindings
  - {why: a rule needs verbs, write: create Role/odd, body: {rules: [{apiGroups: [""], resources: [pods]}]}, gives: 422 Invalid}
  - {why: a Role has no paths, write: create Role/odd, body: {rules: [{verbs: [get], nonResourceURLs: [/healthz]}]}, gives: 422 Invalid}
  - {why: a binding gets its groups, write: create RoleBinding/readers, body: {roleRef: {kind: Role, name: reader}, subjects: [{kind: Group, name: dev}]}, gives: "201"}
  - {why: a binding keeps its role, write: merge RoleBinding/readers, body: {roleRef: {name: writer}}, gives: 422 Invalid}

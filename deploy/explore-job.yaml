# A million seeds, split over twenty pods. Build the image from deploy/Dockerfile and put its name below.
# The scenarios come from: kubectl create configmap kreplay-scenarios --from-file=my-scenarios/
# A shard that finds a failure prints its story and the saved scenario. See docs/explore.md.
apiVersion: batch/v1
kind: Job
metadata: {name: kreplay-explore}
spec:
  completionMode: Indexed
  completions: 20
  parallelism: 20
  # The same seeds would fail again, but a pod that is evicted has not had its turn.
  backoffLimitPerIndex: 0
  podFailurePolicy:
    rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: explore
        image: registry.example.com/kreplay:0.1.0
        command: [sh, -c]
        args:
        - |
          kreplay explore /scenarios --seeds 1000000 --shard "$JOB_COMPLETION_INDEX/20" --save-in /failures ||
            { tail -v -n +1 /failures/*; exit 1; }
        resources: {requests: {cpu: "1", memory: 512Mi}, limits: {cpu: "1"}}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: scenarios, mountPath: /scenarios}
        - {name: failures, mountPath: /failures}
      volumes:
      - {name: scenarios, configMap: {name: kreplay-scenarios}}
      - {name: failures, emptyDir: {}}

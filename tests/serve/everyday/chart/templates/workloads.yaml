apiVersion: apps/v1
kind: Deployment
metadata: {name: front}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: front}}
  template: {{ include "pod" (dict "app" "front" "release" .Values.release) }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: ledger}
spec:
  selector: {matchLabels: {app: ledger}}
  template: {{ include "pod" (dict "app" "ledger" "release" .Values.release) }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: shipper}
spec:
  selector: {matchLabels: {app: shipper}}
  template: {{ include "pod" (dict "app" "shipper" "release" 1) }}
---
apiVersion: v1
kind: Service
metadata: {name: front}
spec: {selector: {app: front}, ports: [{port: 80}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: front}
data:
  hasBudgets: {{ .Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget" | quote }}
  firstRelease: {{ dig "data" "firstRelease" .Values.release (lookup "v1" "ConfigMap" .Release.Namespace "front") | quote }}

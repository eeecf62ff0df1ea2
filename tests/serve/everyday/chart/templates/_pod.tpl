{{- define "pod" -}}
{metadata: {labels: {app: {{ .app }}}}, spec: {containers: [{name: app, image: "example.com/{{ .app }}:{{ .release }}"}]}}
{{- end }}

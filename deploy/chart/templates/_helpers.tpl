{{- define "wattbridge.labels" -}}
app.kubernetes.io/name: wattbridge
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "wattbridge.daemonLabels" -}}
{{ include "wattbridge.labels" . }}
app.kubernetes.io/component: daemon
{{- end }}

{{- define "wattbridge.unprivileged" -}}
runAsNonRoot: true
runAsUser: 65532
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities:
  drop: [ALL]
{{- end }}

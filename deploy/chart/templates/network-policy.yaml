{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "wattbridge.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "wattbridge.daemonLabels" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- /* A rule with an empty list would let everyone in. */}}
  {{- with .Values.networkPolicy.from }}
  ingress:
    - from: {{ toJson . }}
      ports:
        - port: 9410
  {{- end }}
  egress:
    - ports:
        - port: {{ .Values.exporter.port }}
      to:
        - podSelector:
            matchLabels: {{ toJson .Values.exporter.selector }}
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
{{- end }}

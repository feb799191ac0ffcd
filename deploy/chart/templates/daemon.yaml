# The GPU Operator's Service spreads requests over all nodes. This one keeps each on its own node.
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-exporter
  labels: {{- include "wattbridge.labels" . | nindent 4 }}
spec:
  selector: {{- toYaml .Values.exporter.selector | nindent 4 }}
  internalTrafficPolicy: Local
  ports:
    - name: metrics
      port: {{ .Values.exporter.port }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "wattbridge.daemonLabels" . | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "wattbridge.daemonLabels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "wattbridge.daemonLabels" . | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.daemon.nodeSelector }}
      tolerations: {{ toJson .Values.daemon.tolerations }}
      securityContext:
        seccompProfile:
          type: RuntimeDefault
      initContainers:
        # A new hostPath folder belongs to root.
        - name: own-state
          image: {{ quote .Values.image }}
          command: [chown, "65532:65532", /var/lib/wattbridge]
          securityContext:
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              add: [CHOWN]
          volumeMounts:
            - name: state
              mountPath: /var/lib/wattbridge
      containers:
        - name: wattbridge
          image: {{ quote .Values.image }}
          args:
            - serve
            - --exporter=http://{{ .Release.Name }}-exporter:{{ .Values.exporter.port }}/metrics
            - --listen=0.0.0.0:9410
            - --state=/var/lib/wattbridge
            {{- range .Values.daemon.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - name: metrics
              containerPort: 9410
          livenessProbe:
            httpGet:
              path: /healthz
              port: metrics
          readinessProbe:
            httpGet:
              path: /readyz
              port: metrics
          resources: {{ toJson .Values.daemon.resources }}
          securityContext: {{- include "wattbridge.unprivileged" . | nindent 12 }}
          volumeMounts:
            - name: state
              mountPath: /var/lib/wattbridge
      volumes:
        - name: state
          hostPath:
            path: {{ quote .Values.daemon.stateHostPath }}
            type: DirectoryOrCreate
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "wattbridge.daemonLabels" . | nindent 4 }}
spec:
  clusterIP: None
  # A daemon that is not ready still has totals, and says what is wrong.
  publishNotReadyAddresses: true
  selector: {{- include "wattbridge.daemonLabels" . | nindent 4 }}
  ports:
    - name: metrics
      port: 9410

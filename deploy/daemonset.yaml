# One wattbridge on each GPU node, beside the GPU Operator's dcgm-exporter.
#
# The operator's Service spreads requests over all nodes. This one selects the same pods, and keeps
# each request on the node that it came from.
apiVersion: v1
kind: Service
metadata:
  name: dcgm-exporter-local
  namespace: gpu-operator
spec:
  selector:
    app: nvidia-dcgm-exporter
  internalTrafficPolicy: Local
  ports:
    - name: metrics
      port: 9400
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: wattbridge
  namespace: gpu-operator
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: wattbridge
  template:
    metadata:
      labels:
        app.kubernetes.io/name: wattbridge
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9410"
    spec:
      automountServiceAccountToken: false
      nodeSelector:
        nvidia.com/gpu.present: "true"
      tolerations:
        - key: nvidia.com/gpu
          operator: Exists
          effect: NoSchedule
      securityContext:
        seccompProfile:
          type: RuntimeDefault
      initContainers:
        # A new hostPath folder belongs to root.
        - name: own-state
          image: wattbridge:local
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
          # Built from deploy/Containerfile. Push it to your registry, and name it here and above.
          image: wattbridge:local
          args:
            - serve
            - --exporter=http://dcgm-exporter-local:9400/metrics
            - --listen=0.0.0.0:9410
            - --state=/var/lib/wattbridge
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
          resources:
            requests:
              cpu: 20m
              memory: 64Mi
            limits:
              memory: 256Mi
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: state
              mountPath: /var/lib/wattbridge
      volumes:
        - name: state
          hostPath:
            path: /var/lib/wattbridge
            type: DirectoryOrCreate

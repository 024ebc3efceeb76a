{{- $onSqlite := eq .Values.database "sqlite" -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "runledger.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    {{- if $onSqlite }}
    type: Recreate  # one process writes the file
    {{- else }}
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    {{- end }}
  selector:
    matchLabels:
      {{- include "runledger.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "runledger.selector" . | nindent 8 }}
      annotations:
        checksum/secrets: {{ toJson .Values.secrets | sha256sum | quote }}  # they are read at start
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      enableServiceLinks: false  # keeps Kubernetes' own RUNLEDGER_* variables out
      automountServiceAccountToken: false
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "runledger.selector" . | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: runledger
          image: {{ printf "%s:%v" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            {{- with .Values.logStore.url }}
            - {{ print "--log-store=" . | quote }}
            {{- end }}
            {{- with .Values.logStore.endpoint }}
            - {{ print "--s3-endpoint=" . | quote }}
            {{- end }}
            {{- range $resource, $price := .Values.prices }}
            - {{ printf "--price=%s=%v" $resource $price | quote }}
            {{- end }}
            {{- range .Values.webhookAllow }}
            - {{ print "--webhook-allow=" . | quote }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          envFrom:
            - secretRef: {name: {{ include "runledger.secret" . | quote }}}
          env:
            {{- /* Named one by one, so that a pod does not start without them. */}}
            {{- range splitList " " (include "runledger.requiredKeys" .) }}
            - name: {{ . }}
              valueFrom:
                secretKeyRef: {name: {{ include "runledger.secret" $ | quote }}, key: {{ . }}}
            {{- end }}
            {{- if $onSqlite }}
            - {name: SQLITE_TMPDIR, value: /var/lib/runledger}
            {{- end }}
            {{- with .Values.logStore.region }}
            - {name: AWS_REGION, value: {{ quote . }}}
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: http, containerPort: 8270}
          startupProbe:  # an hour, since it listens only after an upgrade of the schema
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            failureThreshold: 720
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            {{- /* /readyz fails on a full disk, where the only server should still answer reads. */}}
            httpGet: {path: {{ ternary "/healthz" "/readyz" $onSqlite }}, port: http}
            timeoutSeconds: 5
          resources: {{ toJson .Values.resources }}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
            {{- if $onSqlite }}
            - {name: data, mountPath: /var/lib/runledger}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - {name: scratch, emptyDir: {}}
        {{- if $onSqlite }}
        - name: data
          persistentVolumeClaim:
            claimName: {{ .Values.volume.existingClaim | default (include "runledger.name" .) | quote }}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}

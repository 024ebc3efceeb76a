{{- if and (eq .Values.database "sqlite") (not .Values.volume.existingClaim) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "runledger.metadata" . | nindent 2 }}
  annotations:
    helm.sh/resource-policy: keep  # history outlives the release
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.volume.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests:
      storage: {{ .Values.volume.size }}
{{- end }}

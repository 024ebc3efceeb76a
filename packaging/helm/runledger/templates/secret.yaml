{{- if .Values.secrets }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "runledger.metadata" . | nindent 2 }}
data:
  {{- range $key, $value := .Values.secrets }}
  {{ $key }}: {{ toString $value | b64enc | quote }}
  {{- end }}
{{- end }}

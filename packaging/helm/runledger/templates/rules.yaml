{{- if .Values.rules.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "runledger.metadata" . | nindent 2 }}
    {{- with .Values.rules.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  {{- /* The file is a link to docs/monitoring/alerts.yml. */}}
  {{- .Files.Get "alerts.yml" | nindent 2 }}
{{- end }}

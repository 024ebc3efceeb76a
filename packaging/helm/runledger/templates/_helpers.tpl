{{- define "runledger.name" -}}
{{ ternary .Release.Name (print .Release.Name "-runledger") (contains "runledger" .Release.Name) }}
{{- end }}

{{- define "runledger.secret" -}}
{{ .Values.existingSecret | default (include "runledger.name" .) }}
{{- end }}

{{- define "runledger.selector" -}}
app.kubernetes.io/name: runledger
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "runledger.metadata" -}}
name: {{ include "runledger.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "runledger.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* The keys that the Secret must have. Without RUNLEDGER_DB, each pod would start a file of its own. */}}
{{- define "runledger.requiredKeys" -}}
RUNLEDGER_WRITE_TOKEN
{{- if eq .Values.database "postgres" }} RUNLEDGER_DB{{ end }}
{{- if .Values.serviceMonitor.enabled }} RUNLEDGER_READ_TOKEN{{ end }}
{{- end }}

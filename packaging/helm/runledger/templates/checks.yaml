{{- if not (has .Values.database (list "sqlite" "postgres")) }}
{{- fail "database: expected sqlite or postgres" }}
{{- end }}

{{- if and (eq .Values.database "sqlite") (gt (int .Values.replicas) 1) }}
{{- fail "replicas: more than one needs database=postgres" }}
{{- end }}

{{- if and .Values.existingSecret .Values.secrets }}
{{- fail "give existingSecret or secrets, not both" }}
{{- end }}

{{- range splitList " " (include "runledger.requiredKeys" .) }}
{{- if not (or $.Values.existingSecret (get $.Values.secrets .)) }}
{{- fail (printf "give secrets.%s, or an existingSecret that has that key" .) }}
{{- end }}
{{- end }}

{{- if and (eq .Values.database "sqlite") (get .Values.secrets "RUNLEDGER_DB") }}
{{- fail "secrets.RUNLEDGER_DB needs database=postgres" }}
{{- end }}

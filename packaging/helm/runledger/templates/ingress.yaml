{{- if .Values.ingress.enabled }}
{{- $host := required "ingress.host is needed" .Values.ingress.host | quote }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "runledger.metadata" . | nindent 2 }}
  annotations: {{ toJson .Values.ingress.annotations }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .Values.ingress.tlsSecret }}
  tls:
    - {hosts: [{{ $host }}], secretName: {{ quote . }}}
  {{- end }}
  rules:
    - host: {{ $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ include "runledger.name" . }}, port: {name: http}}
{{- end }}

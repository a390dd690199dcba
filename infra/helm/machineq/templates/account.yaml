{{- if not .Values.lambda.group }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "machineq.metadata" (dict "root" .) | nindent 2 }}
{{- if eq .Values.mode "lambda" }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "machineq.metadata" (dict "root" . "suffix" "-token") | nindent 2 }}
  annotations:
    kubernetes.io/service-account.name: {{ include "machineq.name" . | quote }}
type: kubernetes.io/service-account-token
{{- end }}
{{- end }}

{{- if .Values.dashboard.enabled }}
{{- $place := dict "root" . "suffix" "-dashboard" "namespace" .Values.dashboard.namespace "labels" .Values.dashboard.labels }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "machineq.metadata" $place | nindent 2 }}
data:
  machineq.json: {{ .Files.Get "generated/dashboard.json" | toJson }}
{{- end }}

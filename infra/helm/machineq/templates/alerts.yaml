{{- if .Values.alerts.enabled }}
{{- $spec := .Files.Get "generated/alerts.json" | fromJson }}
{{- range $spec.groups }}
  {{- range .rules }}
    {{- $_ := set . "labels" (merge dict (.labels | default dict) ($.Values.alerts.alertLabels | default dict)) }}
  {{- end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "machineq.metadata" (dict "root" . "labels" .Values.alerts.labels) | nindent 2 }}
spec: {{- toYaml $spec | nindent 2 }}
{{- end }}

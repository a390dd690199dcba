{{- $policy := .Values.networkPolicy }}
{{- $isOn := $policy.enabled }}
{{- if eq (toString $isOn) "auto" }}
  {{- $isOn = or (include "machineq.isOpenShift" .) $policy.metricsFrom $policy.consoleFrom $policy.egress }}
{{- end }}
{{- if and $isOn (ne .Values.mode "lambda") }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "machineq.metadata" (dict "root" .) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "machineq.labels" . | nindent 6 }}
  policyTypes: [Ingress{{ if $policy.egress }}, Egress{{ end }}]
  ingress:
    - ports: [{ protocol: TCP, port: {{ int .Values.metrics.port }} }]
      {{- with $policy.metricsFrom }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- if .Values.console.enabled }}
    - ports: [{ protocol: TCP, port: {{ int .Values.console.port }} }]
      {{- with $policy.consoleFrom }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- end }}
  {{- with $policy.egress }}
  egress: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

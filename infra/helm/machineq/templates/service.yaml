{{- if include "machineq.isConsoleExposed" . }}
apiVersion: v1
kind: Service
metadata: {{- include "machineq.metadata" (dict "root" . "suffix" "-ui") | nindent 2 }}
spec:
  selector: {{- include "machineq.labels" . | nindent 4 }}
  ports:
    - { name: ui, port: {{ int .Values.console.port }}, targetPort: ui }
{{- end }}

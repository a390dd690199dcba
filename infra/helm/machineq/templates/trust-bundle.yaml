{{- if and (ne .Values.mode "lambda") (include "machineq.isOpenShift" .) (not .Values.trustBundle.configMap) }}
{{- $labels := dict "config.openshift.io/inject-trusted-cabundle" "true" }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "machineq.metadata" (dict "root" . "suffix" "-trusted-ca" "labels" $labels) | nindent 2 }}
{{- end }}

{{- define "machineq.name" -}}
{{ .Values.name | default .Release.Name }}
{{- end }}

{{/* As "machineq manifests" has them: a Deployment's selector cannot change. */}}
{{- define "machineq.labels" -}}
app.kubernetes.io/name: machineq
app.kubernetes.io/instance: {{ include "machineq.name" . | quote }}
{{- end }}

{{/* Takes the root, and optionally a suffix, a namespace and more labels. */}}
{{- define "machineq.metadata" -}}
name: {{ print (include "machineq.name" .root) (.suffix | default "") | quote }}
namespace: {{ .namespace | default .root.Release.Namespace | quote }}
labels: {{- merge (include "machineq.labels" .root | fromYaml) (.labels | default dict) | toYaml | nindent 2 }}
{{- end }}

{{/* Empty for every namespace. */}}
{{- define "machineq.machinesNamespace" -}}
{{ if not .Values.machines.allNamespaces }}{{ .Values.machines.namespace | default .Release.Namespace }}{{ end }}
{{- end }}

{{- define "machineq.isOpenShift" -}}
{{- $detected := and (eq .Values.platform "auto") (.Capabilities.APIVersions.Has "security.openshift.io/v1") }}
{{- if or $detected (eq .Values.platform "openshift") }}true{{ end }}
{{- end }}

{{- define "machineq.isOnSqs" -}}
{{ if or .Values.sqs.stack .Values.sqs.queueUrls }}true{{ end }}
{{- end }}

{{- define "machineq.isConsoleExposed" -}}
{{ if and .Values.console.enabled (not (regexMatch "^(127\\.|::1$)" .Values.console.address)) }}true{{ end }}
{{- end }}

{{- define "machineq.trustBundle" -}}
{{- if .Values.trustBundle.configMap }}{{ .Values.trustBundle.configMap }}
{{- else if include "machineq.isOpenShift" . }}{{ include "machineq.name" . }}-trusted-ca
{{- end }}
{{- end }}

{{/* The kubelet would replace $(NAME) with a variable's value. */}}
{{- define "machineq.literal" -}}
{{ replace "$" "$$" . | toJson }}
{{- end }}

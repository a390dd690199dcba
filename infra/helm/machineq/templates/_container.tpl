{{- define "machineq.args" -}}
{{- $v := .Values }}
{{- $args := list $v.mode }}
{{- with include "machineq.machinesNamespace" . }}{{ $args = append $args (print "--namespace=" .) }}
{{- else }}{{ $args = append $args "--all-namespaces" }}
{{- end }}
{{- if ne $v.api "openshift" }}{{ $args = append $args (print "--api=" $v.api) }}{{ end }}
{{- if $v.controller.takeOver }}{{ $args = append $args "--take-over" }}{{ end }}
{{- if $v.controller.linkNodes }}{{ $args = append $args "--link-nodes" }}{{ end }}
{{- if $v.controller.protectSecrets }}{{ $args = append $args "--protect-secrets" }}{{ end }}
{{- range $v.controller.allowSecretNamespaces }}{{ $args = append $args (print "--allow-secret-namespace=" .) }}{{ end }}
{{- with $v.sqs.stack }}{{ $args = append $args (print "--stack=" .) }}{{ end }}
{{- range $queue, $url := $v.sqs.queueUrls }}{{ $args = append $args (printf "--queue-url=%s=%s" $queue $url) }}{{ end }}
{{- if $v.console.enabled }}
  {{- $args = concat $args (list (print "--ui-port=" (int $v.console.port)) (print "--ui-address=" $v.console.address)) }}
  {{- if $v.console.readOnly }}{{ $args = append $args "--ui-read-only" }}{{ end }}
  {{- with $v.console.audience }}{{ $args = append $args (print "--ui-audience=" .) }}{{ end }}
{{- end }}
{{- with $v.console.url }}{{ $args = append $args (print "--ui-url=" .) }}{{ end }}
{{- $metrics := list (print "--metrics-port=" (int $v.metrics.port)) (print "--metrics-address=" $v.metrics.address) }}
{{- range concat $args $v.controller.extraArgs $metrics }}
- {{ include "machineq.literal" . }}
{{- end }}
{{- end }}

{{- define "machineq.env" -}}
{{- $v := .Values }}
{{- if include "machineq.isOnSqs" . }}
- { name: AWS_REGION, value: {{ quote $v.sqs.region }} }
{{- /* On OpenStack, the address where the SDK would look for an instance's role is Nova's. */}}
- { name: AWS_EC2_METADATA_DISABLED, value: "true" }
{{- with $v.sqs.roleArn }}
- { name: AWS_ROLE_ARN, value: {{ include "machineq.literal" . }} }
- { name: AWS_WEB_IDENTITY_TOKEN_FILE, value: /var/run/secrets/aws/token }
{{- end }}
{{- else }}
- { name: XDG_STATE_HOME, value: /var/lib/state }
{{- end }}
{{- if include "machineq.trustBundle" . }}
- { name: NODE_EXTRA_CA_CERTS, value: /etc/machineq/trust/ca-bundle.crt }
{{- end }}
{{- include "machineq.proxyEnv" . }}
{{- if eq $v.mode "run" }}
- name: MACHINEQ_NOTIFY_URL
  valueFrom:
    secretKeyRef: { name: "{{ include "machineq.name" . }}-notify", key: url, optional: true }
{{- end }}
{{- with $v.controller.extraEnv }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{- define "machineq.proxyEnv" -}}
{{- $given := .Values.proxy }}
{{- $proxy := $given }}
{{- $exempt := list }}
{{- $asksCluster := and $given.fromCluster (not (or $given.secret $given.httpsProxy $given.httpProxy)) }}
{{- if and $asksCluster (.Capabilities.APIVersions.Has "config.openshift.io/v1/Proxy") }}
  {{- $proxy = (lookup "config.openshift.io/v1" "Proxy" "" "cluster").status | default dict }}
  {{- $exempt = list $proxy.noProxy }}
{{- end }}
{{- with $proxy.httpsProxy }}
- { name: HTTPS_PROXY, value: {{ include "machineq.literal" . }} }
{{- end }}
{{- with $proxy.httpProxy }}
- { name: HTTP_PROXY, value: {{ include "machineq.literal" . }} }
{{- end }}
{{- if or $proxy.httpsProxy $proxy.httpProxy }}
{{- /* The kubelet fills in the API server's address, which no proxy outside the cluster could reach. */}}
{{- $listed := append $exempt $given.noProxy | compact | join "," | replace "$" "$$" }}
- { name: NO_PROXY, value: {{ list "$(KUBERNETES_SERVICE_HOST)" $listed | compact | join "," | toJson }} }
{{- end }}
{{- end }}

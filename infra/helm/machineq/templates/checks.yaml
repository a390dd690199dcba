{{- /* What the schema cannot say in plain words. This file prints nothing. */}}
{{- $v := .Values }}
{{- $name := include "machineq.name" . }}
{{- $onSqs := include "machineq.isOnSqs" . }}
{{- if contains "." $name }}{{ fail "The release's name has a dot. Set name." }}{{ end }}
{{- if and $v.machines.namespace $v.machines.allNamespaces }}
  {{- fail "Set machines.namespace or machines.allNamespaces, not both." }}
{{- end }}
{{- if and (ne $v.api "openshift") (or $v.controller.takeOver $v.controller.linkNodes) }}
  {{- fail "controller.takeOver and controller.linkNodes are only for api: openshift." }}
{{- end }}
{{- if and $v.crds.install (eq $v.api "openshift") (include "machineq.isOpenShift" .) }}
  {{- fail "OpenShift has its own CRDs for Machines. Leave crds.install off." }}
{{- end }}

{{- if eq $v.mode "lambda" }}
  {{- $idle := dict "controller.extraArgs" $v.controller.extraArgs "controller.extraEnv" $v.controller.extraEnv "sqs" $onSqs }}
  {{- range list "console" "persistence" "podMonitor" "alerts" "dashboard" }}
    {{- $_ := set $idle (print . ".enabled") (get $v .).enabled }}
  {{- end }}
  {{- range $key, $isSet := $idle }}
    {{- if $isSet }}{{ fail (print $key " has no effect with mode: lambda, which has no Deployment.") }}{{ end }}
  {{- end }}
{{- else }}
  {{- if not $v.image.repository }}
    {{- fail "Set image.repository. No image is published: build one from machineq's Dockerfile." }}
  {{- end }}
  {{- if $v.lambda.group }}{{ fail "lambda.group is only for mode: lambda. A pod is its ServiceAccount." }}{{ end }}
  {{- if regexMatch "^(127\\.|::1$)" $v.metrics.address }}{{ fail "Probes cannot reach a loopback metrics.address." }}{{ end }}
  {{- if and $v.persistence.existingClaim (not $v.persistence.enabled) }}
    {{- fail "persistence.existingClaim needs persistence.enabled." }}
  {{- end }}
  {{- if and $v.proxy.secret (or $v.proxy.httpsProxy $v.proxy.httpProxy $v.proxy.noProxy) }}
    {{- fail "Set proxy.secret or the proxy's addresses, not both." }}
  {{- end }}
  {{- if and $v.console.enabled (eq (int $v.console.port) (int $v.metrics.port)) }}
    {{- fail "console.port and metrics.port must differ." }}
  {{- end }}
  {{- if and (include "machineq.isConsoleExposed" .) (regexMatch "^[0-9]" $name) }}
    {{- fail "With the console, name must begin with a letter, as a Service's does." }}
  {{- end }}
  {{- if and (eq $v.mode "forward") (or $v.console.enabled $v.console.url $v.controller.allowSecretNamespaces) }}
    {{- fail "console and controller.allowSecretNamespaces have no effect with mode: forward." }}
  {{- end }}

  {{- if $onSqs }}
    {{- if and $v.sqs.stack $v.sqs.queueUrls }}{{ fail "Set sqs.stack or sqs.queueUrls, not both." }}{{ end }}
    {{- if not $v.sqs.region }}{{ fail "Set sqs.region." }}{{ end }}
    {{- if eq (empty $v.sqs.roleArn) (empty $v.sqs.secret) }}
      {{- fail "Say how the pod signs in to AWS: set either sqs.roleArn or sqs.secret." }}
    {{- end }}
    {{- if $v.persistence.enabled }}{{ fail "persistence.enabled has no effect on SQS." }}{{ end }}
  {{- else if or (eq $v.mode "forward") $v.sqs.region $v.sqs.roleArn $v.sqs.secret }}
    {{- fail "Say where the queues are: set sqs.stack or sqs.queueUrls." }}
  {{- else if gt (int $v.replicas) 1 }}
    {{- fail "More than one replica needs SQS, or each would keep its own dead letters." }}
  {{- end }}

  {{- $owners := dict
    "-n" "machines.namespace" "--namespace" "machines.namespace" "-A" "machines.allNamespaces"
    "--all-namespaces" "machines.allNamespaces" "--api" "api" "--take-over" "controller.takeOver"
    "--link-nodes" "controller.linkNodes" "--protect-secrets" "controller.protectSecrets"
    "--allow-secret-namespace" "controller.allowSecretNamespaces" "--stack" "sqs.stack" "--queue-url" "sqs.queueUrls"
    "--state-dir" "persistence" "--ui-port" "console.enabled" "--ui-address" "console.address"
    "--ui-read-only" "console.readOnly" "--metrics-port" "metrics.port" "--metrics-address" "metrics.address" }}
  {{- range $v.controller.extraArgs }}
    {{- $flag := regexFind "^(--[^= ]+|-[a-zA-Z])" . }}
    {{- with get $owners $flag }}
      {{- fail (printf "Set %s instead of %s in controller.extraArgs: the rights and the pod follow from it." . $flag) }}
    {{- end }}
  {{- end }}
{{- end }}

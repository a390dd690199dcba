{{- $v := .Values }}
{{- $name := include "machineq.name" . }}
{{- $table := .Files.Get "generated/rights.json" | fromJson }}
{{- $machines := include "machineq.machinesNamespace" . }}

{{- $features := get $table.featuresOfApi $v.api }}
{{- range $feature, $isOn := dict
  "openshift-config" (and (eq $v.api "openshift") (include "machineq.isOpenShift" .))
  "take-over" $v.controller.takeOver
  "link-nodes" $v.controller.linkNodes
  "protect-secrets" (ternary $v.controller.protectSecrets (eq $v.mode "lambda") (kindIs "bool" $v.controller.protectSecrets))
  "console" $v.console.enabled
  "console-changes" (and $v.console.enabled (not $v.console.readOnly)) }}
  {{- if $isOn }}{{ $features = append $features $feature }}{{ end }}
{{- end }}

{{- /* The namespaces that each "where" stands for. The empty one is the whole cluster. */}}
{{- $places := dict "cluster" (list "") "machines" (list $machines) "secrets" (list "") "identities" list "identity-cluster" (list "") }}
{{- if $machines }}
  {{- $_ := set $places "secrets" (prepend $v.controller.allowSecretNamespaces $machines | uniq) }}
  {{- $_ := set $places "identities" $v.controller.identityNamespaces }}
  {{- if not $v.controller.identityNamespaces }}{{ $_ := set $places "identity-cluster" list }}{{ end }}
{{- end }}

{{- $rulesIn := dict }}
{{- range $need := $table.needs }}
  {{- $isWanted := not $need.withAnyOf }}
  {{- range $need.withAnyOf }}{{ $isWanted = or $isWanted (has . $features) }}{{ end }}
  {{- if and $isWanted (or (ne $v.mode "forward") $need.forwarder) (or (not $need.onlyWith) (has $need.onlyWith $features)) }}
    {{- range ternary (list $need.namespace) (get $places $need.where) (hasKey $need "namespace") }}
      {{- $_ := set $rulesIn . (append (get $rulesIn . | default list) $need.rule) }}
    {{- end }}
  {{- end }}
{{- end }}

{{- /* Releases in different namespaces may have one name, and must not overwrite each other's roles. */}}
{{- $role := printf "%s:%s" $name .Release.Namespace }}
{{- range $namespace, $rules := $rulesIn }}
{{- $kind := ternary "ClusterRole" "Role" (empty $namespace) }}
{{- $metadata := dict "name" $role "labels" (include "machineq.labels" $ | fromYaml) }}
{{- if $namespace }}{{ $_ := set $metadata "namespace" $namespace }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules: {{- toYaml $rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ quote $role }}
subjects:
  {{- if $v.lambda.group }}
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: {{ toJson $v.lambda.group }}
  {{- else }}
  - kind: ServiceAccount
    name: {{ quote $name }}
    namespace: {{ quote $.Release.Namespace }}
  {{- end }}
{{- end }}

{{- /* Templates, as Helm never upgrades what is in crds/. Deleting a CRD would delete every Machine, so they are kept. */}}
{{- if .Values.crds.install }}
{{- $definitions := .Files.Get "generated/definitions.json" | fromJson }}
{{- range ternary $definitions.openshift $definitions.clusterApi (eq .Values.api "openshift") }}
---
{{ merge (dict "metadata" (dict "annotations" (dict "helm.sh/resource-policy" "keep"))) . | toYaml }}
{{- end }}
{{- end }}

{{- if ne .Values.mode "lambda" }}
{{- $v := .Values }}
{{- $name := include "machineq.name" . }}
{{- $labels := include "machineq.labels" . | fromYaml }}
{{- $onSqs := include "machineq.isOnSqs" . }}
{{- $isOpenShift := not (empty (include "machineq.isOpenShift" .)) }}
{{- $trustBundle := include "machineq.trustBundle" . }}
{{- $priority := $v.priorityClassName }}
{{- if eq $priority "auto" }}{{ $priority = ternary "system-cluster-critical" "" $isOpenShift }}{{ end }}
{{- /* OpenShift assigns a group from the namespace's range, and refuses a pod that asks for another. */}}
{{- $fsGroup := $v.persistence.fsGroup }}
{{- if eq (toString $fsGroup) "auto" }}{{ $fsGroup = ternary "none" 1000 $isOpenShift }}{{ end }}
{{- $version := print ":" ($v.image.tag | default .Chart.AppVersion) }}
{{- with $v.image.digest }}{{ $version = print "@" . }}{{ end }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "machineq.metadata" (dict "root" .) | nindent 2 }}
spec:
  replicas: {{ int $v.replicas }}
  strategy:
    {{- if $onSqs }}
    type: RollingUpdate
    {{- /* Spelt out: Helm would leave the defaults behind, and a change to Recreate would then be refused. */}}
    rollingUpdate: { maxSurge: 25%, maxUnavailable: 25% }
    {{- else }}
    {{- /* Two pods on different nodes cannot mount one claim. */}}
    type: Recreate
    {{- end }}
  selector:
    matchLabels: {{- toYaml $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- merge dict $labels $v.podLabels | toYaml | nindent 8 }}
      {{- with $v.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ quote $name }}
      {{- with $v.imagePullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
        {{- if and $v.persistence.enabled (ne (toString $fsGroup) "none") }}
        fsGroup: {{ int64 $fsGroup }}
        fsGroupChangePolicy: OnRootMismatch
        {{- end }}
      {{- if and $priority (ne $priority "none") }}
      priorityClassName: {{ quote $priority }}
      {{- end }}
      {{- with $v.nodeSelector }}
      nodeSelector: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with $v.tolerations }}
      tolerations: {{- toYaml . | nindent 8 }}
      {{- end }}
      affinity:
        {{- with $v.affinity }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference:
                matchExpressions: [{ key: node-role.kubernetes.io/control-plane, operator: Exists }]
        {{- end }}
      {{- if $v.topologySpreadConstraints }}
      topologySpreadConstraints: {{- toYaml $v.topologySpreadConstraints | nindent 8 }}
      {{- else if gt (int $v.replicas) 1 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- toYaml $labels | nindent 14 }}
      {{- end }}
      containers:
        - name: manager
          image: {{ print $v.image.repository $version | quote }}
          {{- with $v.image.pullPolicy }}
          imagePullPolicy: {{ . }}
          {{- end }}
          args: {{- include "machineq.args" . | trim | nindent 12 }}
          env: {{- include "machineq.env" . | trim | nindent 12 }}
          {{- with list $v.sqs.secret $v.proxy.secret | compact }}
          envFrom:
            {{- range . }}
            - secretRef: { name: {{ quote . }} }
            {{- end }}
          {{- end }}
          ports:
            - { name: metrics, containerPort: {{ int $v.metrics.port }} }
            {{- if $v.console.enabled }}
            - { name: ui, containerPort: {{ int $v.console.port }} }
            {{- end }}
          startupProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 5
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            timeoutSeconds: 5
          resources: {{- toYaml ($v.resources | default dict) | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          terminationMessagePolicy: FallbackToLogsOnError
      {{- if or (not $onSqs) $v.sqs.roleArn $trustBundle }}
          volumeMounts:
            {{- if not $onSqs }}
            - { name: state, mountPath: /var/lib/state }
            {{- else if $v.sqs.roleArn }}
            - { name: aws-token, mountPath: /var/run/secrets/aws, readOnly: true }
            {{- end }}
            {{- if $trustBundle }}
            - { name: trust, mountPath: /etc/machineq/trust, readOnly: true }
            {{- end }}
      volumes:
        {{- if $v.persistence.enabled }}
        - name: state
          persistentVolumeClaim: { claimName: {{ $v.persistence.existingClaim | default (print $name "-state") | quote }} }
        {{- else if not $onSqs }}
        - { name: state, emptyDir: {} }
        {{- else if $v.sqs.roleArn }}
        - name: aws-token
          projected:
            sources:
              - serviceAccountToken: { audience: {{ toJson $v.sqs.tokenAudience }}, expirationSeconds: 3600, path: token }
        {{- end }}
        {{- if $trustBundle }}
        - name: trust
          configMap:
            name: {{ quote $trustBundle }}
            items: [{ key: {{ ternary "ca-bundle.crt" $v.trustBundle.key (empty $v.trustBundle.configMap) | quote }}, path: ca-bundle.crt }]
        {{- end }}
      {{- end }}
{{- end }}

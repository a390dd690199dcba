# docs/helm.md in machineq's package explains these. values.schema.json refuses any other key.

# run: a Deployment that does it all. forward: one that only feeds SQS. lambda: rights and a token.
mode: run
# openshift, cluster-api or machineq, as for --api.
api: openshift
# openshift or kubernetes. auto asks the cluster, which "helm template" cannot.
platform: auto
# Of the ServiceAccount and the Deployment. Default: the release's.
name: ''

machines:
  # Default: the release's.
  namespace: ''
  allNamespaces: false

crds:
  # Helm upgrades them, and never deletes them.
  install: false

controller:
  takeOver: false
  linkNodes: false
  # null: on with mode: lambda, and off otherwise.
  protectSecrets: null
  allowSecretNamespaces: []
  identityNamespaces: []
  # Any other flag of "machineq run", such as --stuck-after=5m.
  extraArgs: []
  extraEnv: []

lambda:
  # On EKS: bind the roles to this group, and make no ServiceAccount or token.
  group: ''

# No image is published: build one from machineq's Dockerfile.
image:
  repository: ''
  # Default: the chart's appVersion.
  tag: ''
  digest: ''
  pullPolicy: ''
imagePullSecrets: []

# More than one needs SQS.
replicas: 1

# With a stack or queueUrls, SQS takes the embedded queue's place.
sqs:
  stack: ''
  # create, poll, delete, retry and dead-letter.
  queueUrls: {}
  region: ''
  roleArn: ''
  tokenAudience: sts.amazonaws.com
  # A Secret of AWS_* variables, instead of roleArn.
  secret: ''

# Keeps the embedded queue's dead letters and the history when the pod is replaced.
persistence:
  enabled: false
  # Default: a claim of the chart's own, which outlives the release.
  existingClaim: ''
  storageClass: ''
  size: 1Gi
  # auto: 1000, but none on OpenShift, which assigns one.
  fsGroup: auto

resources:
  requests:
    cpu: 50m
    memory: 256Mi
  limits:
    memory: 1Gi
# auto: system-cluster-critical on OpenShift, else none.
priorityClassName: auto
nodeSelector: {}
# machineq makes the workers, so it has to run when there is none.
tolerations:
  - { key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule }
  - { key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule }
# Default: prefer the control plane.
affinity: {}
# Default: spread replicas over Nodes.
topologySpreadConstraints: []
podLabels: {}
podAnnotations: {}

proxy:
  # Copy OpenShift's cluster-wide proxy at each install and upgrade, unless one is given here.
  fromCluster: true
  httpsProxy: ''
  httpProxy: ''
  noProxy: ''
  # A Secret of HTTPS_PROXY, HTTP_PROXY and NO_PROXY instead, for an address with a password.
  secret: ''

trustBundle:
  # Further CAs. Default: on OpenShift, the cluster's own.
  configMap: ''
  key: ca-bundle.crt

console:
  enabled: false
  port: 7780
  address: 0.0.0.0
  readOnly: false
  audience: ''
  # Where people reach it, for links in notifications.
  url: ''

metrics:
  port: 8080
  address: 0.0.0.0

networkPolicy:
  # auto: on OpenShift, or when one of the lists below is given.
  enabled: auto
  # NetworkPolicy peers. Default: anyone.
  metricsFrom: []
  consoleFrom: []
  # NetworkPolicy rules, which must allow DNS, the API server and the cloud. Default: egress is left alone.
  egress: []

podMonitor:
  enabled: false
  interval: 30s
  labels: {}

alerts:
  enabled: false
  labels: {}
  # Put on every alert.
  alertLabels:
    severity: warning

dashboard:
  enabled: false
  # Default: the release's.
  namespace: ''
  labels:
    grafana_dashboard: '1'

# docs/kubernetes.md explains these.

image:
  repository: runledger  # where you pushed the one that you built
  tag: ""                # the chart's appVersion
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Each key of the Secret becomes a variable of the server. Name your own, or give its keys here.
existingSecret: ""
secrets: {}

database: sqlite  # or postgres, with its URL in the Secret's RUNLEDGER_DB
replicas: 1       # more only with postgres

# For SQLite. It must be a block volume, not a shared file system.
volume:
  size: 50Gi
  storageClass: ""
  existingClaim: ""

logStore:
  url: ""       # s3://BUCKET/PREFIX
  endpoint: ""  # Amazon's, if it is empty
  region: ""

prices: {}        # of an hour, such as {GPU: 2.50}
webhookAllow: []  # such as [hooks.slack.com]
extraArgs: []     # such as [--retain=90d]
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

resources:
  requests: {cpu: 500m, memory: 1Gi}
podAnnotations: {}
nodeSelector: {}
tolerations: []

service:
  type: ClusterIP
  port: 8270

ingress:
  enabled: false
  host: ""
  className: ""
  tlsSecret: ""
  annotations: {}

# These two need the Prometheus Operator. Their labels are those that your Prometheus selects.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
rules:
  enabled: false
  labels: {}

# docs/operate.md#kubernetes says how to install the chart. It installs neither PostgreSQL nor S3.

image:
  repository: runledger  # where you pushed the one that you built
  tag: ""                # the chart's appVersion
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Each key of the Secret becomes a variable of the server. Name your own, or give its keys here.
# After changing your own, restart the pods.
#
#   RUNLEDGER_WRITE_TOKEN   always. It is an admin's token, so keep it out of Ray's pods
#   RUNLEDGER_READ_TOKEN    for the ServiceMonitor
#   RUNLEDGER_DB            with postgres: its URL
#   AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY    for a log store
existingSecret: ""
secrets: {}

database: sqlite  # or postgres, with its URL in the Secret's RUNLEDGER_DB
replicas: 1       # more only with postgres

# For SQLite. It must be a block volume, not a shared file system. `helm uninstall` leaves it.
# An upgrade stops the server before it starts the next. A full disk leaves the pod ready, so that
# it still answers reads: alert on that.
volume:
  size: 50Gi
  storageClass: ""
  existingClaim: ""

# Keeps the text of logs in S3, with either database.
logStore:
  url: ""       # s3://BUCKET/PREFIX
  endpoint: ""  # Amazon's, if it is empty
  region: ""

prices: {}        # of an hour, such as {GPU: 2.50}
webhookAllow: []  # such as [hooks.slack.com]
extraArgs: []     # such as [--retain=90d]; the probes assume no --listen, --base-path or --tls-cert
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

# Let it pass large bodies and long streams.
ingress:
  enabled: false
  host: ""
  className: ""
  tlsSecret: ""
  annotations: {}

# These two need the Prometheus Operator. Their labels are those that your Prometheus selects.
# The first scrapes /metrics, and the second has the alerts, which each replica fires for itself.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
rules:
  enabled: false
  labels: {}

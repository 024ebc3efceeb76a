# Prometheus alert rules for runledger. docs/monitor.md#alerts explains them.
# After changing one, run `promtool test rules tests/monitoring/alerts_test.yml` in the source.
groups:
  - name: runledger
    rules:
      - alert: RunledgerRunFailed
        expr: runledger_train_controller_state{ray_train_controller_state=~"ERRORED|ABORTED"} == 1
        labels:
          severity: warning
        annotations:
          summary: "Run {{ $labels.ray_train_run_name }} is {{ $labels.ray_train_controller_state }}"

      - alert: RunledgerRunRestartLoop
        expr: |
          runledger_train_run_restarts - min_over_time(runledger_train_run_restarts[30m]) >= 3
          unless ignoring (ray_train_controller_state)
          runledger_train_controller_state{ray_train_controller_state=~"FINISHED|ERRORED|ABORTED"} == 1
        labels:
          severity: warning
        annotations:
          summary: "Run {{ $labels.ray_train_run_name }} restarted {{ $value }} times in 30 minutes"

      - alert: RunledgerRunStuckScheduling
        expr: runledger_train_controller_state{ray_train_controller_state="SCHEDULING"} == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Run {{ $labels.ray_train_run_name }} has waited over 15 minutes for its workers"

      # The server has already waited for --stall-after.
      - alert: RunledgerRunStalled
        expr: runledger_train_run_stalled == 1
        labels:
          severity: warning
        annotations:
          summary: "Run {{ $labels.ray_train_run_name }} is RUNNING, but makes no progress"

      # Files and pushes are quiet while nothing happens; only polls and collectors must answer.
      # A feed that was replaced stays listed, so the alert gives up on it after an hour.
      - alert: RunledgerFeedSilent
        expr: |
          (runledger_feed_age_seconds{type="POLL"} or runledger_feed_age_seconds{collector!=""})
          > 120 < 3600
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "Feed {{ $labels.feed }} of {{ $labels.cluster }} is silent"

      # One that gets no answer at all is the silent feed above.
      - alert: RunledgerFeedFailing
        expr: runledger_feed_failing == 1 unless ignoring (reason) runledger_feed_age_seconds > 120
        for: 3m
        labels:
          severity: warning
        annotations:
          summary: "Feed {{ $labels.feed }} is failing: {{ $labels.reason }}"

      - alert: RunledgerDiskLow
        expr: runledger_disk_available_bytes / runledger_disk_size_bytes < 0.1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "The database's disk has {{ $value | humanizePercentage }} free"

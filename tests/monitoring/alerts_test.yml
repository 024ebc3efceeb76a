# For `promtool test rules`. Series have one value a minute.
rule_files:
  - ../../docs/monitoring/alerts.yml

tests:
  - name: a run fails, and later leaves the window
    interval: 1m
    input_series:
      - series: runledger_train_controller_state{ray_train_run_name="bad", ray_train_controller_state="RUNNING"}
        values: 1 1 0 0 stale
      - series: runledger_train_controller_state{ray_train_run_name="bad", ray_train_controller_state="ERRORED"}
        values: _ _ 1 1 stale
      - series: runledger_train_controller_state{ray_train_run_name="killed", ray_train_controller_state="ABORTED"}
        values: _ _ 1 1 stale
      - series: runledger_train_controller_state{ray_train_run_name="good", ray_train_controller_state="FINISHED"}
        values: 1x5
      - series: runledger_train_controller_state{ray_train_run_name="reopened", ray_train_controller_state="ERRORED"}
        values: 0x5
    alert_rule_test:
      - {alertname: RunledgerRunFailed, eval_time: 1m}
      - alertname: RunledgerRunFailed
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, ray_train_run_name: bad, ray_train_controller_state: ERRORED}
            exp_annotations: {summary: Run bad is ERRORED}
          - exp_labels: {severity: warning, ray_train_run_name: killed, ray_train_controller_state: ABORTED}
            exp_annotations: {summary: Run killed is ABORTED}
      - {alertname: RunledgerRunFailed, eval_time: 4m}

  - name: a run stalls, and recovers
    interval: 1m
    input_series:
      - series: runledger_train_run_stalled{ray_train_run_name="hung"}
        values: 0 0 1 1 0
      - series: runledger_train_run_stalled{ray_train_run_name="busy"}
        values: 0x4
    alert_rule_test:
      - {alertname: RunledgerRunStalled, eval_time: 1m}
      - alertname: RunledgerRunStalled
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, ray_train_run_name: hung}
            exp_annotations: {summary: "Run hung is RUNNING, but makes no progress"}
      - {alertname: RunledgerRunStalled, eval_time: 4m}

  - name: only quick restarts of an open run are a loop
    interval: 1m
    input_series:
      - series: runledger_train_run_restarts{ray_train_run_name="looping"}
        values: 0 1 2 3x60
      - series: runledger_train_run_restarts{ray_train_run_name="long ago"}
        values: 9x60
      - series: runledger_train_run_restarts{ray_train_run_name="seldom"}
        values: 0 1x19 2x19 3x19
      - series: runledger_train_run_restarts{ray_train_run_name="ended"}
        values: 0 1 2 3x60
      - series: runledger_train_controller_state{ray_train_run_name="ended", ray_train_controller_state="FINISHED"}
        values: _ _ _ 1x60
    alert_rule_test:
      - {alertname: RunledgerRunRestartLoop, eval_time: 2m}
      - alertname: RunledgerRunRestartLoop
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, ray_train_run_name: looping}
            exp_annotations: {summary: Run looping restarted 3 times in 30 minutes}
      - {alertname: RunledgerRunRestartLoop, eval_time: 45m}

  - name: a run is stuck scheduling
    interval: 1m
    input_series:
      - series: runledger_train_controller_state{ray_train_run_name="stuck", ray_train_controller_state="SCHEDULING"}
        values: 1x20 0
      - series: runledger_train_controller_state{ray_train_run_name="slow", ray_train_controller_state="SCHEDULING"}
        values: 1x10 0x10
      - series: runledger_train_controller_state{ray_train_run_name="busy", ray_train_controller_state="RUNNING"}
        values: 1x21
    alert_rule_test:
      - {alertname: RunledgerRunStuckScheduling, eval_time: 14m}
      - alertname: RunledgerRunStuckScheduling
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, ray_train_run_name: stuck, ray_train_controller_state: SCHEDULING}
            exp_annotations: {summary: Run stuck has waited over 15 minutes for its workers}
      - {alertname: RunledgerRunStuckScheduling, eval_time: 21m}

  - name: only polls and collectors must answer
    interval: 1m
    input_series:
      - series: runledger_feed_age_seconds{cluster="c", feed="poll", type="POLL"}
        values: 0+60x70
      - series: runledger_feed_age_seconds{cluster="c", feed="collected", type="FOLLOW", collector="head"}
        values: 0+60x70
      - series: runledger_feed_age_seconds{cluster="c", feed="healthy", type="POLL", collector="head"}
        values: 8x70
      - series: runledger_feed_age_seconds{cluster="c", feed="files", type="FOLLOW"}
        values: 0+60x70
      - series: runledger_feed_age_seconds{cluster="c", feed="push", type="PUSH"}
        values: 0+60x70
    alert_rule_test:
      - {alertname: RunledgerFeedSilent, eval_time: 3m}
      - alertname: RunledgerFeedSilent
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: warning, cluster: c, feed: poll, type: POLL}
            exp_annotations: {summary: Feed poll of c is silent}
          - exp_labels: {severity: warning, cluster: c, feed: collected, type: FOLLOW, collector: head}
            exp_annotations: {summary: Feed collected of c is silent}
      - {alertname: RunledgerFeedSilent, eval_time: 61m}

  - name: a failing feed fires with its reason, even with no cluster, unless it is silent
    interval: 1m
    input_series:
      - series: runledger_feed_failing{feed="first", reason="401"}
        values: 1x5 stale
      - series: runledger_feed_failing{cluster="c", feed="refused", reason="403"}
        values: 1x5 stale
      - series: runledger_feed_age_seconds{cluster="c", feed="refused"}
        values: 8x9
      - series: runledger_feed_failing{cluster="c", feed="silent", reason="no route"}
        values: 1x9
      - series: runledger_feed_age_seconds{cluster="c", feed="silent"}
        values: 20+60x9
      - series: runledger_feed_failing{cluster="c", feed="healthy"}
        values: 0x9
    alert_rule_test:
      - {alertname: RunledgerFeedFailing, eval_time: 2m}
      - alertname: RunledgerFeedFailing
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: warning, feed: first, reason: "401"}
            exp_annotations: {summary: "Feed first is failing: 401"}
          - exp_labels: {severity: warning, cluster: c, feed: refused, reason: "403"}
            exp_annotations: {summary: "Feed refused is failing: 403"}
      - {alertname: RunledgerFeedFailing, eval_time: 7m}

  - name: the disk is low, and not just for a moment
    interval: 1m
    input_series:
      - series: runledger_disk_available_bytes
        values: 50 5 5 50x6 5x10
      - series: runledger_disk_size_bytes
        values: 100x20
    alert_rule_test:
      - {alertname: RunledgerDiskLow, eval_time: 2m}
      - {alertname: RunledgerDiskLow, eval_time: 9m}
      - alertname: RunledgerDiskLow
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "The database's disk has 5% free"}

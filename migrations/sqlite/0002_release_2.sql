-- store/write/upgrade.c then scrubs and analyses the records, in this same transaction.

ALTER TABLE attempts ADD COLUMN worker_resources TEXT;
ALTER TABLE feeds ADD COLUMN error TEXT;
ALTER TABLE feeds ADD COLUMN cluster_name TEXT;
ALTER TABLE jobs ADD COLUMN entrypoint_resources TEXT;
ALTER TABLE processes ADD COLUMN memory_used_bytes INTEGER;
ALTER TABLE placement_groups ADD COLUMN strategy TEXT;
ALTER TABLE placement_groups ADD COLUMN ray_namespace TEXT;
ALTER TABLE placement_groups ADD COLUMN creator_actor_id TEXT;
ALTER TABLE placement_groups ADD COLUMN scheduling_state TEXT;
ALTER TABLE placement_groups ADD COLUMN scheduling_attempt INTEGER;
ALTER TABLE placement_groups ADD COLUMN highest_retry_delay_ms REAL;
ALTER TABLE placement_groups ADD COLUMN bundle_placements TEXT;

-- The older reports of long histories, in the order of `serial`. See store/model/condense.h.
CREATE TABLE earlier_reports (
    serial INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    cluster INTEGER NOT NULL,
    id TEXT NOT NULL,
    reports BLOB NOT NULL
) STRICT;
CREATE INDEX earlier_reports_by_id ON earlier_reports (id, cluster);

-- Where to go on from, when more records rest on some evidence than one transaction can queue for
-- a recheck. They are those of `kind` whose field `link` is `evidence`.
CREATE TABLE sweeps (
    kind TEXT NOT NULL,
    cluster INTEGER NOT NULL,
    link INTEGER NOT NULL,
    evidence TEXT NOT NULL,
    due INTEGER NOT NULL,
    after_time INTEGER NOT NULL,
    after_serial INTEGER NOT NULL,
    PRIMARY KEY (kind, cluster, link, evidence)
) STRICT, WITHOUT ROWID;

-- Finds the failures that a node's death may explain.
CREATE INDEX failed_attempts_by_end
    ON attempts (cluster, COALESCE(end_time, 9223372036854775807), sort_time)
    WHERE failure_cause IS NOT NULL;

-- The last change that was trimmed from the log, of each kind and cluster. A listener has lost
-- nothing unless it asks for one of these that is after its cursor.
CREATE TABLE trimmed_changes (
    kind TEXT NOT NULL,
    cluster INTEGER NOT NULL,
    serial INTEGER NOT NULL,
    PRIMARY KEY (kind, cluster)
) STRICT, WITHOUT ROWID;

-- What was trimmed before now could have been of any kind, which '' stands for.
INSERT INTO trimmed_changes (kind, cluster, serial)
SELECT '', key, (SELECT min(serial) - 1 FROM changes) FROM cluster_keys
WHERE (SELECT min(serial) FROM changes) > 1;

CREATE TABLE logs (
    serial INTEGER PRIMARY KEY, phase INTEGER NOT NULL, sort_time INTEGER NOT NULL,
    id TEXT NOT NULL, cluster INTEGER NOT NULL, status TEXT,
    start_time INTEGER, end_time INTEGER,
    inferred TEXT, reported_status TEXT, evidence TEXT,
    file TEXT,
    source TEXT,
    stream TEXT,
    node_id TEXT,
    job_id TEXT,
    run_id TEXT,
    attempt_id TEXT,
    world_rank INTEGER,
    actor_id TEXT,
    worker_id TEXT,
    submission_id TEXT,
    pid INTEGER,
    last_write_time INTEGER,
    bookmark TEXT,
    size INTEGER,
    line_count INTEGER,
    dropped_bytes INTEGER,
    text_bytes INTEGER,
    stored_bytes INTEGER,
    first_line_time INTEGER,
    last_line_time INTEGER,
    paired_lines INTEGER,
    small_chunks INTEGER,
    ends_open INTEGER,
    history BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX logs_by_id ON logs (id, cluster);
CREATE INDEX logs_by_time ON logs (sort_time, id DESC);
CREATE INDEX logs_by_cluster ON logs (cluster, sort_time);
CREATE INDEX logs_by_node_id ON logs (substr(node_id, 1, 8), sort_time);
CREATE INDEX logs_by_job_id ON logs (job_id, cluster, sort_time);
CREATE INDEX logs_by_run_id ON logs (run_id, world_rank);
CREATE INDEX logs_by_attempt_id ON logs (attempt_id, world_rank);
CREATE INDEX logs_by_actor_id ON logs (substr(actor_id, 1, 8));
CREATE INDEX logs_by_worker_id ON logs (substr(worker_id, 1, 8));
CREATE INDEX logs_by_submission_id ON logs (submission_id, cluster) WHERE submission_id IS NOT NULL;
CREATE INDEX logs_by_pid ON logs (pid, node_id) WHERE pid IS NOT NULL;
CREATE INDEX logs_to_pair ON logs (paired_lines)
    WHERE line_count - paired_lines >= 500 AND worker_id IS NOT NULL;
CREATE INDEX logs_to_compact ON logs (small_chunks) WHERE small_chunks > 1;

-- These find the records that have a claim on a log. See store/write/log_links.c.
CREATE INDEX workers_by_process ON workers (substr(log_file_path, length(log_file_path) - 59, 8))
    WHERE log_file_path IS NOT NULL;
CREATE INDEX runs_by_process
    ON runs (substr(controller_log_file_path, length(controller_log_file_path) - 59, 8))
    WHERE controller_log_file_path IS NOT NULL;
CREATE INDEX actors_by_process ON actors (substr(worker_id, 1, 8)) WHERE worker_id IS NOT NULL;
CREATE INDEX workers_by_pid ON workers (pid, substr(node_id, 1, 8)) WHERE pid IS NOT NULL;
CREATE INDEX actors_by_pid ON actors (pid, substr(node_id, 1, 8)) WHERE pid IS NOT NULL;

-- See store/chunks/chunks.h. The large columns are last, so that the others are read without them.
CREATE TABLE chunks (
    owner TEXT NOT NULL,
    cluster INTEGER NOT NULL,
    position INTEGER NOT NULL,
    count INTEGER NOT NULL,
    type INTEGER NOT NULL,
    source_offset INTEGER NOT NULL,
    source_size INTEGER NOT NULL,
    size INTEGER NOT NULL,
    dropped_bytes INTEGER NOT NULL,
    stored_bytes INTEGER NOT NULL,
    first_time INTEGER NOT NULL,
    last_time INTEGER NOT NULL,
    object TEXT, -- holds the data, if that is not here
    filter BLOB NOT NULL,
    marks BLOB NOT NULL,
    data BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX chunks_by_owner ON chunks (owner, cluster, position);
CREATE INDEX chunks_to_offload ON chunks (owner, cluster, position)
    WHERE type = 0 AND object IS NULL AND stored_bytes >= 2048;

-- Objects that no chunk has, to be deleted once they are due. One is listed before it is uploaded.
CREATE TABLE spare_objects (
    name TEXT PRIMARY KEY,
    due INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- How far a log was read for Ray Train's reports, where its text is not kept.
ALTER TABLE bookmarks ADD COLUMN bookmark TEXT;

-- See store/chunks/pairings.h.
CREATE TABLE pairings (
    owner TEXT NOT NULL,
    cluster INTEGER NOT NULL,
    counterpart TEXT NOT NULL,
    line INTEGER NOT NULL,
    counterpart_line INTEGER NOT NULL,
    counterpart_part INTEGER NOT NULL,
    time INTEGER NOT NULL,
    runs BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX pairings_by_owner ON pairings (owner, cluster, counterpart, line);
CREATE INDEX pairings_by_counterpart ON pairings (counterpart);

ALTER TABLE runs ADD COLUMN last_step INTEGER;
ALTER TABLE runs ADD COLUMN last_progress_time INTEGER;
ALTER TABLE runs ADD COLUMN last_metrics TEXT;
ALTER TABLE runs ADD COLUMN last_checkpoint TEXT;
ALTER TABLE runs ADD COLUMN stalled INTEGER;
ALTER TABLE runs ADD COLUMN lost_s REAL;
ALTER TABLE runs ADD COLUMN lost_gpu_hours REAL;
ALTER TABLE runs ADD COLUMN stalled_s REAL;
ALTER TABLE runs ADD COLUMN effective_goodput REAL;
ALTER TABLE runs ADD COLUMN wasted_s REAL;
ALTER TABLE runs ADD COLUMN stalled_rate REAL;
ALTER TABLE runs ADD COLUMN stalled_since INTEGER;
ALTER TABLE runs ADD COLUMN watched_until INTEGER;
ALTER TABLE runs ADD COLUMN stalls TEXT;
ALTER TABLE runs ADD COLUMN losses TEXT;
ALTER TABLE attempts ADD COLUMN lost_s REAL;
ALTER TABLE attempts ADD COLUMN lost_gpu_hours REAL;
ALTER TABLE feeds ADD COLUMN progress_read_time INTEGER;
ALTER TABLE changes ADD COLUMN stalled INTEGER;

CREATE TABLE reporters (
    serial INTEGER PRIMARY KEY, phase INTEGER NOT NULL, sort_time INTEGER NOT NULL,
    id TEXT NOT NULL, cluster INTEGER NOT NULL, status TEXT,
    start_time INTEGER, end_time INTEGER,
    inferred TEXT, reported_status TEXT, evidence TEXT,
    run_id TEXT,
    attempt_id TEXT,
    actor_id TEXT,
    feed TEXT,
    last_time INTEGER,
    digest TEXT,
    unwatched TEXT,
    history BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX reporters_by_id ON reporters (id, cluster);
CREATE INDEX reporters_by_time ON reporters (sort_time, id DESC);
CREATE INDEX reporters_by_cluster ON reporters (cluster, sort_time);
CREATE INDEX reporters_by_run_id ON reporters (run_id, cluster) WHERE run_id IS NOT NULL;
CREATE INDEX reporters_untied ON reporters (cluster, actor_id) WHERE run_id IS NULL;

CREATE TABLE series (
    serial INTEGER PRIMARY KEY, phase INTEGER NOT NULL, sort_time INTEGER NOT NULL,
    id TEXT NOT NULL, cluster INTEGER NOT NULL, status TEXT,
    start_time INTEGER, end_time INTEGER,
    inferred TEXT, reported_status TEXT, evidence TEXT,
    run_id TEXT,
    attempt_id TEXT,
    actor_id TEXT,
    name TEXT,
    count INTEGER,
    last_time INTEGER,
    trial_id TEXT,
    experiment TEXT,
    trial_folder TEXT,
    history BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX series_by_id ON series (id, cluster);
CREATE INDEX series_by_time ON series (sort_time, id DESC);
CREATE INDEX series_by_cluster ON series (cluster, sort_time);
CREATE INDEX series_by_run_id ON series (run_id, name) WHERE run_id IS NOT NULL;
CREATE INDEX series_by_trial_id ON series (trial_id, name) WHERE trial_id IS NOT NULL;
CREATE INDEX series_untied ON series (cluster, actor_id) WHERE run_id IS NULL AND actor_id IS NOT NULL;

CREATE TABLE checkpoints (
    serial INTEGER PRIMARY KEY, phase INTEGER NOT NULL, sort_time INTEGER NOT NULL,
    id TEXT NOT NULL, cluster INTEGER NOT NULL, status TEXT,
    start_time INTEGER, end_time INTEGER,
    inferred TEXT, reported_status TEXT, evidence TEXT,
    run_id TEXT,
    attempt_id TEXT,
    actor_id TEXT,
    step INTEGER,
    path TEXT,
    time INTEGER,
    metrics TEXT,
    source INTEGER,
    history BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX checkpoints_by_id ON checkpoints (id, cluster);
CREATE INDEX checkpoints_by_time ON checkpoints (sort_time, id DESC);
CREATE INDEX checkpoints_by_cluster ON checkpoints (cluster, sort_time);
CREATE INDEX checkpoints_by_run_id ON checkpoints (run_id, sort_time, cluster, attempt_id) WHERE run_id IS NOT NULL;
CREATE INDEX checkpoints_untied ON checkpoints (cluster, actor_id) WHERE run_id IS NULL;

-- See store/model/diagnosed.h.
ALTER TABLE runs ADD COLUMN failure_category TEXT;
ALTER TABLE runs ADD COLUMN failure_blame TEXT;
ALTER TABLE runs ADD COLUMN diagnosis_basis INTEGER;
ALTER TABLE runs ADD COLUMN diagnosis_rules INTEGER;
ALTER TABLE runs ADD COLUMN diagnosis_evidence INTEGER;
CREATE INDEX runs_by_category ON runs (failure_category, failure_blame)
    WHERE failure_category IS NOT NULL;
CREATE INDEX runs_by_signature ON runs (failure_signature, COALESCE(end_time, sort_time))
    WHERE failure_signature IS NOT NULL;

ALTER TABLE attempts ADD COLUMN failure_category TEXT;
ALTER TABLE attempts ADD COLUMN failure_blame TEXT;
ALTER TABLE attempts ADD COLUMN diagnosis_basis INTEGER;
ALTER TABLE attempts ADD COLUMN diagnosis_rules INTEGER;
ALTER TABLE attempts ADD COLUMN diagnosis_evidence INTEGER;
CREATE INDEX attempts_by_category ON attempts (failure_category, failure_blame)
    WHERE failure_category IS NOT NULL;
CREATE INDEX attempts_by_signature ON attempts (failure_signature, COALESCE(end_time, sort_time))
    WHERE failure_signature IS NOT NULL;

ALTER TABLE jobs ADD COLUMN failure_category TEXT;
ALTER TABLE jobs ADD COLUMN failure_blame TEXT;
ALTER TABLE jobs ADD COLUMN diagnosis_basis INTEGER;
ALTER TABLE jobs ADD COLUMN diagnosis_rules INTEGER;
ALTER TABLE jobs ADD COLUMN diagnosis_evidence INTEGER;
CREATE INDEX jobs_by_category ON jobs (failure_category, failure_blame)
    WHERE failure_category IS NOT NULL;
CREATE INDEX jobs_by_signature ON jobs (failure_signature, COALESCE(end_time, sort_time))
    WHERE failure_signature IS NOT NULL;

ALTER TABLE trials ADD COLUMN job_id TEXT;
ALTER TABLE trials ADD COLUMN folder TEXT;
ALTER TABLE trials ADD COLUMN status_detail TEXT;
ALTER TABLE trials ADD COLUMN experiment_heard_time INTEGER;
ALTER TABLE trials ADD COLUMN failure TEXT;
ALTER TABLE trials ADD COLUMN failure_cause TEXT;
ALTER TABLE trials ADD COLUMN failure_signature TEXT;
ALTER TABLE trials ADD COLUMN failure_category TEXT;
ALTER TABLE trials ADD COLUMN failure_blame TEXT;
ALTER TABLE trials ADD COLUMN diagnosis_basis INTEGER;
ALTER TABLE trials ADD COLUMN diagnosis_rules INTEGER;
ALTER TABLE trials ADD COLUMN diagnosis_evidence INTEGER;
INSERT INTO counters (kind, level, job, cluster, grouped, status, total)
    SELECT kind, 2, '', cluster, grouped, status, total FROM counters WHERE kind = 'trials' AND level = 1;
CREATE INDEX trials_by_job_id ON trials (job_id, cluster, sort_time);
CREATE INDEX trials_by_category ON trials (failure_category, failure_blame)
    WHERE failure_category IS NOT NULL;
CREATE INDEX trials_by_signature ON trials (failure_signature, COALESCE(end_time, sort_time))
    WHERE failure_signature IS NOT NULL;

-- `revision` counts the times that evidence came since it was queued. `cluster` is an id, since the
-- cluster may be deleted first.
CREATE TABLE pending_diagnoses (
    kind TEXT NOT NULL,
    cluster TEXT NOT NULL,
    id TEXT NOT NULL,
    due INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    PRIMARY KEY (kind, cluster, id)
) STRICT, WITHOUT ROWID;
CREATE INDEX pending_diagnoses_by_due ON pending_diagnoses (due);

CREATE TABLE datasets (
    serial INTEGER PRIMARY KEY, phase INTEGER NOT NULL, sort_time INTEGER NOT NULL,
    id TEXT NOT NULL, cluster INTEGER NOT NULL, status TEXT,
    start_time INTEGER, end_time INTEGER,
    inferred TEXT, reported_status TEXT, evidence TEXT,
    name TEXT,
    job_id TEXT,
    status_detail TEXT,
    execution_start_time INTEGER,
    listed_end_time INTEGER,
    progress INTEGER,
    total INTEGER,
    total_rows INTEGER,
    output_rows INTEGER,
    spilled_bytes INTEGER,
    peak_bytes INTEGER,
    metrics TEXT,
    data_context BLOB,
    operator_panels BLOB,
    failure TEXT,
    failure_cause TEXT,
    failure_signature TEXT,
    failure_category TEXT,
    failure_blame TEXT,
    diagnosis_basis INTEGER,
    diagnosis_rules INTEGER,
    diagnosis_evidence INTEGER,
    history BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX datasets_by_id ON datasets (id, cluster);
CREATE INDEX datasets_by_time ON datasets (sort_time, id DESC);
CREATE INDEX datasets_by_cluster ON datasets (cluster, sort_time);
CREATE INDEX datasets_by_status ON datasets (status, sort_time);
CREATE INDEX datasets_by_job_id ON datasets (job_id, cluster, sort_time);
CREATE INDEX datasets_by_name ON datasets (name, sort_time);
CREATE INDEX datasets_by_category ON datasets (failure_category, failure_blame)
    WHERE failure_category IS NOT NULL;
CREATE INDEX datasets_by_signature ON datasets (failure_signature, COALESCE(end_time, sort_time))
    WHERE failure_signature IS NOT NULL;
CREATE INDEX failed_datasets_by_job_id ON datasets (job_id, cluster) WHERE failure_cause IS NOT NULL;

CREATE TABLE operators (
    serial INTEGER PRIMARY KEY, phase INTEGER NOT NULL, sort_time INTEGER NOT NULL,
    id TEXT NOT NULL, cluster INTEGER NOT NULL, status TEXT,
    start_time INTEGER, end_time INTEGER,
    inferred TEXT, reported_status TEXT, evidence TEXT,
    name TEXT,
    dataset_id TEXT,
    job_id TEXT,
    position INTEGER,
    status_detail TEXT,
    inputs TEXT,
    sub_stages TEXT,
    schema TEXT,
    args BLOB,
    progress INTEGER,
    total INTEGER,
    total_rows INTEGER,
    output_rows INTEGER,
    spilled_bytes INTEGER,
    peak_bytes INTEGER,
    metrics TEXT,
    queued_blocks INTEGER,
    hanging_time INTEGER,
    hanging_message TEXT,
    high_memory_time INTEGER,
    high_memory_message TEXT,
    history BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX operators_by_id ON operators (id, cluster);
CREATE INDEX operators_by_time ON operators (sort_time, id DESC);
CREATE INDEX operators_by_cluster ON operators (cluster, sort_time);
CREATE INDEX operators_by_status ON operators (status, sort_time);
CREATE INDEX operators_by_job_id ON operators (job_id, cluster, sort_time);
CREATE INDEX operators_by_dataset_id ON operators (dataset_id, position);

ALTER TABLE tasks ADD COLUMN operator_id TEXT;
CREATE INDEX tasks_by_operator_id ON tasks (operator_id, sort_time) WHERE operator_id IS NOT NULL;

-- These find what was open at some time. See store/query/past.c.
CREATE INDEX runs_by_magnitude ON runs (
    (CASE WHEN phase = 0 THEN 0 WHEN end_time IS NOT NULL
     THEN length(CAST(end_time - sort_time AS TEXT)) WHEN start_time IS NOT NULL THEN 0 END),
    sort_time, end_time);
CREATE INDEX attempts_by_magnitude ON attempts (
    (CASE WHEN phase = 0 THEN 0 WHEN end_time IS NOT NULL
     THEN length(CAST(end_time - sort_time AS TEXT)) WHEN start_time IS NOT NULL THEN 0 END),
    sort_time, end_time);
CREATE INDEX workers_by_magnitude ON workers (
    (CASE WHEN phase = 0 THEN 0 WHEN end_time IS NOT NULL
     THEN length(CAST(end_time - sort_time AS TEXT)) WHEN start_time IS NOT NULL THEN 0 END),
    sort_time, end_time);
CREATE INDEX jobs_by_magnitude ON jobs (
    (CASE WHEN phase = 0 THEN 0 WHEN end_time IS NOT NULL
     THEN length(CAST(end_time - sort_time AS TEXT)) WHEN start_time IS NOT NULL THEN 0 END),
    sort_time, end_time);
CREATE INDEX actors_by_magnitude ON actors (
    (CASE WHEN phase = 0 THEN 0 WHEN end_time IS NOT NULL
     THEN length(CAST(end_time - sort_time AS TEXT)) WHEN start_time IS NOT NULL THEN 0 END),
    sort_time, end_time);
CREATE INDEX nodes_by_magnitude ON nodes (
    (CASE WHEN phase = 0 THEN 0 WHEN end_time IS NOT NULL
     THEN length(CAST(end_time - sort_time AS TEXT)) WHEN start_time IS NOT NULL THEN 0 END),
    sort_time, end_time);

-- The key's team is the one that counts, since it is there before the cluster's record and after.
ALTER TABLE cluster_keys ADD COLUMN team TEXT;
ALTER TABLE clusters ADD COLUMN team TEXT;
CREATE INDEX cluster_keys_by_team ON cluster_keys (team, key) WHERE team IS NOT NULL;
ALTER TABLE runs ADD COLUMN job_labels TEXT;
ALTER TABLE runs ADD COLUMN lost_resource_hours TEXT;

-- `serial` is raised by a revocation too, so the greatest tells whether any token has changed.
CREATE TABLE tokens (
    id TEXT PRIMARY KEY,
    serial INTEGER NOT NULL UNIQUE,
    hash TEXT NOT NULL,
    name TEXT NOT NULL,
    role TEXT NOT NULL,
    team TEXT,
    created_by TEXT NOT NULL,
    created_time INTEGER NOT NULL,
    expires INTEGER,
    last_used_time INTEGER,
    revoked_time INTEGER
) STRICT;

-- `events` has a comma on either side of each type.
CREATE TABLE webhooks (
    id TEXT PRIMARY KEY,
    url TEXT NOT NULL,
    events TEXT NOT NULL,
    filter TEXT,
    secret TEXT NOT NULL,
    format TEXT NOT NULL,
    dashboard_url TEXT NOT NULL,
    team TEXT,
    created_by TEXT NOT NULL,
    created_time INTEGER NOT NULL
) STRICT;

-- The outbox. `body` is null until it is written, and `due` once it is delivered or given up.
CREATE TABLE deliveries (
    serial INTEGER NOT NULL,
    webhook TEXT NOT NULL,
    type TEXT NOT NULL,
    cluster TEXT,
    record TEXT,
    time INTEGER NOT NULL,
    due INTEGER,
    attempts INTEGER NOT NULL,
    last_attempt_time INTEGER,
    response_status INTEGER,
    error TEXT,
    body TEXT,
    PRIMARY KEY (serial, webhook)
) STRICT;
CREATE INDEX deliveries_by_webhook ON deliveries (webhook, serial);
CREATE INDEX deliveries_to_write ON deliveries (due) WHERE body IS NULL;
CREATE INDEX deliveries_to_send ON deliveries (webhook, due) WHERE due IS NOT NULL AND body IS NOT NULL;

-- These find what failed in a span of time.
CREATE INDEX attempts_by_failure_time ON attempts (COALESCE(end_time, sort_time))
    WHERE failure_cause IS NOT NULL;
CREATE INDEX runs_by_failure_time ON runs (COALESCE(end_time, sort_time))
    WHERE failure_cause IS NOT NULL;
CREATE INDEX jobs_by_failure_time ON jobs (COALESCE(end_time, sort_time))
    WHERE failure_cause IS NOT NULL;

-- A search of runs looks here too.
CREATE INDEX attempts_with_detail ON attempts (run_id) WHERE status_detail IS NOT NULL;

-- store/write/upgrade.c then scrubs and analyses the records, in this same transaction.

ALTER TABLE attempts ADD COLUMN worker_resources TEXT COLLATE "C";
ALTER TABLE feeds ADD COLUMN error TEXT COLLATE "C";
ALTER TABLE feeds ADD COLUMN cluster_name TEXT COLLATE "C";
ALTER TABLE jobs ADD COLUMN entrypoint_resources TEXT COLLATE "C";
ALTER TABLE processes ADD COLUMN memory_used_bytes BIGINT;
ALTER TABLE placement_groups ADD COLUMN strategy TEXT COLLATE "C";
ALTER TABLE placement_groups ADD COLUMN ray_namespace TEXT COLLATE "C";
ALTER TABLE placement_groups ADD COLUMN creator_actor_id TEXT COLLATE "C";
ALTER TABLE placement_groups ADD COLUMN scheduling_state TEXT COLLATE "C";
ALTER TABLE placement_groups ADD COLUMN scheduling_attempt BIGINT;
ALTER TABLE placement_groups ADD COLUMN highest_retry_delay_ms FLOAT8;
ALTER TABLE placement_groups ADD COLUMN bundle_placements TEXT COLLATE "C";

CREATE TABLE earlier_reports (
    serial BIGINT PRIMARY KEY,
    kind TEXT COLLATE "C" NOT NULL,
    cluster BIGINT NOT NULL,
    id TEXT COLLATE "C" NOT NULL,
    reports BYTEA NOT NULL
);
CREATE INDEX earlier_reports_by_id ON earlier_reports (id, cluster);

CREATE TABLE sweeps (
    kind TEXT COLLATE "C" NOT NULL,
    cluster BIGINT NOT NULL,
    link BIGINT NOT NULL,
    evidence TEXT COLLATE "C" NOT NULL,
    due BIGINT NOT NULL,
    after_time BIGINT NOT NULL,
    after_serial BIGINT NOT NULL,
    PRIMARY KEY (kind, cluster, link, evidence)
);

CREATE INDEX failed_attempts_by_end
    ON attempts (cluster, COALESCE(end_time, 9223372036854775807), sort_time)
    WHERE failure_cause IS NOT NULL;

-- The last change that was trimmed from the log, of each kind and cluster. A listener has lost
-- nothing unless it asks for one of these that is after its cursor.
CREATE TABLE trimmed_changes (
    kind TEXT COLLATE "C" NOT NULL,
    cluster BIGINT NOT NULL,
    serial BIGINT NOT NULL,
    PRIMARY KEY (kind, cluster)
);

-- What was trimmed before now could have been of any kind, which '' stands for.
INSERT INTO trimmed_changes (kind, cluster, serial)
SELECT '', key, (SELECT min(serial) - 1 FROM changes) FROM cluster_keys
WHERE (SELECT min(serial) FROM changes) > 1;

CREATE TABLE logs (
    serial BIGINT PRIMARY KEY, phase BIGINT NOT NULL, sort_time BIGINT NOT NULL,
    id TEXT COLLATE "C" NOT NULL, cluster BIGINT NOT NULL, status TEXT COLLATE "C",
    start_time BIGINT, end_time BIGINT,
    inferred TEXT COLLATE "C", reported_status TEXT COLLATE "C", evidence TEXT COLLATE "C",
    file TEXT COLLATE "C",
    source TEXT COLLATE "C",
    stream TEXT COLLATE "C",
    node_id TEXT COLLATE "C",
    job_id TEXT COLLATE "C",
    run_id TEXT COLLATE "C",
    attempt_id TEXT COLLATE "C",
    world_rank BIGINT,
    actor_id TEXT COLLATE "C",
    worker_id TEXT COLLATE "C",
    submission_id TEXT COLLATE "C",
    pid BIGINT,
    last_write_time BIGINT,
    bookmark TEXT COLLATE "C",
    size BIGINT,
    line_count BIGINT,
    dropped_bytes BIGINT,
    text_bytes BIGINT,
    stored_bytes BIGINT,
    first_line_time BIGINT,
    last_line_time BIGINT,
    paired_lines BIGINT,
    small_chunks BIGINT,
    ends_open BIGINT,
    history BYTEA NOT NULL
);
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

CREATE TABLE chunks (
    owner TEXT COLLATE "C" NOT NULL,
    cluster BIGINT NOT NULL,
    position BIGINT NOT NULL,
    count BIGINT NOT NULL,
    type BIGINT NOT NULL,
    source_offset BIGINT NOT NULL,
    source_size BIGINT NOT NULL,
    size BIGINT NOT NULL,
    dropped_bytes BIGINT NOT NULL,
    stored_bytes BIGINT NOT NULL,
    first_time BIGINT NOT NULL,
    last_time BIGINT NOT NULL,
    object TEXT COLLATE "C", -- holds the data, if that is not here
    filter BYTEA NOT NULL,
    marks BYTEA NOT NULL,
    data BYTEA NOT NULL
);
CREATE UNIQUE INDEX chunks_by_owner ON chunks (owner, cluster, position);
CREATE INDEX chunks_to_offload ON chunks (owner, cluster, position)
    WHERE type = 0 AND object IS NULL AND stored_bytes >= 2048;

-- Objects that no chunk has, to be deleted once they are due. One is listed before it is uploaded.
CREATE TABLE spare_objects (
    name TEXT COLLATE "C" PRIMARY KEY,
    due BIGINT NOT NULL
);
ALTER TABLE chunks ALTER filter SET STORAGE EXTERNAL, ALTER data SET STORAGE EXTERNAL;

-- How far a log was read for Ray Train's reports, where its text is not kept.
ALTER TABLE bookmarks ADD COLUMN bookmark TEXT COLLATE "C";

CREATE TABLE pairings (
    owner TEXT COLLATE "C" NOT NULL,
    cluster BIGINT NOT NULL,
    counterpart TEXT COLLATE "C" NOT NULL,
    line BIGINT NOT NULL,
    counterpart_line BIGINT NOT NULL,
    counterpart_part BIGINT NOT NULL,
    time BIGINT NOT NULL,
    runs BYTEA NOT NULL
);
CREATE UNIQUE INDEX pairings_by_owner ON pairings (owner, cluster, counterpart, line);
CREATE INDEX pairings_by_counterpart ON pairings (counterpart);

ALTER TABLE runs ADD COLUMN last_step BIGINT;
ALTER TABLE runs ADD COLUMN last_progress_time BIGINT;
ALTER TABLE runs ADD COLUMN last_metrics TEXT COLLATE "C";
ALTER TABLE runs ADD COLUMN last_checkpoint TEXT COLLATE "C";
ALTER TABLE runs ADD COLUMN stalled BIGINT;
ALTER TABLE runs ADD COLUMN lost_s FLOAT8;
ALTER TABLE runs ADD COLUMN lost_gpu_hours FLOAT8;
ALTER TABLE runs ADD COLUMN stalled_s FLOAT8;
ALTER TABLE runs ADD COLUMN effective_goodput FLOAT8;
ALTER TABLE runs ADD COLUMN wasted_s FLOAT8;
ALTER TABLE runs ADD COLUMN stalled_rate FLOAT8;
ALTER TABLE runs ADD COLUMN stalled_since BIGINT;
ALTER TABLE runs ADD COLUMN watched_until BIGINT;
ALTER TABLE runs ADD COLUMN stalls TEXT COLLATE "C";
ALTER TABLE runs ADD COLUMN losses TEXT COLLATE "C";
ALTER TABLE attempts ADD COLUMN lost_s FLOAT8;
ALTER TABLE attempts ADD COLUMN lost_gpu_hours FLOAT8;
ALTER TABLE feeds ADD COLUMN progress_read_time BIGINT;
ALTER TABLE changes ADD COLUMN stalled BIGINT;

CREATE TABLE reporters (
    serial BIGINT PRIMARY KEY, phase BIGINT NOT NULL, sort_time BIGINT NOT NULL,
    id TEXT COLLATE "C" NOT NULL, cluster BIGINT NOT NULL, status TEXT COLLATE "C",
    start_time BIGINT, end_time BIGINT,
    inferred TEXT COLLATE "C", reported_status TEXT COLLATE "C", evidence TEXT COLLATE "C",
    run_id TEXT COLLATE "C",
    attempt_id TEXT COLLATE "C",
    actor_id TEXT COLLATE "C",
    feed TEXT COLLATE "C",
    last_time BIGINT,
    digest TEXT COLLATE "C",
    unwatched TEXT COLLATE "C",
    history BYTEA NOT NULL
);
CREATE UNIQUE INDEX reporters_by_id ON reporters (id, cluster);
CREATE INDEX reporters_by_time ON reporters (sort_time, id DESC);
CREATE INDEX reporters_by_cluster ON reporters (cluster, sort_time);
CREATE INDEX reporters_by_run_id ON reporters (run_id, cluster) WHERE run_id IS NOT NULL;
CREATE INDEX reporters_untied ON reporters (cluster, actor_id) WHERE run_id IS NULL;

CREATE TABLE series (
    serial BIGINT PRIMARY KEY, phase BIGINT NOT NULL, sort_time BIGINT NOT NULL,
    id TEXT COLLATE "C" NOT NULL, cluster BIGINT NOT NULL, status TEXT COLLATE "C",
    start_time BIGINT, end_time BIGINT,
    inferred TEXT COLLATE "C", reported_status TEXT COLLATE "C", evidence TEXT COLLATE "C",
    run_id TEXT COLLATE "C",
    attempt_id TEXT COLLATE "C",
    actor_id TEXT COLLATE "C",
    name TEXT COLLATE "C",
    count BIGINT,
    last_time BIGINT,
    trial_id TEXT COLLATE "C",
    experiment TEXT COLLATE "C",
    trial_folder TEXT COLLATE "C",
    history BYTEA NOT NULL
);
CREATE UNIQUE INDEX series_by_id ON series (id, cluster);
CREATE INDEX series_by_time ON series (sort_time, id DESC);
CREATE INDEX series_by_cluster ON series (cluster, sort_time);
CREATE INDEX series_by_run_id ON series (run_id, name) WHERE run_id IS NOT NULL;
CREATE INDEX series_by_trial_id ON series (trial_id, name) WHERE trial_id IS NOT NULL;
CREATE INDEX series_untied ON series (cluster, actor_id) WHERE run_id IS NULL AND actor_id IS NOT NULL;

CREATE TABLE checkpoints (
    serial BIGINT PRIMARY KEY, phase BIGINT NOT NULL, sort_time BIGINT NOT NULL,
    id TEXT COLLATE "C" NOT NULL, cluster BIGINT NOT NULL, status TEXT COLLATE "C",
    start_time BIGINT, end_time BIGINT,
    inferred TEXT COLLATE "C", reported_status TEXT COLLATE "C", evidence TEXT COLLATE "C",
    run_id TEXT COLLATE "C",
    attempt_id TEXT COLLATE "C",
    actor_id TEXT COLLATE "C",
    step BIGINT,
    path TEXT COLLATE "C",
    time BIGINT,
    metrics TEXT COLLATE "C",
    source BIGINT,
    history BYTEA NOT NULL
);
CREATE UNIQUE INDEX checkpoints_by_id ON checkpoints (id, cluster);
CREATE INDEX checkpoints_by_time ON checkpoints (sort_time, id DESC);
CREATE INDEX checkpoints_by_cluster ON checkpoints (cluster, sort_time);
CREATE INDEX checkpoints_by_run_id ON checkpoints (run_id, sort_time, cluster, attempt_id) WHERE run_id IS NOT NULL;
CREATE INDEX checkpoints_untied ON checkpoints (cluster, actor_id) WHERE run_id IS NULL;

-- As member_find() and member_key() in store/model/members.h.
CREATE FUNCTION member_find(object JSON, name TEXT) RETURNS JSON
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    member JSON := object -> name;
    part RECORD;
BEGIN
    IF member IS NOT NULL OR name !~ '[./]' OR json_typeof(object) <> 'object' THEN
        RETURN member;
    END IF;
    FOR part IN SELECT key, value FROM json_each(object)
                WHERE left(name, length(key) + 1) IN (key || '.', key || '/') LOOP
        member := member_find(part.value, substr(name, length(part.key) + 2));
        EXIT WHEN member IS NOT NULL;
    END LOOP;
    RETURN member;
END $$;

CREATE FUNCTION member_key(document TEXT, root TEXT, name TEXT) RETURNS TEXT
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    object JSON := CASE root WHEN '' THEN CAST(document AS JSON) ELSE CAST(document AS JSON) -> root END;
    member JSON := member_find(object, name);
    spelling TEXT := CAST(member AS TEXT);
    bits BIT(64);
BEGIN
    IF member IS NULL OR spelling IN ('null', '"NaN"') THEN
        RETURN NULL;
    ELSIF json_typeof(member) <> 'number' AND spelling NOT IN ('"Infinity"', '"-Infinity"') THEN
        RETURN 's' || spelling;
    END IF;
    bits := CAST('x' || encode(float8send(CAST(btrim(spelling, '"') AS FLOAT8) + 0), 'hex') AS BIT(64));
    bits := CASE get_bit(bits, 0) WHEN 1 THEN ~bits ELSE set_bit(bits, 0, 1) END;
    RETURN 'n' || lpad(to_hex(CAST(bits AS BIGINT)), 16, '0');
END $$;

ALTER TABLE runs ADD COLUMN failure_category TEXT COLLATE "C";
ALTER TABLE runs ADD COLUMN failure_blame TEXT COLLATE "C";
ALTER TABLE runs ADD COLUMN diagnosis_basis BIGINT;
ALTER TABLE runs ADD COLUMN diagnosis_rules BIGINT;
ALTER TABLE runs ADD COLUMN diagnosis_evidence BIGINT;
CREATE INDEX runs_by_category ON runs (failure_category, failure_blame)
    WHERE failure_category IS NOT NULL;
CREATE INDEX runs_by_signature ON runs (failure_signature, COALESCE(end_time, sort_time))
    WHERE failure_signature IS NOT NULL;

ALTER TABLE attempts ADD COLUMN failure_category TEXT COLLATE "C";
ALTER TABLE attempts ADD COLUMN failure_blame TEXT COLLATE "C";
ALTER TABLE attempts ADD COLUMN diagnosis_basis BIGINT;
ALTER TABLE attempts ADD COLUMN diagnosis_rules BIGINT;
ALTER TABLE attempts ADD COLUMN diagnosis_evidence BIGINT;
CREATE INDEX attempts_by_category ON attempts (failure_category, failure_blame)
    WHERE failure_category IS NOT NULL;
CREATE INDEX attempts_by_signature ON attempts (failure_signature, COALESCE(end_time, sort_time))
    WHERE failure_signature IS NOT NULL;

ALTER TABLE jobs ADD COLUMN failure_category TEXT COLLATE "C";
ALTER TABLE jobs ADD COLUMN failure_blame TEXT COLLATE "C";
ALTER TABLE jobs ADD COLUMN diagnosis_basis BIGINT;
ALTER TABLE jobs ADD COLUMN diagnosis_rules BIGINT;
ALTER TABLE jobs ADD COLUMN diagnosis_evidence BIGINT;
CREATE INDEX jobs_by_category ON jobs (failure_category, failure_blame)
    WHERE failure_category IS NOT NULL;
CREATE INDEX jobs_by_signature ON jobs (failure_signature, COALESCE(end_time, sort_time))
    WHERE failure_signature IS NOT NULL;

ALTER TABLE trials ADD COLUMN job_id TEXT COLLATE "C";
ALTER TABLE trials ADD COLUMN folder TEXT COLLATE "C";
ALTER TABLE trials ADD COLUMN status_detail TEXT COLLATE "C";
ALTER TABLE trials ADD COLUMN experiment_heard_time BIGINT;
ALTER TABLE trials ADD COLUMN failure TEXT COLLATE "C";
ALTER TABLE trials ADD COLUMN failure_cause TEXT COLLATE "C";
ALTER TABLE trials ADD COLUMN failure_signature TEXT COLLATE "C";
ALTER TABLE trials ADD COLUMN failure_category TEXT COLLATE "C";
ALTER TABLE trials ADD COLUMN failure_blame TEXT COLLATE "C";
ALTER TABLE trials ADD COLUMN diagnosis_basis BIGINT;
ALTER TABLE trials ADD COLUMN diagnosis_rules BIGINT;
ALTER TABLE trials ADD COLUMN diagnosis_evidence BIGINT;
INSERT INTO counters (kind, level, job, cluster, grouped, status, total)
    SELECT kind, 2, '', cluster, grouped, status, total FROM counters WHERE kind = 'trials' AND level = 1;
CREATE INDEX trials_by_job_id ON trials (job_id, cluster, sort_time);
CREATE INDEX trials_by_category ON trials (failure_category, failure_blame)
    WHERE failure_category IS NOT NULL;
CREATE INDEX trials_by_signature ON trials (failure_signature, COALESCE(end_time, sort_time))
    WHERE failure_signature IS NOT NULL;

CREATE TABLE pending_diagnoses (
    kind TEXT COLLATE "C" NOT NULL,
    cluster TEXT COLLATE "C" NOT NULL,
    id TEXT COLLATE "C" NOT NULL,
    due BIGINT NOT NULL,
    revision BIGINT NOT NULL,
    PRIMARY KEY (kind, cluster, id)
);
CREATE INDEX pending_diagnoses_by_due ON pending_diagnoses (due);

CREATE TABLE datasets (
    serial BIGINT PRIMARY KEY, phase BIGINT NOT NULL, sort_time BIGINT NOT NULL,
    id TEXT COLLATE "C" NOT NULL, cluster BIGINT NOT NULL, status TEXT COLLATE "C",
    start_time BIGINT, end_time BIGINT,
    inferred TEXT COLLATE "C", reported_status TEXT COLLATE "C", evidence TEXT COLLATE "C",
    name TEXT COLLATE "C",
    job_id TEXT COLLATE "C",
    status_detail TEXT COLLATE "C",
    execution_start_time BIGINT,
    listed_end_time BIGINT,
    progress BIGINT,
    total BIGINT,
    total_rows BIGINT,
    output_rows BIGINT,
    spilled_bytes BIGINT,
    peak_bytes BIGINT,
    metrics TEXT COLLATE "C",
    data_context BYTEA,
    operator_panels BYTEA,
    failure TEXT COLLATE "C",
    failure_cause TEXT COLLATE "C",
    failure_signature TEXT COLLATE "C",
    failure_category TEXT COLLATE "C",
    failure_blame TEXT COLLATE "C",
    diagnosis_basis BIGINT,
    diagnosis_rules BIGINT,
    diagnosis_evidence BIGINT,
    history BYTEA NOT NULL
);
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
    serial BIGINT PRIMARY KEY, phase BIGINT NOT NULL, sort_time BIGINT NOT NULL,
    id TEXT COLLATE "C" NOT NULL, cluster BIGINT NOT NULL, status TEXT COLLATE "C",
    start_time BIGINT, end_time BIGINT,
    inferred TEXT COLLATE "C", reported_status TEXT COLLATE "C", evidence TEXT COLLATE "C",
    name TEXT COLLATE "C",
    dataset_id TEXT COLLATE "C",
    job_id TEXT COLLATE "C",
    position BIGINT,
    status_detail TEXT COLLATE "C",
    inputs TEXT COLLATE "C",
    sub_stages TEXT COLLATE "C",
    schema TEXT COLLATE "C",
    args BYTEA,
    progress BIGINT,
    total BIGINT,
    total_rows BIGINT,
    output_rows BIGINT,
    spilled_bytes BIGINT,
    peak_bytes BIGINT,
    metrics TEXT COLLATE "C",
    queued_blocks BIGINT,
    hanging_time BIGINT,
    hanging_message TEXT COLLATE "C",
    high_memory_time BIGINT,
    high_memory_message TEXT COLLATE "C",
    history BYTEA NOT NULL
);
CREATE UNIQUE INDEX operators_by_id ON operators (id, cluster);
CREATE INDEX operators_by_time ON operators (sort_time, id DESC);
CREATE INDEX operators_by_cluster ON operators (cluster, sort_time);
CREATE INDEX operators_by_status ON operators (status, sort_time);
CREATE INDEX operators_by_job_id ON operators (job_id, cluster, sort_time);
CREATE INDEX operators_by_dataset_id ON operators (dataset_id, position);

ALTER TABLE tasks ADD COLUMN operator_id TEXT COLLATE "C";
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
ALTER TABLE cluster_keys ADD COLUMN team TEXT COLLATE "C";
ALTER TABLE clusters ADD COLUMN team TEXT COLLATE "C";
CREATE INDEX cluster_keys_by_team ON cluster_keys (team, key) WHERE team IS NOT NULL;
ALTER TABLE runs ADD COLUMN job_labels TEXT COLLATE "C";
ALTER TABLE runs ADD COLUMN lost_resource_hours TEXT COLLATE "C";

-- `serial` is raised by a revocation too, so the greatest tells whether any token has changed.
CREATE TABLE tokens (
    id TEXT COLLATE "C" PRIMARY KEY,
    serial BIGINT NOT NULL UNIQUE,
    hash TEXT COLLATE "C" NOT NULL,
    name TEXT COLLATE "C" NOT NULL,
    role TEXT COLLATE "C" NOT NULL,
    team TEXT COLLATE "C",
    created_by TEXT COLLATE "C" NOT NULL,
    created_time BIGINT NOT NULL,
    expires BIGINT,
    last_used_time BIGINT,
    revoked_time BIGINT
);

-- `events` has a comma on either side of each type.
CREATE TABLE webhooks (
    id TEXT COLLATE "C" PRIMARY KEY,
    url TEXT COLLATE "C" NOT NULL,
    events TEXT COLLATE "C" NOT NULL,
    filter TEXT COLLATE "C",
    secret TEXT COLLATE "C" NOT NULL,
    format TEXT COLLATE "C" NOT NULL,
    dashboard_url TEXT COLLATE "C" NOT NULL,
    team TEXT COLLATE "C",
    created_by TEXT COLLATE "C" NOT NULL,
    created_time BIGINT NOT NULL
);

-- The outbox. `body` is null until it is written, and `due` once it is delivered or given up.
CREATE TABLE deliveries (
    serial BIGINT NOT NULL,
    webhook TEXT COLLATE "C" NOT NULL,
    type TEXT COLLATE "C" NOT NULL,
    cluster TEXT COLLATE "C",
    record TEXT COLLATE "C",
    time BIGINT NOT NULL,
    due BIGINT,
    attempts BIGINT NOT NULL,
    last_attempt_time BIGINT,
    response_status BIGINT,
    error TEXT COLLATE "C",
    body TEXT COLLATE "C",
    PRIMARY KEY (serial, webhook)
);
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

-- As SQLite's, for a pattern in lower case. There it is quicker than lower().
CREATE FUNCTION "like"(pattern TEXT, subject TEXT, escape_with TEXT) RETURNS BOOLEAN
    LANGUAGE SQL IMMUTABLE PARALLEL SAFE
    RETURN lower(subject COLLATE "C") LIKE pattern ESCAPE escape_with;

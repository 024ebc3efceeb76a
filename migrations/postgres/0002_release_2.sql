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
CREATE INDEX workers_by_process ON workers (substr(log_file_path, length(log_file_path) - 59, 56))
    WHERE log_file_path IS NOT NULL;
CREATE INDEX runs_by_process
    ON runs (substr(controller_log_file_path, length(controller_log_file_path) - 59, 56))
    WHERE controller_log_file_path IS NOT NULL;
CREATE INDEX actors_by_process ON actors (substr(worker_id, 1, 8)) WHERE worker_id IS NOT NULL;
CREATE INDEX workers_by_pid ON workers (substr(node_id, 1, 8), pid) WHERE pid IS NOT NULL;
CREATE INDEX actors_by_pid ON actors (substr(node_id, 1, 8), pid) WHERE pid IS NOT NULL;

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
    filter BYTEA NOT NULL,
    marks BYTEA NOT NULL,
    data BYTEA NOT NULL
);
CREATE UNIQUE INDEX chunks_by_owner ON chunks (owner, cluster, position);
ALTER TABLE chunks ALTER filter SET STORAGE EXTERNAL, ALTER data SET STORAGE EXTERNAL;

CREATE TABLE pairings (
    owner TEXT COLLATE "C" NOT NULL,
    cluster BIGINT NOT NULL,
    twin TEXT COLLATE "C" NOT NULL,
    line BIGINT NOT NULL,
    twin_line BIGINT NOT NULL,
    twin_part BIGINT NOT NULL,
    time BIGINT NOT NULL,
    runs BYTEA NOT NULL
);
CREATE UNIQUE INDEX pairings_by_owner ON pairings (owner, cluster, twin, line);
CREATE INDEX pairings_by_twin ON pairings (twin);

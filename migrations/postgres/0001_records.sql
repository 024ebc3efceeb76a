-- The tables of the SQLite migration with this name, which explains them. All text is compared and
-- sorted by its bytes, as it is there, whatever the database's locale.
--
-- An index with NULLS FIRST is for reading backwards, largest first: nulls must then come last.

CREATE TABLE runledger_schema (version BIGINT NOT NULL);
INSERT INTO runledger_schema VALUES (0);

-- Two things that SQLite has built in, so that both engines take the same queries: a unary plus that
-- keeps a column's indexes out of a plan, and the members of a JSON object that is held as text.
CREATE FUNCTION unindexed(TEXT) RETURNS TEXT LANGUAGE SQL IMMUTABLE PARALLEL SAFE RETURN $1 || '';
CREATE OPERATOR + (RIGHTARG = TEXT, FUNCTION = unindexed);
CREATE FUNCTION json_each(TEXT) RETURNS TABLE (key TEXT, value TEXT) LANGUAGE SQL IMMUTABLE
    PARALLEL SAFE AS 'SELECT * FROM json_each_text(CAST($1 AS JSON))';

CREATE TABLE cluster_keys (
    key BIGINT PRIMARY KEY,
    id TEXT COLLATE "C" NOT NULL UNIQUE,
    pruned_until BIGINT,
    tasks_pruned_until BIGINT
);

CREATE TABLE clusters (
    serial BIGINT PRIMARY KEY, phase BIGINT NOT NULL, sort_time BIGINT NOT NULL,
    id TEXT COLLATE "C" NOT NULL, cluster BIGINT NOT NULL, status TEXT COLLATE "C",
    start_time BIGINT, end_time BIGINT,
    inferred TEXT COLLATE "C", reported_status TEXT COLLATE "C", evidence TEXT COLLATE "C",
    name TEXT COLLATE "C",
    last_event_time BIGINT,
    ray_version TEXT COLLATE "C",
    ray_commit TEXT COLLATE "C",
    history BYTEA NOT NULL
);
CREATE UNIQUE INDEX clusters_by_id ON clusters (id, cluster);
CREATE INDEX clusters_by_time ON clusters (sort_time, id DESC);
CREATE INDEX clusters_by_name ON clusters (name);

CREATE TABLE nodes (
    serial BIGINT PRIMARY KEY, phase BIGINT NOT NULL, sort_time BIGINT NOT NULL,
    id TEXT COLLATE "C" NOT NULL, cluster BIGINT NOT NULL, status TEXT COLLATE "C",
    start_time BIGINT, end_time BIGINT,
    inferred TEXT COLLATE "C", reported_status TEXT COLLATE "C", evidence TEXT COLLATE "C",
    node_ip TEXT COLLATE "C",
    node_name TEXT COLLATE "C",
    is_head_node BIGINT,
    state_message TEXT COLLATE "C",
    resources_total TEXT COLLATE "C",
    labels TEXT COLLATE "C",
    death_info TEXT COLLATE "C",
    hostname TEXT COLLATE "C",
    history BYTEA NOT NULL
);
CREATE UNIQUE INDEX nodes_by_id ON nodes (id, cluster);
CREATE INDEX nodes_by_time ON nodes (sort_time, id DESC);
CREATE INDEX nodes_by_cluster ON nodes (cluster, sort_time, id DESC);
CREATE INDEX nodes_heads ON nodes (cluster, phase) WHERE is_head_node = 1;

CREATE TABLE drivers (
    serial BIGINT PRIMARY KEY, phase BIGINT NOT NULL, sort_time BIGINT NOT NULL,
    id TEXT COLLATE "C" NOT NULL, cluster BIGINT NOT NULL, status TEXT COLLATE "C",
    start_time BIGINT, end_time BIGINT,
    inferred TEXT COLLATE "C", reported_status TEXT COLLATE "C", evidence TEXT COLLATE "C",
    job TEXT COLLATE "C",
    submission_id TEXT COLLATE "C",
    driver_pid BIGINT,
    driver_ip_address TEXT COLLATE "C",
    entrypoint TEXT COLLATE "C",
    metadata TEXT COLLATE "C",
    runtime_env TEXT COLLATE "C",
    runtime_env_info BYTEA,
    driver_node_id TEXT COLLATE "C",
    history BYTEA NOT NULL
);
CREATE UNIQUE INDEX drivers_by_id ON drivers (id, cluster);
CREATE INDEX drivers_by_cluster ON drivers (cluster, sort_time);
CREATE INDEX drivers_by_job ON drivers (job, cluster);

CREATE TABLE jobs (
    serial BIGINT PRIMARY KEY, phase BIGINT NOT NULL, sort_time BIGINT NOT NULL,
    id TEXT COLLATE "C" NOT NULL, cluster BIGINT NOT NULL, status TEXT COLLATE "C",
    start_time BIGINT, end_time BIGINT,
    inferred TEXT COLLATE "C", reported_status TEXT COLLATE "C", evidence TEXT COLLATE "C",
    type TEXT COLLATE "C",
    submission_id TEXT COLLATE "C",
    job_id TEXT COLLATE "C",
    job_ids TEXT COLLATE "C",
    entrypoint TEXT COLLATE "C",
    message TEXT COLLATE "C",
    error_type TEXT COLLATE "C",
    driver_exit_code BIGINT,
    driver_pid BIGINT,
    driver_ip_address TEXT COLLATE "C",
    driver_node_id TEXT COLLATE "C",
    driver_agent_http_address TEXT COLLATE "C",
    metadata TEXT COLLATE "C",
    runtime_env TEXT COLLATE "C",
    failure TEXT COLLATE "C",
    failure_cause TEXT COLLATE "C",
    failure_signature TEXT COLLATE "C",
    history BYTEA NOT NULL
);
CREATE UNIQUE INDEX jobs_by_id ON jobs (id, cluster);
CREATE INDEX jobs_by_time ON jobs (sort_time, id DESC);
CREATE INDEX jobs_by_cluster ON jobs (cluster, sort_time, id DESC);
CREATE INDEX jobs_by_status ON jobs (status, sort_time, id DESC);
CREATE INDEX jobs_that_are_open ON jobs (sort_time) WHERE phase = 0;
CREATE INDEX jobs_by_span ON jobs ((end_time - sort_time));
CREATE INDEX jobs_by_duration ON jobs
    ((CASE WHEN end_time < start_time THEN 0 ELSE end_time - start_time END / CAST(1e9 AS FLOAT))
     NULLS FIRST);

CREATE TABLE actors (
    serial BIGINT PRIMARY KEY, phase BIGINT NOT NULL, sort_time BIGINT NOT NULL,
    id TEXT COLLATE "C" NOT NULL, cluster BIGINT NOT NULL, status TEXT COLLATE "C",
    start_time BIGINT, end_time BIGINT,
    inferred TEXT COLLATE "C", reported_status TEXT COLLATE "C", evidence TEXT COLLATE "C",
    class_name TEXT COLLATE "C",
    name TEXT COLLATE "C",
    job_id TEXT COLLATE "C",
    node_id TEXT COLLATE "C",
    pid BIGINT,
    placement_group_id TEXT COLLATE "C",
    ray_namespace TEXT COLLATE "C",
    is_detached BIGINT,
    repr_name TEXT COLLATE "C",
    num_restarts BIGINT,
    exit_detail TEXT COLLATE "C",
    required_resources BYTEA,
    labels TEXT COLLATE "C",
    label_selector TEXT COLLATE "C",
    serialized_runtime_env BYTEA,
    death_cause BYTEA,
    worker_id TEXT COLLATE "C",
    ip_address TEXT COLLATE "C",
    port BIGINT,
    call_site TEXT COLLATE "C",
    history BYTEA NOT NULL
);
CREATE UNIQUE INDEX actors_by_id ON actors (id, cluster);
CREATE INDEX actors_by_time ON actors (sort_time, id DESC);
CREATE INDEX actors_by_cluster ON actors (cluster, sort_time);
CREATE INDEX actors_by_status ON actors (status, sort_time);
CREATE INDEX actors_by_class_name ON actors (class_name, sort_time);
CREATE INDEX actors_of_class_by_id ON actors (class_name, cluster, id);
CREATE INDEX actors_by_job_id ON actors (job_id, cluster, sort_time);
CREATE INDEX actors_by_node_id ON actors (substr(node_id, 1, 8), sort_time);

CREATE TABLE runs (
    serial BIGINT PRIMARY KEY, phase BIGINT NOT NULL, sort_time BIGINT NOT NULL,
    id TEXT COLLATE "C" NOT NULL, cluster BIGINT NOT NULL, status TEXT COLLATE "C",
    start_time BIGINT, end_time BIGINT,
    inferred TEXT COLLATE "C", reported_status TEXT COLLATE "C", evidence TEXT COLLATE "C",
    name TEXT COLLATE "C",
    job_id TEXT COLLATE "C",
    controller_actor_id TEXT COLLATE "C",
    status_detail TEXT COLLATE "C",
    labels TEXT COLLATE "C",
    lease_s FLOAT8,
    heartbeat_time BIGINT,
    ray_train_version BIGINT,
    schema_version BIGINT,
    controller_log_file_path TEXT COLLATE "C",
    datasets TEXT COLLATE "C",
    framework_versions TEXT COLLATE "C",
    run_settings TEXT COLLATE "C",
    train_run_panels BYTEA,
    train_worker_panels BYTEA,
    failure TEXT COLLATE "C",
    failure_cause TEXT COLLATE "C",
    failure_signature TEXT COLLATE "C",
    restarts BIGINT,
    goodput FLOAT8,
    initializing_s FLOAT8,
    scheduling_s FLOAT8,
    running_s FLOAT8,
    restarting_s FLOAT8,
    gpus FLOAT8,
    gpu_hours FLOAT8,
    cpu_hours FLOAT8,
    resource_hours TEXT COLLATE "C",
    failed_gpu_hours FLOAT8,
    failed_cpu_hours FLOAT8,
    failed_resource_hours TEXT COLLATE "C",
    worker_group_start_total_time_s FLOAT8,
    worker_group_shutdown_total_time_s FLOAT8,
    counted_until BIGINT,
    initializing_rate FLOAT8,
    scheduling_rate FLOAT8,
    running_rate FLOAT8,
    restarting_rate FLOAT8,
    gpu_rate FLOAT8,
    cpu_rate FLOAT8,
    resource_rate TEXT COLLATE "C",
    history BYTEA NOT NULL
);
CREATE UNIQUE INDEX runs_by_id ON runs (id, cluster);
CREATE INDEX runs_by_time ON runs (sort_time, id DESC);
CREATE INDEX runs_by_cluster ON runs (cluster, sort_time);
CREATE INDEX runs_by_status ON runs (status, sort_time);
CREATE INDEX runs_by_end ON runs (end_time NULLS FIRST);
CREATE INDEX runs_by_name ON runs (name, sort_time);
CREATE INDEX runs_in_name_order ON runs (name, id);
CREATE INDEX runs_by_job_id ON runs (job_id, cluster, sort_time);
CREATE INDEX runs_by_controller_actor_id ON runs (controller_actor_id);
CREATE INDEX runs_that_are_open ON runs (sort_time) WHERE phase = 0;
CREATE INDEX runs_by_span ON runs ((end_time - sort_time));
CREATE INDEX runs_by_duration ON runs
    ((CASE WHEN end_time < start_time THEN 0 ELSE end_time - start_time END / CAST(1e9 AS FLOAT))
     NULLS FIRST);
CREATE INDEX runs_by_gpu_hours ON runs (gpu_hours NULLS FIRST);

CREATE TABLE attempts (
    serial BIGINT PRIMARY KEY, phase BIGINT NOT NULL, sort_time BIGINT NOT NULL,
    id TEXT COLLATE "C" NOT NULL, cluster BIGINT NOT NULL, status TEXT COLLATE "C",
    start_time BIGINT, end_time BIGINT,
    inferred TEXT COLLATE "C", reported_status TEXT COLLATE "C", evidence TEXT COLLATE "C",
    run_id TEXT COLLATE "C",
    status_detail TEXT COLLATE "C",
    ray_train_version BIGINT,
    schema_version BIGINT,
    resources TEXT COLLATE "C",
    worker_group_start_time_s FLOAT8,
    worker_group_shutdown_time_s FLOAT8,
    failure TEXT COLLATE "C",
    failure_cause TEXT COLLATE "C",
    failure_signature TEXT COLLATE "C",
    failure_node_id TEXT COLLATE "C",
    failure_node_ip TEXT COLLATE "C",
    failed_gpu_hours FLOAT8,
    restart_cause TEXT COLLATE "C",
    history BYTEA NOT NULL
);
CREATE UNIQUE INDEX attempts_by_id ON attempts (id, cluster);
CREATE INDEX attempts_by_time ON attempts (sort_time, id DESC);
CREATE INDEX attempts_by_cluster ON attempts (cluster, sort_time);
CREATE INDEX attempts_by_status ON attempts (status, sort_time);
CREATE INDEX attempts_by_run_id ON attempts (run_id);

CREATE TABLE workers (
    serial BIGINT PRIMARY KEY, phase BIGINT NOT NULL, sort_time BIGINT NOT NULL,
    id TEXT COLLATE "C" NOT NULL, cluster BIGINT NOT NULL, status TEXT COLLATE "C",
    start_time BIGINT, end_time BIGINT,
    inferred TEXT COLLATE "C", reported_status TEXT COLLATE "C", evidence TEXT COLLATE "C",
    run_id TEXT COLLATE "C",
    attempt_id TEXT COLLATE "C",
    world_rank BIGINT,
    local_rank BIGINT,
    node_rank BIGINT,
    actor_id TEXT COLLATE "C",
    node_id TEXT COLLATE "C",
    node_ip TEXT COLLATE "C",
    pid BIGINT,
    gpu_ids TEXT COLLATE "C",
    resources TEXT COLLATE "C",
    log_file_path TEXT COLLATE "C",
    process_stats TEXT COLLATE "C",
    gpus TEXT COLLATE "C",
    history BYTEA NOT NULL
);
CREATE UNIQUE INDEX workers_by_id ON workers (id, cluster);
CREATE INDEX workers_by_time ON workers (sort_time);
CREATE INDEX workers_by_cluster ON workers (cluster, sort_time);
CREATE INDEX workers_by_run_id ON workers (run_id);
CREATE INDEX workers_by_actor_id ON workers (substr(actor_id, 1, 8));
CREATE INDEX workers_by_node_id ON workers (substr(node_id, 1, 8), sort_time);

CREATE TABLE profiles (
    serial BIGINT PRIMARY KEY, phase BIGINT NOT NULL, sort_time BIGINT NOT NULL,
    id TEXT COLLATE "C" NOT NULL, cluster BIGINT NOT NULL, status TEXT COLLATE "C",
    start_time BIGINT, end_time BIGINT,
    inferred TEXT COLLATE "C", reported_status TEXT COLLATE "C", evidence TEXT COLLATE "C",
    task_id TEXT COLLATE "C",
    attempt_number BIGINT,
    job_id TEXT COLLATE "C",
    profile_events BYTEA,
    history BYTEA NOT NULL
);
CREATE UNIQUE INDEX profiles_by_id ON profiles (id, cluster);
CREATE INDEX profiles_by_cluster ON profiles (cluster, sort_time);

CREATE TABLE tasks (
    serial BIGINT PRIMARY KEY, phase BIGINT NOT NULL, sort_time BIGINT NOT NULL,
    id TEXT COLLATE "C" NOT NULL, cluster BIGINT NOT NULL, status TEXT COLLATE "C",
    start_time BIGINT, end_time BIGINT,
    inferred TEXT COLLATE "C", reported_status TEXT COLLATE "C", evidence TEXT COLLATE "C",
    task_id TEXT COLLATE "C",
    attempt_number BIGINT,
    func_or_class_name TEXT COLLATE "C",
    type TEXT COLLATE "C",
    language TEXT COLLATE "C",
    job_id TEXT COLLATE "C",
    actor_id TEXT COLLATE "C",
    parent_task_id TEXT COLLATE "C",
    placement_group_id TEXT COLLATE "C",
    node_id TEXT COLLATE "C",
    worker_id TEXT COLLATE "C",
    worker_pid BIGINT,
    creation_time BIGINT,
    error_type TEXT COLLATE "C",
    error_message TEXT COLLATE "C",
    is_debugger_paused BIGINT,
    stdout_file TEXT COLLATE "C",
    stdout_start BIGINT,
    stdout_end BIGINT,
    stderr_file TEXT COLLATE "C",
    stderr_start BIGINT,
    stderr_end BIGINT,
    required_resources BYTEA,
    labels TEXT COLLATE "C",
    label_selector TEXT COLLATE "C",
    runtime_env_info BYTEA,
    name TEXT COLLATE "C",
    call_site TEXT COLLATE "C",
    history BYTEA NOT NULL
);
CREATE UNIQUE INDEX tasks_by_id ON tasks (id, cluster);
CREATE INDEX tasks_by_time ON tasks (sort_time);
CREATE INDEX tasks_by_cluster ON tasks (cluster, sort_time);
CREATE INDEX tasks_by_status ON tasks (status, sort_time);
CREATE INDEX tasks_by_function ON tasks (func_or_class_name, sort_time);
CREATE INDEX tasks_by_job_id ON tasks (job_id, cluster, sort_time);
CREATE INDEX tasks_by_actor_id ON tasks (substr(actor_id, 1, 8), sort_time)
    WHERE actor_id IS NOT NULL;
CREATE INDEX tasks_by_node_id ON tasks (substr(node_id, 1, 8), sort_time);

CREATE TABLE trials (
    serial BIGINT PRIMARY KEY, phase BIGINT NOT NULL, sort_time BIGINT NOT NULL,
    id TEXT COLLATE "C" NOT NULL, cluster BIGINT NOT NULL, status TEXT COLLATE "C",
    start_time BIGINT, end_time BIGINT,
    inferred TEXT COLLATE "C", reported_status TEXT COLLATE "C", evidence TEXT COLLATE "C",
    experiment TEXT COLLATE "C",
    trainable_name TEXT COLLATE "C",
    experiment_tag TEXT COLLATE "C",
    resume_status TEXT COLLATE "C",
    num_failures BIGINT,
    error_filename TEXT COLLATE "C",
    snapshot BIGINT,
    config TEXT COLLATE "C",
    last_result TEXT COLLATE "C",
    history BYTEA NOT NULL
);
CREATE UNIQUE INDEX trials_by_id ON trials (id, cluster);
CREATE INDEX trials_by_time ON trials (sort_time, id DESC);
CREATE INDEX trials_by_cluster ON trials (cluster, sort_time);
CREATE INDEX trials_by_experiment ON trials (experiment, sort_time);

CREATE TABLE placement_groups (
    serial BIGINT PRIMARY KEY, phase BIGINT NOT NULL, sort_time BIGINT NOT NULL,
    id TEXT COLLATE "C" NOT NULL, cluster BIGINT NOT NULL, status TEXT COLLATE "C",
    start_time BIGINT, end_time BIGINT,
    inferred TEXT COLLATE "C", reported_status TEXT COLLATE "C", evidence TEXT COLLATE "C",
    name TEXT COLLATE "C",
    job_id TEXT COLLATE "C",
    is_detached BIGINT,
    bundles TEXT COLLATE "C",
    stats TEXT COLLATE "C",
    history BYTEA NOT NULL
);
CREATE UNIQUE INDEX placement_groups_by_id ON placement_groups (id, cluster);
CREATE INDEX placement_groups_by_time ON placement_groups (sort_time);
CREATE INDEX placement_groups_by_cluster ON placement_groups (cluster, sort_time);
CREATE INDEX placement_groups_by_job_id ON placement_groups (job_id, cluster, sort_time);
CREATE INDEX placement_groups_by_name ON placement_groups (name);

CREATE TABLE processes (
    serial BIGINT PRIMARY KEY, phase BIGINT NOT NULL, sort_time BIGINT NOT NULL,
    id TEXT COLLATE "C" NOT NULL, cluster BIGINT NOT NULL, status TEXT COLLATE "C",
    start_time BIGINT, end_time BIGINT,
    inferred TEXT COLLATE "C", reported_status TEXT COLLATE "C", evidence TEXT COLLATE "C",
    worker_type TEXT COLLATE "C",
    pid BIGINT,
    ip TEXT COLLATE "C",
    node_id TEXT COLLATE "C",
    job_id TEXT COLLATE "C",
    actor_id TEXT COLLATE "C",
    language TEXT COLLATE "C",
    exit_type TEXT COLLATE "C",
    exit_detail TEXT COLLATE "C",
    launch_time BIGINT,
    launched_time BIGINT,
    cpu_percent FLOAT8,
    cmdline TEXT COLLATE "C",
    cpu_times TEXT COLLATE "C",
    memory_info TEXT COLLATE "C",
    core_worker_stats TEXT COLLATE "C",
    history BYTEA NOT NULL
);
CREATE UNIQUE INDEX processes_by_id ON processes (id, cluster);
CREATE INDEX processes_by_time ON processes (sort_time);
CREATE INDEX processes_by_cluster ON processes (cluster, sort_time);
CREATE INDEX processes_by_job_id ON processes (job_id, cluster, sort_time);
CREATE INDEX processes_by_node_id ON processes (substr(node_id, 1, 8), sort_time);

CREATE TABLE objects (
    serial BIGINT PRIMARY KEY, phase BIGINT NOT NULL, sort_time BIGINT NOT NULL,
    id TEXT COLLATE "C" NOT NULL, cluster BIGINT NOT NULL, status TEXT COLLATE "C",
    start_time BIGINT, end_time BIGINT,
    inferred TEXT COLLATE "C", reported_status TEXT COLLATE "C", evidence TEXT COLLATE "C",
    object_id TEXT COLLATE "C",
    object_size BIGINT,
    reference_type TEXT COLLATE "C",
    type TEXT COLLATE "C",
    pid BIGINT,
    ip TEXT COLLATE "C",
    job_id TEXT COLLATE "C",
    attempt_number BIGINT,
    call_site TEXT COLLATE "C",
    history BYTEA NOT NULL
);
CREATE UNIQUE INDEX objects_by_id ON objects (id, cluster);
CREATE INDEX objects_by_time ON objects (sort_time, id DESC);
CREATE INDEX objects_by_cluster ON objects (cluster, sort_time);
CREATE INDEX objects_by_job_id ON objects (job_id, cluster, sort_time);
CREATE INDEX objects_by_object_id ON objects (object_id);

CREATE TABLE feeds (
    serial BIGINT PRIMARY KEY, phase BIGINT NOT NULL, sort_time BIGINT NOT NULL,
    id TEXT COLLATE "C" NOT NULL, cluster BIGINT NOT NULL, status TEXT COLLATE "C",
    start_time BIGINT, end_time BIGINT,
    inferred TEXT COLLATE "C", reported_status TEXT COLLATE "C", evidence TEXT COLLATE "C",
    type TEXT COLLATE "C",
    collector TEXT COLLATE "C",
    last_heard_time BIGINT,
    brings_tasks BIGINT,
    missing TEXT COLLATE "C",
    history BYTEA NOT NULL
);
CREATE UNIQUE INDEX feeds_by_id ON feeds (id, cluster);
CREATE INDEX feeds_by_time ON feeds (sort_time);
CREATE INDEX feeds_by_cluster ON feeds (cluster, sort_time);

CREATE TABLE bookmarks (
    serial BIGINT PRIMARY KEY, phase BIGINT NOT NULL, sort_time BIGINT NOT NULL,
    id TEXT COLLATE "C" NOT NULL, cluster BIGINT NOT NULL, status TEXT COLLATE "C",
    start_time BIGINT, end_time BIGINT,
    inferred TEXT COLLATE "C", reported_status TEXT COLLATE "C", evidence TEXT COLLATE "C",
    file TEXT COLLATE "C",
    byte_offset BIGINT,
    line_count BIGINT,
    tail_hash TEXT COLLATE "C",
    history BYTEA NOT NULL
);
CREATE UNIQUE INDEX bookmarks_by_id ON bookmarks (id, cluster);
CREATE INDEX bookmarks_by_cluster ON bookmarks (cluster, sort_time);

CREATE TABLE unparsed (
    serial BIGINT PRIMARY KEY, phase BIGINT NOT NULL, sort_time BIGINT NOT NULL,
    id TEXT COLLATE "C" NOT NULL, cluster BIGINT NOT NULL, status TEXT COLLATE "C",
    start_time BIGINT, end_time BIGINT,
    inferred TEXT COLLATE "C", reported_status TEXT COLLATE "C", evidence TEXT COLLATE "C",
    source_type TEXT COLLATE "C",
    reason TEXT COLLATE "C",
    size BIGINT,
    text TEXT COLLATE "C",
    history BYTEA NOT NULL
);
CREATE UNIQUE INDEX unparsed_by_id ON unparsed (id, cluster);
CREATE INDEX unparsed_by_time ON unparsed (sort_time);
CREATE INDEX unparsed_by_cluster ON unparsed (cluster, sort_time);
CREATE TABLE counters (
    kind TEXT COLLATE "C" NOT NULL,
    level BIGINT NOT NULL,
    job TEXT COLLATE "C" NOT NULL,
    cluster BIGINT NOT NULL,
    grouped TEXT COLLATE "C" NOT NULL,
    status TEXT COLLATE "C" NOT NULL,
    total BIGINT NOT NULL,
    PRIMARY KEY (kind, level, job, cluster, grouped, status)
);
CREATE TABLE moves (
    serial BIGINT PRIMARY KEY,
    kind TEXT COLLATE "C" NOT NULL,
    record BIGINT NOT NULL,
    sort_time BIGINT NOT NULL
);
CREATE TABLE reviews (
    kind TEXT COLLATE "C" NOT NULL,
    cluster BIGINT NOT NULL,
    id TEXT COLLATE "C" NOT NULL,
    due BIGINT NOT NULL,
    PRIMARY KEY (kind, cluster, id)
);
CREATE INDEX reviews_by_due ON reviews (due);
CREATE TABLE changes (
    serial BIGINT PRIMARY KEY,
    kind TEXT COLLATE "C" NOT NULL,
    cluster BIGINT NOT NULL,
    id TEXT COLLATE "C" NOT NULL,
    status TEXT COLLATE "C" NOT NULL,
    previous_status TEXT COLLATE "C",
    inferred BIGINT NOT NULL,
    time BIGINT NOT NULL
);

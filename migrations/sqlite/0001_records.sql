-- One table for each kind in store/model/kinds/, with a column for each field. Beside the fields:
--
--   serial     names the row in `moves`
--   phase      0 open, 1 ended by inference, 2 ended by a report
--   sort_time  its start, or else the first we heard of it; lists are in this order
--   history    every report on it, packed as store/model/history_format.c describes
--
-- The other BLOB columns hold JSON, compressed as store/compression.c describes.
--
-- An index on an expression serves only SQL that spells it the same: see store/where.c, select.c
-- and bounds.c.
--
-- Times are nanoseconds since 1970. `cluster` is a key of `cluster_keys`, because a session name
-- in every row and index would cost more than the rest of many of them.

-- A key outlives its cluster, for the sake of the watermarks: the times up to which its tasks, and
-- its other records, have been pruned.
CREATE TABLE cluster_keys (
    key INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    pruned_until INTEGER,
    tasks_pruned_until INTEGER
) STRICT;

CREATE TABLE clusters (
    serial INTEGER PRIMARY KEY, phase INTEGER NOT NULL, sort_time INTEGER NOT NULL,
    id TEXT NOT NULL, cluster INTEGER NOT NULL, status TEXT, start_time INTEGER, end_time INTEGER,
    inferred TEXT, reported_status TEXT, evidence TEXT,
    name TEXT,
    last_event_time INTEGER,
    ray_version TEXT,
    ray_commit TEXT,
    history BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX clusters_by_id ON clusters (id, cluster);
CREATE INDEX clusters_by_time ON clusters (sort_time, id DESC);
CREATE INDEX clusters_by_name ON clusters (name);

CREATE TABLE nodes (
    serial INTEGER PRIMARY KEY, phase INTEGER NOT NULL, sort_time INTEGER NOT NULL,
    id TEXT NOT NULL, cluster INTEGER NOT NULL, status TEXT, start_time INTEGER, end_time INTEGER,
    inferred TEXT, reported_status TEXT, evidence TEXT,
    node_ip TEXT,
    node_name TEXT,
    is_head_node INTEGER,
    state_message TEXT,
    resources_total TEXT,
    labels TEXT,
    death_info TEXT,
    hostname TEXT,
    history BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX nodes_by_id ON nodes (id, cluster);
CREATE INDEX nodes_by_time ON nodes (sort_time, id DESC);
CREATE INDEX nodes_by_cluster ON nodes (cluster, sort_time, id DESC);
CREATE INDEX nodes_heads ON nodes (cluster, phase) WHERE is_head_node = 1;

CREATE TABLE drivers (
    serial INTEGER PRIMARY KEY, phase INTEGER NOT NULL, sort_time INTEGER NOT NULL,
    id TEXT NOT NULL, cluster INTEGER NOT NULL, status TEXT, start_time INTEGER, end_time INTEGER,
    inferred TEXT, reported_status TEXT, evidence TEXT,
    job TEXT,
    submission_id TEXT,
    driver_pid INTEGER,
    driver_ip_address TEXT,
    entrypoint TEXT,
    metadata TEXT,
    runtime_env TEXT,
    runtime_env_info BLOB,
    driver_node_id TEXT,
    history BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX drivers_by_id ON drivers (id, cluster);
CREATE INDEX drivers_by_cluster ON drivers (cluster, sort_time);
CREATE INDEX drivers_by_job ON drivers (job, cluster);

CREATE TABLE jobs (
    serial INTEGER PRIMARY KEY, phase INTEGER NOT NULL, sort_time INTEGER NOT NULL,
    id TEXT NOT NULL, cluster INTEGER NOT NULL, status TEXT, start_time INTEGER, end_time INTEGER,
    inferred TEXT, reported_status TEXT, evidence TEXT,
    type TEXT,
    submission_id TEXT,
    job_id TEXT,
    job_ids TEXT,
    entrypoint TEXT,
    message TEXT,
    error_type TEXT,
    driver_exit_code INTEGER,
    driver_pid INTEGER,
    driver_ip_address TEXT,
    driver_node_id TEXT,
    driver_agent_http_address TEXT,
    metadata TEXT,
    runtime_env TEXT,
    failure TEXT,
    failure_cause TEXT,
    failure_signature TEXT,
    history BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX jobs_by_id ON jobs (id, cluster);
CREATE INDEX jobs_by_time ON jobs (sort_time, id DESC);
CREATE INDEX jobs_by_cluster ON jobs (cluster, sort_time, id DESC);
CREATE INDEX jobs_by_status ON jobs (status, sort_time, id DESC);
CREATE INDEX jobs_that_are_open ON jobs (sort_time) WHERE phase = 0;
CREATE INDEX jobs_by_span ON jobs ((end_time - sort_time));
CREATE INDEX jobs_by_duration ON jobs
    ((CASE WHEN end_time < start_time THEN 0 ELSE end_time - start_time END / CAST(1e9 AS FLOAT)));

CREATE TABLE actors (
    serial INTEGER PRIMARY KEY, phase INTEGER NOT NULL, sort_time INTEGER NOT NULL,
    id TEXT NOT NULL, cluster INTEGER NOT NULL, status TEXT, start_time INTEGER, end_time INTEGER,
    inferred TEXT, reported_status TEXT, evidence TEXT,
    class_name TEXT,
    name TEXT,
    job_id TEXT,
    node_id TEXT,
    pid INTEGER,
    placement_group_id TEXT,
    ray_namespace TEXT,
    is_detached INTEGER,
    repr_name TEXT,
    num_restarts INTEGER,
    exit_detail TEXT,
    required_resources BLOB,
    labels TEXT,
    label_selector TEXT,
    serialized_runtime_env BLOB,
    death_cause BLOB,
    worker_id TEXT,
    ip_address TEXT,
    port INTEGER,
    call_site TEXT,
    history BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX actors_by_id ON actors (id, cluster);
CREATE INDEX actors_by_time ON actors (sort_time, id DESC);
CREATE INDEX actors_by_cluster ON actors (cluster, sort_time);
CREATE INDEX actors_by_status ON actors (status, sort_time);
CREATE INDEX actors_by_class_name ON actors (class_name, sort_time);
CREATE INDEX actors_of_class_by_id ON actors (class_name, cluster, id);
CREATE INDEX actors_by_job_id ON actors (job_id, cluster, sort_time);
CREATE INDEX actors_by_node_id ON actors (substr(node_id, 1, 8), sort_time);

CREATE TABLE runs (
    serial INTEGER PRIMARY KEY, phase INTEGER NOT NULL, sort_time INTEGER NOT NULL,
    id TEXT NOT NULL, cluster INTEGER NOT NULL, status TEXT, start_time INTEGER, end_time INTEGER,
    inferred TEXT, reported_status TEXT, evidence TEXT,
    name TEXT,
    job_id TEXT,
    controller_actor_id TEXT,
    status_detail TEXT,
    labels TEXT,
    lease_s REAL,
    heartbeat_time INTEGER,
    ray_train_version INTEGER,
    schema_version INTEGER,
    controller_log_file_path TEXT,
    datasets TEXT,
    framework_versions TEXT,
    run_settings TEXT,
    train_run_panels BLOB,
    train_worker_panels BLOB,
    failure TEXT,
    failure_cause TEXT,
    failure_signature TEXT,
    restarts INTEGER,
    goodput REAL,
    initializing_s REAL,
    scheduling_s REAL,
    running_s REAL,
    restarting_s REAL,
    gpus REAL,
    gpu_hours REAL,
    cpu_hours REAL,
    resource_hours TEXT,
    failed_gpu_hours REAL,
    failed_cpu_hours REAL,
    failed_resource_hours TEXT,
    worker_group_start_total_time_s REAL,
    worker_group_shutdown_total_time_s REAL,
    counted_until INTEGER,
    initializing_rate REAL,
    scheduling_rate REAL,
    running_rate REAL,
    restarting_rate REAL,
    gpu_rate REAL,
    cpu_rate REAL,
    resource_rate TEXT,
    history BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX runs_by_id ON runs (id, cluster);
CREATE INDEX runs_by_time ON runs (sort_time, id DESC);
CREATE INDEX runs_by_cluster ON runs (cluster, sort_time);
CREATE INDEX runs_by_status ON runs (status, sort_time);
CREATE INDEX runs_by_end ON runs (end_time);
CREATE INDEX runs_by_name ON runs (name, sort_time);
CREATE INDEX runs_in_name_order ON runs (name, id);
CREATE INDEX runs_by_job_id ON runs (job_id, cluster, sort_time);
CREATE INDEX runs_by_controller_actor_id ON runs (controller_actor_id);
CREATE INDEX runs_that_are_open ON runs (sort_time) WHERE phase = 0;
CREATE INDEX runs_by_span ON runs ((end_time - sort_time));
CREATE INDEX runs_by_duration ON runs
    ((CASE WHEN end_time < start_time THEN 0 ELSE end_time - start_time END / CAST(1e9 AS FLOAT)));
CREATE INDEX runs_by_gpu_hours ON runs (gpu_hours);

CREATE TABLE attempts (
    serial INTEGER PRIMARY KEY, phase INTEGER NOT NULL, sort_time INTEGER NOT NULL,
    id TEXT NOT NULL, cluster INTEGER NOT NULL, status TEXT, start_time INTEGER, end_time INTEGER,
    inferred TEXT, reported_status TEXT, evidence TEXT,
    run_id TEXT,
    status_detail TEXT,
    ray_train_version INTEGER,
    schema_version INTEGER,
    resources TEXT,
    worker_group_start_time_s REAL,
    worker_group_shutdown_time_s REAL,
    failure TEXT,
    failure_cause TEXT,
    failure_signature TEXT,
    failure_node_id TEXT,
    failure_node_ip TEXT,
    failed_gpu_hours REAL,
    restart_cause TEXT,
    history BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX attempts_by_id ON attempts (id, cluster);
CREATE INDEX attempts_by_time ON attempts (sort_time, id DESC);
CREATE INDEX attempts_by_cluster ON attempts (cluster, sort_time);
CREATE INDEX attempts_by_status ON attempts (status, sort_time);
CREATE INDEX attempts_by_run_id ON attempts (run_id);

CREATE TABLE workers (
    serial INTEGER PRIMARY KEY, phase INTEGER NOT NULL, sort_time INTEGER NOT NULL,
    id TEXT NOT NULL, cluster INTEGER NOT NULL, status TEXT, start_time INTEGER, end_time INTEGER,
    inferred TEXT, reported_status TEXT, evidence TEXT,
    run_id TEXT,
    attempt_id TEXT,
    world_rank INTEGER,
    local_rank INTEGER,
    node_rank INTEGER,
    actor_id TEXT,
    node_id TEXT,
    node_ip TEXT,
    pid INTEGER,
    gpu_ids TEXT,
    resources TEXT,
    log_file_path TEXT,
    process_stats TEXT,
    gpus TEXT,
    history BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX workers_by_id ON workers (id, cluster);
CREATE INDEX workers_by_time ON workers (sort_time);
CREATE INDEX workers_by_cluster ON workers (cluster, sort_time);
CREATE INDEX workers_by_run_id ON workers (run_id);
CREATE INDEX workers_by_actor_id ON workers (substr(actor_id, 1, 8));
CREATE INDEX workers_by_node_id ON workers (substr(node_id, 1, 8), sort_time);

CREATE TABLE profiles (
    serial INTEGER PRIMARY KEY, phase INTEGER NOT NULL, sort_time INTEGER NOT NULL,
    id TEXT NOT NULL, cluster INTEGER NOT NULL, status TEXT, start_time INTEGER, end_time INTEGER,
    inferred TEXT, reported_status TEXT, evidence TEXT,
    task_id TEXT,
    attempt_number INTEGER,
    job_id TEXT,
    profile_events BLOB,
    history BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX profiles_by_id ON profiles (id, cluster);
CREATE INDEX profiles_by_cluster ON profiles (cluster, sort_time);

CREATE TABLE tasks (
    serial INTEGER PRIMARY KEY, phase INTEGER NOT NULL, sort_time INTEGER NOT NULL,
    id TEXT NOT NULL, cluster INTEGER NOT NULL, status TEXT, start_time INTEGER, end_time INTEGER,
    inferred TEXT, reported_status TEXT, evidence TEXT,
    task_id TEXT,
    attempt_number INTEGER,
    func_or_class_name TEXT,
    type TEXT,
    language TEXT,
    job_id TEXT,
    actor_id TEXT,
    parent_task_id TEXT,
    placement_group_id TEXT,
    node_id TEXT,
    worker_id TEXT,
    worker_pid INTEGER,
    creation_time INTEGER,
    error_type TEXT,
    error_message TEXT,
    is_debugger_paused INTEGER,
    stdout_file TEXT,
    stdout_start INTEGER,
    stdout_end INTEGER,
    stderr_file TEXT,
    stderr_start INTEGER,
    stderr_end INTEGER,
    required_resources BLOB,
    labels TEXT,
    label_selector TEXT,
    runtime_env_info BLOB,
    name TEXT,
    call_site TEXT,
    history BLOB NOT NULL
) STRICT;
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
    serial INTEGER PRIMARY KEY, phase INTEGER NOT NULL, sort_time INTEGER NOT NULL,
    id TEXT NOT NULL, cluster INTEGER NOT NULL, status TEXT, start_time INTEGER, end_time INTEGER,
    inferred TEXT, reported_status TEXT, evidence TEXT,
    experiment TEXT,
    trainable_name TEXT,
    experiment_tag TEXT,
    resume_status TEXT,
    num_failures INTEGER,
    error_filename TEXT,
    snapshot INTEGER,
    config TEXT,
    last_result TEXT,
    history BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX trials_by_id ON trials (id, cluster);
CREATE INDEX trials_by_time ON trials (sort_time, id DESC);
CREATE INDEX trials_by_cluster ON trials (cluster, sort_time);
CREATE INDEX trials_by_experiment ON trials (experiment, sort_time);

CREATE TABLE placement_groups (
    serial INTEGER PRIMARY KEY, phase INTEGER NOT NULL, sort_time INTEGER NOT NULL,
    id TEXT NOT NULL, cluster INTEGER NOT NULL, status TEXT, start_time INTEGER, end_time INTEGER,
    inferred TEXT, reported_status TEXT, evidence TEXT,
    name TEXT,
    job_id TEXT,
    is_detached INTEGER,
    bundles TEXT,
    stats TEXT,
    history BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX placement_groups_by_id ON placement_groups (id, cluster);
CREATE INDEX placement_groups_by_time ON placement_groups (sort_time);
CREATE INDEX placement_groups_by_cluster ON placement_groups (cluster, sort_time);
CREATE INDEX placement_groups_by_job_id ON placement_groups (job_id, cluster, sort_time);
CREATE INDEX placement_groups_by_name ON placement_groups (name);

CREATE TABLE processes (
    serial INTEGER PRIMARY KEY, phase INTEGER NOT NULL, sort_time INTEGER NOT NULL,
    id TEXT NOT NULL, cluster INTEGER NOT NULL, status TEXT, start_time INTEGER, end_time INTEGER,
    inferred TEXT, reported_status TEXT, evidence TEXT,
    worker_type TEXT,
    pid INTEGER,
    ip TEXT,
    node_id TEXT,
    job_id TEXT,
    actor_id TEXT,
    language TEXT,
    exit_type TEXT,
    exit_detail TEXT,
    launch_time INTEGER,
    launched_time INTEGER,
    cpu_percent REAL,
    cmdline TEXT,
    cpu_times TEXT,
    memory_info TEXT,
    core_worker_stats TEXT,
    history BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX processes_by_id ON processes (id, cluster);
CREATE INDEX processes_by_time ON processes (sort_time);
CREATE INDEX processes_by_cluster ON processes (cluster, sort_time);
CREATE INDEX processes_by_job_id ON processes (job_id, cluster, sort_time);
CREATE INDEX processes_by_node_id ON processes (substr(node_id, 1, 8), sort_time);

CREATE TABLE objects (
    serial INTEGER PRIMARY KEY, phase INTEGER NOT NULL, sort_time INTEGER NOT NULL,
    id TEXT NOT NULL, cluster INTEGER NOT NULL, status TEXT, start_time INTEGER, end_time INTEGER,
    inferred TEXT, reported_status TEXT, evidence TEXT,
    object_id TEXT,
    object_size INTEGER,
    reference_type TEXT,
    type TEXT,
    pid INTEGER,
    ip TEXT,
    job_id TEXT,
    attempt_number INTEGER,
    call_site TEXT,
    history BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX objects_by_id ON objects (id, cluster);
CREATE INDEX objects_by_time ON objects (sort_time, id DESC);
CREATE INDEX objects_by_cluster ON objects (cluster, sort_time);
CREATE INDEX objects_by_job_id ON objects (job_id, cluster, sort_time);
CREATE INDEX objects_by_object_id ON objects (object_id);

CREATE TABLE feeds (
    serial INTEGER PRIMARY KEY, phase INTEGER NOT NULL, sort_time INTEGER NOT NULL,
    id TEXT NOT NULL, cluster INTEGER NOT NULL, status TEXT, start_time INTEGER, end_time INTEGER,
    inferred TEXT, reported_status TEXT, evidence TEXT,
    type TEXT,
    collector TEXT,
    last_heard_time INTEGER,
    brings_tasks INTEGER,
    missing TEXT,
    history BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX feeds_by_id ON feeds (id, cluster);
CREATE INDEX feeds_by_time ON feeds (sort_time);
CREATE INDEX feeds_by_cluster ON feeds (cluster, sort_time);

CREATE TABLE bookmarks (
    serial INTEGER PRIMARY KEY, phase INTEGER NOT NULL, sort_time INTEGER NOT NULL,
    id TEXT NOT NULL, cluster INTEGER NOT NULL, status TEXT, start_time INTEGER, end_time INTEGER,
    inferred TEXT, reported_status TEXT, evidence TEXT,
    file TEXT,
    byte_offset INTEGER,
    line_count INTEGER,
    tail_hash TEXT,
    history BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX bookmarks_by_id ON bookmarks (id, cluster);
CREATE INDEX bookmarks_by_cluster ON bookmarks (cluster, sort_time);

CREATE TABLE unparsed (
    serial INTEGER PRIMARY KEY, phase INTEGER NOT NULL, sort_time INTEGER NOT NULL,
    id TEXT NOT NULL, cluster INTEGER NOT NULL, status TEXT, start_time INTEGER, end_time INTEGER,
    inferred TEXT, reported_status TEXT, evidence TEXT,
    source_type TEXT,
    reason TEXT,
    size INTEGER,
    text TEXT,
    history BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX unparsed_by_id ON unparsed (id, cluster);
CREATE INDEX unparsed_by_time ON unparsed (sort_time);
CREATE INDEX unparsed_by_cluster ON unparsed (cluster, sort_time);

-- How many records of a kind have each group value and status, at three levels: 0 everywhere
-- (cluster 0, job ''), 1 in one cluster (job ''), 2 in one job. '' also stands for null.
CREATE TABLE counters (
    kind TEXT NOT NULL,
    level INTEGER NOT NULL,
    job TEXT NOT NULL,
    cluster INTEGER NOT NULL,
    grouped TEXT NOT NULL,
    status TEXT NOT NULL,
    total INTEGER NOT NULL,
    PRIMARY KEY (kind, level, job, cluster, grouped, status)
) STRICT, WITHOUT ROWID;

-- The latest changes of a sort_time, each with the old value. A client that is paging goes on
-- seeing a record where it was, and so meets it once.
CREATE TABLE moves (
    serial INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    record INTEGER NOT NULL,
    sort_time INTEGER NOT NULL
) STRICT;

-- The records that inference will look at again, and when.
CREATE TABLE reviews (
    kind TEXT NOT NULL,
    cluster INTEGER NOT NULL,
    id TEXT NOT NULL,
    due INTEGER NOT NULL,
    PRIMARY KEY (kind, cluster, id)
) STRICT, WITHOUT ROWID;
CREATE INDEX reviews_by_due ON reviews (due);

-- The latest changes of status, in the order of their commits. The newest row is never deleted, so
-- no serial is ever used twice.
CREATE TABLE changes (
    serial INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    cluster INTEGER NOT NULL,
    id TEXT NOT NULL,
    status TEXT NOT NULL,
    previous_status TEXT,
    inferred INTEGER NOT NULL,
    time INTEGER NOT NULL
) STRICT;

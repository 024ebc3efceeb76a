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

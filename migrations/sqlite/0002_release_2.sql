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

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

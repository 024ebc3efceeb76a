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

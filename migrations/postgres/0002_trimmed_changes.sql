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

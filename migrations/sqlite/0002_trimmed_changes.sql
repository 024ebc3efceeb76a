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

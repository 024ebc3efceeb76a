-- What only pushed events say.
ALTER TABLE jobs ADD COLUMN entrypoint_resources TEXT COLLATE "C";
ALTER TABLE processes ADD COLUMN memory_used_bytes BIGINT;
ALTER TABLE placement_groups ADD COLUMN strategy TEXT COLLATE "C";
ALTER TABLE placement_groups ADD COLUMN ray_namespace TEXT COLLATE "C";
ALTER TABLE placement_groups ADD COLUMN creator_actor_id TEXT COLLATE "C";
ALTER TABLE placement_groups ADD COLUMN scheduling_state TEXT COLLATE "C";
ALTER TABLE placement_groups ADD COLUMN scheduling_attempt BIGINT;
ALTER TABLE placement_groups ADD COLUMN highest_retry_delay_ms FLOAT8;
ALTER TABLE placement_groups ADD COLUMN bundle_placements TEXT COLLATE "C";

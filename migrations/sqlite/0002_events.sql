-- What only pushed events say.
ALTER TABLE jobs ADD COLUMN entrypoint_resources TEXT;
ALTER TABLE processes ADD COLUMN memory_used_bytes INTEGER;
ALTER TABLE placement_groups ADD COLUMN strategy TEXT;
ALTER TABLE placement_groups ADD COLUMN ray_namespace TEXT;
ALTER TABLE placement_groups ADD COLUMN creator_actor_id TEXT;
ALTER TABLE placement_groups ADD COLUMN scheduling_state TEXT;
ALTER TABLE placement_groups ADD COLUMN scheduling_attempt INTEGER;
ALTER TABLE placement_groups ADD COLUMN highest_retry_delay_ms REAL;
ALTER TABLE placement_groups ADD COLUMN bundle_placements TEXT;

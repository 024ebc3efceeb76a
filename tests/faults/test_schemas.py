"""A database of any schema version opens whole. schemas.py writes the fixtures."""

import gzip
import json
import signal

from tests.e2e import events
from tests.e2e.harness import json_lines
from tests.faults import case, schemas
from tests.faults.disk import CHANGES, FaultyDisk

VERSIONS = range(1, schemas.current_version() + 1)


def unpack(path):
    return gzip.decompress(path.read_bytes())


def as_far_as(expected, actual):
    """`actual`, without the members that later versions have added."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        return {key: as_far_as(expected[key], actual[key]) for key in expected if key in actual}
    if isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        return list(map(as_far_as, expected, actual))
    return actual


class Schemas(case.TestCase):
    def restore(self, version):
        self.remove_database()
        self.database.write_bytes(unpack(schemas.database_of(version)))

    def assert_is_whole(self, version):
        records = json.loads(unpack(schemas.records_of(version)))
        exported = json_lines(unpack(schemas.export_of(version)))
        self.assertLessEqual(
            set(schemas.KINDS), {name.split()[0] for name in records if " " in name}
        )
        server = self.serve()
        found = schemas.contents(server)
        self.assertEqual(found.keys(), records.keys())
        self.assert_same_state(as_far_as(records, found), records)
        now = json_lines(self.cli("export", "--history").stdout)
        for expected, actual in zip(exported, now, strict=True):
            self.assertEqual(as_far_as(expected, actual), expected)
        return server

    def test_the_current_version_has_a_fixture(self):
        version = self.serve().get("/api/v1/version")["schema"]
        self.assertEqual(version, VERSIONS[-1])
        self.assertTrue(schemas.database_of(version).exists(), "python3 -m tests.faults.schemas")

    def test_every_fixture_opens_whole_and_takes_writes(self):
        for version in VERSIONS:
            with self.subTest(version=version):
                self.restore(version)
                server = self.assert_is_whole(version)
                server.patch("/api/v1/runs/open", {"status": "FINISHED"})
                server.send_events([events.actor(1, "DEAD", events.TIME + 1)], "default")
                actor = server.record("actors", events.actor_id(1), cluster="default")
                self.assertEqual([each["status"] for each in actor["timeline"]], ["ALIVE", "DEAD"])
                server.stop()
                self.check()

    def test_a_kill_at_any_moment_of_its_first_use_leaves_a_fixture_whole(self):
        disk = FaultyDisk(self.folder)
        for version in VERSIONS:
            self.restore(version)
            disk.count(CHANGES)
            server = self.serve(env=disk.env)
            steps = disk.plan.seen
            server.stop()
            for step in self.random.sample(range(steps), min(steps, case.amount(3, 100))):
                with self.subTest(version=version, step=step):
                    self.restore(version)
                    disk.fail(CHANGES, after=step, kills=True)
                    process = self.start("serve", "--listen", "127.0.0.1:0", env=disk.env)
                    self.assertEqual(process.wait(), -signal.SIGKILL)
                    self.assert_is_whole(version).stop()

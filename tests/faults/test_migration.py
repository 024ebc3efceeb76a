"""A migration that is killed, loses power or fails, at any step, is done again from its start."""

import contextlib
import signal
import sqlite3

from tests.faults import case
from tests.faults.disk import CHANGES, FaultyDisk, cut_power


def schema_of(database):
    with contextlib.closing(sqlite3.connect(database)) as connection:
        objects = connection.execute("SELECT name, sql FROM sqlite_schema ORDER BY name")
        return objects.fetchall(), connection.execute("PRAGMA user_version").fetchone()


class Migration(case.TestCase):
    def setUp(self):
        super().setUp()
        self.disk = FaultyDisk(self.folder)
        self.disk.count(CHANGES)
        server = self.serve(env=self.disk.env)
        steps = self.disk.plan.seen
        server.stop()
        self.schema = schema_of(self.database)
        self.remove_database()
        self.assertGreater(steps, 0)
        self.steps = range(steps)

    def start_and_fail(self, step, kills):
        self.disk.fail(CHANGES, after=step, kills=kills)
        return self.start("serve", "--listen", "127.0.0.1:0", env=self.disk.env)

    def assert_next_start_completes_it(self, step):
        server = self.serve()
        server.post("/api/v1/runs", {"name": "first"}, 201)
        server.stop()
        self.assertEqual(schema_of(self.database), self.schema, f"step {step}")
        self.check()
        self.remove_database()

    def test_a_kill(self):
        for step in self.steps:
            self.assertEqual(self.start_and_fail(step, kills=True).wait(), -signal.SIGKILL)
            self.assert_next_start_completes_it(step)

    def test_a_power_cut(self):
        self.disk.plan.keeps_synced = True
        for step in self.steps:
            self.assertEqual(self.start_and_fail(step, kills=True).wait(), -signal.SIGKILL)
            cut_power(self.database)
            self.assert_next_start_completes_it(step)

    def test_an_io_error(self):
        for step in self.steps:
            process = self.start_and_fail(step, kills=False)
            self.assertEqual(process.wait(), 1)
            self.assertRegex(process.log, r"runledger\.db.*disk I/O error")
            self.assert_next_start_completes_it(step)

"""`runledger migrate`, between the engines."""

import contextlib
import sqlite3
import subprocess

from tests.e2e import events, harness
from tests.e2e.events import CLUSTER
from tests.e2e.harness import FIXTURES, wait_until
from tests.postgres import case
from tests.postgres.instance import program, psql


class Migrate(case.TestCase):
    def setUp(self):
        super().setUp()
        self.url = self.new_ledger()
        self.cli("import", "--db", "old.db", FIXTURES / "recordings")

    def migrate(self, source, target, status=0):
        return self.cli("migrate", "--from", source, "--to", target, status=status).stderr

    def dump(self, name):
        with contextlib.closing(sqlite3.connect(self.folder / name)) as db:
            return list(db.iterdump())

    def test_everything_goes_there_and_back(self):
        self.cli("prune", "--db", "old.db", "--retain-tasks", "1h")

        log = self.migrate("old.db", self.url)
        self.migrate(self.url, "back.db")

        self.assertRegex(log, r"(?s)\d0% of \d+ rows.*copied \d{4} rows")
        self.assertEqual(self.dump("back.db"), self.dump("old.db"))
        self.cli("check", "--db", self.url)
        self.assert_same_state(self.state_of(self.url), self.state_of("old.db"))
        self.assertIn(
            "expired", self.cli("import", "--db", self.url, FIXTURES / "recordings").stderr
        )
        server = self.serve("--db", self.url)
        server.send_events([events.actor(1)], CLUSTER)
        self.assertEqual(len(server.records("actors", cluster=CLUSTER)), 1)

    def test_it_can_be_run_again_after_a_kill_and_after_its_end(self):
        self.serve("--db", self.url).stop()
        with subprocess.Popen([program("psql"), "-qX", self.url], stdin=subprocess.PIPE) as blocker:
            blocker.stdin.write(b"BEGIN; LOCK tasks IN EXCLUSIVE MODE;\n")
            blocker.stdin.flush()
            locks = "SELECT count(*) FROM pg_locks WHERE relation = CAST('tasks' AS regclass) AND "
            wait_until(lambda: psql(self.url, locks + "mode = 'ExclusiveLock'") == "1", "the lock")
            migration = self.start("migrate", "--from", "old.db", "--to", self.url)
            wait_until(
                lambda: psql(self.url, locks + "NOT granted") == "1", "it to reach the tasks"
            )
            migration.kill()
        self.assertEqual(psql(self.url, "SELECT count(*) FROM actors"), "0")

        self.assertIn("copied", self.migrate("old.db", self.url))
        self.assertIn("already had all", self.migrate("old.db", self.url))

        self.assert_same_state(self.state_of(self.url), self.state_of("old.db"))

    def test_a_target_with_other_data_is_left_as_it_is(self):
        self.cli("import", "--db", self.url, harness.recording("edge"))
        before = self.cli("export", "--db", self.url).stdout
        self.assertIn("it holds other data", self.migrate("old.db", self.url, status=1))
        self.assertEqual(self.cli("export", "--db", self.url).stdout, before)

    def test_a_database_that_is_being_served_is_refused(self):
        for served in ("old.db", self.url):
            server = self.serve("--db", served)
            self.assertIn("a server is using it", self.migrate("old.db", self.url, status=1))
            server.stop()

    def test_misuse_is_explained(self):
        self.assertIn("No such file", self.migrate("typo.db", self.url, status=1))
        self.assertFalse((self.folder / "typo.db").exists())
        self.assertIn("--from and --to", self.cli("migrate", "--to", self.url, status=2).stderr)

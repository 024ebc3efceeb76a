"""An upgrade of release 0.1.0's database that is killed ends, at the next start, as any other does.

tests/postgres/run runs this too. PostgreSQL is sent the SQL whole, so the kill in the middle of
that is in tests/postgres/test_upgrade.py.
"""

import contextlib
import itertools
import shutil
import signal
import sqlite3
import time

from tests.e2e import harness, test_upgrade
from tests.e2e.harness import FIXTURES, POSTGRES, json_lines, wait_until
from tests.faults.disk import FaultyDisk, Operation
from tests.postgres.instance import psql
from tests.releases import frozen, sample

# With no grace, the conclusions that were pending are drawn at once.
OPTIONS = ("--grace", "0", "--lost-after", "1d")
FAILING_KINDS = ("attempts", "runs", "datasets", "jobs", "trials")
OLD_SCHEMA, NEW_SCHEMA = 1, 2


def number(database, query):
    if POSTGRES:
        return int(psql(database, query))
    with contextlib.closing(sqlite3.connect(database)) as db:
        return db.execute(query).fetchone()[0]


def schema_version(database):
    query = "SELECT version FROM runledger_schema" if POSTGRES else "PRAGMA user_version"
    return number(database, query)


def work_left(database):
    """For the passes in the background."""
    soon = time.time_ns() + 60 * 10**9  # a short lease starts anew; the other waits are of hours
    rows = [
        f"{kind} WHERE failure IS NOT NULL AND diagnosis_rules IS NULL" for kind in FAILING_KINDS
    ]
    rows += ["pending_diagnoses", "sweeps", f"reviews WHERE due <= {soon}"]
    return number(database, "SELECT " + " + ".join(f"(SELECT count(*) FROM {x})" for x in rows))


class KilledUpgrade(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.disk = FaultyDisk(self.folder)
        self.release = frozen.Release("0.1.0")

    def restore(self):
        return test_upgrade.Upgrade.restore(self, self.release)

    def finish(self, database):
        """Gives the answers, once nothing is left to do."""
        server = self.serve("--db", database, *OPTIONS)
        wait_until(lambda: not work_left(database), "the passes in the background")
        answers = server.state((*harness.KINDS, *harness.DATA_KINDS, "unparsed"))
        answers |= {kind: server.get(f"/api/v1/summary/{kind}") for kind in sample.SUMMARISED}
        export = server.expect(200, "GET", "/api/v1/export?history=true").body
        answers |= dict(enumerate(json_lines(export)))
        server.stop()
        self.cli("check", "--db", database)
        return answers

    def start_and_die(self, database):
        """Gives the database to look at: a copy of a file, so that runledger has to recover it."""
        arguments = ("serve", "--listen", "127.0.0.1:0", "--db", database, *OPTIONS)
        self.assertEqual(self.start(*arguments, env=self.disk.env).wait(), -signal.SIGKILL)
        if POSTGRES:
            return database
        for suffix in ("", "-wal"):
            shutil.copyfile(f"{database}{suffix}", self.folder / f"copy.db{suffix}")
        return self.folder / "copy.db"

    def assert_survives_kills(self, *, migrating=(), in_background=()):
        """One database is killed at each of these statements in turn."""
        expected = self.finish(self.restore())
        database = self.restore()
        for sql in (*migrating, *in_background):
            with self.subTest(sql):
                self.disk.kill_at(sql)
                left = self.start_and_die(database)
                self.assertEqual(
                    schema_version(left), OLD_SCHEMA if sql in migrating else NEW_SCHEMA
                )
                if sql in in_background:
                    self.assertGreater(work_left(left), 0)
        self.assert_same_state(self.finish(database), expected)

    def test_in_the_sql_and_in_the_analysis(self):
        self.assert_survives_kills(
            migrating=("CREATE TABLE datasets", "UPDATE attempts", "UPDATE runs", "EXPORT_DATASET_")
        )

    def test_while_secrets_are_taken_out(self):
        self.release.folder = FIXTURES / "secrets"
        self.assert_survives_kills(migrating=("UPDATE actors", "UPDATE tasks"))

    def test_while_unparsed_events_become_records_and_after(self):
        self.release.folder = FIXTURES / "unparsed"
        self.assert_survives_kills(
            migrating=("UPDATE tasks", "DELETE FROM unparsed", "INSERT INTO operators"),
            in_background=("DELETE FROM reviews",),
        )

    def test_while_conclusions_are_drawn_and_failures_diagnosed(self):
        self.assert_survives_kills(
            in_background=(
                "DELETE FROM reviews",
                "FROM attempts t WHERE serial >=",
                "FROM runs t WHERE serial >=",
                "FROM jobs t WHERE serial >=",
            )
        )

    @harness.sqlite_only
    def test_at_each_write_of_its_commit(self):
        expected = self.finish(self.restore())
        database = self.restore()
        for step in itertools.count():
            self.disk.fail(Operation.WRITE_LOG | Operation.SYNC, after=step, kills=True)
            if schema_version(self.start_and_die(database)) == NEW_SCHEMA:
                break
        self.assertGreater(step, 0)
        self.assert_same_state(self.finish(database), expected)

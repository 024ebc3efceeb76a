"""A damaged or read-only database is reported, and left byte for byte as it is."""

import contextlib
import os
import sqlite3
import subprocess

from tests.e2e import harness
from tests.e2e.harness import recording
from tests.faults import case
from tests.faults.case import amount
from tests.faults.disk import SmallDisk
from tests.releases import frozen

WRITERS = (
    ("serve", "--listen", "127.0.0.1:0"),
    ("import", recording("edge")),
    ("prune", "--retain", "1s"),
)
DAMAGED = "damaged|malformed|not a runledger database"


class TestCase(case.TestCase):
    def fill_database(self):
        self.cli("import", "--db", self.database, recording("core"), recording("train-v2"))

    @contextlib.contextmanager
    def assert_untouched(self):
        before = self.database.read_bytes()
        yield
        self.assertTrue(self.database.read_bytes() == before, "the file was changed")

    def assert_refused(self, commands, cause):
        for command in commands:
            with self.subTest(command[0]), self.assert_untouched():
                failed = self.cli(*command, "--db", self.database, status=1)
                self.assertRegex(failed.stderr, cause)


class Damaged(TestCase):
    def setUp(self):
        super().setUp()
        self.fill_database()
        self.check()
        self.whole = self.database.read_bytes()
        self.page_size = self.sql("PRAGMA page_size")[0]

    def sql(self, statement):
        with contextlib.closing(sqlite3.connect(self.database)) as connection, connection:
            return [row[0] for row in connection.execute(statement)]

    def overwrite(self, offset, size):
        noise = self.random.randbytes(size)
        self.database.write_bytes(self.whole[:offset] + noise + self.whole[offset + size :])

    def overwrite_page(self, number):
        self.overwrite((number - 1) * self.page_size, self.page_size)

    def assert_every_command_refuses(self):
        self.assert_refused([*WRITERS, ("check",), ("export",), ("backup", "copy.db")], DAMAGED)
        self.assertEqual(list(self.folder.glob("copy.db*")), [])

    def test_a_damaged_header(self):
        self.overwrite(0, 100)
        self.assert_every_command_refuses()

    def test_a_damaged_schema(self):
        self.overwrite(100, self.page_size - 100)
        self.assert_every_command_refuses()

    def test_a_file_that_was_cut_short(self):
        self.database.write_bytes(self.whole[: len(self.whole) // 2])
        self.assert_every_command_refuses()

    def test_check_finds_any_damaged_table_or_index(self):
        roots = self.sql("SELECT rootpage FROM sqlite_schema WHERE rootpage > 0")
        for page in self.random.sample(roots, amount(12, len(roots))):
            self.overwrite_page(page)
            self.assert_refused([("check",)], DAMAGED)

    def test_check_finds_counters_that_differ_from_the_records(self):
        self.sql("DELETE FROM actors WHERE rowid = (SELECT max(rowid) FROM actors)")
        with self.assert_untouched():
            failed = self.cli("check", status=1)
        self.assertRegex(failed.stdout.decode() + failed.stderr, "actors")

    def test_a_server_reports_the_damage_that_it_meets_and_serves_the_rest(self):
        self.overwrite_page(*self.sql("SELECT rootpage FROM sqlite_schema WHERE name = 'tasks'"))
        with self.assert_untouched():
            server = self.serve()
            self.assertRegex(server.expect(500, "GET", "/api/v1/tasks").json()["detail"], DAMAGED)
            self.assertEqual(len(server.records("runs")), 7)
            server.stop()
        self.assertRegex(server.log, DAMAGED)
        with self.assert_untouched():
            self.assertRegex(self.cli("export", status=1).stderr, DAMAGED)

    def test_noise_anywhere_crashes_no_reader(self):
        for _ in range(amount(20, 1000)):
            self.overwrite(self.random.randrange(len(self.whole) - 64), self.random.randint(1, 64))
            for command in (("check",), ("export", "--history")):
                with self.assert_untouched():
                    done = subprocess.run(
                        [harness.binary(), *command, "--db", self.database],
                        env=harness.environment(),
                        capture_output=True,
                        timeout=harness.DEADLINE_S,
                        check=False,
                    )
                harness.check_no_crash(done.returncode, done.stderr.decode(errors="replace"))


class ReadOnly(TestCase):
    def test_a_read_only_disk_refuses_writers_and_serves_readers(self):
        disk = self.enterContext(SmallDisk(self.folder / "disk", 96))
        self.database = disk.path / "runledger.db"
        self.fill_database()
        exported = self.cli("export", "--db", self.database).stdout
        for leftover in disk.path.glob("runledger.db-*"):
            leftover.unlink()
        disk.make_read_only()
        self.assert_refused(WRITERS, "(?i)read-only")
        self.check()
        self.assertTrue(self.cli("export", "--db", self.database).stdout == exported)

    def test_a_backup_of_an_earlier_release_can_be_read_there(self):
        disk = self.enterContext(SmallDisk(self.folder / "disk", 96))
        backups = [
            self.write(f"disk/{release.version}.db", release.unpack("sqlite.db"))
            for release in frozen.releases()
        ]
        disk.make_read_only()
        for backup in backups:
            self.assertIn(b"ok: ", self.cli("check", "--db", backup).stdout)
            self.assertIn(b"EXPORT_TRAIN_RUN", self.cli("export", "--db", backup).stdout)

    def test_a_file_without_write_permission_refuses_writers(self):
        self.fill_database()
        self.database.chmod(0o444)
        as_anyone = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
        for command in WRITERS:
            with self.subTest(command[0]), self.assert_untouched():
                done = subprocess.run(
                    [*as_anyone, harness.binary(), *command, "--db", self.database],
                    env=harness.environment(),
                    capture_output=True,
                    text=True,
                    timeout=harness.DEADLINE_S,
                    check=False,
                )
                self.assertEqual(done.returncode, 1, done.stderr)
                self.assertRegex(done.stderr, r"runledger\.db.*read-only")

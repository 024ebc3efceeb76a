"""A backup beside a busy server is the database at one instant, and restores by a copy."""

import shutil
import signal

from tests.e2e.harness import recording
from tests.faults import case
from tests.faults.case import amount
from tests.faults.disk import CHANGES, FaultyDisk
from tests.faults.load import Ledger


class Backup(case.TestCase):
    def setUp(self):
        super().setUp()
        self.cli("import", "--ended", *map(recording, ("core", "train-v1", "train-v2")))

    def test_a_backup_under_load_holds_all_that_was_acknowledged_before_it(self):
        recorded, backups = self.state_of(self.database), {}
        server = self.serve()
        with self.load(server) as load:
            for number in range(amount(3, 30)):
                load.await_writes(self.random.randint(1, 20))
                path = self.folder / f"backup-{number}.db"
                backups[path] = len(load.ledger.acknowledged)
                self.cli("backup", path)
        server.kill()
        self.assert_nothing_is_lost()

        writes = load.ledger.acknowledged
        for path, count in backups.items():
            self.remove_database()
            shutil.copyfile(path, self.database)
            self.check()
            then = Ledger(load.ledger.cluster)
            then.acknowledged, then.in_doubt = writes[:count], writes[count:]
            server = self.serve()
            then.verify(server)
            restored = {key: item for key, item in server.state().items() if key[1] != then.cluster}
            self.assert_same_state(restored, recorded)
            server.post("/api/v1/runs", {"name": "after the restore"}, 201)
            server.stop()

    def test_a_backup_exports_the_same_bytes_as_its_source(self):
        self.serve().post("/api/v1/runs", {"name": "only in the WAL"}, 201)
        self.cli("backup", "backup.db")
        exported = self.cli("export", "--history", "--db", "backup.db").stdout
        self.assertIn(b"only in the WAL", exported)
        self.assertTrue(exported == self.cli("export", "--history").stdout)

    def test_a_backup_that_is_killed_or_fails_leaves_nothing_under_its_name(self):
        disk = FaultyDisk(self.folder)
        disk.count(CHANGES)
        self.cli("backup", "whole.db", env=disk.env)
        steps = disk.plan.seen
        for step in self.random.sample(range(steps), amount(4, steps)):
            for kills, status in ((True, -signal.SIGKILL), (False, 1)):
                disk.fail(CHANGES, after=step, kills=kills)
                self.assertEqual(self.start("backup", "backup.db", env=disk.env).wait(), status)
                self.assertFalse((self.folder / "backup.db").exists())
        self.cli("backup", "backup.db")
        self.cli("check", "--db", "backup.db")

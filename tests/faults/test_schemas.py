"""An upgrade that is killed loses nothing. tests/e2e/test_upgrade.py has those that are not."""

import signal

from tests.faults import case
from tests.faults.disk import CHANGES, FaultyDisk
from tests.releases import frozen, sample


class Schemas(case.TestCase):
    def restore(self, release):
        self.remove_database()
        self.database.write_bytes(release.unpack("sqlite.db"))

    def test_a_kill_at_any_moment_of_its_first_use_leaves_a_fixture_whole(self):
        disk = FaultyDisk(self.folder)
        serve = ("serve", "--listen", "127.0.0.1:0", *sample.PATIENT)
        for release in frozen.releases():
            self.restore(release)
            disk.count(CHANGES)
            server = self.serve(*sample.PATIENT, env=disk.env)
            steps = disk.plan.seen
            server.stop()
            for step in self.random.sample(range(steps), min(steps, case.amount(3, 100))):
                with self.subTest(release=release.version, step=step):
                    self.restore(release)
                    disk.fail(CHANGES, after=step, kills=True)
                    self.assertEqual(self.start(*serve, env=disk.env).wait(), -signal.SIGKILL)
                    server = self.serve(*sample.PATIENT)
                    sample.assert_answers(self, server, release.answers())
                    server.stop()

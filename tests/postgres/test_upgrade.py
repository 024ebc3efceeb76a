"""What only PostgreSQL adds to tests/faults/test_upgrade.py: a session outlives its server."""

import subprocess

from tests.e2e import harness, test_upgrade
from tests.e2e.harness import wait_until
from tests.postgres import case
from tests.postgres.instance import program, psql
from tests.releases import frozen, sample


class KilledUpgrade(case.TestCase):
    def test_the_next_server_waits_for_the_dead_ones_session_and_still_gives_grace(self):
        release = frozen.Release("0.1.0")
        url = test_upgrade.Upgrade.restore(self, release)
        serve = ("serve", "--listen", "127.0.0.1:0", "--db", url, *sample.PATIENT)

        def wait_for_lock(which):
            ours = "database = (SELECT oid FROM pg_database WHERE datname = current_database())"
            query = f"SELECT count(*) FROM pg_locks WHERE {ours} AND {which}"
            wait_until(lambda: psql(url, query) == "1", which)

        with subprocess.Popen([program("psql"), "-qX", url], stdin=subprocess.PIPE) as blocker:
            # The migration alters this table late.
            blocker.stdin.write(b"BEGIN; LOCK trials IN ACCESS SHARE MODE;\n")
            blocker.stdin.flush()
            wait_for_lock("relation = CAST('trials' AS regclass)")
            first = self.start(*serve)
            wait_for_lock("relation = CAST('trials' AS regclass) AND NOT granted")
            first.kill()
            second = self.start(*serve, as_a=harness.Server)
            wait_for_lock("locktype = 'advisory' AND NOT granted")
        second.wait_until_ready()

        self.assertEqual(second.record("runs", "orphan")["status"], "RUNNING")
        sample.assert_answers(self, second, release.answers())
        second.stop()
        self.cli("check", "--db", url)

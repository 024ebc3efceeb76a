"""Through a real PgBouncer."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

from tests.e2e import events, harness
from tests.postgres import case
from tests.postgres.balancer import is_listening
from tests.postgres.instance import PASSWORD, free_port, psql

SETTINGS = """
[databases]
* = host=127.0.0.1 port={postgres}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users.txt
"""
ADVICE = "set pool_mode = session, or connect to PostgreSQL directly"


class Pooler(case.TestCase):
    def setUp(self):
        super().setUp()
        self.instance = self.own_instance()
        self.direct = self.instance.new_database()

    def pooled(self, **settings):
        """The database's URL through a new pooler."""
        folder, port = self.instance.folder, free_port()
        lines = "".join(f"{name} = {value}\n" for name, value in settings.items())
        (folder / "users.txt").write_text(f'"runledger" "{PASSWORD}"\n')
        (folder / "pool.ini").write_text(
            SETTINGS.format(postgres=self.instance.port, port=port) + lines
        )
        command = [shutil.which("pgbouncer") or "/usr/sbin/pgbouncer", "--quiet", "pool.ini"]
        process = subprocess.Popen(command, cwd=folder, **self.instance.identity)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        harness.wait_until(lambda: is_listening(("127.0.0.1", port)), "PgBouncer")
        return self.direct.replace(f":{self.instance.port}/", f":{port}/")

    def test_session_mode_works(self):
        url = self.pooled(pool_mode="session", default_pool_size=18)
        self.cli("import", "--db", url, harness.recording("train-v2"))
        server = self.serve("--db", url)
        server.send_events([events.run("r", "FINISHED")], "c")
        state = server.state()
        server.stop()
        self.cli("check", "--db", url)
        self.assert_same_state(state, self.state_of(self.direct))

    def test_sessions_that_are_shared_are_named_before_anything_is_written(self):
        for settings in (
            {"pool_mode": "transaction"},
            {"pool_mode": "transaction", "default_pool_size": 1},
            {"pool_mode": "transaction", "server_round_robin": 1},
            {"pool_mode": "statement"},
        ):
            with self.subTest(**settings):
                url = self.pooled(**settings)
                with ThreadPoolExecutor(3) as clients:  # they leave sessions in the pool
                    list(clients.map(psql, [url] * 3, ["SELECT pg_sleep(0.1)"] * 3))
                serve, prune = ("serve", "--listen", "127.0.0.1:0"), ("prune", "--retain", "1h")
                for command in (serve, ("import", "-"), prune):
                    self.assertIn(ADVICE, self.cli(*command, "--db", url, status=1).stderr)
                self.assertEqual(psql(url, "SHOW enable_seqscan"), "on")
        tables = "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'"
        self.assertEqual(psql(self.direct, tables), "0")

    def test_a_reader_that_meets_another_s_statements_names_the_cause(self):
        self.cli(
            "import", "--db", self.direct, "--cluster=c", "-", stdin=events.lines([events.run("r")])
        )
        url = self.pooled(pool_mode="transaction", default_pool_size=1)
        psql(url, "PREPARE s1 AS SELECT 1")
        self.assertIn(ADVICE, self.cli("export", "--db", url, status=1).stderr)

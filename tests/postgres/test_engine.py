"""One server on PostgreSQL: connecting, losing the connection, and giving SQLite's answers."""

import contextlib
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.e2e import events, harness
from tests.e2e.events import CLUSTER
from tests.e2e.harness import FIXTURES, quote, timeless, wait_until
from tests.postgres import case
from tests.postgres.instance import PASSWORD, free_port, program, psql

EVENTS = f"/api/v1/events?cluster={CLUSTER}"
TAKE_THE_TURN = (
    "SELECT pg_advisory_xact_lock(hashtextextended("
    "'runledger ' || current_schema() || ' write', 0))"
)


class Connecting(case.TestCase):
    def refusal(self, url):
        return self.cli("serve", "--listen", "127.0.0.1:0", "--db", url, status=1).stderr

    def test_no_refusal_repeats_the_password(self):
        nowhere = f"127.0.0.1:{free_port()}"
        refusals = {
            harness.POSTGRES.replace(PASSWORD, PASSWORD + "x"): "authentication failed",
            f"postgres://u:{PASSWORD}@{nowhere}/d": "cannot reach PostgreSQL",
            f"postgresql://u@{nowhere}/d?password={PASSWORD}": f"postgres://u@{nowhere}/d: cannot",
            f"postgres://u:{PASSWORD}%zz@{nowhere}/d": "percent-encoded",
            f"postgres://u:x@{PASSWORD}@{nowhere}/d": "percent-encoded",
            f"postgres://u:x/{PASSWORD}@{nowhere}/d": "percent-encoded",
            f"postgres://u:{PASSWORD}@{nowhere}/d?colour=red": "libpq's options",
            f"mysql://u:{PASSWORD}@{nowhere}/d": "expected a file, or a postgres:// URL",
            f"host=127.0.0.1 password={PASSWORD}": "expected a file, or a postgres:// URL",
            f"jdbc:postgresql://{nowhere}/d?password={PASSWORD}": "expected a file",
            f"postgres:/u:{PASSWORD}@{nowhere}/d": "expected a file",
        }
        for url, why in refusals.items():
            with self.subTest(url):
                self.assertIn(why, self.refusal(url))
                self.assertIn("takes only options", self.cli("check", url, status=2).stderr)

    def test_another_program_s_tables_are_left_alone(self):
        url = self.new_ledger()
        psql(url, "CREATE TABLE runs (id TEXT)")
        self.assertIn("another program's tables", self.refusal(url))
        tables = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"
        self.assertEqual(psql(url, tables), "runs")

    def test_a_newer_schema_stops_a_server_that_starts_and_one_that_runs(self):
        url = self.new_ledger()
        server = self.serve("--db", url)
        psql(url, "UPDATE runledger_schema SET version = 999")
        self.assertIn("a newer runledger wrote it (schema 999", self.refusal(url))
        self.assertIn("a newer runledger", server.post(EVENTS, [events.actor(1)], 503)["detail"])

    def test_backup_points_to_pg_dump_and_a_dump_restores(self):
        instance = self.own_instance()
        url, restored = instance.new_database(), instance.new_database()
        self.cli("import", "--db", url, harness.recording("train-v2"))
        self.assertIn("pg_dump", self.cli("backup", "--db", url, "copy", status=1).stderr)

        dump = self.folder / "dump"
        subprocess.run([program("pg_dump"), "--format=custom", f"--file={dump}", url], check=True)
        subprocess.run([program("pg_restore"), "--dbname", restored, dump], check=True)

        self.cli("check", "--db", restored)
        self.assert_same_state(self.state_of(restored), self.state_of(url))

    def test_check_finds_a_wrong_counter(self):
        url = self.new_ledger()
        self.cli("import", "--db", url, harness.recording("edge"))
        psql(url, "UPDATE counters SET total = total + 1 WHERE kind = 'nodes' AND level = 0")
        self.assertIn(b"is off by +1", self.cli("check", "--db", url, status=1).stdout)

    def test_a_build_without_libpq_serves_files_and_says_what_it_lacks(self):
        # Beside the usual build and with its settings, so that ccache has nearly all of it.
        build = harness.ROOT / "build-without-libpq"
        cache = Path(harness.binary()).with_name("CMakeCache.txt").read_text()
        settings = re.findall(r"^RUNLEDGER_WERROR:.*", cache, re.MULTILINE)
        for arguments in (
            ["-S", harness.ROOT, "-B", build, "-DRUNLEDGER_POSTGRES=OFF", f"-D{settings[0]}"],
            ["--build", build, "-j2", "--target", "runledger"],
        ):
            subprocess.run(["cmake", *arguments], check=True, stdout=subprocess.DEVNULL)
        self.assertNotIn(b"libpq.so", (build / "runledger").read_bytes())

        def import_to(location):
            command = [build / "runledger", "import", "--db", location, harness.recording("edge")]
            return subprocess.run(command, capture_output=True, text=True, check=False)

        self.assertEqual(import_to(self.folder / "file.db").returncode, 0)
        refusal = import_to(harness.POSTGRES)
        self.assertEqual(refusal.returncode, 1)
        self.assertIn("built without PostgreSQL", refusal.stderr)
        self.assertNotIn(PASSWORD, refusal.stderr)


class Trouble(case.TestCase):
    def test_without_its_database_a_server_is_unready_and_then_recovers(self):
        instance = self.own_instance()
        server = self.serve("--db", instance.new_database())
        server.send_events([events.actor(1)], CLUSTER)

        instance.stop("immediate")

        wait_until(lambda: server.request("GET", "/readyz").status == 503, "it to be unready")
        for reply in (
            server.expect(503, "GET", "/readyz"),
            server.expect(503, "GET", "/api/v1/actors"),
            server.expect(503, "POST", EVENTS, [events.actor(2)]),
        ):
            self.assertIn(b"cannot reach PostgreSQL", reply.body)
            self.assertNotIn(PASSWORD.encode(), reply.body)
            self.assertTrue(reply.headers["Retry-After"])
        server.expect(200, "GET", "/healthz")

        instance.start()

        wait_until(lambda: server.request("GET", "/readyz").status == 200, "it to be ready")
        server.send_events([events.actor(3)], CLUSTER)
        self.assertEqual(server.get("/api/v1/summary/actors")["total"], 2)

    def session(self, url, *statements):
        """A psql in an open transaction, which never looks for a deadlock itself."""
        command = [program("psql"), "-qX", url]
        process = self.enterContext(
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True)
        )
        self.tell(process, "SET deadlock_timeout = '1h'", "BEGIN", *statements)
        return process

    def tell(self, session, *statements):
        session.stdin.write("".join(f"{statement};\n" for statement in statements))
        session.stdin.flush()

    def test_a_writer_that_has_frozen_loses_its_turn(self):
        url = self.new_ledger()
        server = self.serve("--db", url)
        frozen = self.session(url, TAKE_THE_TURN)
        holding = "SELECT count(*) FROM pg_stat_activity WHERE application_name = current_schema()"
        self.tell(frozen, "SELECT set_config('application_name', current_schema(), false)")
        wait_until(lambda: psql(url, holding) == "1", "it to have the turn")

        with contextlib.closing(server.connect()) as connection:
            connection.timeout = 3 * harness.DEADLINE_S
            connection.request("POST", EVENTS, events.lines([events.actor(1)]))
            self.assertEqual(connection.getresponse().status, 200)
        self.assertIn("stopped in mid-write", server.log)

    def test_an_outage_of_the_database_expires_no_lease(self):
        instance = self.own_instance()
        url = instance.new_database()
        servers = [self.serve("--db", url, "--grace", "0") for _ in range(3)]
        servers[0].post("/api/v1/runs", {"id": "r", "name": "r", "lease_s": 3600}, 201)
        instance.stop()
        for server in servers:
            wait_until(lambda s=server: s.request("GET", "/readyz").status == 503, "unreadiness")
        instance.start()
        for server in servers:
            wait_until(lambda s=server: s.request("GET", "/readyz").status == 200, "readiness")

        # Whichever server reviews the lease, it counts from when that one came back.
        back = int(
            psql(url, "SELECT CAST(1e9 * extract(epoch FROM pg_postmaster_start_time()) AS BIGINT)")
        )
        for number, server in enumerate(servers):
            server.patch("/api/v1/runs/r", {"labels": {"reviewer": str(number)}})
            self.assertGreater(
                int(psql(url, "SELECT due FROM reviews WHERE id = 'r'")), back + 3600 * 10**9
            )

    def test_a_deadlock_is_retried(self):
        instance = self.own_instance()
        url = instance.new_database()
        server = self.serve("--db", url)

        def await_locks(condition, count):
            query = f"SELECT count(*) FROM pg_locks WHERE {condition}"
            wait_until(lambda: psql(url, query) == str(count), condition)

        # The server stops at the gate while it has the turn, and then wants what the rival has.
        gate = self.session(url, "LOCK cluster_keys IN EXCLUSIVE MODE")
        rival = self.session(url, "LOCK runs IN EXCLUSIVE MODE")
        await_locks("mode = 'ExclusiveLock' AND locktype = 'relation'", 2)
        with ThreadPoolExecutor() as pool:
            run = {"name": "n", "run_status": "RUNNING", "workers": [{"world_rank": 0}]}
            reply = pool.submit(server.post, "/api/v1/runs", run, 201)
            await_locks("NOT granted", 1)
            self.tell(rival, TAKE_THE_TURN, "COMMIT")
            await_locks("NOT granted", 2)
            self.tell(gate, "COMMIT")

            self.assertEqual(len(reply.result()["attempts"][0]["workers"]), 1)
        self.assertIn("deadlock detected", instance.log)
        self.assertEqual(server.get("/api/v1/summary/runs")["total"], 1)
        self.cli("check", "--db", url)


class SameAnswers(case.TestCase):
    """The instance's locale is Turkish, in which the lower case of I is not i."""

    NAMES = (
        "a",
        "B",
        "b",
        "_x",
        "I",
        "i",
        "\u0130",
        "\u0131",
        "\u00c9t\u00e9",
        "\u00e9t\u00e9",
        "Z 1",
        "z-0",
    )

    def test_lists_sort_filter_and_search_as_on_sqlite(self):
        servers = [self.serve("--db", location) for location in ("file.db", self.new_ledger())]
        for server in servers:
            for number, name in enumerate((*self.NAMES, "50%", "a_b", "back\\slash")):
                ended = events.run(f"{name}{number}", "FINISHED", name=name)
                server.send_events([ended, events.actor(number, "DEAD", class_name=name)], CLUSTER)
                server.patch(f"/api/v1/runs/{quote(f'{name}{number}')}", {"labels": {"k": name}})
        paths = [f"/api/v1/runs?sort={order}&limit=4" for order in ("name", "-name", "id", "-id")]
        paths += ["/api/v1/runs?limit=4", "/api/v1/summary/actors"]
        for text in map(quote, (*self.NAMES, "%", "_", "\\")):
            paths += [f"/api/v1/runs?{name}={text}" for name in ("q", "name.gte", "label.k")]
            paths += [
                f"/api/v0/actors?filter_keys=class_name&filter_predicates=%3D&filter_values={text}"
            ]

        def pages(server, path):
            found = [server.get(path)]
            while found[-1].get("next"):
                found.append(server.get(f"{path}&after={found[-1]['next']}"))
            return [timeless(page.get("items", page)) for page in found]

        for path in paths:
            self.assertEqual(pages(servers[1], path), pages(servers[0], path), path)
        self.assertEqual(len(servers[1].records("runs", q="i")), 2)

    def test_no_amount_of_a_resource_breaks_a_sort(self):
        server = self.serve("--db", self.new_ledger())
        for name, amount in (("vast", 1e305), ("tiny", 1e-320)):
            run = {"name": name, "run_status": "RUNNING", "start_time_ms": 1000}
            server.post("/api/v1/runs", run | {"resources": [{"GPU": amount}]}, 201)
        runs = server.records("runs", sort="-gpu_hours")
        self.assertEqual([run["name"] for run in runs], ["vast", "tiny"])

    def test_the_recordings_export_alike(self):
        exports = []
        for location in ("file.db", self.new_ledger()):
            self.cli("import", "--db", location, "--ended", FIXTURES / "recordings")
            lines = self.cli("export", "--db", location, "--history").stdout.splitlines()
            # An unparsed event is stamped when it arrives.
            exports.append([line for line in lines if b"RUNLEDGER_UNPARSED" not in line])
        self.assertGreater(len(exports[0]), 1000)
        self.assertEqual(exports[1], exports[0])

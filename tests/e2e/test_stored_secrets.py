"""The secrets that release 0.1.0 let through come out nowhere once its database is upgraded.

That release made tests/fixtures/secrets: `serve --keep-env OLD_KEPT` was given `send_all()`, and
its file was copied to PostgreSQL with `migrate`.
"""

import contextlib
import json
import sqlite3

from tests.e2e import events, harness, test_upgrade
from tests.e2e.events import CLUSTER, JOB_ID, TIME, base64_id
from tests.e2e.harness import FIXTURES, KINDS, quote
from tests.e2e.test_secrets import MARKER, RAY_PATHS, SPELLINGS
from tests.releases import frozen, sample

KEEP = ("--keep-env", "*_KEPT")


def environment(token=MARKER):
    return {
        "env_vars": {"OLD_KEPT": "old", "TOKEN": token},
        "conda": {
            "channels": [f"https://example.com/t/{token}/main"],
            "variables": {"NEW_KEPT": "new", "TOKEN": token},
        },
        "container": {"run_options": ["-e", f"TOKEN={token}"]},
        "pip": {"pip_install_options": ["--proxy", f"me:{token}@example.com"]},
    }


def send_all(server):
    """The first report of the actor has a secret that only its history holds."""
    text = json.dumps(environment())
    bare = json.dumps({"conda": environment()["conda"]})
    info = {"runtime_env_info": {"serialized_runtime_env": text}}
    driver = {"job_id": base64_id(JOB_ID), "start_time": str(TIME * 1000), "config": info}
    task = {"task_id": base64_id("7a" * 24), "task_info": {"type": "NORMAL_TASK"} | info}
    sent = [
        events.actor(1, serialized_runtime_env=text),
        events.actor(1, "DEAD", TIME + 1, serialized_runtime_env='{"pip": ["numpy"]}'),
        events.actor(2, serialized_runtime_env=bare),
        events.submission("nightly", runtime_env_json=text),
        events.event("EXPORT_DRIVER_JOB", driver),
        events.event("EXPORT_TASK", task),
        events.run("tuned", run_settings={"run_config": {"worker_runtime_env": environment()}}),
        events.event("EXPORT_NOVEL", {"runtime_env": environment()}),
    ]
    path = f"/api/v1/events?cluster={CLUSTER}"
    server.send_events(sent, CLUSTER)
    server.request("POST", path, b'{"event_data": NaN, "runtime_env": %s}\n' % bare.encode())
    protobuf = {"Content-Type": "application/x-protobuf"}
    junk = b"\xff" * 11 + bare.encode()
    server.request("POST", path, bytes([0x80 | len(junk) % 128, len(junk) // 128]) + junk, protobuf)


def history(server):
    """Without the unparsed events, which are dated by their arrival."""
    kinds = "jobs,actors,tasks,runs"
    return server.expect(200, "GET", f"/api/v1/export?history=true&kind={kinds}").body


class StoredSecrets(harness.TestCase):
    def setUp(self):
        super().setUp()
        release = frozen.Release("0.1.0")
        release.folder = FIXTURES / "secrets"
        self.database = test_upgrade.Upgrade.restore(self, release)

    def upgraded(self, *options):
        return self.serve("--db", self.database, *sample.PATIENT, *options)

    def assert_clean(self, server, paths):
        for path in paths:
            body = server.expect(200, "GET", path).body
            self.assertEqual([each for each in SPELLINGS if each in body], [], path)

    def test_no_route_serves_them(self):
        server = self.upgraded()
        paths = [f"/clusters/{CLUSTER}/{path}" for path in (*RAY_PATHS, f"jobs/{JOB_ID}")]
        paths += [f"/api/v1/export?history=true&format={each}" for each in ("json", "protobuf")]
        for kind in (*KINDS, "unparsed"):
            paths += [f"/api/v1/{kind}", f"/api/v1/{kind}?format=csv"]
            paths += [f"/api/v1/{kind}/{quote(item['id'])}" for item in server.records(kind)]
            self.assertEqual(server.records(kind, q=MARKER), [])
        self.assert_clean(server, paths)
        server.stop()
        self.cli("check", "--db", self.database)

    def test_the_records_are_as_if_sent_today_and_a_resent_event_is_a_repeat(self):
        fresh = self.serve("--db", "fresh.db", *sample.PATIENT, *KEEP)
        send_all(fresh)
        server = self.upgraded(*KEEP)
        unparsed = server.records("unparsed")
        self.assertEqual(len(unparsed), 3)
        self.assertEqual(history(server), history(fresh))

        send_all(server)

        self.assertEqual(history(server), history(fresh))
        self.assertEqual(server.records("unparsed"), unparsed)

    def test_no_command_gives_them_out_before_the_upgrade(self):
        self.cli("migrate", "--from", self.database, "--to", "copy.db")
        outputs = [(self.folder / "copy.db").read_bytes()]
        for each in ("json", "protobuf"):
            export = self.cli("export", "--db", self.database, "--history", "--format", each)
            outputs.append(export.stdout)
        for output in outputs:
            self.assertIn(b"OLD_KEPT", output)
            self.assertEqual([each for each in SPELLINGS if each in output], [])

    def test_any_writing_command_takes_them_out_and_leaves_what_was_kept(self):
        more = events.lines([events.actor(3)])
        self.cli("import", "--db", self.database, "--cluster", "c", "-", stdin=more)

        self.assertNotIn(MARKER.encode(), self.cli("export", "--db", self.database).stdout)
        stored = self.upgraded().record("jobs", "nightly")["runtime_env"]
        self.assertEqual(stored["env_vars"]["OLD_KEPT"], "old")
        self.assertEqual(stored["conda"]["variables"]["NEW_KEPT"], "[redacted]")

    @harness.sqlite_only
    def test_a_damaged_history_neither_stops_the_upgrade_nor_keeps_a_secret(self):
        with contextlib.closing(sqlite3.connect(self.database)) as db, db:
            for table in ("jobs", "actors"):
                db.execute(f"UPDATE {table} SET history = x'ff'")
        server = self.upgraded()
        self.assertEqual(len(server.records("jobs")), 2)
        self.assert_clean(server, ["/api/v1/jobs", "/api/v1/actors"])

    @harness.sqlite_only
    def test_an_upgrade_that_fails_midway_is_done_again_from_its_start(self):
        with contextlib.closing(sqlite3.connect(self.database)) as db:
            db.execute(
                "CREATE TRIGGER stop BEFORE UPDATE OF runtime_env_info ON tasks"
                " BEGIN SELECT RAISE(FAIL, 'no'); END"
            )
            self.cli("serve", "--listen", "127.0.0.1:0", "--db", self.database, status=1)
            self.assertEqual(db.execute("PRAGMA user_version").fetchone(), (1,))
            db.execute("DROP TRIGGER stop")
        self.assert_clean(self.upgraded(), ["/api/v1/export?history=true"])

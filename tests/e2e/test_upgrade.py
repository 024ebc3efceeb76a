"""The database of each release opens whole, on either engine. tests/releases writes them."""

import contextlib
import sqlite3
import subprocess
import uuid

from tests.e2e import events, harness
from tests.e2e.harness import POSTGRES
from tests.postgres.instance import program, psql
from tests.releases import frozen, sample


class Upgrade(harness.TestCase):
    def restore(self, release):
        """Gives what --db takes."""
        if not POSTGRES:
            return self.write(f"{release.version}.db", release.unpack("sqlite.db"))
        name = f"test_{uuid.uuid4().hex}"
        psql(POSTGRES, f"CREATE DATABASE {name}")
        self.addCleanup(psql, POSTGRES, f"DROP DATABASE {name} (FORCE)")
        url = f"{POSTGRES.rpartition('/')[0]}/{name}"
        command = [program("psql"), "-qX1", "-v", "ON_ERROR_STOP=1", "-o", "/dev/null", "-f-", url]
        subprocess.run(command, input=release.unpack("postgres.sql"), check=True)
        return url

    def databases(self):
        return [(release, self.restore(release)) for release in frozen.releases()]

    def row_counts(self, database, tables):
        queries = [f"SELECT count(*) FROM {table}" for table in tables]
        if POSTGRES:
            counts = map(int, psql(database, *queries).split())
        else:
            with contextlib.closing(sqlite3.connect(database)) as db:
                counts = [db.execute(query).fetchone()[0] for query in queries]
        return dict(zip(tables, counts, strict=True))

    def test_every_kind_is_there_and_answers_as_it_did(self):
        for release, database in self.databases():
            before = self.row_counts(database, release.kinds())
            self.assertEqual([kind for kind, count in before.items() if not count], [])

            server = self.serve("--db", database, *sample.PATIENT)

            sample.assert_answers(self, server, release.answers())
            server.stop()
            self.assertEqual(self.row_counts(database, release.kinds()), before)
            self.cli("check", "--db", database)

    def test_old_histories_take_new_reports(self):
        for _, database in self.databases():
            server = self.serve("--db", database, *sample.PATIENT)
            labelled = server.record("runs", "labelled")
            self.assertEqual(labelled["labels"], {"step": str(sample.LABELLINGS - 1)})

            server.patch("/api/v1/runs/labelled", {"status": "FINISHED"})
            server.patch("/api/v1/attempts/open", {"workers": [{"world_rank": 1}]})
            server.post("/api/v1/runs/leased/heartbeat")
            server.send_events([events.actor(1, "DEAD", events.TIME + 1)], "default")

            ended = server.record("runs", "labelled")
            self.assertEqual(ended["labels"], labelled["labels"])
            self.assertEqual(ended["timeline"][:-1], labelled["timeline"])
            self.assertEqual(ended["status"], "FINISHED")
            workers = server.record("attempts", "open")["workers"]
            self.assertEqual([worker["world_rank"] for worker in workers], [0, 1])
            self.assertEqual(server.record("runs", "leased")["lease_s"], 3600)
            actor = server.record("actors", events.actor_id(1), cluster="default")
            self.assertEqual([each["status"] for each in actor["timeline"]], ["ALIVE", "DEAD"])
            server.stop()
            self.cli("check", "--db", database)

    def test_a_cursor_from_before_what_was_trimmed_stays_expired_for_every_filter(self):
        trim = "DELETE FROM changes WHERE serial <= 3"
        database = self.restore(frozen.releases()[0])
        if POSTGRES:
            psql(database, trim)
        else:
            with contextlib.closing(sqlite3.connect(database)) as db, db:
                db.execute(trim)
        server = self.serve("--db", database, *sample.PATIENT)
        for query in ("", "&kind=trials", "&cluster=default"):
            server.expect(410, "HEAD", f"/api/v1/changes?after=2{query}")
            server.expect(200, "HEAD", f"/api/v1/changes?after=3{query}")

    def test_pending_conclusions_are_drawn(self):
        for _, database in self.databases():
            server = self.serve("--db", database, "--grace", "0", "--lost-after", "1d")
            for run, reason in {"orphan": "controller_died", "lapsed": "lease_expired"}.items():
                ended = server.get(f"/api/v1/runs/{run}/wait", timeout="20s")
                self.assertEqual(ended["inferred"]["reason"], reason)
            self.assertEqual(server.record("runs", "leased")["status"], "RUNNING")
            server.stop()
            self.cli("check", "--db", database)

    def test_an_inferred_end_gives_way_to_a_reported_one(self):
        for _, database in self.databases():
            server = self.serve("--db", database, *sample.PATIENT)
            (run,) = server.records("runs", name="cnn-driver-killed")
            self.assertEqual(run["inferred"]["reason"], "controller_died")

            server.patch(sample.path_of("runs", run), {"status": "ERRORED"})

            run = server.get(sample.path_of("runs", run))
            self.assertEqual((run["status"], run["inferred"]), ("ERRORED", None))
            server.stop()
            self.cli("check", "--db", database)

    def test_all_of_it_can_be_deleted(self):
        for release, database in self.databases():
            server = self.serve("--db", database, *sample.PATIENT)
            for cluster in server.records("clusters"):
                server.post(f"/api/v1/clusters/{cluster['id']}/end")
                server.expect(200, "DELETE", f"/api/v1/clusters/{cluster['id']}")
            server.stop()
            self.assertEqual(set(self.row_counts(database, release.kinds()).values()), {0})
            self.cli("check", "--db", database)

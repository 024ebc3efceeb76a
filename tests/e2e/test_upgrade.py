"""The database of each release opens whole, on either engine. tests/releases writes them."""

import contextlib
import json
import sqlite3
import subprocess
import uuid

from tests.e2e import events, harness, teams
from tests.e2e.harness import FIXTURES, POSTGRES, json_lines
from tests.postgres.instance import program, psql
from tests.releases import access, frozen, sample


class Upgrade(teams.TeamCase):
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

    def test_tokens_teams_and_webhooks_are_as_they_were(self):
        parts = [release.access() for release in frozen.releases() if release.version != "0.1.0"]
        self.assertTrue(parts)
        for part in parts:
            expected = part.answers()
            found = access.answers(self, self.restore(part), expected["tokens"])
            self.assertEqual(sample.as_far_as(expected, found), expected)

    def contents(self, database):
        if not POSTGRES:
            return database.read_bytes()
        dump = subprocess.run([program("pg_dump"), database], capture_output=True, check=True)
        return [line for line in dump.stdout.splitlines() if b"restrict " not in line]

    def test_commands_that_read_it_leave_it_as_it_is(self):
        for release, database in self.databases():
            before = self.contents(database)

            checked = self.cli("check", "--db", database)
            exported = json_lines(self.cli("export", "--db", database, "--history").stdout)
            self.cli("prune", "--db", database, "--retain", "1h", "--dry-run")
            if not POSTGRES:
                backup = f"backup-{release.version}.db"
                self.cli("backup", "--db", database, backup)
                self.assertEqual(self.cli("check", "--db", backup).stdout, checked.stdout)

            expected = release.answers()["export"]
            self.assertEqual(sample.as_far_as(expected, exported), expected)
            self.assertTrue(self.contents(database) == before)

    def test_check_finds_a_wrong_counter_before_the_upgrade(self):
        for _, database in self.databases():
            wrong = "UPDATE counters SET total = total + 1 WHERE kind = 'nodes'"
            if POSTGRES:
                psql(database, wrong)
            else:
                with contextlib.closing(sqlite3.connect(database)) as db, db:
                    db.execute(wrong)
            self.assertIn(b"nodes", self.cli("check", "--db", database, status=1).stdout)

    def test_migrate_upgrades_only_the_copy_and_can_be_run_again(self):
        for release, database in self.databases():
            before = self.contents(database)
            file = f"new-{release.version}.db"
            target = self.schema_for(self.folder / file) if POSTGRES else file

            self.cli("migrate", "--from", database, "--to", target)
            again = self.cli("migrate", "--from", database, "--to", target)

            self.assertIn("already had all", again.stderr)
            self.assertTrue(self.contents(database) == before)
            server = self.serve("--db", target, *sample.PATIENT)
            sample.assert_answers(self, server, release.answers())

    def test_prune_removes_what_its_dry_run_counted(self):
        for _, database in self.databases():
            prune = ("prune", "--db", database, "--retain", "1h")
            counted = json.loads(self.cli(*prune, "--dry-run").stdout)
            removed = json.loads(self.cli(*prune).stdout)

            self.assertEqual(removed["by_kind"], counted["by_kind"])
            self.assertGreater(removed["by_kind"]["runs"], 0)
            self.cli("check", "--db", database)

    def test_failures_goodput_and_hours_are_worked_out_again(self):
        release = frozen.Release("0.1.0", FIXTURES / "analysed")
        server = self.serve("--db", self.restore(release), *sample.PATIENT)

        for kind in ("runs", "attempts"):
            causes = [each["failure_cause"] for each in server.records(kind, status="ABORTED")]
            self.assertEqual(causes, ["interrupted"] * 2)
        run = server.record("runs", "waited")
        self.assertEqual((run["goodput"], run["gpu_hours"], run["failed_gpu_hours"]), (0.5, 8, 4))

    def test_ray_datas_unparsed_events_become_records(self):
        release = frozen.Release("0.1.0", FIXTURES / "unparsed")
        database = self.restore(release)
        server = self.serve("--db", database, "--grace", "0")

        self.assertEqual(server.records("unparsed"), [])
        self.assertEqual([each["status"] for each in server.records("clusters")], ["ENDED"])
        operators = server.record("datasets", "features_4_0")["operators"]
        self.assertEqual([each["tasks"]["total"] for each in operators], [0, 0, 4])
        harness.wait_until(lambda: server.records("datasets", failure_blame="user"), "a diagnosis")
        harness.wait_until(lambda: server.records("trials", status="ABORTED"), "the trial's end")
        server.stop()
        self.cli("check", "--db", database)

    def test_old_failures_are_diagnosed_in_the_background(self):
        for _, database in self.databases():
            server = self.serve("--db", database, *sample.PATIENT)

            def categories(server=server):
                kinds = ("attempts", "runs", "jobs")
                failed = [one for kind in kinds for one in server.records(kind) if one["failure"]]
                found = {one["failure"].get("category") for one in failed}
                return None not in found and found

            self.assertIn("user_exception", harness.wait_until(categories, "every diagnosis"))
            server.stop()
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

"""`runledger export`, and importing what it wrote."""

import gzip
import os
import pty
import subprocess

from tests.e2e import harness
from tests.e2e.harness import json_lines, recording

FORMATS = ("json", "protobuf")


class Export(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.cli("import", "--name", "prod", *map(recording, ("train-v1", "train-v2", "edge")))

    def export_to(self, descriptor, *options):
        done = subprocess.run(
            [harness.binary(), *self.with_engine(["export", *options])],
            cwd=self.folder,
            env=harness.environment(),
            stdout=descriptor,
            stderr=subprocess.PIPE,
            text=True,
            timeout=harness.DEADLINE_S,
            check=False,
        )
        harness.check_no_crash(done.returncode, done.stderr)
        return done

    def test_a_history_imports_again_and_loses_nothing(self):
        self.cli("import", "--ended", recording("core"), recording("train-v2-push"))
        expected = self.state_of("runledger.db")
        history = self.cli("export", "--history").stdout
        for name in FORMATS:
            with self.subTest(name):
                exported = self.cli("export", "--history", "--format", name).stdout
                self.cli("import", "--db", f"{name}.db", "-", stdin=exported)
                self.assert_same_state(self.state_of(f"{name}.db"), expected)
                again = self.cli("export", "--history", "--db", f"{name}.db").stdout
                self.assertEqual(set(again.splitlines()) ^ set(history.splitlines()), set())

    def test_runs_of_the_write_api_import_again(self):
        server = self.serve("--db", "written.db")
        run = {"name": "n", "lease_s": 3600, "labels": {"team": "a"}, "run_settings": {"x": 1}}
        server.post("/api/v1/runs", run | {"id": "native"}, 201)
        server.post("/api/v1/runs/native/attempts", {"workers": [{"world_rank": 0}]}, 201)
        server.post("/api/v1/runs/native/heartbeat")
        server.patch("/api/v1/runs/native", {"labels": {"team": "b"}})
        run = {"name": "n", "run_status": "RUNNING", "datasets": [{"name": "train"}]}
        server.post("/api/v1/runs", run | {"id": "v1", "workers": [{"world_rank": 1}]}, 201)
        server.post("/api/v1/runs/v1/abort", {"graceful": True})
        for name in FORMATS:
            exported = self.cli(
                "export", "--db", "written.db", "--history", "--format", name
            ).stdout
            self.cli("import", "--db", f"{name}.db", "-", stdin=exported)
            self.assert_same_state(self.state_of(f"{name}.db"), server.state())

    def test_the_current_state_imports_again_from_a_folder_and_through_a_server(self):
        def statuses(state):
            return {key: (item["status"], item["inferred"]) for key, item in state.items()}

        expected = statuses(self.state_of("runledger.db"))
        for name in FORMATS:
            with self.subTest(name):
                exported = self.cli("export", "--format", name).stdout
                self.write(f"{name}/backup.gz", gzip.compress(exported))
                server = self.serve("--db", f"{name}.db")
                self.cli("import", "--server", server.url, name)
                self.assert_same_state(statuses(server.state()), expected)

    def test_the_database_the_server_and_http_give_the_same_bytes(self):
        server = self.serve()
        for name in FORMATS:
            options = ("export", "--history", "--format", name)
            fetched = server.expect(200, "GET", f"/api/v1/export?history=true&format={name}").body
            self.assertGreater(len(fetched), 300_000)
            self.assertTrue(self.cli(*options).stdout == fetched, name)
            self.assertTrue(self.cli(*options, "--server", server.url).stdout == fetched, name)

    def test_beside_a_running_server_it_sees_the_last_write(self):
        self.serve().post("/api/v1/runs", {"name": "just-now"}, 201)
        (event,) = json_lines(self.cli("export", "--cluster=default", "--kind=runs").stdout)
        self.assertEqual(event["event_data"]["name"], "just-now")

    def test_options_narrow_it(self):
        for source in ((), ("--server", self.serve().url)):
            options = ("export", *source, "--kind=runs", "--cluster", recording("train-v1").name)
            self.assertCountEqual(
                [event["event_data"]["name"] for event in json_lines(self.cli(*options).stdout)],
                ["xgb-finished", "lgbm-errored", "cnn-driver-killed"],
            )
            self.assertEqual(self.cli(*options, "--since", "2027-01-01").stdout, b"")
            refused = self.cli("export", *source, "--kind", "rusn", status=2)
            self.assertRegex(refused.stderr, "rusn.*runs|runs.*rusn")
            self.assertEqual(refused.stdout, b"")

    @harness.sqlite_only
    def test_a_missing_database_is_not_created(self):
        self.assertIn("typo.db", self.cli("export", "--db", "typo.db", status=1).stderr)
        self.assertEqual(list(self.folder.glob("typo*")), [])

    def test_an_output_that_takes_nothing_is_a_failure(self):
        for source in ((), ("--server", self.serve().url)):
            reader, writer = os.pipe()
            os.close(reader)
            self.addCleanup(os.close, writer)
            done = self.export_to(writer, *source)
            self.assertEqual(done.returncode, 1)
            self.assertIn("Broken pipe", done.stderr)

    def test_protobuf_is_not_written_to_a_terminal(self):
        ends = pty.openpty()
        for end in ends:
            self.addCleanup(os.close, end)
        done = self.export_to(ends[1], "--format", "protobuf")
        self.assertEqual(done.returncode, 2)
        self.assertIn("redirect", done.stderr)

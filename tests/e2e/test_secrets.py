"""A marker in every runtime environment that Ray recorded, by every way in, comes out nowhere."""

import base64
import gzip
import json

from tests.e2e import events, harness, mock_dashboard
from tests.e2e.events import CLUSTER
from tests.e2e.harness import KINDS, quote, recording, wait_until

MARKER = "hunter2-hunter2"
WITNESS = "MARKED_TOKEN"  # the variable's name, which is kept
URL = f"https://me:{MARKER}@example.com/code.zip"
ENV = {"env_vars": {WITNESS: MARKER}, "working_dir": URL, "pip": {"packages": [f"git+{URL}"]}}
ENV_TEXT = json.dumps(ENV)

# Unparsed protobuf is kept as base64, where the marker may start at any of three offsets.
SPELLINGS = [MARKER.encode()] + [base64.b64encode(MARKER[i : i + 12].encode()) for i in range(3)]

RAY_PATHS = (
    *(f"api/v0/{name}?detail=1&limit=10000" for name in ("actors", "jobs", "tasks")),
    *("api/jobs/", "logical/actors", "api/train/v2/runs/v1", "api/train/v2/runs"),
)


def marked(value):
    """A copy in which each runtime environment, as an object or as text, is ours."""
    if isinstance(value, list):
        return [marked(item) for item in value]
    if not isinstance(value, dict):
        return value
    replacements = {
        "runtime_env": ENV,
        "runtimeEnv": ENV,
        "runtime_env_json": ENV_TEXT,
        "serialized_runtime_env": ENV_TEXT,
        "serializedRuntimeEnv": ENV_TEXT,
        "working_dir_uri": URL,
    }
    return {key: replacements.get(key) or marked(item) for key, item in value.items()}


def marked_lines(data):
    return events.lines(marked(json.loads(line)) for line in data.splitlines())


class Secrets(harness.TestCase):
    def serve(self, *options):
        return super().serve("--log-level", "debug", *options)

    def marked_session(self):
        session = recording("core")
        for file in session.glob("event_*"):
            self.write(f"ray/{session.name}/{file.name}", marked_lines(file.read_bytes()))
        return self.folder / "ray" / session.name

    def marked_dashboard(self):
        ray = self.enterContext(mock_dashboard.Dashboard("core", without=("workers", "objects")))
        ray.bodies, ray.rows = marked(ray.bodies), marked(ray.rows)
        return ray

    def assert_clean(self, data, where):
        for spelling in SPELLINGS:
            at = data.find(spelling)
            self.assertEqual(at, -1, f"{where} has {data[max(0, at - 200) : at + 50]!r}")

    def assert_own_files_are_clean(self):
        """The logs, and the database with its write-ahead log."""
        for file in self.folder.glob("runledger*"):
            self.assert_clean(file.read_bytes(), file.name)

    def await_witnesses(self, server, *kinds):
        """So that losing the environments altogether does not pass."""
        for kind in kinds:
            path = f"/api/v1/export?history=true&kind={kind}"
            wait_until(lambda p=path: WITNESS.encode() in server.expect(200, "GET", p).body, kind)

    def assert_marker_is_nowhere(self, server):
        paths = ["/metrics", "/api/v1/feeds", "/api/v1/bookmarks"]
        for history in ("false", "true"):
            paths += [f"/api/v1/export?history={history}&format={f}" for f in ("json", "protobuf")]
        for cluster in server.records("clusters"):
            paths += [f"/clusters/{quote(cluster['id'])}/{path}" for path in RAY_PATHS]
        for kind in (*KINDS, "unparsed"):
            paths.append(f"/api/v1/{kind}?limit=1000")
            for item in server.records(kind):
                where = f"cluster={quote(item['cluster'])}" if item["cluster"] else ""
                paths.append(f"/api/v1/{kind}/{quote(item['id'])}?{where}")
        for path in paths:
            self.assert_clean(server.expect(200, "GET", path).body, path)

        self.assertTrue((self.folder / "runledger.db-wal").exists())
        self.assert_own_files_are_clean()
        server.stop()
        self.assert_own_files_are_clean()

    def test_imported_files(self):
        result = self.cli("import", "--log-level", "debug", self.marked_session())
        self.assert_clean(result.stderr.encode(), "the import's log")
        server = self.serve()
        self.await_witnesses(server, "jobs", "actors", "tasks")
        self.assert_marker_is_nowhere(server)

    def test_followed_files(self):
        session = self.marked_session()
        server = self.serve("--follow", session)
        ends = {(file.name, file.stat().st_size) for file in session.iterdir()}
        wait_until(
            lambda: ends == {(b["file"], b["byte_offset"]) for b in server.records("bookmarks")},
            "the ends of the files",
        )
        self.await_witnesses(server, "jobs", "actors", "tasks")
        self.assert_marker_is_nowhere(server)

    def test_pushed_events(self):
        server = self.serve()
        bodies = gzip.decompress(harness.push_archive("core-push").read_bytes())
        reply = server.post("/api/v1/events", marked_lines(bodies))
        self.assertEqual(reply["errors"], [])
        self.await_witnesses(server, "jobs", "actors", "tasks")
        self.assert_marker_is_nowhere(server)

    def test_polled_rows(self):
        ray = self.marked_dashboard()
        server = self.serve("--poll", ray.url)
        self.await_witnesses(server, "jobs", "actors", "tasks")
        self.assert_marker_is_nowhere(server)

    def test_a_collector(self):
        ray, server = self.marked_dashboard(), self.serve()
        collector = self.start(
            *("collect", "--log-level", "debug", "--server", server.url, "--poll", ray.url)
        )
        self.await_witnesses(server, "jobs", "actors", "tasks")
        collector.stop()
        self.assert_marker_is_nowhere(server)

    def test_answers_of_a_dashboard_that_fails(self):
        ray = self.marked_dashboard()
        ray.overrides = {
            "/api/jobs/": (200, f'[{{"runtime_env": {ENV_TEXT[:-1]}'.encode()),
            "/api/v0/tasks": (500, json.dumps({"msg": f"cannot encode {ENV}"}).encode()),
        }
        ray.rows["actors"][0]["pid"] = {"runtime_env": ENV}
        server = self.serve("--poll", ray.url)
        wait_until(lambda: server.records("unparsed"), "the bad row")
        server.wait_for_log("jobs.*invalid JSON")
        server.wait_for_log("answered 500")
        self.assert_marker_is_nowhere(server)

    def test_protobuf(self):
        self.cli("import", "--db", "kept.db", "--keep-env", "*", self.marked_session())
        messages = self.cli("export", "--db", "kept.db", "--format", "protobuf").stdout
        cut_off = messages[: messages.index(MARKER.encode()) + len(MARKER)]
        server = self.serve()
        self.assertEqual(server.post("/api/v1/events", messages)["errors"], [])
        self.assertEqual(server.post("/api/v1/events", cut_off)["rejected"], 1)
        self.await_witnesses(server, "jobs", "actors", "tasks")
        self.assert_marker_is_nowhere(server)

    def test_run_settings_and_the_write_api(self):
        server = self.serve()
        settings = {"run_settings": {"worker_runtime_env": ENV}}
        server.send_events([events.run("from-ray", **settings)], CLUSTER)
        server.post("/api/v1/runs", {"id": "patched"}, 201)
        for status, method, path, body in (
            (201, "POST", "/api/v1/runs", settings),
            (200, "PATCH", "/api/v1/runs/patched", settings),
            (400, "POST", "/api/v1/runs", {"runtime_env": ENV}),
            (400, "POST", "/api/v1/runs", {"lease_s": ENV_TEXT}),
            (400, "POST", "/api/v1/runs", ENV_TEXT.replace(f'"{MARKER}"', MARKER).encode()),
        ):
            reply = server.expect(status, method, path, body).body
            self.assert_clean(reply, path)
            self.assertTrue(status == 400 or WITNESS.encode() in reply, reply)
        self.assert_marker_is_nowhere(server)

    def test_a_trial(self):
        (snapshot,) = recording("train-v1").glob("*/experiment_state-*")
        state = json.loads(snapshot.read_bytes())
        for pair in state["trial_data"]:
            pair[0] = json.dumps(json.loads(pair[0]) | {"config": {"runtime_env": ENV}})
        path = self.write(f"sweep/{snapshot.name}", json.dumps(state).encode())
        self.cli("import", "--cluster", CLUSTER, path)
        server = self.serve()
        self.await_witnesses(server, "trials")
        self.assert_marker_is_nowhere(server)

    def test_events_that_make_no_record(self):
        job = events.submission("s", runtime_env_json=ENV_TEXT)
        line = json.dumps(job)
        pretty = json.dumps(events.event("X", {"runtime_env": ENV}), indent=1)
        bodies = [
            json.dumps(events.event("EXPORT_NOVELTY", {"runtime_env": ENV})),
            json.dumps({"runtime_env": ENV}),
            json.dumps(ENV_TEXT),
            json.dumps(job | {"timestamp": ENV_TEXT}),
            line.replace('"RUNNING"', "[]"),
            line.replace('"RUNNING"', "NaN"),
            line.replace(WITNESS, f"{WITNESS}\n"),
            line[:-10],
            json.dumps({"other": f"{{'envVars': {{'{WITNESS}': '{MARKER}'}}}}"}),
            pretty.replace(f'"{WITNESS}"', f'"A": "cut\n"{WITNESS}"'),
            # Cut inside a password, which then has no @ after it.
            json.dumps({"runtime_env": {"working_dir": URL}}).partition("@")[0],
        ]
        server = self.serve()
        for body in bodies:
            reply = server.expect(200, "POST", f"/api/v1/events?cluster={CLUSTER}", body.encode())
            self.assert_clean(reply.body, body)
            self.assertTrue(reply.json()["rejected"] or reply.json()["unparsed"], body)
            result = self.cli(
                *("import", "--db", "runledger-imported.db", "--cluster", CLUSTER, "-"),
                stdin=body.encode(),
                status=int(reply.json()["rejected"] > 0),
            )
            self.assert_clean(result.stderr.encode(), body)
        self.assertGreaterEqual(len(server.records("unparsed")), len(bodies))
        self.assert_marker_is_nowhere(server)

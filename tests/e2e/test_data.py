"""Ray Data, from a recording's events and from what its dashboard answered."""

import gzip
import json
import shutil

from tests.e2e import harness
from tests.e2e.harness import DATA_KINDS
from tests.e2e.log_folder import TORCH

LIVE = TORCH.parent / "live"
EVENTS = TORCH / "logs" / "export_events"
JOB = "05000000"
PARSE = "ReadRange->Map(parse)"
ERROR = "ValueError: row 617 has no label"


def live(name):
    return json.loads((LIVE / f"{name}_{JOB}.json").read_text())


def polled():
    return [
        {
            "source_type": "RUNLEDGER_POLLED",
            "list": "datasets",
            "timestamp_ns": 1_798_370_800 * 10**9,
            "window_s": -1,
            "event_data": row,
        }
        for row in live("api_data_datasets")["datasets"]
    ]


def recorded():
    files = sorted(EVENTS.glob("*DATASET*"))
    return [event for file in files for event in harness.json_lines(file.read_bytes())]


class Recording(harness.TestCase):
    def load(self, *paths):
        self.cli("import", "--ended", *(paths or [TORCH]))
        return self.serve()

    def test_a_pipeline_has_its_graph_its_schema_and_its_tasks(self):
        server = self.load()
        dataset = server.record("datasets", "features_4_0")
        source, shuffle, keep = dataset["operators"]

        self.assertEqual((dataset["name"], dataset["status"]), ("features", "FINISHED"))
        self.assertEqual(
            [each["inputs"] for each in (source, shuffle, keep)],
            [[], [source["id"]], [shuffle["id"]]],
        )
        self.assertEqual(keep["schema"], {"id": "int64", "square": "int64"})
        tasks = server.records("tasks", operator_id=keep["id"])
        self.assertEqual(keep["tasks"]["total"], len(tasks))
        self.assertEqual(len(tasks), 4)
        self.assertAlmostEqual(keep["tasks"]["time_s"], sum(task["duration_s"] for task in tasks))
        self.assertEqual(server.record("jobs", "etl")["datasets"]["total"], 2)
        self.assertEqual(server.records("unparsed"), [])

    def test_a_failed_pipeline_and_its_job_name_the_operator_and_the_exception(self):
        server = self.load()
        for kind, name in (("datasets", "labels_8_0"), ("jobs", "etl")):
            failure = server.record(kind, name)["failure"]
            self.assertEqual(
                [failure[key] for key in ("operator", "message", "category", "blame")],
                [PARSE, ERROR, "user_exception", "user"],
            )
        self.assertIn(PARSE, self.cli("why", "etl").stdout.decode())

    def test_without_logs_the_failed_task_tells_the_operator(self):
        failure = self.load(EVENTS).record("datasets", "labels_8_0")["failure"]
        self.assertEqual((failure["operator"], failure["blame"]), (PARSE, "user"))

    def test_a_run_lists_the_datasets_that_fed_it(self):
        server = self.load(harness.recording("train-v2"))
        runs = [server.record("runs", run["id"]) for run in server.records("runs")]
        fed = {run["name"]: [each["name"] for each in run["input_datasets"]] for run in runs}
        self.assertEqual([names for names in fed.values() if names], [["train"]])

    def test_events_and_polls_make_the_same_records_in_either_order(self):
        states = []
        for name, feeds in (("a.db", (recorded, polled)), ("b.db", (polled, recorded))):
            server = self.serve("--db", name)
            for feed in feeds:
                server.send_events(feed(), "c")
            states.append(server.state(DATA_KINDS))
            server.stop()
            self.cli("check", "--db", name)
        self.assert_same_state(*states)
        self.assertEqual(len(states[0]), 2 + 5)
        self.assertEqual(states[0]["datasets", "c", "features_4_0"]["total_rows"], 500)

    def test_rays_route_gives_what_the_live_cluster_gave(self):
        for feeds in ([polled], [recorded, polled]):
            server = self.serve("--db", f"{len(feeds)}.db")
            for feed in feeds:
                server.send_events(feed(), "c")
            server.post("/api/v1/clusters/c/end")
            answer = server.get(f"/clusters/c/api/data/datasets/{JOB}")
            self.assertEqual(answer, live("api_data_datasets"))

    def test_rays_timeline_has_the_spans_that_the_live_cluster_had(self):
        def spans(trace):
            return {
                (span["args"]["task_id"], span["name"], span["cname"], round(span["ts"] / 1000))
                for span in trace
                if span["ph"] == "X"
            }

        ours = self.load().get(f"/clusters/{TORCH.name}/api/v0/tasks/timeline", job_id=JOB)
        # Asking the dashboard for its datasets, afterwards, was one more task.
        later = {span for span in spans(ours) if span[-1] >= 1_798_370_730_000}
        self.assertEqual(spans(ours) - later, spans(live("api_v0_tasks_timeline")))

    def test_an_archive_brings_the_rows_that_it_fetched(self):
        session = self.folder / "log/cluster-history/raycluster/ns/prod" / TORCH.name
        fetched = session / "fetched_endpoints" / f"restful__api__data__datasets__{JOB}"
        fetched.parent.mkdir(parents=True)
        shutil.copy(LIVE / f"api_data_datasets_{JOB}.json", fetched)
        server = self.load(TORCH, "log")
        self.assertEqual(server.record("datasets", "labels_8_0")["total_rows"], 667)

    def test_they_survive_an_export_and_go_with_retention(self):
        server = self.load()
        server.send_events(polled(), TORCH.name)
        server.post(f"/api/v1/clusters/{TORCH.name}/end")
        exported = server.expect(200, "GET", "/api/v1/export?history=true&logs=true").body
        self.cli("import", "--db", "copy.db", "-", stdin=exported)
        self.assert_same_state(
            self.serve("--db", "copy.db").state(DATA_KINDS), server.state(DATA_KINDS)
        )
        server.stop()
        self.cli("prune", "--retain", "1s")
        self.assertEqual(self.serve().state(DATA_KINDS), {})

    def test_an_export_of_release_1_has_them_as_unparsed(self):
        exported = gzip.decompress((harness.FIXTURES / "unparsed" / "export.jsonl.gz").read_bytes())
        self.cli("import", "-", stdin=exported)
        server = self.serve()
        self.assertEqual(
            [len(server.records(kind)) for kind in (*DATA_KINDS, "unparsed")], [2, 5, 0]
        )

    def test_a_bad_event_is_refused_by_name(self):
        event = next(each for each in recorded() if "topology" in each["event_data"])
        event["event_data"]["topology"]["operators"][1]["id"] = "nameless"
        reply = self.serve().post("/api/v1/events?cluster=c", [event])
        self.assertIn("operators[1].id: expected a name and a position", str(reply["errors"]))

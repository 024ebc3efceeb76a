"""What Ray's aggregator posts, and the same events in files."""

import gzip
import json
import random
import re

from tests.e2e import agreement, events, harness
from tests.e2e.agreement import MILLISECOND
from tests.e2e.harness import push_archive, pushes, recording

EVENTS = "/api/v1/events"
ALL = ("core-push", "train-v2-push", "push-retry")
WITH_LIVE_ANSWERS = {name: agreement.COUNTS[name] for name in ("core-push", "train-v2-push")}


def pushed(*names):
    return [event for body in pushes(*names) for event in json.loads(body)]


def in_snake_case(value):
    """As with PRESERVE_PROTO_FIELD_NAME, which leaves the keys of maps alone."""
    maps = ("labels", "labelSelector", "metadata", "refIds", "requiredResources", "resources")
    if isinstance(value, list):
        return [in_snake_case(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        re.sub("([A-Z])", r"_\1", key).lower(): item if key in maps else in_snake_case(item)
        for key, item in value.items()
    }


def pushed_times_are_those_of_their_events(d):
    is_time = d.kind in ("jobs", "nodes") and d.field in ("start_time", "end_time")
    return is_time and d.ours and d.live and 0 <= d.ours - d.live < 2 * MILLISECOND


def no_push_has_these(d):
    logs = [f"std{name}_{part}" for name in ("out", "err") for part in ("file", "start", "end")]
    is_absent = d.is_in("jobs", "driver_ip_address") or d.is_in("actors", "pid")
    return (is_absent or d.is_in("tasks", *logs)) and d.ours is None


def a_pushed_task_has_only_its_serialized_environment(d):
    if not d.is_in("tasks", "runtime_env_info"):
        return False
    key = "serialized_runtime_env"
    return d.ours.keys() == {key} and json.loads(d.ours[key]) == agreement.redacted(d.live[key])


def ray_lists_no_node_for_plain_drivers_and_creation_tasks(d):
    is_driver = d.is_in("jobs", "driver_node_id") and d.row["type"] == "DRIVER"
    is_creation = d.is_in("tasks", "node_id") and d.row["type"] == "ACTOR_CREATION_TASK"
    return (is_driver or is_creation) and d.live is None


def a_short_task_whose_executor_sent_nothing_has_no_node(d):
    return d.is_in("tasks", "node_id") and d.ours is None and d.row["worker_pid"] is None


RULES = (
    a_short_task_whose_executor_sent_nothing_has_no_node,
    pushed_times_are_those_of_their_events,
    no_push_has_these,
    a_pushed_task_has_only_its_serialized_environment,
    ray_lists_no_node_for_plain_drivers_and_creation_tasks,
)


class Push(harness.TestCase):
    def receive(self, batches, database="runledger.db"):
        server = self.serve("--db", database, "--grace", "0")
        for batch in batches:
            reply = server.post(EVENTS, batch)
            self.assertEqual((reply["errors"], reply["unparsed"]), ([], 0))
        return server

    def receive_with_files(self):
        server = self.receive(pushes(*ALL))
        for session in map(recording, WITH_LIVE_ANSWERS):
            for file in session.glob("event_*"):
                server.send_events(file.read_bytes(), session.name)
        return server

    def as_ray_sent_them(self):
        return self.receive(pushes(*ALL), "expected.db").state()

    def test_pushes_and_their_files_agree_with_the_live_cluster(self):
        server, used = self.receive_with_files(), set()
        for name, counts in WITH_LIVE_ANSWERS.items():
            with self.subTest(name):
                comparison = agreement.compare(server, name, more_rules=RULES)
                used |= comparison.explained.keys()
                self.assertEqual(comparison.unexplained, [])
                self.assertEqual(dict(+comparison.compared), counts)
        self.assertLessEqual({rule.__name__ for rule in RULES}, used)

    def test_a_pushed_death_ends_a_run_from_a_file(self):
        server = self.receive_with_files()
        left_open = {"falcon-unschedulable": "SCHEDULING", "bloom-controller-killed": "RUNNING"}
        for name, reported in left_open.items():
            (run,) = server.records("runs", name=name)
            controller = server.record("actors", run["controller_actor_id"])
            self.assertEqual((run["status"], run["end_time"]), ("ABORTED", controller["end_time"]))
            self.assertEqual(run["inferred"]["reason"], "controller_died")
            self.assertEqual(run["inferred"]["reported_status"], reported)

    def test_order_batching_and_resending_change_nothing(self):
        expected = self.as_ray_sent_them()
        for seed in range(3):
            with self.subTest(seed=seed):
                chance, mixed = random.Random(seed), pushed(*ALL)
                chance.shuffle(mixed)
                batches = [mixed[start : start + 20] for start in range(0, len(mixed), 20)]
                batches += chance.sample(batches, 10)
                chance.shuffle(batches)
                self.assert_same_state(self.receive(batches, f"{seed}.db").state(), expected)

    def test_one_batch_may_hold_several_clusters(self):
        server = self.serve("--grace", "0")
        reply = server.post(f"{EVENTS}?cluster=ignored&cluster_name=prod", pushed(*ALL))
        sessions = {event["sessionName"] for event in pushed(*ALL)}
        self.assertEqual((len(sessions), set(reply["clusters"])), (3, sessions))
        expected = {
            key: record | {"name": "prod"} if key[0] == "clusters" else record
            for key, record in self.as_ray_sent_them().items()
        }
        self.assert_same_state(server.state(), expected)
        for session in sessions:
            (feed,) = server.record("clusters", session)["feeds"]
            self.assertEqual((feed["type"], feed["brings_tasks"]), ("PUSH", True))

    def test_snake_case_gives_the_same_records(self):
        server = self.receive([in_snake_case(pushed(*ALL))])
        self.assert_same_state(server.state(), self.as_ray_sent_them())

    def test_the_largest_batch_that_ray_sends(self):
        samples = {event["eventType"]: event for event in pushed("core-push")}
        batch = []
        for number in range(5000):
            task = {"taskId": events.base64_id(f"{number:048x}")}
            for kind in ("Definition", "Lifecycle"):
                event, key = samples[f"TASK_{kind.upper()}_EVENT"], f"task{kind}Event"
                batch.append(event | {key: event[key] | task})
        server = self.serve()
        for _ in range(2):
            self.assertEqual(server.post(EVENTS, batch)["accepted"], 10000)
            self.assertEqual(server.get("/api/v1/summary/tasks")["by_status"], {"FINISHED": 5000})

    def test_import_reads_them_as_arrays_or_lines_gzipped_or_not(self):
        expected = self.as_ray_sent_them()
        array, lines = json.dumps(pushed(*ALL), indent=2).encode(), events.lines(pushed(*ALL))
        forms = {
            "array": array,
            "lines": lines,
            "array.gz": gzip.compress(array),
            "lines.gz": gzip.compress(lines),
            "bodies.gz": b"".join(push_archive(name).read_bytes() for name in ALL),
            "snake_case": events.lines(in_snake_case(pushed(*ALL))),
        }
        for name, data in forms.items():
            with self.subTest(name):
                file = self.write(f"{name}/node_events/2026-12-25-05", data)
                self.cli("import", "--db", f"{name}.db", file.parents[1])
                server = self.serve("--db", f"{name}.db")
                self.assert_same_state(server.state(), expected)
                self.assertEqual(server.records("feeds"), [])

    @harness.sqlite_only
    def test_no_secret_reaches_the_disk_or_the_log(self):
        secret = b"not-a-real-secret"
        self.assertIn(secret, b"".join(pushes("core-push")))
        server = self.receive([*pushes("core-push"), in_snake_case(pushed("core-push"))])
        server.post(EVENTS, [event | {"timestamp": "never"} for event in pushed("core-push")])
        self.assertTrue(server.records("unparsed", status="UNREADABLE"))
        stored = b"".join(file.read_bytes() for file in self.folder.iterdir())
        self.assertTrue(b"API_TOKEN" in stored)
        self.assertFalse(secret in stored)

    def test_an_archive_that_is_imported_to_a_server_is_no_live_feed(self):
        server = self.serve()
        self.cli("import", "--server", server.url, push_archive("core-push"))
        self.assertEqual(len(server.records("nodes")), 3)
        self.assertEqual(server.records("feeds"), [])

    def test_a_header_says_whether_a_push_is_live_whatever_its_agent(self):
        server, body = self.serve(), pushes("core-push")[0]
        for headers in ({"Runledger-Live": "false"}, {"User-Agent": "runledger/0.1.0"}):
            server.expect(200, "POST", EVENTS, body, headers)
        refusal = server.expect(400, "POST", EVENTS, body, {"Runledger-Live": "perhaps"})
        self.assertIn("Runledger-Live: expected true or false", refusal.json()["detail"])
        self.assertEqual(server.records("feeds"), [])
        headers = {"Runledger-Live": "true", "User-Agent": "runledger/0.1.0"}
        server.expect(200, "POST", EVENTS, body, headers)
        self.assertEqual(len(server.records("feeds")), 1)

    def test_a_history_imports_again_and_loses_nothing(self):
        server = self.receive_with_files()
        history = self.cli("export", "--history").stdout
        for name in ("json", "protobuf"):
            with self.subTest(name):
                exported = self.cli("export", "--history", "--format", name).stdout
                self.cli("import", "--db", f"{name}.db", "-", stdin=exported)
                self.assert_same_state(self.state_of(f"{name}.db"), server.state())
                again = self.cli("export", "--history", "--db", f"{name}.db").stdout
                self.assertEqual(set(again.splitlines()) ^ set(history.splitlines()), set())

"""The events that Ray 2.55 to 2.60 push, by POST and by import."""

import json
import random

from tests.e2e import harness, pushed
from tests.e2e.events import CLUSTER, JOB_ID, base64_id
from tests.e2e.pushed import at, long_id, milliseconds, step

KINDS = (*harness.KINDS, "processes", "placement_groups")

AMONG_KUBERNETES_EVENTS = [
    pushed.kubernetes("Pulling", 1),
    *pushed.node(1, step("ALIVE", 2)),
    pushed.kubernetes("Pulling", 3),
    *pushed.actor(1, "Reader", step("ALIVE", 4)),
]


def started(second):
    times = {"workerLaunchTimeMs": second - 1, "startTimeMs": second}
    return step("ALIVE", second, endTimeMs="0") | {
        key: str(milliseconds(value)) for key, value in times.items()
    }


def died(second, **death):
    """Ray notices it a second later."""
    end = str(milliseconds(second))
    return step("DEAD", second + 1, startTimeMs="0", endTimeMs=end, deathInfo=death)


PROCESSES = [
    *pushed.process(40, "DRIVER", started(5)),
    *pushed.process(
        41,
        "WORKER",
        started(6),
        died(51, exitType="NODE_OUT_OF_MEMORY", memoryUsedBytes=str(2**35)),
    ),
    *reversed(pushed.process(42, "SPILL_WORKER", started(7), died(9, exitType="SYSTEM_ERROR"))),
]

SUBMISSIONS = [
    *pushed.submission(
        "score",
        step("PENDING", 10),
        step("RUNNING", 11, driverNodeId=base64_id(long_id(1))),
        step("FAILED", 30, driverExitCode=3, message="It exited with 3"),
        entrypoint="python score.py",
        config={"serializedRuntimeEnv": json.dumps({"env_vars": {"API_KEY": "hunter2"}})},
        entrypointResources={"numCpus": 2.0},
    ),
    *pushed.driver("score", step("CREATED", 12), step("FINISHED", 29)),
    *pushed.submission(
        "tidy", step("PENDING", 13), step("SUCCEEDED", 14, driverExitCode=0), entrypoint="true"
    ),
]

BUNDLES = [{"bundleIndex": index, "unitResources": {"GPU": 2.0}} for index in (0, 1)]
PLACEMENTS = [{"bundleIndex": 1 - n, "nodeId": base64_id(long_id(2 - n))} for n in (0, 1)]
GROUPS = [
    *pushed.placement_group(
        1,
        step("PENDING", 20, bundlePlacements=[]),
        step("PREPARED", 21, bundlePlacements=PLACEMENTS),
        step("CREATED", 22, bundlePlacements=[]),
        step("REMOVED", 23, bundlePlacements=[]),
        name="pair",
        strategy="SPREAD",
        bundles=BUNDLES,
    ),
    *pushed.placement_group(
        2,
        step("PENDING", 24, schedulingState="INFEASIBLE", schedulingAttempt=4),
        name="waiting",
        isDetached=True,
        bundles=BUNDLES,
    ),
]

UNKNOWN_VALUES = [
    *pushed.task(
        1,
        "start",
        step("FAILED", 40),
        rayErrorInfo={"errorType": "WORKER_STARTUP_FAILED", "errorMessage": "No worker came up"},
    ),
    *pushed.task(
        2,
        "count",
        step("RUNNING", 41),
        step("DOZING", 42),
        step("FINISHED", 43),
        taskLogInfo={"stdoutStart": "0", "stdoutEnd": "77"},
    ),
    *pushed.actor(
        2,
        "Writer",
        step("DOZING", 44),
        step("DEAD", 45, deathCause={"actorDiedErrorContext": {"reason": "BOREDOM"}}),
    ),
    *pushed.node(2, step("ALIVE", 46), step("DEAD", 47, deathInfo={"reason": 31})),
]

EVERYTHING = AMONG_KUBERNETES_EVENTS + PROCESSES + SUBMISSIONS + GROUPS + UNKNOWN_VALUES


def by(field, records):
    return {record[field]: record for record in records}


def pick(record, *fields):
    return tuple(record[field] for field in fields)


def ray_list(server, name):
    return server.get(f"/clusters/{CLUSTER}/api/v0/{name}", detail=1)["data"]["result"]["result"]


class Checks:
    """`load` stores the events twice, and gives a server that has them."""

    def test_kubernetes_events_go_with_their_neighbours(self):
        server = self.load(AMONG_KUBERNETES_EVENTS)
        (node,), (actor,) = server.records("nodes"), server.records("actors")
        self.assertEqual(pick(node, "status", "cluster"), ("ALIVE", CLUSTER))
        self.assertEqual(pick(actor, "status", "class_name"), ("ALIVE", "Reader"))
        self.assertEqual(
            [pick(event, "source_type", "cluster") for event in server.records("unparsed")],
            [("PLATFORM_EVENT", CLUSTER)] * 2,
        )

    def test_a_kubernetes_event_alone_is_kept(self):
        server = self.load([pushed.kubernetes("Evicted", 1)])
        (event,) = server.records("unparsed")
        self.assertIn("Evicted", event["text"])
        self.assertEqual(server.records("clusters"), [])

    def test_worker_events_make_processes(self):
        server = self.load(PROCESSES)
        processes = by("pid", server.records("processes"))
        fields = ("status", "worker_type", "exit_type", "job_id")
        self.assertEqual(
            {pid: pick(process, *fields) for pid, process in processes.items()},
            {
                40: ("ALIVE", "DRIVER", None, JOB_ID),
                41: ("DEAD", "WORKER", "NODE_OUT_OF_MEMORY", JOB_ID),
                42: ("DEAD", "SPILL_WORKER", "SYSTEM_ERROR", JOB_ID),
            },
        )
        self.assertEqual(pick(processes[41], "duration_s", "memory_used_bytes"), (45, 2**35))
        rays = by("pid", ray_list(server, "workers"))[41]
        self.assertEqual(
            pick(rays, "is_alive", "worker_launch_time_ms", "end_time_ms"),
            (False, milliseconds(5), milliseconds(51)),
        )

    def test_submission_events_make_jobs(self):
        server = self.load(SUBMISSIONS)
        jobs = by("id", server.records("jobs"))
        fields = ("status", "driver_exit_code", "job_id", "entrypoint", "start_time", "end_time")
        self.assertEqual(
            {name: pick(job, *fields) for name, job in jobs.items()},
            {
                "score": ("FAILED", 3, JOB_ID, "python score.py", at(10), at(30)),
                "tidy": ("SUCCEEDED", 0, None, "true", at(13), at(14)),
            },
        )
        job = jobs["score"]
        self.assertEqual(job["runtime_env"], {"env_vars": {"API_KEY": "[redacted]"}})
        self.assertEqual(job["entrypoint_resources"]["num_cpus"], 2)
        self.assertEqual(job["driver_node_id"], long_id(1))
        rays = server.get(f"/clusters/{CLUSTER}/api/jobs/score")
        self.assertEqual(pick(rays, "status", "message"), ("FAILED", "It exited with 3"))

    def test_placement_group_events_make_placement_groups(self):
        server = self.load(GROUPS)
        groups = by("name", server.records("placement_groups"))
        pair = server.record("placement_groups", groups["pair"]["id"])
        self.assertEqual(
            [entry["status"] for entry in pair["timeline"]],
            ["PENDING", "PREPARED", "CREATED", "REMOVED"],
        )
        self.assertEqual([bundle["unit_resources"] for bundle in pair["bundles"]], [{"GPU": 2}] * 2)
        self.assertEqual(pick(pair, "job_id", "strategy"), (JOB_ID, "SPREAD"))
        self.assertEqual(
            pick(groups["waiting"], "status", "is_detached", "job_id", "scheduling_state"),
            ("PENDING", True, JOB_ID, "INFEASIBLE"),
        )

    def test_rays_list_says_where_bundles_are_or_why_they_wait(self):
        groups = by("name", ray_list(self.load(GROUPS), "placement_groups"))
        self.assertEqual(
            {
                name: [item["node_id"] for item in group["bundles"]]
                for name, group in groups.items()
            },
            {"pair": [long_id(1), long_id(2)], "waiting": ["", ""]},
        )
        self.assertEqual(
            pick(groups["waiting"]["stats"], "scheduling_state", "scheduling_attempt"),
            ("INFEASIBLE", 4),
        )

    def test_unknown_enum_values_are_kept_and_unknown_states_passed_over(self):
        server = self.load(UNKNOWN_VALUES)
        tasks = by("name", server.records("tasks"))
        self.assertEqual(
            pick(tasks["start"], "status", "error_type", "error_message"),
            ("FAILED", "WORKER_STARTUP_FAILED", "No worker came up"),
        )
        self.assertEqual(
            pick(tasks["count"], "status", "stdout_start", "stdout_end", "stderr_start"),
            ("FINISHED", 0, 77, None),
        )
        (actor,), (node,) = server.records("actors"), server.records("nodes")
        self.assertEqual(actor["status"], "DEAD")
        self.assertEqual(actor["death_cause"]["actor_died_error_context"]["reason"], "BOREDOM")
        self.assertEqual((node["status"], node["death_info"]["reason"]), ("DEAD", "31"))


class Posted(Checks, harness.TestCase):
    def load(self, events):
        server, states = self.serve(), []
        for _ in range(2):
            self.assertEqual(server.post("/api/v1/events", events)["errors"], [])
            states.append(server.state((*KINDS, "unparsed")))
        self.assert_same_state(*states)
        return server


class Imported(Checks, harness.TestCase):
    def load(self, events):
        for _ in range(2):
            self.cli("import", self.write("batch.json", json.dumps(events).encode()))
        return self.serve()


class AllTogether(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.server = self.serve()
        self.server.post("/api/v1/events", EVERYTHING)
        self.expected = self.server.state(KINDS)

    def test_order_and_repeats_change_nothing(self):
        events = EVERYTHING * 2
        for seed in range(3):
            random.Random(seed).shuffle(events)
            other = self.serve("--db", f"{seed}.db")
            for start in range(0, len(events), 7):
                other.post("/api/v1/events", events[start : start + 7])
            self.assert_same_state(other.state(KINDS), self.expected)

    def test_every_export_imports_again_without_loss(self):
        for form in ("json", "protobuf"):
            for history in ("true", "false"):
                path = f"/api/v1/export?format={form}&history={history}"
                export = self.server.expect(200, "GET", path).body
                other = self.serve("--db", f"{form}-{history}.db")
                self.assertEqual(other.post("/api/v1/events", export)["errors"], [])
                self.assert_same_state(other.state(KINDS), self.expected)

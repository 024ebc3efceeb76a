"""Ray's own classes accept each row of ours, however little its feed told. No cluster is needed."""

import json
from collections import Counter, defaultdict

from ray.job_submission import JobStatus, JobSubmissionClient
from ray.train._internal.state import schema as train_v1
from ray.train.v2._internal.state import schema as train_v2
from ray.util import state
from ray.util.state import common

from tests.e2e import events, harness, test_kuberay, test_newer_ray
from tests.e2e.events import JOB_ID, TIME, base64_id
from tests.e2e.harness import recording

LISTS = ("actors", "jobs", "nodes", "placement_groups", "workers", "tasks", "objects")
ID = "ab" * 24
WHEN = "2026-01-31T09:30:00Z"


def pushed(name, **payload):
    first, *rest = name.lower().split("_")
    key = first + "".join(map(str.title, rest)) + "Event"
    return {"eventId": "ZQ==", "eventType": f"{name}_EVENT", "timestamp": WHEN, key: payload}


def reached(status, **more):
    return {"stateTransitions": [{"state": status, "timestamp": WHEN} | more]}


def polled(name, **row):
    event = {"source_type": "RUNLEDGER_POLLED", "list": name, "timestamp_ns": TIME * 10**9}
    return event | {"event_data": row}


class Classes(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.server = self.serve("--grace", "0")
        self.seen = Counter()

    def read(self, cluster):
        """Raises as Ray's clients would."""
        prefix = f"/clusters/{cluster}"
        address = self.server.url + prefix
        for name in LISTS:
            for detail in (False, True):
                rows = getattr(state, f"list_{name}")(address=address, detail=detail, limit=10_000)
            self.seen[name] += len(rows)
            if name != "jobs":
                get = getattr(state, f"get_{name}" if name == "objects" else f"get_{name[:-1]}")
                for row in rows[:3]:
                    self.assertTrue(get(row[f"{name[:-1]}_id"], address=address), row)
        for name in ("actors", "tasks", "objects"):
            summary = getattr(state, f"summarize_{name}")(address=address)
            getattr(common, f"{name.title()[:-1]}Summaries")(**summary["cluster"])
        lineage = self.server.get(f"{prefix}/api/v0/tasks/summarize", summary_by="lineage")
        common.TaskSummaries(**lineage["data"]["result"]["result"]["node_id_to_summary"]["cluster"])
        client = JobSubmissionClient(address)
        for job in client.list_jobs():
            self.assertEqual(client.get_job_info(job.submission_id or job.job_id), job)
        for path, schema in (("runs", train_v1), ("runs/v1", train_v2)):
            reply = schema.TrainRunsResponse(**self.server.get(f"{prefix}/api/train/v2/{path}"))
            self.seen[path] += len(reply.train_runs)
        self.read_for_the_front_end(cluster)

    def read_for_the_front_end(self, cluster):
        """Ray has no classes for these, so they need only answer."""
        for kind, path in (("nodes", "nodes?view=summary"), ("actors", "logical/actors")):
            self.server.get(f"/clusters/{cluster}/{path}")
            for record in self.server.records(kind, cluster=cluster)[:3]:
                self.server.get(f"/clusters/{cluster}/{path.partition('?')[0]}/{record['id']}")

    def check(self, *expected):
        """Each cluster as it is, and with the ends that are inferred when it is over."""
        for cluster in self.server.records("clusters"):
            with self.subTest(cluster["id"]):
                self.read(cluster["id"])
                self.server.post(f"/api/v1/clusters/{cluster['id']}/end")
                harness.wait_until(lambda c=cluster["id"]: self.has_ended(c), "the inferred ends")
                self.read(cluster["id"])
        self.assertEqual([name for name in expected if not self.seen[name]], [])

    def has_ended(self, cluster):
        kinds = ("actors", "jobs", "nodes", "tasks", "runs", "attempts", "workers")
        still_open = {"ALIVE", "RUNNING", "PENDING"}
        rows = (row for kind in kinds for row in self.server.records(kind, cluster=cluster))
        return not any(row["status"] in still_open for row in rows)

    def send_apart(self, groups):
        for number, group in enumerate(groups):
            self.server.send_events(group, f"cluster-{number}")

    def test_each_file_of_export_events_alone(self):
        files = sorted(recording("core").glob("event_*"))
        files += [recording(f"train-v{n}") / "event_EXPORT_TRAIN_STATE.log" for n in (1, 2)]
        self.send_apart(file.read_bytes() for file in files)
        self.check("actors", "jobs", "nodes", "tasks", "runs", "runs/v1")

    def test_each_type_of_pushed_event_alone(self):
        by_type = defaultdict(list)
        for body in harness.pushes("core-push"):
            for event in json.loads(body):
                by_type[event["eventType"]].append(event | {"sessionName": ""})
        self.send_apart(by_type.values())
        self.check("actors", "jobs", "nodes", "tasks")

    def test_newer_pushed_events_alone(self):
        worker, group = {"workerId": base64_id(ID)}, {"placementGroupId": base64_id(ID)}
        death = reached("DEAD", deathInfo={"exitType": "FUTURE_EXIT"})
        alone = [
            pushed("WORKER_DEFINITION", **worker, workerType="WORKER"),
            pushed("WORKER_LIFECYCLE", **worker, **reached("ALIVE")),
            pushed("SUBMISSION_JOB_DEFINITION", submissionId="s"),
            pushed("SUBMISSION_JOB_LIFECYCLE", submissionId="s", **reached("RUNNING")),
            pushed("PLACEMENT_GROUP_DEFINITION", **group, bundles=[{}]),
            pushed("PLACEMENT_GROUP_LIFECYCLE", **group, **reached("CREATED")),
        ]
        unknown = [
            pushed("WORKER_DEFINITION", **worker, workerType="FUTURE_WORKER"),
            pushed("WORKER_LIFECYCLE", **worker, **death),
            pushed("TASK_DEFINITION", taskId=base64_id(ID), taskType="FUTURE_TASK"),
        ]
        self.send_apart([*([event] for event in alone), unknown])
        self.check("jobs", "workers", "placement_groups", "tasks")

    def test_newer_pushed_events_together(self):
        self.send_apart([test_newer_ray.EVERYTHING])
        self.check("jobs", "workers", "placement_groups", "tasks")

    def test_the_job_client_reads_no_success_from_a_kuberay_archive(self):
        for name, data in test_kuberay.session_files().items():
            self.write(f"raycluster/ml/embed/{events.CLUSTER}/{name}", data)
        self.cli("import", "--server", self.server.url, "raycluster")
        job = JobSubmissionClient(f"{self.server.url}/clusters/embed").get_job_info("embed-job")
        self.assertEqual(job.status, JobStatus.STOPPED)
        self.assertIn("outcome was not recorded", job.message)
        self.check("jobs", "nodes", "placement_groups", "tasks")

    def test_export_events_with_little_but_ids(self):
        def attempt(run):
            data = {"attempt_id": run, "run_id": run, "workers": [{}]}
            return events.event("EXPORT_TRAIN_RUN_ATTEMPT", data)

        sent = [
            events.actor(1, "RESTARTING"),
            events.event("EXPORT_NODE", {"node_id": base64_id(ID)}),
            events.event("EXPORT_DRIVER_JOB", {"job_id": base64_id(JOB_ID)}),
            events.event("EXPORT_SUBMISSION_JOB", {"submission_job_id": "s"}),
            events.submission("cut", runtime_env_json='{"env_vars": {"A'),
            events.event("EXPORT_TASK", {"task_id": base64_id(ID), "task_info": {}}),
            events.event("EXPORT_TRAIN_RUN", {"id": "two"}),
            events.event("EXPORT_TRAIN_RUN", {"id": "one", "ray_train_version": 1}),
            attempt("one"),
            attempt("two"),
        ]
        self.send_apart([sent])
        self.check("actors", "jobs", "nodes", "tasks", "runs", "runs/v1")

    def test_polled_rows_with_little_but_ids(self):
        sent = [
            polled("actors", actor_id=ID, num_restarts="2"),
            polled("nodes", node_id=ID, state="ALIVE"),
            polled("jobs", type="SUBMISSION", submission_id="s"),
            polled("tasks", task_id=ID, attempt_number=0, type="NORMAL_TASK"),
            polled("placement_groups", placement_group_id=ID),
            polled("processes", worker_id=ID, worker_type="WORKER", exit_type="FUTURE_EXIT"),
            polled("objects", id=ID, object_id=ID, pid=1, ip="10.0.0.1", reference_type="FUTURE"),
            polled("runs", id="two"),
            polled("attempts", attempt_id="a", run_id="two", workers=[{"world_rank": 0}]),
            polled("v1_runs", id="one", workers=[{"world_rank": 0}]),
        ]
        self.send_apart([sent])
        self.check(*LISTS, "runs", "runs/v1")

    def test_runs_of_the_write_api(self):
        ranks = {"workers": [{"world_rank": 0}]}
        self.server.post("/api/v1/runs", {"id": "bare"}, 201)
        self.server.post("/api/v1/runs", {"id": "tried", "run_settings": {"lr": 1}}, 201)
        self.server.post("/api/v1/runs/tried/attempts", ranks, 201)
        self.server.post("/api/v1/runs", {"id": "ranked", "resources": [{}]} | ranks, 201)
        self.server.post("/api/v1/runs", {"id": "over", "status": "ERRORED", "job_id": JOB_ID}, 201)
        v1 = {"id": "v1", "run_status": "RUNNING", "datasets": [{"name": "train"}]}
        self.server.post("/api/v1/runs", v1 | ranks, 201)
        self.server.patch("/api/v1/runs/v1", {"status": "RESTARTING"})
        self.check("runs", "runs/v1")

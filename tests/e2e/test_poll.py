"""--poll, against a dashboard that replays what real clusters answered."""

import contextlib
import gzip
import json
import sqlite3
import threading
import time

from tests.e2e import agreement, events, harness
from tests.e2e.agreement import SECOND, redacted
from tests.e2e.harness import nanoseconds, recording
from tests.e2e.mock_dashboard import ROUTES, V1_RUNS, V2_RUNS, Dashboard, wait_until

# How many records both sides have, so that agreeing on nothing does not pass.
COUNTS = {
    "core": {"jobs": 6, "actors": 17, "nodes": 3, "tasks": 43},
    "core-2.39": {"jobs": 5, "actors": 17, "nodes": 1, "tasks": 75},
    "core-push": {"jobs": 6, "actors": 17, "nodes": 3, "tasks": 43},
    "edge": {"jobs": 2, "actors": 3, "nodes": 1, "tasks": 6},
    "train-v1": {"runs": 3, "attempts": 3, "workers": 5}
    | {"jobs": 4, "actors": 14, "nodes": 1, "tasks": 107},
    "train-v2": {"runs": 7, "attempts": 8, "workers": 12}
    | {"jobs": 7, "actors": 38, "nodes": 1, "tasks": 274},
    "train-v2-push": {"runs": 3, "attempts": 3, "workers": 2}
    | {"jobs": 3, "actors": 12, "nodes": 1, "tasks": 57},
}
POLLED_KINDS = ("placement_groups", "processes", "objects")
BULKY = ("tasks", "workers", "objects")
BUT_TASKS = ROUTES - {"/api/v0/tasks"}
SERVING_GROUP = "6ce5aa59e498e779b5e59365f51d05000000"


def polled_environments_are_redacted(d):
    if not d.is_in("tasks", "runtime_env_info") or not d.ours:
        return False
    return redacted(d.ours) == redacted(d.live) and "[redacted]" in str(d.ours)


def pushes_have_their_own_exact_times(d):
    is_time = d.kind in ("jobs", "nodes") and d.field in ("start_time", "end_time")
    return is_time and d.ours and d.live and abs(d.ours - d.live) < SECOND


def pushes_know_nodes_that_ray_does_not_list(d):
    is_node = d.is_in("jobs", "driver_node_id") or d.is_in("tasks", "node_id")
    return is_node and d.live is None and (d.record.get("worker_pid") or d.kind == "jobs")


def pushes_have_only_the_text_of_an_environment(d):
    key = "serialized_runtime_env"
    is_environment = d.is_in("tasks", "runtime_env_info") and d.ours and d.live
    return is_environment and redacted(d.ours) == {key: redacted(d.live[key])}


PUSH_RULES = (
    pushes_have_their_own_exact_times,
    pushes_know_nodes_that_ray_does_not_list,
    pushes_have_only_the_text_of_an_environment,
)


def pushes(name):
    path = harness.FIXTURES / "pushed" / f"{name}.jsonl.gz"
    return gzip.decompress(path.read_bytes()).splitlines()


def state(server):
    return server.state(harness.KINDS + POLLED_KINDS)


def contents(server):
    """Without the cluster's own record, which every heartbeat changes."""
    return server.state(agreement.ALL_KINDS + POLLED_KINDS)


def find(rows, **members):
    (row,) = (row for row in rows if members.items() <= row.items())
    return row


def statuses(record):
    return [moment["status"] for moment in record["timeline"]]


class PollCase(harness.TestCase):
    def dashboard(self, name="core", without=()):
        return self.enterContext(Dashboard(name, without))

    def detailed_dashboard(self, name):
        """Without the tasks that were recorded with no detail, and so with no times."""
        ray = self.dashboard(name)
        ray.rows["tasks"] = [row for row in ray.rows["tasks"] if "events" in row]
        return ray

    def start_polling(self, ray, *options, env=None):
        quickly = ("--poll-interval", "10ms", "--grace", "0")
        return self.serve("--poll", ray.url, *quickly, *options, env=env)

    def poll(self, ray, *options, routes=ROUTES, env=None):
        """A server that has stored every list."""
        server = self.start_polling(ray, *options, env=env)
        ray.wait_until_polled(routes)
        return server

    def wait_for_cluster(self, server, session, **fields):
        def matches():
            reply = server.request("GET", f"/api/v1/clusters/{session}")
            return reply.status == 200 and fields.items() <= reply.json().items() and reply.json()

        return wait_until(matches, f"{session} to have {fields}")

    def assert_agrees(self, server, name, *rules):
        rules += (polled_environments_are_redacted,)
        comparison = agreement.compare(server, name, more_rules=rules)
        self.assertEqual(comparison.unexplained, [])
        self.assertEqual(dict(+comparison.compared), COUNTS[name])
        self.assertEqual(server.records("unparsed", status="UNREADABLE"), [])


class Recordings(PollCase):
    def send_recorded_events(self, server, name):
        for file in sorted(recording(name).glob("event_*")):
            data = file.read_bytes()
            server.send_events(data, recording(name).name)
        if name.endswith("-push"):
            for body in pushes(name):
                self.assertEqual(server.post("/api/v1/events", body)["rejected"], 0)

    def test_a_polled_cluster_agrees_with_its_answers(self):
        for name in COUNTS:
            with self.subTest(name):
                ray = self.dashboard(name)
                server = self.poll(ray, "--db", f"{name}.db")
                self.assert_agrees(server, name)
                cluster = server.record("clusters", ray.session)
                self.assertEqual(cluster["status"], "ACTIVE")
                self.assertEqual(cluster["ray_version"], ray.bodies["/api/version"]["ray_version"])
                self.assertEqual([feed["type"] for feed in cluster["feeds"]], ["POLL"])
                self.assertEqual(cluster["missing"], [])
                head = find(ray.rows["nodes"], is_head_node=True)
                self.assertEqual(nanoseconds(cluster["start_time"]), head["start_time_ms"] * 10**6)
                server.stop()

    def test_events_and_polls_agree_in_either_order(self):
        # Not edge, which was shut down between its answers and its last events.
        for name in COUNTS.keys() - {"edge"}:
            with self.subTest(name):
                ray = self.dashboard(name)
                polled_first = self.poll(ray, "--db", f"{name}.db")
                polled_first.stop()
                polled_first = self.serve("--db", f"{name}.db", "--grace", "0")
                self.send_recorded_events(polled_first, name)

                # Imported, since a live feed of tasks would keep the poller from listing them.
                other = ("--db", f"{name}-2.db")
                self.cli("import", *other, recording(name))
                if name.endswith("-push"):
                    self.cli("import", *other, harness.FIXTURES / "pushed" / f"{name}.jsonl.gz")
                polled_last = self.poll(ray, *other)

                rules = PUSH_RULES if name.endswith("-push") else ()
                self.assert_agrees(polled_first, name, *rules)
                self.assert_agrees(polled_last, name, *rules)
                kinds = agreement.ALL_KINDS
                self.assert_same_state(polled_first.state(kinds), polled_last.state(kinds))
                polled_first.stop()
                polled_last.stop()

    def test_runs_that_ray_leaves_open_end_by_inference(self):
        for name, run_name, reported in (
            ("train-v1", "cnn-driver-killed", "RUNNING"),
            ("train-v2-push", "falcon-unschedulable", "SCHEDULING"),
            ("train-v2-push", "bloom-controller-killed", "RUNNING"),
        ):
            with self.subTest(run_name):
                ray = self.dashboard(name, without=BULKY)
                server = self.poll(ray, "--db", f"{run_name}.db")
                (run,) = server.records("runs", name=run_name)
                self.assertEqual(run["status"], "ABORTED")
                self.assertEqual(run["inferred"]["reason"], "controller_died")
                self.assertEqual(run["inferred"]["reported_status"], reported)
                death = ray.bodies["/logical/actors"]["data"]["actors"][run["controller_actor_id"]]
                self.assertEqual(nanoseconds(run["end_time"]), int(death["endTime"]) * 10**6)
                (attempt,) = server.record("runs", run["id"])["attempts"]
                self.assertEqual(attempt["status"], "ABORTED")
                self.assertLessEqual({each["status"] for each in attempt["workers"]}, {"DEAD"})
                server.stop()

    def test_a_history_imports_again_and_loses_nothing(self):
        for name in ("core", "train-v1", "train-v2", "train-v2-push"):
            ray = self.detailed_dashboard(name)
            self.poll(ray, "--db", f"{name}.db").stop()
            if name == "train-v2":
                self.cli("import", "--db", f"{name}.db", "--ended", recording(name))
            original = self.serve("--db", f"{name}.db")
            expected = state(original)
            for form in ("json", "protobuf"):
                with self.subTest(f"{name} as {form}"):
                    path = f"/api/v1/export?history=true&format={form}"
                    database = ("--db", f"{name}-{form}.db")
                    self.cli("import", *database, "-", stdin=original.expect(200, "GET", path).body)
                    imported = self.serve(*database)
                    self.assert_same_state(state(imported), expected)
                    for kind, _, record_id in expected:
                        if kind in ("runs", "jobs", "actors", "placement_groups"):
                            self.assertEqual(
                                imported.record(kind, record_id)["timeline"],
                                original.record(kind, record_id)["timeline"],
                            )
                    imported.stop()


class WhatOnlyAPollBrings(PollCase):
    def test_placement_groups_are_found_by_name_and_job(self):
        ray = self.dashboard(without=BULKY)
        serving = find(ray.rows["placement_groups"], name="pg-serving")
        namesake = {"placement_group_id": "ab" * 14 + "02000000", "creator_job_id": "02000000"}
        ray.rows["placement_groups"].append(serving | namesake)
        server = self.poll(ray)

        self.assertEqual(len(server.records("placement_groups", name="pg-serving")), 2)
        self.assertEqual(server.records("placement_groups", name="pg-none"), [])
        (group,) = server.records("placement_groups", name="pg-serving", job_id="05000000")
        self.assertEqual(group["id"], SERVING_GROUP)
        self.assertEqual((group["status"], group["is_detached"]), ("CREATED", True))
        self.assertEqual((group["bundles"], group["stats"]), (serving["bundles"], serving["stats"]))
        self.assertEqual(nanoseconds(group["start_time"]), 1798176619794981201)

    def test_a_placement_group_ends_when_it_is_seen_to(self):
        ray = self.dashboard(without=BULKY)
        server = self.poll(ray)
        (removed_before,) = server.records("placement_groups", status="REMOVED")
        self.assertIsNone(removed_before["end_time"])

        find(ray.rows["placement_groups"], name="pg-serving")["state"] = "REMOVED"
        ray.wait_until_polled()
        group = server.record("placement_groups", SERVING_GROUP)
        self.assertEqual(statuses(group), ["CREATED", "REMOVED"])
        self.assertAlmostEqual(nanoseconds(group["end_time"]) / SECOND, ray.now(), delta=60)

    def test_objects_are_found_by_id_and_summarised(self):
        ray = self.dashboard(without=["tasks"])
        rows = ray.rows["objects"]
        first = rows[0]
        rows.append(first | {"pid": 77, "type": "WORKER", "reference_type": "PINNED_IN_MEMORY"})
        server = self.poll(ray)

        names = ("object_id", "object_size", "reference_type", "type", "pid", "ip", "call_site")
        self.assertCountEqual(
            [[item[name] for name in (*names, "status")] for item in server.records("objects")],
            [
                [None if row[name] == -1 else row[name] for name in (*names, "task_status")]
                for row in rows
            ],
        )
        record = server.record("objects", first["object_id"])
        self.assertEqual((record["object_size"], record["job_id"]), (300003, "05000000"))
        self.assertCountEqual([each["pid"] for each in record["references"]], [1455, 77])
        summary = server.get("/api/v1/summary/objects", group_by="reference_type")
        self.assertEqual(summary["total"], 21)
        for group in summary["groups"]:
            count = sum(row["reference_type"] == group["key"] for row in rows)
            self.assertEqual(group["total"], count)

    def test_objects_are_replaced_by_each_poll_also_across_a_restart(self):
        ray = self.dashboard(without=["tasks"])
        kept, released, released_unseen = ray.rows["objects"][:3]
        server = self.poll(ray)

        def listed():
            return {item["id"]: item["status"] for item in server.records("objects")}

        ray.rows["objects"] = [kept | {"task_status": "PENDING_ARGS_AVAIL"}, released_unseen]
        ray.wait_until_polled()
        self.assertEqual(listed().keys(), {kept["object_id"], released_unseen["object_id"]})
        self.assertEqual(listed()[kept["object_id"]], "PENDING_ARGS_AVAIL")
        server.expect(404, "GET", f"/api/v1/objects/{released['object_id']}")

        server.stop()
        ray.rows["objects"] = [kept]
        server = self.poll(ray)
        self.assertEqual(listed(), {kept["object_id"]: "FINISHED"})
        self.assertEqual(server.get("/api/v1/summary/objects")["total"], 1)

    def test_processes_have_their_exits_and_figures(self):
        ray = self.dashboard(without=["tasks"])
        processes = {item["id"]: item for item in self.poll(ray).records("processes")}
        self.assertEqual(len(processes), 31)
        for row in ray.rows["workers"]:
            process = processes[row["worker_id"]]
            self.assertEqual(process["pid"], row["pid"])
            if not row["is_alive"]:
                self.assertEqual((process["status"], process["inferred"]), ("DEAD", None))
                self.assertEqual(process["exit_type"], row["exit_type"])
                self.assertEqual(process["exit_detail"], row["exit_detail"])

        shown = [
            worker
            for node in ray.rows["nodes"]
            for worker in ray.bodies[f"/nodes/{node['node_id']}"]["data"]["detail"]["workers"]
            if node["state"] == "ALIVE" and worker["coreWorkerStats"]
        ]
        self.assertGreater(len(shown), 2)
        for worker in shown:
            process = processes[worker["coreWorkerStats"][0]["workerId"]]
            self.assertEqual(process["job_id"] or "ffffffff", worker["jobId"])
            self.assertEqual(process["language"], "PYTHON")
            self.assertEqual(process["cmdline"], [each for each in worker["cmdline"] if each])
            self.assertEqual(process["cpu_percent"], worker["cpuPercent"])
            self.assertEqual(process["memory_info"], worker["memoryInfo"])

    def test_processes_that_ray_leaves_alive_end_with_their_node(self):
        ray = self.dashboard(without=["tasks"])
        (node,) = (row for row in ray.rows["nodes"] if row["state"] == "DEAD")
        self.cli("import", recording("core"))
        processes = self.poll(ray).records("processes", node_id=node["node_id"])
        self.assertEqual({each["status"] for each in processes}, {"DEAD"})
        inferred = [nanoseconds(each["end_time"]) for each in processes if each["inferred"]]
        self.assertEqual(inferred, [node["end_time_ms"] * 10**6] * 3)

    def test_the_process_of_an_actor_has_its_job_without_any_figures(self):
        ray = self.dashboard("train-v2", without=["tasks"])
        server = self.poll(ray)
        processes = {item["id"]: item for item in server.records("processes")}
        self.assertEqual(processes.keys(), {row["worker_id"] for row in ray.rows["workers"]})
        placed = [actor for actor in server.records("actors") if actor["worker_id"]]
        self.assertEqual(len(placed), 38)
        for actor in placed:
            process = processes[actor["worker_id"]]
            self.assertEqual(process["job_id"], actor["job_id"])
            self.assertEqual(process["actor_id"], actor["id"])

    def test_nodes_have_hostnames_and_resources(self):
        ray = self.dashboard(without=BULKY)
        server = self.poll(ray)
        hosts = [node["hostname"] for node in server.records("nodes", status="ALIVE")]
        self.assertEqual(hosts, ["ray-head"] * 2)
        for row in ray.rows["nodes"]:
            resources = server.get(f"/api/v1/nodes/{row['node_id']}/resources")
            self.assertEqual(resources, row["resources_total"])
        server.expect(404, "GET", f"/api/v1/nodes/{'ab' * 28}/resources")

    def test_v1_runs_have_their_datasets(self):
        server = self.poll(self.dashboard("train-v1", without=BULKY))
        (run,) = server.records("runs", name="xgb-finished")
        dataset = {"name": "train", "dataset_uuid": "0", "dataset_name": "train"}
        self.assertEqual(run["datasets"], [dataset])

    def test_train_workers_keep_their_last_figures(self):
        ray = self.dashboard("train-v2", without=BULKY)
        (attempt,) = find(ray.bodies[V2_RUNS]["train_runs"], status="RUNNING")["attempts"]
        row = find(attempt["workers"], world_rank=0)
        server = self.poll(ray)

        figures = row["processStats"] | {"cpuPercent": 87.5}
        gpus = [{"uuid": "GPU-0", "index": 0, "utilizationGpu": 93, "memoryUsed": 1024}]
        row |= {"processStats": figures, "gpus": gpus}
        ray.wait_until_polled()
        row |= {"status": "DEAD", "processStats": None, "gpus": []}
        ray.wait_until_polled()

        worker = server.record("workers", f"{attempt['attempt_id']}.0")
        self.assertEqual(statuses(worker), ["ALIVE", "DEAD"])
        self.assertEqual((worker["process_stats"], worker["gpus"]), (figures, gpus))

    @harness.sqlite_only
    def test_no_secret_reaches_the_disk_or_the_log(self):
        ray = self.dashboard()
        self.assertIn("not-a-real-secret", json.dumps(ray.rows["actors"]))
        environment = {"env_vars": {"API_TOKEN": "not-a-real-secret"}}
        ray.bodies["/api/jobs/"].append({"submission_id": 7, "runtime_env": environment})
        ray.url = ray.url.replace("//", "//operator:not-a-real-secret@")
        server = self.poll(ray, "--log-level", "debug", env={"RAY_AUTH_TOKEN": "not-a-real-secret"})
        ray.is_down = True
        server.wait_for_log(r"(?i)warn.*: (server returned nothing|failure when receiving)")
        stored = b"".join(file.read_bytes() for file in self.folder.iterdir())
        self.assertIn(b"API_TOKEN", stored)
        self.assertFalse(b"not-a-real-secret" in stored)


class Writes(PollCase):
    """A heartbeat changes the cluster's record, its feed's, and when they are next reviewed."""

    HEARTBEAT = {"clusters", "feeds", "reviews"}

    def count_writes(self):
        """From now on. Returns a function that gives the rows written, by table."""
        path = self.folder / "runledger.db"
        database = self.enterContext(contextlib.closing(sqlite3.connect(path, harness.DEADLINE_S)))
        tables = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
        triggers = "".join(
            f"CREATE TRIGGER {table}_{verb} AFTER {verb} ON {table}"
            f" BEGIN INSERT INTO writes VALUES ('{table}'); END;"
            for (table,) in database.execute(tables)
            for verb in ("INSERT", "UPDATE", "DELETE")
        )
        database.executescript(f"BEGIN IMMEDIATE; CREATE TABLE writes (name); {triggers} COMMIT")
        return lambda: dict(database.execute("SELECT name, count(*) FROM writes GROUP BY name"))

    @harness.sqlite_only
    def test_an_unchanged_row_costs_no_write(self):
        ray = self.dashboard()
        server = self.poll(ray)
        writes = self.count_writes()
        started = time.monotonic()
        for _ in range(2):
            with ray.lock:  # Ray's order of rows and of keys differs from one reply to the next
                for name, rows in ray.rows.items():
                    ray.rows[name] = [dict(reversed(row.items())) for row in reversed(rows)]
            ray.wait_until_polled()
        written = writes()
        self.assertEqual(written.keys() - self.HEARTBEAT, set())
        self.assertLessEqual(written.get("feeds", 0), 1 + (time.monotonic() - started) // 10)

        find(ray.rows["actors"], state="PENDING_CREATION")["state"] = "ALIVE"
        ray.wait_until_polled()
        self.assertEqual(writes()["actors"], 1)
        self.assertEqual(len(server.records("actors", status="ALIVE")), 4)

    @harness.sqlite_only
    def test_nor_after_a_restart(self):
        names = ("core", "train-v1", "train-v2", "train-v2-push")
        rays = [self.detailed_dashboard(name) for name in names]
        for ray in rays:
            self.poll(ray).stop()
        writes = self.count_writes()
        for ray in rays:
            ray.clock_offset += 60
            self.poll(ray).stop()
        self.assertIn("feeds", writes())
        self.assertEqual(writes().keys() - self.HEARTBEAT, set(), writes())


class StaleRows(PollCase):
    def test_a_snapshot_does_not_undo_a_newer_event(self):
        ray = self.dashboard(without=BULKY)
        row = next(row for row in ray.rows["actors"] if row["state"] == "ALIVE")
        server = self.poll(ray)
        death = events.actor(0, "DEAD", int(ray.now()), actor_id=events.base64_id(row["actor_id"]))
        server.send_events([death], ray.session)

        ray.clock_offset += 60
        row["repr_name"] = "changed"
        ray.wait_until_polled()
        self.assertEqual(server.record("actors", row["actor_id"])["status"], "DEAD")
        server.stop()
        server = self.poll(ray)
        self.assertEqual(server.record("actors", row["actor_id"])["status"], "DEAD")

    def test_a_snapshot_does_not_undo_an_inferred_end(self):
        ray = self.dashboard("train-v1", without=BULKY)
        row = find(ray.bodies[V1_RUNS]["train_runs"], name="cnn-driver-killed")
        server = self.poll(ray)
        ended = server.record("runs", row["id"])
        self.assertEqual(ended["status"], "ABORTED")

        ray.clock_offset += 60
        row["datasets"] = [{"name": "late"}]
        ray.wait_until_polled()
        server.stop()
        server = self.poll(ray)
        run = server.record("runs", row["id"])
        self.assertEqual(run["datasets"], row["datasets"])
        for name in ("status", "status_detail", "end_time", "inferred", "timeline", "attempts"):
            self.assertEqual(run[name], ended[name])

        row |= {"run_status": "ERRORED", "end_time_ms": row["start_time_ms"] + 1000}
        ray.wait_until_polled()
        run = server.record("runs", row["id"])
        self.assertEqual((run["status"], run["inferred"], run["duration_s"]), ("ERRORED", None, 1))

    def test_a_submission_id_that_is_used_again_between_two_polls_is_a_new_job(self):
        ray = self.dashboard(without=BULKY)
        row = find(ray.bodies["/api/jobs/"], submission_id="no-driver")
        server = self.poll(ray)
        start = int(ray.now()) * 1000
        ray.clock_offset += 60
        row |= {
            "status": "FAILED",
            "entrypoint": "false",
            "start_time": start,
            "end_time": start + 2000,
        }
        ray.wait_until_polled()
        job = server.record("jobs", "no-driver")
        self.assertEqual(
            (job["status"], job["entrypoint"], job["duration_s"]), ("FAILED", "false", 2)
        )

    def test_times_are_by_rays_clock(self):
        ray = self.dashboard(without=BULKY)
        ray.clock_offset += 10**8
        cluster = self.poll(ray).record("clusters", ray.session)
        self.assertAlmostEqual(
            nanoseconds(cluster["last_event_time"]) / SECOND, ray.now(), delta=60
        )


class CutLists(PollCase):
    def test_actors_and_tasks_are_narrowed_by_job(self):
        ray = self.dashboard("train-v2", without=["objects", "workers"])
        jobs = [row["job_id"] for row in ray.rows["tasks"]]
        ray.row_limit = max(map(jobs.count, set(jobs)))
        server = self.poll(ray)
        self.assert_agrees(server, "train-v2")
        self.assertEqual(server.record("clusters", ray.session)["missing"], [])
        narrowed = {request.route for request in ray.requests if request.job}
        self.assertEqual(narrowed, {"/api/v0/tasks"})
        server.stop()

        ray = self.dashboard(without=BULKY)
        ray.row_limit = 9
        server = self.poll(ray, "--db", "core.db")
        self.assertEqual(len(server.records("actors", **{"is_detached": "true,false"})), 17)
        self.assertEqual(server.record("clusters", ray.session)["missing"], [])

    def test_the_cluster_says_what_is_still_missing_and_absence_is_no_death(self):
        ray = self.dashboard(without=["objects", "tasks"])
        server = self.poll(ray)
        before = contents(server)

        ray.row_limit = 4
        missing = ["processes: Ray lists only 4 of its 31", "actors: Ray lists only 11 of its 17"]
        self.wait_for_cluster(server, ray.session, missing=missing)
        ray.wait_until_polled()
        self.assert_same_state(contents(server), before)

        ray.row_limit = 10_000
        self.wait_for_cluster(server, ray.session, missing=[])


class Sessions(PollCase):
    def assert_is_over(self, server, session):
        self.assertEqual(server.record("clusters", session)["status"], "ENDED")
        self.assertEqual(server.records("actors", cluster=session, status="ALIVE"), [])
        self.assertEqual(server.records("nodes", cluster=session, status="ALIVE"), [])

    def test_a_new_session_ends_the_old_one_also_across_a_restart(self):
        ray, bystander = self.dashboard(without=BULKY), self.dashboard("edge", without=BULKY)
        ray.url = f"prod={ray.url}"
        server = self.poll(ray, "--poll", bystander.url)
        first = ray.session

        ray.load("train-v1", without=BULKY)
        second = ray.session
        self.wait_for_cluster(server, first, status="ENDED")
        ray.wait_until_polled()
        self.assert_is_over(server, first)
        self.assertEqual(len(server.records("actors", cluster=first)), 17)
        self.assertEqual(len(server.records("actors", cluster=second)), 14)
        self.wait_for_cluster(server, bystander.session, status="ACTIVE")

        server.stop()
        ray.load("train-v2", without=BULKY)
        server = self.poll(ray)
        self.assert_is_over(server, second)
        active = {each["id"]: each["name"] for each in server.records("clusters", status="ACTIVE")}
        self.assertEqual(active, {ray.session: "prod", bystander.session: None})

    def test_rows_of_the_new_session_never_go_to_the_old_one(self):
        ray = self.dashboard(without=BULKY)
        first = ray.session
        server = self.poll(ray)

        def restart(request):
            if request.route == "/api/v0/actors" and ray.session == first:
                ray.load("train-v1", without=BULKY)

        ray.before_answering = restart
        self.wait_for_cluster(server, first, status="ENDED")
        ray.wait_until_polled()
        self.assertEqual(len(server.records("actors", cluster=first)), 17)
        self.assertEqual(len(server.records("actors", cluster=ray.session)), 14)


class Failures(PollCase):
    def test_a_500_from_a_train_route_means_no_runs_yet(self):
        ray = self.dashboard("train-v1", without=BULKY)
        ray.overrides[V1_RUNS] = (500, b"Train state data is not available.")
        server = self.poll(ray)
        self.assertEqual(server.records("runs"), [])
        self.assertEqual(server.record("clusters", ray.session)["missing"], [])
        self.assertNotRegex(server.log, "(?i)warn")

        # Ray also answers 500 when it is in trouble, so the runs may be old ones.
        ray.clock_offset += 60
        ray.wait_until_polled()
        ray.overrides.clear()
        ray.wait_until_polled()
        ends = {run["status"] for run in server.records("runs")}
        self.assertEqual(ends, {"FINISHED", "ERRORED", "ABORTED"})

    def test_the_token_is_sent_with_every_request(self):
        self.write("token", b"s3same\n")
        for options, env in (
            (["--poll-token-file", "token"], {"RUNLEDGER_POLL_TOKEN": "other"}),
            ([], {"RUNLEDGER_POLL_TOKEN": "s3same", "RAY_AUTH_TOKEN": "other"}),
            ([], {"RAY_AUTH_TOKEN": "s3same"}),
        ):
            with self.subTest(env):
                ray = self.dashboard(without=BULKY)
                ray.token = "s3same"
                self.poll(ray, *options, env=env).stop()
                self.assertEqual({each.authorization for each in ray.requests}, {"Bearer s3same"})

    def test_a_401_is_explained_once_and_polling_goes_on(self):
        ray = self.dashboard(without=BULKY)
        ray.token, ray.is_down = "s3same", True
        server = self.start_polling(ray, env={"RUNLEDGER_POLL_TOKEN": "wrong"})
        ray.wait_for_requests(1)
        ray.is_down = False
        ray.wait_for_requests(3)
        self.assertEqual(server.log.count("401; give Ray's token with --poll-token-file"), 1)
        self.assertEqual(server.records("clusters"), [])
        ray.token = None
        ray.wait_until_polled()
        self.assertEqual(len(server.records("actors")), 17)

    def test_garbage_in_place_of_a_version_makes_no_cluster(self):
        bodies = (b"<html>", b"", b"[]", b'{"session_name": 7}', b'{"session_name": ""}')
        rays = [self.dashboard(without=BULKY) for _ in bodies]
        for ray, body in zip(rays, bodies, strict=True):
            ray.overrides[None] = (200, body)
        server = self.serve("--poll-interval", "10ms", *(f"--poll={ray.url}" for ray in rays))
        for ray in rays:
            wait_until(lambda ray=ray: len(ray.requests) >= 3, "it to ask again")
            self.assertEqual(server.log.count(f"poll {ray.url}: "), 2, server.log)
        self.assertEqual(server.records("clusters"), [])

    def test_garbage_in_place_of_a_list_is_noted_and_changes_nothing(self):
        ray = self.dashboard(without=["tasks"])
        server = self.poll(ray)
        before = contents(server)
        ray.overrides = {
            "/api/v0/nodes": (200, b"<html>"),
            "/api/jobs/": (200, b"{}"),
            V2_RUNS: (200, b"[" * 100_000),
            "/api/v0/actors": (200, b'{"data": {"result": {"result": [{"actor_id": "a'),
            "/api/v0/objects": (200, b'{"data": {"result": null}}'),
            "/logical/actors": (200, b"\xff\x00"),
            "/api/v0/workers": (503, b""),
        }
        wait_until(
            lambda: len(server.record("clusters", ray.session)["missing"]) == len(ray.overrides),
            "every list to be noted",
        )
        self.assert_same_state(contents(server), before)
        ray.overrides = {}
        self.wait_for_cluster(server, ray.session, missing=[], status="ACTIVE")
        self.assert_same_state(contents(server), before)

    def test_a_bad_row_is_kept_as_unparsed_and_spoils_no_other(self):
        ray = self.dashboard("train-v2-push")
        for rows in (*ray.rows.values(), ray.bodies["/api/jobs/"]):
            rows.append(None)
        ray.rows["actors"].append({"actor_id": "not hex"})
        ray.bodies[V2_RUNS]["train_runs"].append({"id": ["r"], "attempts": [{"workers": [7]}]})
        server = self.poll(ray)
        comparison = agreement.compare(
            server, "train-v2-push", more_rules=[polled_environments_are_redacted]
        )
        self.assertEqual(comparison.unexplained, [])
        reasons = [each["reason"] for each in server.records("unparsed")]
        self.assertEqual(len(reasons), 10, reasons)
        self.assertEqual(sum("actor_id" in reason for reason in reasons), 1)

    def test_an_actor_whose_worker_has_not_yet_reported_it_is_still_timed(self):
        ray = self.dashboard("train-v2-push", without=BULKY)
        expected = self.poll(ray, "--db", "expected.db").state(["actors"])
        for actor in ray.bodies["/logical/actors"]["data"]["actors"].values():
            actor.update(actorId="f" * 32, jobId="f" * 8)
        server = self.poll(ray)
        self.assertEqual(server.records("unparsed"), [])
        for (_, _, actor_id), actor in expected.items():
            polled = server.record("actors", actor_id)
            self.assertEqual(polled["job_id"], actor["job_id"])
            self.assertEqual(polled["end_time"], actor["end_time"])

    def test_a_death_that_is_timed_by_a_later_poll_has_that_time_in_its_timeline(self):
        ray = self.dashboard("train-v2-push", without=BULKY)
        ray.overrides["/logical/actors"] = (200, b'{"data": {"actors": {}}}')
        server = self.poll(ray)
        ray.clock_offset += 10
        ray.overrides = {}
        for _ in range(2):  # the first may have begun by the old clock
            ray.wait_until_polled()
        dead = server.records("actors", status="DEAD")
        self.assertGreater(len(dead), 5)
        for actor in dead:
            timeline = server.record("actors", actor["id"])["timeline"]
            self.assertEqual(timeline[-1]["time"], actor["end_time"])

    def test_a_node_that_fails_hides_no_other(self):
        ray = self.dashboard(without=BULKY)
        broken, sound = (row["node_id"] for row in ray.rows["nodes"] if row["state"] == "ALIVE")
        ray.overrides[f"/nodes/{broken}"] = (500, b"")
        server = self.poll(ray)
        self.assertEqual(server.record("nodes", sound)["hostname"], "ray-head")
        missing = wait_until(lambda: server.record("clusters", ray.session)["missing"], "a note")
        self.assertRegex(missing[0], "^hosts: .*500")

    def test_a_hung_cluster_delays_neither_another_nor_the_shutdown(self):
        hung, sound = self.dashboard("edge"), self.dashboard(without=BULKY)
        was_asked, may_answer = threading.Event(), threading.Event()
        self.addCleanup(may_answer.set)

        def hang(request):
            if request.route == "/api/v0/actors":
                was_asked.set()
                may_answer.wait()

        hung.before_answering = hang
        server = self.start_polling(hung, "--poll", sound.url)
        wait_until(was_asked.is_set, "the request that hangs")
        find(sound.rows["actors"], state="PENDING_CREATION")["state"] = "ALIVE"
        sound.wait_until_polled()
        self.assertEqual(len(server.records("actors", status="ALIVE")), 4)
        server.stop()  # it would wait longer for Ray than we wait for it

        cluster = self.serve().record("clusters", hung.session)
        self.assertEqual((cluster["status"], cluster["missing"]), ("ACTIVE", []))


class Silence(PollCase):
    LOST_AFTER = ("--lost-after", "1s")

    def test_a_cluster_that_does_not_answer_is_lost_until_it_does(self):
        ray = self.dashboard("train-v2")
        server = self.poll(ray)
        before = contents(server)
        server.stop()
        server = self.start_polling(ray, *self.LOST_AFTER)
        ray.wait_for_requests(2)

        ray.is_down = True
        cluster = self.wait_for_cluster(server, ray.session, status="LOST")
        self.assertEqual(cluster["end_time"], cluster["last_event_time"])
        lost = contents(server)
        ends = {"runs": "ABORTED", "attempts": "ABORTED", "jobs": "FAILED", "tasks": "FAILED"}
        ends["placement_groups"] = "REMOVED"
        still_open = ("ALIVE", "RUNNING", "CREATED")
        was_open = [key for key, record in before.items() if record["status"] in still_open]
        self.assertEqual(len({kind for kind, _, _ in was_open} - {"objects"}), 9)
        for key in was_open:
            if key[0] != "objects":
                self.assertEqual(lost[key]["status"], ends.get(key[0], "DEAD"), key)
                self.assertEqual(lost[key]["end_time"], cluster["end_time"], key)

        ray.is_down = False
        self.wait_for_cluster(server, ray.session, status="ACTIVE", end_time=None)
        wait_until(lambda: contents(server) == before, "everything to be as it was")

    def outlast_the_limit(self, server, ray):
        """Until it has heard the cluster for longer than --lost-after, and has never lost it."""

        def heard():
            cluster = server.record("clusters", ray.session)
            self.assertEqual(cluster["status"], "ACTIVE")
            return nanoseconds(cluster["feeds"][0]["last_heard_time"])

        until = (ray.now() + 3) * SECOND
        wait_until(lambda: heard() > until, "more heartbeats")

    def test_an_error_is_an_answer_also_after_a_restart(self):
        ray = self.dashboard(without=BULKY)
        self.poll(ray).stop()
        ray.overrides[None] = (502, b"Bad Gateway")
        self.outlast_the_limit(self.start_polling(ray, "--lost-after", "2s"), ray)

    def test_a_list_that_takes_many_requests_is_no_silence(self):
        ray = self.dashboard(without=BULKY)
        node = find(ray.rows["nodes"], is_head_node=True)
        ray.rows["nodes"] += [node | {"node_id": f"{number:056x}"} for number in range(1000)]
        ray.before_answering = lambda request: time.sleep(0.1 * (request.route == "/nodes/"))
        server = self.start_polling(ray, "--lost-after", "2s")
        wait_until(lambda: server.records("clusters"), "the cluster")
        self.outlast_the_limit(server, ray)


class Gentleness(PollCase):
    def test_tasks_are_polled_again_once_their_feed_has_long_been_silent(self):
        ray = self.dashboard(without=["objects", "workers"])
        server = self.serve()
        feed = {"id": "push", "status": "ACTIVE", "type": "PUSH", "brings_tasks": True}
        feed["last_heard_time"] = "2020-01-01T00:00:00Z"
        event = {"source_type": "RUNLEDGER_FEED", "timestamp": 1577836800, "event_data": feed}
        server.send_events([event], ray.session)
        server.stop()
        server = self.poll(ray)
        self.assertEqual(len(server.records("feeds", brings_tasks="true")), 1)
        self.assertTrue(server.records("tasks"))

    def test_tasks_are_skipped_once_events_bring_them(self):
        for feed in ("push", "follow"):
            with self.subTest(feed):
                name = "core-push" if feed == "push" else "core"
                ray = self.dashboard(name, without=["objects", "workers"])
                folder = self.folder / feed
                server = self.poll(ray, "--db", f"{feed}.db", "--follow", folder)
                if feed == "push":
                    for body in pushes(name):
                        server.post("/api/v1/events", body)
                else:
                    for file in recording(name).glob("event_*"):
                        path = f"{feed}/{ray.session}/logs/export_events/{file.name}"
                        self.write(path, file.read_bytes())
                wait_until(
                    lambda server=server: server.records("feeds", brings_tasks="true"), "tasks"
                )
                ray.wait_until_polled(BUT_TASKS)
                start = len(ray.requests)
                ray.wait_until_polled(BUT_TASKS)
                self.assertNotIn("/api/v0/tasks", {each.route for each in ray.requests[start:]})
                server.stop()

    def test_a_slow_list_is_asked_for_less_often_than_the_others(self):
        ray = self.dashboard(without=BULKY)
        ray.before_answering = lambda request: time.sleep(request.route == "/api/v0/objects")
        self.start_polling(ray, "--poll-interval", "200ms")
        asked = []

        def has_asked_thrice():
            asked[:] = [request.route for request in ray.requests]
            return asked.count("/api/v0/nodes") >= 3

        wait_until(has_asked_thrice, "three lists of nodes")
        self.assertEqual(asked.count("/api/v0/objects"), 1)


class Collector(PollCase):
    def collect(self, ray, server):
        return self.start(
            "collect", "--server", server.url, "--poll", f"prod={ray.url}", "--poll-interval=10ms"
        )

    def test_a_collector_stores_what_a_server_would(self):
        ray = self.dashboard("train-v2-push")
        direct = self.poll(ray, "--db", "direct.db")
        expected = contents(direct)
        direct.stop()

        server = self.serve("--grace", "0")
        self.collect(ray, server)
        ray.wait_until_polled()
        self.assert_same_state(contents(server), expected)
        (feed,) = server.record("clusters", "prod")["feeds"]
        self.assertEqual(feed["type"], "POLL")
        self.assertTrue(feed["collector"])

        first = ray.session
        ray.load("edge")
        self.wait_for_cluster(server, first, status="ENDED")

    def test_what_it_polled_during_an_outage_arrives_even_if_ray_has_gone(self):
        ray = self.dashboard(without=BULKY)
        row = find(ray.rows["actors"], state="PENDING_CREATION")
        server = self.serve()
        collector = self.collect(ray, server)
        ray.wait_until_polled()

        server.kill()
        for row["state"] in ("ALIVE", "DEAD"):
            ray.wait_until_polled()
        ray.is_down = True
        server = self.serve("--listen", server.url.removeprefix("http://"))
        collector.stop()
        actor = server.record("actors", row["actor_id"])
        self.assertEqual(statuses(actor), ["PENDING_CREATION", "ALIVE", "DEAD"])

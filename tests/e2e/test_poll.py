"""--poll, against a dashboard that replays what real clusters answered."""

import contextlib
import json
import sqlite3
import time

from tests.e2e import agreement, events, harness
from tests.e2e.agreement import COUNTS, SECOND
from tests.e2e.harness import nanoseconds, pushes, recording
from tests.e2e.mock_dashboard import V1_RUNS, V2_RUNS
from tests.e2e.polling import (
    BULKY,
    PUSH_RULES,
    SERVING_GROUP,
    PollCase,
    contents,
    find,
    state,
    statuses,
)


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

                # Imported, since live pushes of tasks would keep the poller from listing them.
                other = ("--db", f"{name}-2.db")
                self.cli("import", *other, recording(name))
                if name.endswith("-push"):
                    self.cli("import", *other, harness.push_archive(name))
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
        harness.wait_until(
            lambda: all(job["failure_category"] for job in server.records("jobs", status="FAILED")),
            "the diagnoses",
        )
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

    def test_a_restart_that_finds_every_row_unchanged_changes_no_history(self):
        names = ("core", "train-v1", "train-v2", "train-v2-push")
        rays = [self.detailed_dashboard(name) for name in names]
        exports = []
        for _ in range(2):
            for ray in rays:
                self.poll(ray).stop()
                ray.clock_offset += 60
            kinds = "runs,attempts,jobs,actors,nodes,placement_groups,tasks"
            exports.append(self.cli("export", "--history", "--kind", kinds).stdout.splitlines())
        self.assertGreater(len(exports[0]), 50)
        self.assertEqual(*exports)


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
        ray.clock_offset = 12 * 3600  # ahead of ours, but by less than a wrong clock is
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

    def test_a_job_that_is_over_is_left_alone_until_something_in_it_is_open(self):
        ray = self.dashboard(without=BULKY)
        ray.row_limit = 9
        server = self.poll(ray)

        def jobs_asked_about():
            for _ in range(2):
                ray.wait_until_polled({"/api/v0/actors"})
            start = len(ray.requests)
            ray.wait_until_polled({"/api/v0/actors"})
            return {request.job for request in ray.requests[start:]} - {None}

        busy = {row["job_id"] for row in ray.rows["actors"] if row["state"] != "DEAD"}
        over = {row["job_id"] for row in ray.rows["actors"]} - busy
        asked = jobs_asked_about()
        self.assertTrue(over)
        self.assertEqual((busy - asked, over & asked), (set(), set()))
        self.assertEqual(server.record("clusters", ray.session)["missing"], [])

        first = ray.rows["actors"][0]
        ray.rows["actors"].insert(
            0, first | {"actor_id": "ab" * 12 + min(over), "job_id": min(over), "state": "ALIVE"}
        )
        self.assertEqual(jobs_asked_about() & over, {min(over)})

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

"""Ray's own read API: against Ray's recorded replies, and where Ray has no reply to compare."""

import json
import re
import urllib.parse
from collections import Counter

from tests.e2e import events, harness, replay
from tests.e2e.agreement import Live
from tests.e2e.events import CLUSTER, JOB_ID, actor_id, base64_id
from tests.e2e.harness import FIXTURES, ROOT, recording
from tests.e2e.ray_differences import ACCIDENTS, RULES

RECORDINGS = sorted(path.name.removesuffix(".json.gz") for path in (FIXTURES / "live").iterdir())
STATE_LISTS = ("actors", "jobs", "nodes", "placement_groups", "workers", "tasks", "objects")


def state(server, route, *filters, prefix="", **parameters):
    """The inner result of the state API. A filter is (key, predicate, value)."""
    pairs = list(parameters.items())
    for each in filters:
        pairs += zip(("filter_keys", "filter_predicates", "filter_values"), each, strict=True)
    return server.get(f"{prefix}/api/v0/{route}?{urllib.parse.urlencode(pairs)}")["data"]["result"]


def rows(server, route, *filters, **parameters):
    return state(server, route, *filters, **parameters)["result"]


def summary(server, kind, *filters, **parameters):
    inner = rows(server, f"{kind}/summarize", *filters, **parameters)
    return inner["node_id_to_summary"]["cluster"]


class Replay(harness.TestCase):
    def test_each_recorded_reply_is_ours_but_for_the_rules(self):
        self.assertEqual(len(RECORDINGS), 7)
        needed = set()
        for feed, fill in replay.FEEDS.items():
            self.setUp()  # a new folder, and so a new database
            fill(self, *RECORDINGS)
            server = self.serve()
            for name in RECORDINGS:
                with self.subTest(feed=feed, recording=name):
                    needed |= self.check(server, feed, name)
        self.assertEqual([each.__name__ for each in RULES if each not in needed], [])

    def check(self, server, feed, name):
        """Gives the rules that were the only one to explain some difference."""
        needed, unexplained = set(), []
        for difference in replay.differences(server, name, feed):
            rules = [each for each in RULES if each(difference)]
            needed.update(rules if len(rules) == 1 else ())
            unexplained += [] if rules else [str(difference)]
        self.assertEqual(unexplained, [])
        return needed

    def test_the_docs_list_each_rule_and_no_other(self):
        tags = harness.strict_json((ROOT / "docs" / "openapi.json").read_bytes())["tags"]
        (text,) = (tag["description"] for tag in tags if tag["name"] == "ray")
        listed = re.findall(r"(?m)^\| `(\w+)` \|", text)
        self.assertCountEqual(listed, [each.__name__ for each in RULES if each not in ACCIDENTS])

    def test_the_comparison_sees_types_order_and_absence(self):
        def paths(ours, rays):
            return [path for path, *_ in replay.walk(ours, rays)]

        first, second = {"actor_id": "a"}, {"actor_id": "b"}
        self.assertEqual(paths({"a": 1, "b": 2}, {"b": 2, "a": 1}), [])
        self.assertEqual(paths([1, 1, None], [1.0, True]), [(0,), (1,), (2,)])
        self.assertEqual(paths([first, second], [second, first]), [(replay.ORDER,)])


class Lists(harness.TestCase):
    def test_filters_and_counts_reach_past_10000(self):
        server = self.serve()
        dead = [events.actor(number, "DEAD") for number in range(10_050)]
        for start in range(0, len(dead), 2000):
            server.send_events(dead[start : start + 2000], CLUSTER)
        server.send_events([events.actor(10_050 + number) for number in range(3)], CLUSTER)
        ids = [actor_id(number) for number in range(10_053)]

        alive = state(server, "actors", ("state", "=", "ALIVE"))
        self.assertEqual([row["actor_id"] for row in alive["result"]], ids[-3:])
        counts = [alive[key] for key in ("total", "num_after_truncation", "num_filtered")]
        self.assertEqual(counts, [10_053, 10_053, 3])
        counted = summary(server, "actors")
        self.assertEqual(counted["total_actors"], 10_053)
        self.assertEqual(
            counted["summary"]["Counter"]["state_counts"], {"ALIVE": 3, "DEAD": 10_050}
        )

        reply = server.expect(200, "GET", "/api/v0/actors?limit=20000")
        self.assertEqual(reply.headers["Transfer-Encoding"], "chunked")
        self.assertEqual([row["actor_id"] for row in reply.json()["data"]["result"]["result"]], ids)
        for limit in (500, 501, 10_001):
            listed = rows(server, "actors", limit=limit)
            self.assertEqual([row["actor_id"] for row in listed], ids[:limit])
        self.assertEqual(list(server.get("/logical/actors")["data"]["actors"]), ids)
        self.assertEqual(list(server.get(f"/jobs/{JOB_ID}")["data"]["detail"]["jobActors"]), ids)

    def test_jobs_go_on_from_page_to_page(self):
        server = self.serve()
        names = [f"job-{number:03}" for number in range(600)]
        driver = events.event("EXPORT_DRIVER_JOB", {"job_id": base64_id(JOB_ID)})
        server.send_events([driver, *map(events.submission, names)], CLUSTER)
        for listed in (rows(server, "jobs", limit=1000), server.get("/api/jobs/")):
            self.assertEqual([job["submission_id"] for job in listed], [*names, None])

    def test_a_filter_finds_the_rows_that_show_its_value(self):
        replay.feed_by_poll(self, "core")
        server = self.serve()
        for kind in STATE_LISTS:
            everything = rows(server, kind, detail=1)
            refusal = server.expect(
                400, "GET", f"/api/v0/{kind}?filter_keys=x&filter_predicates=%3D&filter_values=1"
            )
            keys = re.search("one of (.*), not", refusal.json()["msg"])[1].split(", ")
            for key in keys:
                counts = Counter(row[key] for row in everything if row[key] is not None)
                for value, count in list(counts.items())[:6]:
                    with self.subTest(kind=kind, key=key, value=value):
                        found = [
                            state(server, kind, (key, predicate, value), limit=0)["num_filtered"]
                            for predicate in ("=", "!=")
                        ]
                        self.assertEqual(found, [count, len(everything) - count])

    def test_an_actors_exact_start_outlasts_the_whole_seconds_of_its_events(self):
        for fill in replay.FEEDS.values():
            fill(self, "core")
        ours = self.serve().get("/logical/actors")["data"]["actors"]
        rays = Live("core").body("/logical/actors")["data"]["actors"]
        self.assertEqual(
            {key: ours[key]["startTime"] for key in rays},
            {key: actor["startTime"] for key, actor in rays.items()},
        )

    def test_a_driver_that_ended_is_found_as_succeeded(self):
        self.cli("import", recording("train-v1"))
        server = self.serve()
        self.assertEqual(len(rows(server, "jobs", ("status", "=", "succeeded"))), 4)
        self.assertEqual(rows(server, "jobs", ("status", "=", "ENDED")), [])

    def test_a_job_whose_outcome_nobody_reported_is_stopped(self):
        def ended(number, **fields):
            data = {"job_id": base64_id(f"0{number}000000"), "is_dead": True}
            return events.event("EXPORT_DRIVER_JOB", data | fields)

        def of_submission(number, name):
            return ended(number, config={"metadata": {"job_submission_id": name}})

        end = {"state": "FINISHED", "timestamp": "2026-01-31T09:30:00Z"}
        lifecycle = {
            "eventType": "DRIVER_JOB_LIFECYCLE_EVENT",
            "timestamp": end["timestamp"],
            "driverJobLifecycleEvent": {"jobId": base64_id("04000000"), "stateTransitions": [end]},
        }
        sent = [of_submission(1, "untold"), of_submission(2, "told"), ended(3, driver_pid=7)]
        sent += [events.submission("told", "SUCCEEDED"), events.submission("halted", "STOPPED")]
        server = self.serve()
        server.send_events([*sent, lifecycle, events.run("of-untold")], CLUSTER)

        def names(jobs):
            return {job["submission_id"] or job["job_id"] for job in jobs}

        expected = {"STOPPED": {"untold", "halted", "04000000"}, "SUCCEEDED": {"told", "03000000"}}
        listed = server.get("/api/jobs/")
        for status, jobs in expected.items():
            self.assertEqual(names(job for job in listed if job["status"] == status), jobs)
            self.assertEqual(names(rows(server, "jobs", ("status", "=", status))), jobs)
            others = rows(server, "jobs", ("status", "!=", status))
            self.assertEqual(names(others), names(listed) - jobs)
        (run,) = server.get("/api/train/v2/runs/v1")["train_runs"]
        for job in (server.get("/api/jobs/untold"), run["job_details"]):
            self.assertEqual(job["status"], "STOPPED")
            self.assertIn("outcome was not recorded", job["message"])

    def test_a_log_offset_of_0_is_shown(self):
        offsets = {"stdout_start": 0, "stdout_end": 120}
        task = {"taskId": base64_id("7a" * 24)}
        envelope = {"timestamp": "2026-01-31T09:30:00Z"}
        lifecycle = task | {"taskLogInfo": {"stdoutStart": "0", "stdoutEnd": "120"}}
        sent = [
            envelope | {"eventType": "TASK_DEFINITION_EVENT", "taskDefinitionEvent": task},
            envelope | {"eventType": "TASK_LIFECYCLE_EVENT", "taskLifecycleEvent": lifecycle},
        ]
        server = self.serve()
        server.send_events(sent, CLUSTER)
        self.assertEqual(
            [row["task_log_info"] for row in rows(server, "tasks", detail=1)], [offsets]
        )

    def test_run_settings_are_spelt_as_the_dashboard_serves_them(self):
        zone = {"zone": "a"}
        spellings = [
            (
                {"num_workers_fixed": 2, "label_selector_single": {"values": zone}},
                {"num_workers": 2, "bundle_label_selector": zone},
                {"all": {}},
                "all",
            ),
            (
                {
                    "num_workers_range": {"min": 1, "max": 4},
                    "label_selector_list": {"values": [{"values": zone}, {}]},
                },
                {"num_workers": [1, 4], "bundle_label_selector": [zone, {}]},
                {"datasets": {"values": ["train"]}},
                ["train"],
            ),
        ]
        server = self.serve()
        for number, (scaling, served_scaling, data, split) in enumerate(spellings):
            exported = {
                "scaling_config": scaling | {"resources_per_worker": {"values": {"GPU": 1.0}}},
                "data_config": data,
                "run_config": {
                    "checkpoint_config": {"num_to_keep": "3", "checkpoint_score_order": "MAX"}
                },
            }
            served = {
                "scaling_config": served_scaling | {"resources_per_worker": {"GPU": 1.0}},
                "data_config": {"datasets_to_split": split},
                "run_config": {
                    "checkpoint_config": {"num_to_keep": 3, "checkpoint_score_order": "max"}
                },
            }
            versions = {"ray": "2.60.0"}
            sent = [
                events.run(name, run_settings=settings, framework_versions=versions)
                for name, settings in (("exported", exported), ("served", served))
            ]
            server.send_events(sent, f"c{number}")
            runs = server.get(f"/clusters/c{number}/api/train/v2/runs/v1")["train_runs"]
            shown = [(run["run_settings"], run["framework_versions"]) for run in runs]
            self.assertEqual(shown, [(served, versions)] * 2)

    def test_a_long_lineage_and_a_circular_one(self):
        def task(number, parent):
            task_id = base64_id(f"{number:040x}{JOB_ID}")
            info = {"type": "NORMAL_TASK", "func_or_class_name": "f", "task_id": task_id}
            info["parent_task_id"] = base64_id(f"{parent:040x}{JOB_ID}")
            data = {"task_id": task_id, "job_id": base64_id(JOB_ID), "task_info": info}
            return events.event("EXPORT_TASK", data)

        def count(branches):
            return sum((each["type"] != "GROUP") + count(each["children"]) for each in branches)

        server = self.serve()
        chain = [task(1, 16**40 - 1), *(task(number + 1, number) for number in range(1, 350))]
        server.send_events([*chain, task(500, 501), task(501, 500), task(502, 502)], CLUSTER)
        tree = summary(server, "tasks", summary_by="lineage")
        self.assertEqual((tree["total_tasks"], count(tree["summary"])), (353, 350))


class Routing(harness.TestCase):
    def session(self, server, prefix):
        return server.get(f"{prefix}/api/version")["session_name"]

    def test_a_name_and_the_root_mean_the_newest_cluster(self):
        self.cli("import", "--name", "prod", recording("core-2.39"), recording("train-v1"))
        self.cli("import", "--name", "night shift", recording("edge"))
        server = self.serve()
        older, newer = recording("train-v1").name, recording("core-2.39").name
        self.assertEqual(self.session(server, "/clusters/prod"), newer)
        self.assertEqual(self.session(server, f"/clusters/{older}"), older)
        for prefix in ("", "/clusters/night%20shift"):
            self.assertEqual(self.session(server, prefix), recording("edge").name)
        self.assertEqual(len(rows(server, "jobs", prefix=f"/clusters/{older}")), 4)

    def test_an_unknown_cluster_is_told_the_known_ones(self):
        server = self.serve()
        self.assertIn("no cluster has", server.expect(404, "GET", "/api/jobs/").json()["detail"])
        server.post(f"/api/v1/events?cluster={CLUSTER}&cluster_name=prod", [events.actor(1)])
        for path in ("/clusters/nope/api/v0/actors", "/clusters/nope", "/clusters/"):
            self.assertIn(f"{CLUSTER} (prod)", server.expect(404, "GET", path).json()["detail"])

    def test_submit_stop_and_delete_are_refused(self):
        server = self.serve()
        server.send_events([events.submission("etl")], CLUSTER)
        writes = (
            ("POST", "/api/jobs/", {"entrypoint": "true"}),
            ("POST", "/api/jobs/etl/stop", None),
            ("DELETE", "/api/jobs/etl", None),
        )
        for prefix in ("", f"/clusters/{CLUSTER}"):
            for method, path, body in writes:
                reply = server.expect(405, method, prefix + path, body)
                self.assertIn("read-only", reply.json()["detail"])
                self.assertEqual(reply.headers["Allow"], "GET, HEAD")
        self.assertEqual([job["status"] for job in server.get("/api/jobs/")], ["RUNNING"])

    def test_without_logs_a_job_has_its_last_message_and_says_so(self):
        server = self.serve()
        failed = events.submission("a/b.c", "FAILED", message="\x1b[31mout of luck\x1b[m")
        server.send_events([failed, events.submission("quiet")], CLUSTER)
        logs = server.get("/api/jobs/a%2Fb.c/logs")["logs"]
        self.assertRegex(logs, r"^\x1b\[31mout of luck\x1b\[m\n\[runledger .* all that it has.]\n$")
        self.assertIn("no message", server.get("/api/jobs/quiet/logs")["logs"])

        def log_file(query):
            return server.expect(200, "GET", f"/api/v0/logs/file?{query}").body.decode()

        self.assertRegex(log_file("filename=job-driver-a%2Fb.c.log"), r"^out of luck\n\[runledger")
        for query in ("filename=raylet.out", "filename=job-driver-", "actor_id=01"):
            self.assertEqual(log_file(query), "[runledger has no logs of this cluster.]\n")


class ClassicJobs(harness.TestCase):
    WORKER_KEYS = ("pid", "jobId", "language")
    FIGURES = ("cmdline", "cpuTimes", "cpuPercent", "memoryInfo", "coreWorkerStats")

    def check(self, feed, name):
        """Gives the workers of the recording's job 05000000, by pid."""
        replay.FEEDS[feed](self, name)
        server, live = self.serve(), Live(name)
        drivers = {job["job_id"]: job for job in live.body("/api/jobs/") if job["job_id"]}
        reply = server.get("/jobs", view="summary")
        self.assertEqual((reply["result"], reply["msg"]), (True, "All job summary fetched."))
        jobs = {job["jobId"]: job for job in reply["data"]["summary"]}
        self.assertEqual(list(jobs), sorted(drivers))
        for job_id, job in jobs.items():
            driver = drivers[job_id]["driver_info"]
            self.assertEqual(job["driverPid"], driver["pid"])
            self.assertEqual(job["driverIpAddress"], driver["node_ip_address"])
            self.assertIs(job["isDead"], drivers[job_id]["status"] != "RUNNING")
            self.assertIsInstance(job["config"], dict)
            self.assertRegex(job["timestamp"], r"^1798\d{9}$")
        self.assertNotIn("not-a-real-secret", json.dumps(reply))

        detail = server.get("/jobs/05000000")["data"]["detail"]
        self.assertEqual(detail["jobInfo"], jobs["05000000"])
        actors = [row for row in live.rows("actors") if row["job_id"] == "05000000"]
        self.assertEqual(list(detail["jobActors"]), [row["actor_id"] for row in actors])
        for row in actors:
            self.check_actor(detail["jobActors"][row["actor_id"]], row, name)

        workers = {worker["pid"]: worker for worker in detail["jobWorkers"]}
        self.assertEqual(len(workers), len(detail["jobWorkers"]))
        self.assertNotIn(int(jobs["05000000"]["driverPid"]), workers)
        tasks = live.rows("tasks?limit=10000") or live.rows("tasks")
        ran = {row["worker_pid"] for row in tasks if row["job_id"] == "05000000" and row["node_id"]}
        self.assertLessEqual(ran - {None}, workers.keys())
        for worker in workers.values():
            self.assertCountEqual(worker, self.WORKER_KEYS + self.FIGURES)
            self.assertEqual(worker["jobId"], "05000000")
        return workers

    def check_actor(self, actor, row, name):
        shown = [actor[key] for key in ("actorId", "jobId", "name", "state")]
        self.assertEqual(shown, [row[key] for key in ("actor_id", "job_id", "name", "state")])
        self.assertIs(type(actor["pid"]), int)
        self.assertEqual(actor["pid"], 0 if name == "core-push" else row["pid"])
        self.assertIs(type(actor["timestamp"]), float)
        self.assertEqual(actor["address"]["rayletId"], row["node_id"])
        descriptor = actor["taskSpec"]["functionDescriptor"]["pythonFunctionDescriptor"]
        self.assertEqual(descriptor["className"], row["class_name"])

    def test_a_poll_gives_the_figures_of_live_workers(self):
        cache = self.check("poll", "core")[1652]
        self.assertEqual(cache["language"], "PYTHON")
        self.assertRegex(cache["cmdline"][0], "^ray::")
        self.assertGreater(cache["memoryInfo"]["rss"], 0)
        self.assertGreater(cache["cpuTimes"]["user"], 0)
        self.assertIs(type(cache["cpuPercent"]), float)
        self.assertEqual(cache["coreWorkerStats"][0]["pid"], 1652)

    def test_files_give_no_figures(self):
        workers = self.check("events", "core").values()
        self.assertEqual({worker[key] for worker in workers for key in self.FIGURES}, {None})

    def test_pushes_give_no_figures(self):
        workers = self.check("events", "core-push").values()
        self.assertEqual({worker[key] for worker in workers for key in self.FIGURES}, {None})

    def test_an_unknown_job_and_an_unknown_view(self):
        server = self.serve()
        server.send_events([events.actor(1)], CLUSTER)
        empty = {"jobInfo": {}, "jobActors": {}, "jobWorkers": []}
        self.assertEqual(server.get("/jobs/09000000")["data"]["detail"], empty)
        refusal = {"result": False, "msg": "Unknown view all", "data": {}}
        self.assertEqual(server.get("/jobs", view="all"), refusal)


class SparseRecords(harness.TestCase):
    def serve_pushed(self, suffix):
        """Only the events whose type ends so."""
        pushed = replay.pushed_events("core-push")
        server = self.serve()
        server.post("/api/v1/events", [e for e in pushed if e["eventType"].endswith(suffix)])
        return server

    def check_rows(self, server):
        """Ray's clients refuse a null in a column that Ray always fills. Gives the counts."""
        live, counts = Live("core"), {}
        for kind in ("actors", "jobs", "nodes", "tasks"):
            rays = live.rows(f"{kind}?detail=1&limit=10000")
            brief = live.rows(kind)[0]
            ours = rows(server, kind, detail=1)
            counts[kind] = len(ours)
            for row in ours:
                self.assertEqual(row.keys(), rays[0].keys())
                for key, value in row.items():
                    types = {type(each[key]) for each in rays}
                    if value is not None or key in brief:
                        self.assertIn(type(value), types, (kind, key))
        self.assertEqual(summary(server, "actors")["total_actors"], counts["actors"])
        for by in ("func_name", "lineage"):
            self.assertEqual(summary(server, "tasks", summary_by=by)["summary_by"], by)
        self.assertEqual(len(server.get("/logical/actors")["data"]["actors"]), counts["actors"])
        nodes = server.get("/nodes", view="summary")["data"]["summary"]
        self.assertEqual(len(nodes), counts["nodes"])
        self.assertEqual(len(server.get("/jobs", view="summary")["data"]["summary"]), 4)
        self.assertTrue(server.get("/jobs/05000000")["data"]["detail"]["jobInfo"])
        return counts

    def test_definitions_alone(self):
        server = self.serve_pushed("DEFINITION_EVENT")
        counts = self.check_rows(server)
        self.assertEqual(counts, {"actors": 18, "jobs": 4, "nodes": 0, "tasks": 45})
        self.assertEqual(len(rows(server, "actors", ("state", "=", "DEPENDENCIES_UNREADY"))), 18)
        self.assertEqual(len(rows(server, "jobs", ("status", "=", "PENDING"))), 4)

    def test_lifecycles_alone(self):
        counts = self.check_rows(self.serve_pushed("LIFECYCLE_EVENT"))
        self.assertEqual(counts, {"actors": 18, "jobs": 4, "nodes": 3, "tasks": 0})

    def test_a_run_of_the_write_api(self):
        server = self.serve()
        run = server.post("/api/v1/runs?cluster=laptop", {"name": "bare"}, status=201)
        server.post(f"/api/v1/runs/{run['id']}/attempts", {}, status=201)
        (ours,) = server.get("/clusters/laptop/api/train/v2/runs/v1")["train_runs"]
        rays = Live("train-v2").body("/api/train/v2/runs/v1")["train_runs"][0]
        self.assertEqual(ours.keys(), rays.keys())
        self.assertEqual((ours["id"], ours["name"], ours["job_details"]), (run["id"], "bare", None))
        (attempt,) = ours["attempts"]
        self.assertEqual(attempt.keys(), rays["attempts"][0].keys())
        self.assertEqual((attempt["workers"], attempt["resources"]), ([], []))
        self.assertEqual(server.get("/api/train/v2/runs"), {"train_runs": []})
        for kind in STATE_LISTS:
            self.assertEqual(rows(server, kind), [])
        for kind in ("actors", "tasks", "objects"):
            self.assertEqual(summary(server, kind)["summary"], {})


class FrontEndFiles(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.ui = self.write("ui/index.html", b"<p>Ray").parent
        self.write("ui/static/main.js", b"run()")
        self.prefix = f"/clusters/{CLUSTER}"

    def serve_cluster(self, *options):
        server = self.serve(*options)
        server.send_events([events.actor(1)], CLUSTER)
        return server

    def test_files_are_served_with_their_types(self):
        (self.folder / "link").symlink_to(self.ui)
        server = self.serve_cluster("--ray-ui", "link/")
        for path, content_type, body in (
            ("/", "text/html", b"<p>Ray"),
            ("/static/main.js", "text/javascript", b"run()"),
        ):
            reply = server.expect(200, "GET", self.prefix + path)
            self.assertEqual((reply.headers.get_content_type(), reply.body), (content_type, body))
        self.assertEqual(
            server.expect(302, "GET", self.prefix).headers["Location"], f"./{CLUSTER}/"
        )

    def test_no_path_leaves_the_folder(self):
        secret = self.write("secret.txt", b"private")
        self.write("ui-old/secret.txt", b"private")
        (self.ui / "file").symlink_to(secret)
        (self.ui / "up").symlink_to(self.folder)
        server = self.serve_cluster("--ray-ui", self.ui)
        for path in (
            "/../secret.txt",
            "/static/../../secret.txt",
            "/%2e%2e/secret.txt",
            "/..%2fsecret.txt",
            "/%252e%252e/secret.txt",
            "/../ui-old/secret.txt",
            "%2f..%2fsecret.txt",
            f"/{secret}",
            "/file",
            "/up/secret.txt",
            "/static",
            "/" + "a/" * 3000,
        ):
            with self.subTest(path[:40]):
                self.assertNotIn(b"private", server.expect(404, "GET", self.prefix + path).body)
        server.expect(400, "GET", f"{self.prefix}/index.html%00.js")

    def test_without_the_option_the_page_names_it(self):
        reply = self.serve_cluster().expect(404, "GET", f"{self.prefix}/")
        self.assertIn("--ray-ui", reply.json()["detail"])

    def test_a_folder_with_no_page_is_refused(self):
        result = self.cli("serve", "--listen", "127.0.0.1:0", "--ray-ui", "ui/static", status=1)
        self.assertIn("dashboard/client/build", result.stderr)

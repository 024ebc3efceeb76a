"""Each feed alone, and all together, record a real cluster through the death of either side."""

import http.client
import http.server
import re
import socket
import sys
import threading
import time
from collections import Counter
from pathlib import Path

from tests.e2e import harness, log_folder
from tests.ray import cluster
from tests.ray.cluster import EXPORT_FILES, TRAIN_STATE, Cluster
from tests.ray.data_checks import DataChecks
from tests.ray.test_tokens import TOKENS, WRITE, with_password
from tests.ray.tune_checks import TuneChecks

WORKLOAD = Path(__file__).with_name("workload.py")
DATA_AND_TUNE = Path(__file__).with_name("data_and_tune_workload.py")
SECRET = b"s3cr3t-value"
KINDS = ("runs", "attempts", "workers", "jobs", "actors", "tasks", "nodes")
POLLED_KINDS = ("placement_groups", "processes")
ENDS = {"FINISHED", "ERRORED", "ABORTED", "FAILED", "DEAD", "REMOVED", "ENDED"}
UNSCHEDULABLE_ACTORS = b"""
import sys, ray

@ray.remote(resources={"absent": 1})
class Waiting:
    pass

actors = [Waiting.remote() for _ in range(int(sys.argv[1]))]
while sum(each["JobID"] == ray.get_runtime_context().get_job_id()
          for each in ray._private.state.actors().values()) < len(actors):
    pass
"""
NAMED_TASK = b"""
import time, ray

ray.get(ray.remote(lambda: None).options(name="Read->Map").remote())
time.sleep(3600)
"""


class Ledger:
    """A runledger with some feeds, that can be killed and started again on its database."""

    def __init__(self, test, ray, *feeds, env=None, results=None):
        self.test, self.feeds, self.env = test, set(feeds), env
        self.name = "+".join(feeds)
        self.options = ["--db", f"{self.name}.db", "--grace", "1s", "--log-level", "debug"]
        if "follow" in feeds:
            self.options += ["--follow", ray.temp_dir]
        if "poll" in feeds:
            self.options += ["--poll", ray.url, "--poll-interval", "3s", "--lost-after", "10s"]
        if results:
            self.options += ["--follow", results]
        self.start()

    def start(self):
        self.server = self.test.serve(*self.options, env=self.env)

    @property
    def sees_train(self):
        return self.feeds != {"push"}

    def last_words(self):
        """Its log, with only the latest cost and pause of each polled list."""
        lines = self.server.log.splitlines()
        paces = {match[1]: line for line in lines if (match := re.search(r"(\w+) took ", line))}
        return "\n".join([*(line for line in lines if " debug " not in line), *paces.values()])

    def values(self, kind, *fields, **filters):
        """Those fields of each record, oldest first."""
        records = self.server.records(kind, **filters)
        return [tuple(record[field] for field in fields) for record in reversed(records)]

    def story(self, name):
        """The status of each run of that name, and those of its attempts."""
        return [
            (status, [each for (each,) in self.values("attempts", "status", run_id=run_id)])
            for run_id, status in self.values("runs", "id", "status", name=name)
        ]


class Tee(http.server.ThreadingHTTPServer):
    """Ray pushes to one address. This repeats each request, as it is, to several runledgers."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            try:
                status = max(
                    ledger.server.request("POST", self.path, body, dict(self.headers)).status
                    for ledger in self.server.ledgers
                )
            except (OSError, http.client.HTTPException):
                return  # Ray finds the connection closed, as it would without us
            self.send_response(status)
            self.end_headers()

        def log_message(self, *arguments):
            pass

    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.ledgers = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


class Feeds(harness.TestCase):
    def test_polling_a_stock_cluster(self):
        self.ray = self.enterContext(Cluster(TRAIN_STATE))
        ledger = Ledger(self, self.ray, "poll")
        self.watch(ledger)
        # Asking for datasets would have started Ray Data's actor.
        self.assertNotIn("_StatsActor", [row["class_name"] for row in self.ray.rows("actors")])
        self.kill_ray(ledger)

    def test_following_alone_and_with_polling_in_token_mode(self):
        token = "0123456789abcdef" * 4
        env = TRAIN_STATE | EXPORT_FILES | cluster.requiring_token(token)
        self.ray = self.enterContext(Cluster(env))
        stranger = self.serve("--db", "stranger.db", "--poll", self.ray.url)
        trusted = {"RUNLEDGER_POLL_TOKEN": token}
        ledgers = [
            Ledger(self, self.ray, "follow"),
            Ledger(self, self.ray, "follow", "poll", env=trusted),
        ]
        self.watch(*ledgers)

        # Ray Data and Tune share this cluster, since they are too slow to run in each.
        results = self.ray.folder / "results"
        ledgers.append(Ledger(self, self.ray, "poll", env=trusted, results=results))
        self.expect_story(ledgers, "endless", "RUNNING", ["RUNNING"])
        checks = self.watch_data_and_tune(*ledgers)
        self.kill_ray(*ledgers)
        for each in checks:
            for ledger in ledgers:
                each.check(ledger)

        self.assertIn("--poll-token-file", stranger.log)
        self.assertEqual(stranger.records("actors"), [])
        self.assertEqual([feed["status"] for feed in stranger.records("feeds")], ["FAILING"])

    def test_a_sidecar_keeps_names_and_outlives_a_restart_and_an_orderly_end_is_no_loss(self):
        token = "0123456789abcdef" * 4
        ray = self.ray = self.enterContext(Cluster(EXPORT_FILES | cluster.requiring_token(token)))
        ledger = Ledger(self, ray.start())
        feeds = ("--follow", ray.temp_dir, "--poll", ray.url, "--poll-interval", "1s")
        env = {"RAY_AUTH_TOKEN_PATH": str(self.write("token", token.encode()))}

        def collect():
            collector = self.start("collect", "--server", ledger.server.url, *feeds, env=env)
            self.eventually(ledger, lambda it: it.values("feeds", "status"), [("ACTIVE",)] * 2)
            return collector

        collect().stop()
        self.assertEqual(ledger.values("clusters", "status"), [("ACTIVE",)])
        collector = collect()
        ray.start_driver(self.write("named.py", NAMED_TASK))
        self.eventually(
            ledger, lambda it: it.values("tasks", "name", type="NORMAL_TASK"), [("Read->Map",)]
        )

        ray.shut_down()
        collector.stop()
        self.eventually(ledger, lambda it: it.values("clusters", "status"), [("ENDED",)])
        self.assertEqual(ledger.values("clusters", "inferred")[0][0]["reason"], "head_node_died")
        self.assertNotIn(b"runledger_feed_failing{", ledger.server.request("GET", "/metrics").body)

    def test_pushing_alone_and_all_feeds_together(self):
        tee = self.enterContext(Tee())
        env = TRAIN_STATE | EXPORT_FILES | cluster.pushing_to(f"{tee.url}/api/v1/events")
        self.ray = self.enterContext(Cluster(env))
        tee.ledgers += [
            Ledger(self, self.ray, "push"),
            Ledger(self, self.ray, "follow", "poll", "push"),
        ]
        self.watch(*tee.ledgers)
        self.kill_ray(*tee.ledgers)

    def test_pushing_with_a_token_in_the_url_and_polling_round_rays_limit_on_rows(self):
        """They share a cluster, since starting one is most of their cost."""
        guarded = self.serve("--db", "guarded.db", "--base-path", "/a/b", env=TOKENS)
        guarded.token = WRITE
        env = cluster.pushing_to(with_password(guarded.url, WRITE) + "/api/v1/events")
        ray = self.ray = self.enterContext(Cluster(env | {"RAY_MAX_LIMIT_FROM_DATA_SOURCE": "5"}))
        ray.start()
        nodes = ray.wait_until(lambda: guarded.get("/a/b/api/v1/nodes")["items"], "a push")
        self.assertEqual(nodes[0]["cluster"], ray.session)

        ledger = Ledger(self, ray, "poll")
        script = self.write("actors.py", UNSCHEDULABLE_ACTORS)

        def counts(it):
            missing = it.server.record("clusters", ray.session)["missing"]
            return (
                len(it.server.records("actors", is_detached="false")),
                len(it.server.records("tasks", type="ACTOR_CREATION_TASK")),
                [each for each in missing if each.startswith("actors")],
            )

        for _ in range(2):
            ray.run_driver(script, 4)
        self.eventually(ledger, lambda it: it.values("clusters", "id"), [(ray.session,)])
        self.eventually(ledger, counts, (8, 8, []))

        ray.run_driver(script, 12)
        self.eventually(
            ledger, lambda it: [each.endswith("of its 20") for each in counts(it)[2]], [True]
        )

    def eventually(self, ledger, read, expected):
        """Feeds lag. Fails with the last difference."""
        deadline = time.monotonic() + cluster.DEADLINE_S
        while (actual := read(ledger)) != expected and time.monotonic() < deadline:
            time.sleep(cluster.PAUSE_S)
        context = f"{ledger.name}\n{ledger.last_words()}\n{self.ray.log[-1500:]}"
        self.assertEqual(actual, expected, context)

    def expect_story(self, ledgers, name, *story):
        for ledger in ledgers:
            self.eventually(ledger, lambda it: it.story(name), [story] if ledger.sees_train else [])

    def watch(self, *ledgers):
        ray = self.ray.start()
        self.driver = ray.start_driver(WORKLOAD, ray.folder)
        ray.wait_until((ray.folder / "blob").exists, "the driver to start")
        self.expect_story(ledgers, "retried", "RUNNING", ["RUNNING"])

        # The first attempt fails while nobody is watching.
        for ledger in ledgers:
            ledger.server.kill()
        (ray.folder / "fail").touch()
        ray.wait_until(self.is_retrying, "the second attempt")
        for ledger in ledgers:
            ledger.start()
        self.expect_story(ledgers, "retried", "RUNNING", ["ERRORED", "RUNNING"])

        (ray.folder / "finish").touch()
        self.expect_story(ledgers, "retried", "FINISHED", ["ERRORED", "FINISHED"])
        self.expect_story(ledgers, "endless", "RUNNING", ["RUNNING"])
        for ledger in ledgers:
            self.check_one_record_for_each_thing(ledger)
            if "poll" in ledger.feeds:
                self.check_what_only_a_poll_brings(ledger)
            if ledger.sees_train:
                self.check_the_logs(ledger)

    def watch_data_and_tune(self, *ledgers):
        """Gives the checks of what the ledgers keep, which hold the live cluster's answers."""
        ray = self.ray
        driver = ray.start_driver(DATA_AND_TUNE, ray.folder)
        (job,) = ray.wait_until(
            lambda: [
                row["job_id"]
                for row in ray.get("/api/jobs/")
                if row["driver_info"]["pid"] == str(driver.pid)
            ],
            "the driver to start",
        )
        tune = TuneChecks(self, job)
        tune.check_while_it_runs(ledgers[0])

        # No result may be counted twice. A new poller also has no pause to wait out.
        for ledger in ledgers:
            ledger.server.kill()
            ledger.start()
        for ledger in ledgers:
            tune.check_while_it_runs(ledger)
        (ray.folder / "end-sweep").touch()
        self.assertEqual(driver.wait(cluster.DEADLINE_S), 0, ray.log)

        checks = DataChecks(self, job), tune
        for each in checks:
            for ledger in ledgers:
                each.check(ledger)
        return checks

    def kill_ray(self, *ledgers):
        self.ray.kill()
        for ledger in ledgers:
            self.check_the_end(ledger)
        stored = b"".join(file.read_bytes() for file in self.folder.iterdir())
        self.assertNotIn(SECRET, stored)

    def is_retrying(self):
        (run,) = self.ray.get("/api/train/v2/runs/v1")["train_runs"]
        return len(run["attempts"]) == 2

    def check_one_record_for_each_thing(self, ledger):
        ray = self.ray
        (node,) = ray.rows("nodes")
        self.eventually(
            ledger, lambda it: it.values("clusters", "id", "status"), [(ray.session, "ACTIVE")]
        )
        self.eventually(
            ledger,
            lambda it: it.values("nodes", "id", "status", "is_head_node"),
            [(node["node_id"], "ALIVE", True)],
        )
        self.eventually(
            ledger,
            lambda it: it.values("jobs", "status", "driver_pid"),
            [("RUNNING", self.driver.pid)],
        )

        def actors_that_differ(it):
            rays = [
                (row["actor_id"], row["class_name"], row["state"]) for row in ray.rows("actors")
            ]
            return set(rays) ^ set(it.values("actors", "id", "class_name", "status"))

        def tasks_of_keeper(it):
            tasks = it.values("tasks", "func_or_class_name", "status")
            return Counter(task for task in tasks if (task[0] or "").startswith("Keeper."))

        self.eventually(ledger, actors_that_differ, set())
        self.eventually(
            ledger,
            tasks_of_keeper,
            {
                ("Keeper.__init__", "FINISHED"): 1,
                ("Keeper.square", "FINISHED"): 3,
                ("Keeper.hang", "RUNNING"): 1,
            },
        )
        self.eventually(
            ledger,
            lambda it: it.values("workers", "status"),
            [("DEAD",), ("DEAD",), ("ALIVE",)] if ledger.sees_train else [],
        )
        resources = ledger.server.get(f"/api/v1/nodes/{node['node_id']}/resources")
        self.assertEqual(resources, node["resources_total"])
        feeds = ledger.server.record("clusters", ray.session)["feeds"]
        self.assertCountEqual([feed["type"].lower() for feed in feeds], ledger.feeds)

    def check_the_logs(self, ledger):
        """Those of the rank that failed."""
        pid = ledger.values("workers", "pid")[0][0]
        folder = Path(self.ray.temp_dir) / self.ray.session / "logs"
        (err,) = folder.glob(f"worker-*-{pid}.err")
        files = folder.glob(f"**/*worker-{err.name.split('-')[1]}[-.]*")
        written = {str(file.relative_to(folder)): file.read_bytes() for file in files}
        written = {name: text for name, text in written.items() if text}
        self.assertIn(b"during the outage", b"".join(written.values()))
        self.eventually(ledger, lambda it: log_folder.texts(it.server, pid=pid), written)
        missing = ledger.server.record("clusters", self.ray.session)["missing"]
        self.assertEqual([each for each in missing if each.startswith("logs")], [])

    def check_what_only_a_poll_brings(self, ledger):
        (keeper,) = ledger.server.records("actors", name="keeper")
        job, node = keeper["job_id"], keeper["node_id"]
        self.assertIn("[redacted]", keeper["serialized_runtime_env"])
        self.eventually(
            ledger, lambda it: it.values("nodes", "hostname"), [(socket.gethostname(),)]
        )
        self.eventually(
            ledger,
            lambda it: [
                (status, [(each["unit_resources"], each["node_id"]) for each in bundles])
                for status, bundles in it.values(
                    "placement_groups", "status", "bundles", name="reserved", job_id=job
                )
            ],
            [("CREATED", [({"CPU": 1}, node)])],
        )

        blob = (self.ray.folder / "blob").read_text()
        self.eventually(
            ledger,
            lambda it: it.values("objects", "reference_type", "pid", "job_id", object_id=blob),
            [("LOCAL_REFERENCE", self.driver.pid, job)],
        )
        self.assertAlmostEqual(ledger.server.record("objects", blob)["object_size"], 1e6, delta=100)

        def process(pid):
            return lambda it: [
                (
                    row["worker_type"],
                    row["job_id"],
                    row["language"],
                    row["cmdline"][0].split(".")[0],
                )
                for row in it.server.records("processes", pid=pid, status="ALIVE")
                if row["cmdline"] and row["memory_info"]["rss"] > 0 and row["cpu_times"]["user"] > 0
            ]

        python = sys.executable.split(".")[0]
        self.eventually(ledger, process(keeper["pid"]), [("WORKER", job, "PYTHON", "ray::Keeper")])
        self.eventually(ledger, process(self.driver.pid), [("DRIVER", job, "PYTHON", python)])

        first_pid = ledger.values("workers", "pid")[0][0]
        self.eventually(
            ledger,
            lambda it: [
                (status, bool(how), bool(detail))
                for status, how, detail in it.values(
                    "processes", "status", "exit_type", "exit_detail", pid=first_pid
                )
            ],
            [("DEAD", True, True)],
        )
        self.eventually(
            ledger,
            lambda it: [
                bool(figures and figures["memoryInfo"]["rss"])
                for (figures,) in it.values("workers", "process_stats", status="ALIVE")
            ],
            [True],
        )
        record = ledger.server.record("clusters", self.ray.session)
        self.assertEqual(record["ray_version"], self.ray.get("/api/version")["ray_version"])

    def check_the_end(self, ledger):
        server, session = ledger.server, self.ray.session
        is_polled = "poll" in ledger.feeds
        if not is_polled:
            self.assertEqual(ledger.values("clusters", "status"), [("ACTIVE",)])
            server.post(f"/api/v1/clusters/{session}/end")
        self.eventually(
            ledger,
            lambda it: it.values("clusters", "status"),
            [("LOST" if is_polled else "ENDED",)],
        )
        self.eventually(
            ledger,
            lambda it: [
                (kind, *record)
                for kind in KINDS + POLLED_KINDS
                for record in it.values(kind, "id", "status")
                if record[1] not in ENDS
            ],
            [],
        )
        self.expect_story([ledger], "retried", "FINISHED", ["ERRORED", "FINISHED"])
        self.expect_story([ledger], "endless", "ABORTED", ["ABORTED"])
        if ledger.sees_train:
            (retried,) = server.records("runs", name="retried")
            (endless,) = server.records("runs", name="endless")
            self.assertIsNone(retried["inferred"])
            self.assertEqual(endless["inferred"]["reported_status"], "RUNNING")
            self.assertGreater(endless["duration_s"], 0)
            (failed,) = server.records("attempts", status="ERRORED")
            self.assertIn("the loss is not a number", failed["status_detail"])
        self.assertEqual(server.get("/api/v1/unparsed")["items"], [])

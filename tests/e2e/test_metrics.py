"""/metrics, and the alerts and dashboard that rest on it, with Prometheus's own tools."""

import http.client
import json
import math
import re
import socket
import subprocess
import time
import urllib.parse

from tests.e2e import events, harness
from tests.e2e.events import TIME
from tests.e2e.harness import FIXTURES, ROOT, recording, wait_until

STATE = "runledger_train_controller_state"
START = "runledger_train_worker_group_start_total_time_s"
SHUTDOWN = "runledger_train_worker_group_shutdown_total_time_s"
REQUESTS = "runledger_http_request_duration_seconds"
FOR_EVER = ("--metrics-window", "20000d")
MONITORING = ROOT / "docs" / "monitoring"

LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')
HOSTILE_NAMES = ['a"b', "back\\", "two\nlines 1", 'x"} 1\n# TYPE', "tab\t", "訓練 🚀", "{{.}}"]


class Metrics:
    """One scrape. It fails if a series is there twice."""

    def __init__(self, text):
        def unescape(value):
            return re.sub(r"\\(.)", lambda match: "\n" if match[1] == "n" else match[1], value)

        self.samples, seen = [], set()
        for line in text.split("\n"):
            if line and not line.startswith("#"):
                series, value = line.rsplit(" ", 1)
                if series in seen:
                    raise AssertionError(f"{series} is there twice")
                seen.add(series)
                labels = {name: unescape(quoted) for name, quoted in LABEL.findall(series)}
                self.samples.append((series.partition("{")[0], labels, float(value)))

    def select(self, name, **wanted):
        return [
            (labels, value)
            for found, labels, value in self.samples
            if found == name and wanted.items() <= labels.items()
        ]

    def by(self, label, name, **wanted):
        return {labels[label]: value for labels, value in self.select(name, **wanted)}

    def one(self, name, **wanted):
        ((_, value),) = self.select(name, **wanted)
        return value

    def states(self, run_id):
        return self.by("ray_train_controller_state", STATE, ray_train_run_id=run_id)


def scrape(server):
    return Metrics(server.expect(200, "GET", "/metrics").body.decode())


def promtool(*arguments, stdin=b""):
    done = subprocess.run(["promtool", *arguments], input=stdin, capture_output=True, check=False)
    return done.returncode, (done.stdout + done.stderr).decode()


def attempt(attempt_id, status, at, start, end=None):
    data = {"attempt_id": attempt_id, "run_id": "r", "status": status}
    data["start_time_ns"] = str(TIME * 10**9 + int(start * 10**9))
    if end:
        data["end_time_ns"] = str(TIME * 10**9 + int(end * 10**9))
    return events.event("EXPORT_TRAIN_RUN_ATTEMPT", data, TIME + at)


def feed(feed_id, heard, **fields):
    when = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(heard))
    data = {"id": feed_id, "status": "ACTIVE", "last_heard_time": when} | fields
    return events.event("RUNLEDGER_FEED", data, heard)


class TestCase(harness.TestCase):
    def serve_recordings(self, *names):
        self.cli("import", *map(recording, names))
        return self.serve(*FOR_EVER)


class Format(TestCase):
    def assert_clean(self, server):
        reply = server.expect(200, "GET", "/metrics")
        self.assertEqual(reply.headers["Content-Type"], "text/plain; version=0.0.4; charset=utf-8")
        _, output = promtool("check", "metrics", stdin=reply.body)
        complaint = "metric names should not contain abbreviated units"
        self.assertCountEqual(
            output.splitlines(), [f"{name} {complaint}" for name in (START, SHUTDOWN)]
        )

    def test_promtool_objects_only_to_rays_two_names(self):
        server = self.serve_recordings("train-v2", "core", "edge")
        server.send_events([feed("poll", int(time.time()), type="POLL")], "c")
        server.expect(404, "GET", "/nowhere")
        for name in HOSTILE_NAMES:
            server.post("/api/v1/runs", {"id": name, "name": name, "cluster": name}, 201)
        self.assert_clean(server)

    def test_an_empty_server_is_valid_too(self):
        body = self.serve().expect(200, "GET", "/metrics").body
        self.assertEqual(promtool("check", "metrics", stdin=body), (0, ""))

    def test_hostile_names_come_back_as_they_were(self):
        server = self.serve()
        for name in HOSTILE_NAMES:
            server.post("/api/v1/runs", {"name": name}, 201)
        self.assertCountEqual(scrape(server).by("ray_train_run_name", STATE), HOSTILE_NAMES)

    def test_control_characters_are_pictured_and_stay_distinct(self):
        server = self.serve()
        server.send_events([events.run("a\x1b"), events.run("a\r")], "c")
        self.assertCountEqual(scrape(server).by("ray_train_run_id", STATE), ["a␛", "a␍"])


class TrainGauges(TestCase):
    def test_the_state_follows_a_run_to_its_end_and_survives_a_restart(self):
        server = self.serve(*FOR_EVER)
        server.send_events(
            [
                events.run("r", "SCHEDULING", name="bert"),
                attempt("a1", "PENDING", 3, start=0.5),
                attempt("a1", "RUNNING", 4, start=0.5),
                events.run("r", "RUNNING", TIME + 4, name="bert"),
            ],
            "c",
        )
        metrics = scrape(server)
        labels = {"cluster": "c", "ray_train_run_id": "r", "ray_train_run_name": "bert"}
        self.assertEqual(metrics.states("r"), {"SCHEDULING": 0, "RUNNING": 1})
        self.assertEqual(metrics.select(START), [(labels, 3.5)])
        self.assertEqual(metrics.select(SHUTDOWN), [])

        server.send_events(
            [
                attempt("a1", "ERRORED", 10, start=0.5, end=10),
                events.run("r", "RESTARTING", TIME + 10, name="bert"),
                attempt("a2", "RUNNING", 13, start=11),
                attempt("a2", "ERRORED", 20, start=11, end=20.75),
                events.run(
                    "r", "ERRORED", TIME + 21, name="bert", end_time_ns=str((TIME + 21) * 10**9)
                ),
            ],
            "c",
        )
        before = scrape(server)
        server.kill()
        for metrics in before, scrape(self.serve(*FOR_EVER)):
            self.assertEqual(
                metrics.states("r"), {"SCHEDULING": 0, "RUNNING": 0, "RESTARTING": 0, "ERRORED": 1}
            )
            self.assertEqual(metrics.select(START), [(labels, 3.5 + 2)])
            self.assertEqual(metrics.select(SHUTDOWN), [(labels, 1 + 0.25)])
            self.assertEqual(metrics.one("runledger_train_run_restarts"), 1)
            self.assertAlmostEqual(metrics.one("runledger_train_run_goodput_ratio"), 6 / 21)

    def test_an_inferred_end_shows_until_a_report_replaces_it(self):
        server = self.serve("--grace", "0", *FOR_EVER)
        server.send_events([events.run("r"), events.actor(1, "DEAD", TIME + 5)], "c")
        self.assertEqual(scrape(server).states("r"), {"RUNNING": 0, "ABORTED": 1})
        end = str((TIME + 4) * 10**9)
        server.send_events([events.run("r", "FINISHED", TIME + 4, end_time_ns=end)], "c")
        self.assertEqual(scrape(server).states("r"), {"RUNNING": 0, "FINISHED": 1})

    def test_a_reporters_exact_times_replace_the_derived_ones(self):
        server = self.serve()
        server.post("/api/v1/runs", {"id": "r", "name": "n"}, 201)
        for name, start in ("a1", 1.5), ("a2", 0.125):
            body = {"id": name, "status": "RUNNING", "worker_group_start_time_s": start}
            server.post("/api/v1/runs/r/attempts", body, 201)
            body = {"status": "ERRORED", "worker_group_shutdown_time_s": start / 2}
            server.patch(f"/api/v1/attempts/{name}", body)
        server.patch("/api/v1/runs/r", {"status": "ERRORED"})
        metrics = scrape(server)
        self.assertEqual((metrics.one(START), metrics.one(SHUTDOWN)), (1.625, 0.8125))
        server.expect(400, "PATCH", "/api/v1/attempts/a1", {"worker_group_start_time_s": -1})

    def test_the_window_keeps_open_runs_and_recent_ends(self):
        server = self.serve()
        now = int(time.time())
        for name, age in ("10m", 600), ("20m", 1200):
            end = str((now - age) * 10**9)
            server.send_events([events.run(name, "FINISHED", now - age, end_time_ns=end)], "c")
        server.send_events([events.run("open")], "c")
        for options, expected in (
            ((), ["open", "10m"]),
            (("--metrics-window", "1h"), ["open", "10m", "20m"]),
            (("--metrics-window", "0"), ["open"]),
        ):
            server.stop()
            server = self.serve(*options)
            metrics = scrape(server)
            shown = {labels.get("ray_train_run_id") for _, labels, _ in metrics.samples}
            self.assertCountEqual(shown - {None}, expected)
            self.assertEqual(metrics.one("runledger_runs", status="FINISHED"), 2)

    def test_every_open_run_is_there_however_many(self):
        server = self.serve()
        for cluster in "c1", "c2":
            server.send_events([events.run(f"r{i}") for i in range(1100)], cluster)
        self.assertEqual(len(scrape(server).select(STATE)), 2200)

    def test_derived_times_agree_with_rays_own(self):
        names = ("train-v2", "train-v2-push")
        server = self.serve_recordings(*names)
        ours, compared = scrape(server), 0
        for name in names:
            rays = Metrics((FIXTURES / "metrics" / f"{name}.txt").read_text())
            for gauge in START, SHUTDOWN:
                figures = rays.by("ray_train_run_id", gauge.replace("runledger_", "ray_"))
                for run_id, figure in figures.items():
                    run = server.record("runs", run_id)
                    with self.subTest(run=run["name"], gauge=gauge):
                        derived = ours.one(gauge, ray_train_run_id=run_id)
                        self.assertAlmostEqual(derived, figure, delta=1.1 * len(run["attempts"]))
                        if gauge == SHUTDOWN:
                            self.assertGreaterEqual(derived, figure)
                    compared += 1
        self.assertEqual(compared, 8)


class Totals(TestCase):
    def test_counts_equal_the_lists(self):
        server = self.serve_recordings("train-v2", "core")
        metrics = scrape(server)
        for kind in "clusters", "runs", "jobs", "actors", "nodes":
            statuses = [record["status"] for record in server.records(kind)]
            counts = metrics.by("status", f"runledger_{kind}")
            self.assertTrue(set(counts) >= set(statuses) > set(), kind)
            self.assertEqual(counts, {status: statuses.count(status) for status in counts})
        self.assertEqual(metrics.by("cause", "runledger_train_restarts"), {"user_error": 1})

    def test_a_restart_moves_to_the_cause_that_is_learned_later(self):
        server = self.serve()
        server.send_events([events.run("r"), attempt("a2", "RUNNING", 9, start=8)], "c")
        self.assertEqual(scrape(server).select("runledger_train_restarts"), [])
        server.send_events([attempt("a1", "RUNNING", 2, start=1)], "c")
        self.assertEqual(scrape(server).by("cause", "runledger_train_restarts"), {"unknown": 1})
        end = attempt("a1", "ERRORED", 7, start=1, end=7)
        end["event_data"]["status_detail"] = (
            'Traceback (most recent call last):\n  File "t.py", line 1, in f\nValueError: bad'
        )
        server.send_events([end], "c")
        self.assertEqual(scrape(server).by("cause", "runledger_train_restarts"), {"user_error": 1})

    def test_feeds_show_their_age_until_their_cluster_ends(self):
        server = self.serve()
        heard = int(time.time()) - 100
        feeds = [feed("p", heard, type="POLL"), feed("f", heard, type="FOLLOW", collector="head")]
        server.post("/api/v1/events?cluster=c&cluster_name=prod", [events.actor(1), *feeds])
        metrics = scrape(server)
        for labels in {"feed": "p", "type": "POLL", "collector": ""}, {"collector": "head"}:
            age = metrics.one(
                "runledger_feed_age_seconds", cluster="c", cluster_name="prod", **labels
            )
            self.assertTrue(100 <= age <= time.time() - heard, age)
        server.post("/api/v1/clusters/c/end")
        self.assertEqual(scrape(server).select("runledger_feed_age_seconds"), [])

    def test_a_lost_clusters_feed_stays_for_the_alert_to_see(self):
        server = self.serve("--lost-after", "100ms", "--grace", "0")
        now = int(time.time())
        server.send_events([events.actor(1, time=now), feed("p", now, type="POLL")], "c")
        wait_until(lambda: server.record("clusters", "c")["status"] == "LOST", "the loss")
        self.assertEqual(list(scrape(server).by("feed", "runledger_feed_age_seconds")), ["p"])

    @harness.sqlite_only
    def test_events_and_the_process_are_counted(self):
        started = time.time()
        server = self.serve()
        body = events.lines([events.actor(1), events.actor(2)]) + b"{broken\n"
        for _ in range(2):
            server.post("/api/v1/events?cluster=c", body)
        server.expect(400, "POST", "/api/v1/events", body)
        metrics = scrape(server)
        self.assertEqual(metrics.one("runledger_events_accepted_total"), 4)
        self.assertEqual(metrics.one("runledger_events_rejected_total"), 2)
        self.assertEqual(metrics.one("runledger_commit_failures_total"), 0)
        self.assertEqual(metrics.one("runledger_write_queue_depth"), 0)
        self.assertGreaterEqual(metrics.one("runledger_commit_duration_seconds_count"), 2)
        files = [self.folder / name for name in ("runledger.db", "runledger.db-wal")]
        size = sum(file.stat().st_size for file in files)
        self.assertEqual(metrics.one("runledger_database_size_bytes"), size)
        free = metrics.one("runledger_disk_available_bytes")
        self.assertTrue(0 < free <= metrics.one("runledger_disk_size_bytes"))
        self.assertTrue(started - 2 < metrics.one("process_start_time_seconds") < time.time() + 1)
        self.assertTrue(3 < metrics.one("process_open_fds") < metrics.one("process_max_fds"))
        version = server.get("/api/v1/version")["version"]
        self.assertEqual(metrics.by("version", "runledger_build_info"), {version: 1})

    def test_requests_are_timed_by_pattern_not_by_path(self):
        server = self.serve()
        for i in range(3):
            server.post("/api/v1/runs", {"id": f"r{i}", "name": "n"}, 201)
            server.record("runs", f"r{i}")
            server.expect(404, f"ODD{i}", f"/nowhere/{i}")
        server.expect(404, "GET", "/api/v1/runs/missing")
        metrics = scrape(server)
        counts = metrics.select(f"{REQUESTS}_count")
        self.assertEqual(
            {(labels["method"], labels["route"]): count for labels, count in counts},
            {("POST", "/api/v1/runs"): 3, ("GET", "/api/v1/runs/{id}"): 4, ("any", "none"): 3},
        )
        for labels, count in counts:
            buckets = metrics.by("le", f"{REQUESTS}_bucket", **labels)
            self.assertEqual(list(buckets), sorted(buckets, key=float))
            self.assertEqual(list(buckets.values()), sorted(buckets.values()))
            self.assertEqual(buckets["+Inf"], count)
            self.assertGreater(metrics.one(f"{REQUESTS}_sum", **labels), 0)


class Prometheus(TestCase):
    def test_each_alert_fires_when_it_should_and_not_otherwise(self):
        cases = ROOT / "tests" / "monitoring" / "alerts_test.yml"
        status, output = promtool("test", "rules", cases)
        self.assertEqual(status, 0, output)
        self.assertEqual(
            set(re.findall(r"alertname: (\w+)", cases.read_text())),
            set(re.findall(r"alert: (\w+)", (MONITORING / "alerts.yml").read_text())),
        )

    def start_prometheus(self, server):
        """Gives a function that evaluates a query."""
        target = {"targets": ["{}:{}".format(*server.address)]}
        config = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(MONITORING / "alerts.yml")],
            "scrape_configs": [{"job_name": "runledger", "static_configs": [target]}],
        }
        self.write("prometheus.yml", json.dumps(config).encode())
        # Bound and not listening, it keeps the port ours until Prometheus takes it.
        holder = self.enterContext(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        address = "{}:{}".format(*holder.getsockname())
        log = self.folder / "prometheus.log"
        with log.open("wb") as output:
            process = subprocess.Popen(
                [
                    "prometheus",
                    "--config.file=prometheus.yml",
                    "--storage.tsdb.path=tsdb",
                    f"--web.listen-address={address}",
                ],
                cwd=self.folder,
                env=harness.environment(),
                stderr=output,
            )
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        wait_until(lambda: "ready to receive" in log.read_text() or process.poll(), "Prometheus")
        self.assertIsNone(process.poll(), log.read_text())

        def query(expression):
            connection = http.client.HTTPConnection(address, timeout=harness.DEADLINE_S)
            try:
                connection.request("GET", f"/api/v1/query?query={urllib.parse.quote(expression)}")
                reply = json.load(connection.getresponse())
            finally:
                connection.close()
            self.assertEqual(reply["status"], "success", (expression, reply))
            found = reply["data"]["result"]
            return [each["metric"] for each in found if not math.isnan(float(each["value"][1]))]

        return query

    def test_a_real_prometheus_answers_the_whole_dashboard_and_raises_an_alert(self):
        server = self.serve_recordings("train-v2")
        server.send_events([feed("p", int(time.time()) - 300, type="POLL")], "c")
        for name in HOSTILE_NAMES:
            server.post("/api/v1/runs", {"name": name, "status": "SCHEDULING"}, 201)
        server.post("/api/v1/runs", {"id": "r", "name": "learning", "status": "RUNNING"}, 201)
        server.post("/api/v1/runs/r/metrics", {"step": 1, "metrics": {"loss": 0.5}})
        query = self.start_prometheus(server)

        def answer(expression):
            def ask():
                server.send_events([events.actor(1)], "c")  # rates need traffic
                return query(expression)

            return wait_until(ask, expression)

        dashboard = harness.strict_json((MONITORING / "grafana.json").read_bytes())
        source, *variables = dashboard["templating"]["list"]
        self.assertEqual((source["name"], source["type"]), ("datasource", "datasource"))
        values = {"__rate_interval": "1m"}
        for variable in variables:
            metric, label = re.fullmatch(r"label_values\((.+), (\w+)\)", variable["query"]).groups()
            values[variable["name"]] = "|".join({labels[label] for labels in answer(metric)})
        panels = [panel for panel in dashboard["panels"] if panel["type"] != "row"]
        self.assertTrue(panels)
        for panel in panels:
            self.assertEqual(panel["datasource"]["uid"], "${datasource}")
            for target in panel["targets"]:
                if harness.POSTGRES and re.match("runledger_(database_size|disk)", target["expr"]):
                    continue  # they measure SQLite's file and its disk
                found = answer(re.sub(r"\$(\w+)", lambda match: values[match[1]], target["expr"]))
                for label in re.findall(r"{{(\w+)}}", target["legendFormat"]):
                    self.assertTrue(any(label in labels for labels in found), target)

        names = {labels["ray_train_run_name"] for labels in answer(STATE)}
        self.assertLess(set(HOSTILE_NAMES), names)
        answer('ALERTS{alertname="RunledgerRunFailed", ray_train_run_name="gpt-errored"}')
        answer('ALERTS{alertname="RunledgerRunStuckScheduling"}')
        answer('ALERTS{alertname="RunledgerFeedSilent", feed="p"}')

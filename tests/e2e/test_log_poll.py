"""Logs through --poll."""

import json

from tests.e2e import log_folder, polling
from tests.e2e.log_folder import HEADER, numbered, text_of, texts, worker
from tests.e2e.mock_dashboard import LOG_FILE, LOG_LIST, V2_RUNS, wait_until
from tests.e2e.ray_folder import append
from tests.e2e.train_reports import await_steps, report, running_attempt, train_log

OPEN = "job-driver-open.log"


class Poll(polling.PollCase, log_folder.TestCase):
    def setUp(self):
        super().setUp()
        self.head = self.dashboard(without=("actors", "placement_groups", *polling.BULKY))
        self.head.rows["nodes"] = [self.head.rows["nodes"][0] | {"state": "ALIVE"}]
        self.node = self.head.rows["nodes"][0]["node_id"]
        self.files = self.head.logs[self.node] = {}
        self.head.bodies["/api/jobs/"] = []
        self.job = self.submit("open", "RUNNING", "01000000")
        self.session_logs = self.ray / self.head.session / "logs"

    def submit(self, name, status, job_id):
        job = {"type": "SUBMISSION", "submission_id": name, "status": status, "job_id": job_id}
        self.head.bodies["/api/jobs/"].append(job)
        return job

    def fetches(self, start=0):
        asked = self.head.requests[start:]
        return [(r.query["filename"], r.query["lines"]) for r in asked if r.route == LOG_FILE]

    def await_turns(self, count):
        start = len(self.head.requests)
        wait_until(
            lambda: sum(r.route == LOG_LIST for r in self.head.requests[start:]) > count, "turns"
        )

    def await_missing(self, server, text):
        wait_until(lambda: text in str(server.records("feeds", type="POLL")), text)
        self.assertEqual(server.records("feeds", type="POLL")[0]["status"], "ACTIVE")

    def test_failures_come_first_then_what_is_open_then_the_rest_once(self):
        self.submit("done", "SUCCEEDED", "02000000")
        self.submit("failed", "FAILED", "03000000")
        rank = f"worker-{7:056x}-03000000-7.err"
        as_json = f"train/ray-train-app-worker-{7:056x}.log"
        names = ["job-driver-done.log", OPEN, rank, as_json, "job-driver-failed.log"]
        self.files |= {name: name.encode() + b"\n" for name in names}
        self.files[as_json] = json.dumps({"world_rank": 3}).encode() + b"\n"
        expected = dict(self.files)
        self.files |= {"raylet.out": b"system\n", "train/": None, worker(1): b""}
        server = self.start_polling(self.head)
        self.await_text(server, names[0], expected[names[0]])
        self.await_turns(1)
        self.assertEqual(texts(server), expected)
        self.assertEqual(server.record("clusters", self.head.session)["missing"], [])
        (log,) = server.records("logs", file=as_json)
        self.assertEqual((log["world_rank"], log["node_id"]), (3, self.node))

        order = [name for name, _ in self.fetches() if name in names]
        self.assertCountEqual(order[:3], names[2:])
        self.assertEqual(order[3], OPEN)
        self.assertCountEqual([name for name in order if name != OPEN], {*names} - {OPEN})

    def test_a_large_log_is_not_fetched_whole_again_even_after_a_restart(self):
        self.files[OPEN] = numbered(1, 30_000)
        server = self.start_polling(self.head)
        self.await_text(server, OPEN, numbered(1, 30_000))
        self.files[OPEN] = numbered(1, 30_010) + b"half"
        self.await_text(server, OPEN, numbered(1, 30_010))
        server.stop()
        self.files[OPEN] = numbered(1, 35_000) + b"last words"
        self.job["status"] = "FAILED"
        server = self.start_polling(self.head)
        self.await_text(server, OPEN, self.files[OPEN])
        self.assertEqual(self.fetches().count((OPEN, "-1")), 1)

        append(self.session_logs / OPEN, self.files[OPEN])
        said = self.cli("import", "--server", server.url, self.session_logs).stderr
        self.assertIn("added 0 bytes", said)

    def test_a_collector_keeps_up_with_bursts_repeats_rotation_and_truncation(self):
        server, same = self.serve(), b"tick\n" * 20_000
        self.files |= {f"{OPEN}.1": b"first\n", OPEN: same}
        self.collect(self.head, server)
        text = b"first\n" + same
        self.await_text(server, OPEN, text)
        for more in (same[:50], numbered(1, 30_000)):
            self.files[OPEN] += more
            self.await_text(server, OPEN, text := text + more)

        def rotate_after_a_listing(request):
            if request.route == LOG_FILE and f"{OPEN}.2" not in self.files:
                older = {f"{OPEN}.2": b"first\n", f"{OPEN}.1": self.files[OPEN] + b"a\n"}
                self.files |= older | {OPEN: b"b\n"}

        self.head.before_answering = rotate_after_a_listing
        self.await_text(server, OPEN, text + b"a\nb\n")
        self.files[OPEN] = b"c\n"
        self.await_text(server, OPEN, text + b"a\nb\nc\n")
        self.await_missing(server, f"logs: 1 may lack text, such as {OPEN}")

    def test_of_a_huge_file_the_start_and_the_end_are_kept(self):
        self.files[OPEN] = (b"x" * 9_999 + b"\n") * 7_000 + numbered(1, 25_000)
        server = self.start_polling(self.head, "--max-log", "4MiB")
        self.await_missing(server, "Ray no longer gave a part of it")
        (log,) = server.records("logs")
        note = b"x\n[runledger: text dropped, since Ray gives only a large file's end]\n"
        self.assertTrue(text_of(server, log).endswith(note + numbered(5_001, 25_000)))
        self.files[OPEN] += b"more\n"
        self.job["status"] = "FAILED"
        wait_until(lambda: server.records("logs")[0]["size"] == log["size"] + 5, "the next line")
        self.assertEqual(self.fetches().count((OPEN, "-1")), 1)

    def test_what_ray_does_not_give_is_listed_as_missing(self):
        old_rays_error = b"[get_logs] Fetch log error: no such file"
        self.files |= {OPEN: None, worker(1): HEADER, worker(2): old_rays_error}
        server = self.start_polling(self.head)
        self.await_text(server, worker(1), HEADER)
        self.await_missing(server, f"logs: 2 may lack text, such as {OPEN}: ")
        self.assertEqual(texts(server), {worker(1): HEADER})
        self.files[OPEN] = b"late\n"
        self.await_text(server, OPEN, b"late\n")
        self.head.overrides[LOG_LIST] = 500, b""
        self.await_missing(server, f"logs of node {self.node}: ")
        self.head.rows["nodes"][0]["state"] = "DEAD"
        self.await_missing(server, "its node is gone")

    def test_what_a_follower_brings_is_not_fetched_until_it_stops(self):
        self.files[OPEN] = numbered(1, 5)
        append(self.session_logs / OPEN, numbered(1, 5))
        server = self.serve()
        follower = self.start("collect", "--server", server.url, "--follow", self.ray)
        wait_until(lambda: server.records("feeds"), "the follower")
        self.collect(self.head, server)
        self.await_turns(0)
        self.head.wait_until_polled()
        self.assertEqual(self.fetches(), [])
        follower.stop()
        self.files[OPEN] = numbered(1, 9)
        self.await_text(server, OPEN, numbered(1, 9))

    def test_the_reports_of_rank_0_come_before_all_else_that_is_open(self):
        workers = [{"world_rank": n, "log_file_path": f"/logs/{train_log(n)}"} for n in (2, 0, 1)]
        attempt = {"run_id": "r", "attempt_id": "a", "status": "RUNNING", "workers": workers}
        run = {"id": "r", "status": "RUNNING", "attempts": [attempt]}
        self.head.bodies[V2_RUNS] = {"train_runs": [run]}
        self.files |= {OPEN: b"printed\n"} | {train_log(n): report(1, n) for n in (2, 0, 1)}
        self.poll(self.head)
        wait_until(lambda: len(self.fetches()) > 1, "two fetches")
        self.assertEqual([file for file, _ in self.fetches()[:2]], [train_log(0), OPEN])

    def test_none_fetches_only_reports_and_keeps_no_text(self):
        log = train_log(0)
        second = report(2)
        self.files |= {OPEN: b"printed\n", log: report(1) + second[:99]}
        server = self.poll(self.head, "--logs", "none")
        wait_until(lambda: server.records("bookmarks"), "the first report")
        self.files[log] += second[99:]
        server.send_events(running_attempt(), self.head.session)
        await_steps(server, [1, 2])
        self.assertEqual({file for file, _ in self.fetches()}, {log})
        self.assertEqual(server.records("logs"), [])

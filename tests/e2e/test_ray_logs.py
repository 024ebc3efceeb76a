"""Ray's log routes, and the links that they rest on, with a recording's logs."""

import json

from tests.e2e import events, log_folder
from tests.e2e.events import CLUSTER
from tests.e2e.log_folder import HEADER, SECRET, TORCH, worker
from tests.e2e.ray_folder import append

NODE = "336d8c82d385f8f6669302be52d990c3fbee4716474d0053a3a098d1"
SEGFAULTED = "6618c0d117a818337e0fa67104000000"
FAILED_TASK = "5a601e6f63726438ffffffffffffffffffffffff05000000"
SHORT_TASK = "97736fb03ef07387ffffffffffffffffffffffff05000000"


def live(name):
    return json.loads((TORCH.parent / "live" / f"{name}.json").read_text())


def written(pattern):
    (path,) = (TORCH / "logs").glob(pattern)
    return path.read_bytes()


class Recording(log_folder.TestCase):
    def setUp(self):
        super().setUp()
        self.cli("import", "--logs", "all", "--ended", TORCH)
        self.server = self.serve()

    def read(self, query, status=200, route="file"):
        return self.server.expect(status, "GET", f"/api/v0/logs/{route}?{query}").body

    def listed(self, **parameters):
        groups = self.server.get("/api/v0/logs", **parameters)["data"]["result"]
        return {(group, name) for group, names in groups.items() for name in names}

    def test_each_log_is_tied_to_what_ray_says_wrote_it(self):
        logs = self.server.records("logs")
        actors = {task["worker_id"]: task["actor_id"] for task in self.server.records("tasks")}
        for log in logs:
            if log["worker_id"] in actors and log["source"] != "system":
                self.assertEqual(log["actor_id"], actors[log["worker_id"]], log["file"])
        ranks = self.server.records("workers")
        self.assertEqual(len(ranks), 16)
        for rank in ranks:
            place = {key: rank[key] for key in ("run_id", "attempt_id", "world_rank")}
            its = [log for log in logs if place.items() <= log.items()]
            self.assertEqual({log["pid"] for log in its}, {rank["pid"]})
            self.assertLessEqual(
                {("train_worker", None), ("worker", "stdout"), ("worker", "stderr")},
                {(log["source"], log["stream"]) for log in its},
            )

    def test_the_answers_are_those_of_the_live_dashboard(self):
        for job in ("ddp-hang", "ddp-segv", "ddp-shape", "etl", "lr-sweep"):
            rays = live(f"api_jobs_{job}_logs")["logs"].replace(SECRET.decode(), "[redacted]")
            self.assertEqual(self.server.get(f"/api/jobs/{job}/logs"), {"logs": rays}, job)

        groups = live("api_v0_logs")["data"]["result"]
        kept = {path.name + "/" * path.is_dir() for path in (TORCH / "logs").iterdir()}
        kept -= {"export_events/", "debug_state.txt"}
        rays = {(group, name) for group in groups for name in groups[group] if name in kept}
        self.assertEqual(self.listed(node_id=NODE), rays)
        self.assertEqual(self.listed(node_ip="127.0.0.1"), rays)
        self.assertEqual(self.listed(node_id="ab" * 28), set())
        for glob in ("ray-data/*labels*", "**/*labels*"):
            found = {("internal", "ray-data/ray-data-labels_8_0.log")}
            self.assertEqual(self.listed(node_id=NODE, glob=glob), found)

    def test_a_log_is_found_in_each_of_rays_ways(self):
        out = written("worker-*-2353.out")
        name = next((TORCH / "logs").glob("worker-*-2353.out")).name
        for query in (
            f"actor_id={SEGFAULTED}",
            "pid=2353&node_ip=127.0.0.1",
            f"filename={name}&node_id={NODE}",
            f"filename=/tmp/logs/ray/session/logs/{name}&node_id={NODE}",
        ):
            self.assertEqual(self.read(query), out, query)
        self.assertEqual(self.read(f"actor_id={SEGFAULTED}", route="stream"), out)
        self.assertIn(b"Segmentation fault", self.read(f"actor_id={SEGFAULTED}&suffix=err"))
        self.assertEqual(self.read(f"filename=raylet.err&node_id={NODE}"), written("raylet.err"))

        last = written("job-driver-etl.log").splitlines(keepends=True)[-3:]
        self.assertEqual(self.read("submission_id=etl&lines=3"), b"".join(last))
        self.assertIn(b"\x1b[36m", self.read("submission_id=ddp-segv"))
        self.assertNotIn(b"\x1b[36m", self.read("submission_id=ddp-segv&filter_ansi_code=True"))

        self.assertEqual(self.read(f"task_id={SHORT_TASK}"), b":task_name:reduce\n")
        rest = written("worker-*-2934.err")[111:]
        self.assertEqual(self.read(f"task_id={FAILED_TASK}&suffix=err"), rest)

        for query, status, why in (
            (f"filename=../../etc/passwd&node_id={NODE}", 404, b"no such log"),
            ("filename=raylet.err&node_id=ab", 404, b"no such log"),
            ("pid=1&node_ip=10.0.0.9", 404, b"no node has the address '10.0.0.9'"),
            (f"task_id={SHORT_TASK}&attempt_number=1", 404, b"no attempt 1 of a task"),
            (f"task_id={'f' * 16}{SEGFAULTED}", 404, b"its actor, " + SEGFAULTED.encode()),
            ("pid=2353", 400, b"node_id or node_ip is needed"),
            ("submission_id=etl&lines=-2", 400, b"lines: expected a whole number"),
            ("submission_id=etl&suffix=log", 400, b"suffix: expected out or err"),
            ("", 400, b"one of actor_id"),
        ):
            self.assertIn(why, self.read(query, status), query)


class Growing(log_folder.TestCase):
    def test_a_stream_follows_until_the_cluster_ends_and_splits_no_character(self):
        log, bars = self.logs / worker(1), ("█" * 99 + "\n").encode() * 999
        append(log, HEADER + bars)
        server = self.serve()
        server.send_events([events.actor(1)], CLUSTER)
        self.cli("import", "--server", server.url, self.ray)
        connection = server.connect()
        self.addCleanup(connection.close)
        connection.request("GET", f"/api/v0/logs/stream?filename={log.name}&lines=999")
        reply = connection.getresponse()

        def chunks(size):
            while size > 0:
                chunk_size = int(reply.fp.readline(), 16)
                yield reply.fp.read(chunk_size + 2)[:-2].decode()
                size -= chunk_size or size

        self.assertEqual("".join(chunks(len(bars))), bars.decode())
        append(log, b"more\n")
        self.cli("import", "--server", server.url, self.ray)
        self.assertEqual(list(chunks(5)), ["more\n"])
        server.post(f"/api/v1/clusters/{CLUSTER}/end")
        self.assertEqual(list(chunks(1)), [""])

"""An attempt with 16,384 workers, by every way in and out, and events that are larger still."""

import operator

from tests.e2e import events, harness, ray_folder
from tests.e2e.events import CLUSTER, TIME, base64_id
from tests.e2e.mock_dashboard import STATE_LISTS, V2_RUNS, Dashboard
from tests.e2e.ray_folder import actors, append

WORKERS = 16_384
MIB = 1 << 20
PATIENCE_S = 10 * harness.DEADLINE_S  # for a build with sanitizers


def worker(rank, encode=str):
    return {
        "world_rank": rank,
        "local_rank": rank % 8,
        "node_rank": rank // 8,
        "actor_id": encode(events.actor_id(1000 + rank)),
        "node_id": encode(f"{rank // 8 + 1:056x}"),
        "node_ip": f"10.0.{rank // 2048}.{rank // 8 % 256}",
        "pid": 1000 + rank,
        "gpu_ids": [rank % 8],
        "status": "ALIVE",
        "log_file_path": f"/tmp/ray/{CLUSTER}/logs/train/ray-train-app-worker-{rank:056x}.log",
    }


def attempt_event():
    attempt = {
        "run_id": "r",
        "attempt_id": "a",
        "status": "RUNNING",
        "start_time_ns": str(TIME * 10**9),
        "workers": [worker(rank, base64_id) for rank in range(WORKERS)],
    }
    return events.lines([events.event("EXPORT_TRAIN_RUN_ATTEMPT", attempt)])


class Case(ray_folder.TestCase):
    def assert_whole(self, server):
        harness.wait_until(
            lambda: server.get("/api/v1/workers", limit=1)["items"], "workers", PATIENCE_S
        )
        fields = ("world_rank", "pid", "log_file_path")
        fields_of = operator.itemgetter(*fields)
        stored = server.records("workers", fields=",".join(fields))
        self.assertEqual(len(stored), WORKERS)
        for rank, item in enumerate(sorted(stored, key=lambda item: item["world_rank"])):
            self.assertEqual(fields_of(item), fields_of(worker(rank)))
        self.assertEqual(server.records("unparsed", status="UNREADABLE"), [])

    def dashboard(self):
        ray = self.enterContext(Dashboard("train-v2", without=STATE_LISTS))
        run = ray.bodies[V2_RUNS]["train_runs"][0]
        (attempt,) = run["attempts"]
        model = attempt["workers"][0]
        attempt["workers"] = [model | worker(rank) for rank in range(WORKERS)]
        ray.bodies[V2_RUNS]["train_runs"] = [run]
        return ray

    def collect(self, server, *options):
        return self.start("collect", "--server", server.url, *options)


class Arrives(Case):
    def test_by_post(self):
        server = self.serve()
        server.send_events(attempt_event(), CLUSTER)
        self.assert_whole(server)

    def test_by_import(self):
        self.cli("import", "--cluster", CLUSTER, self.write("events", attempt_event()))
        self.assert_whole(self.serve())

    def test_by_follow(self):
        append(self.export_file("event_EXPORT_TRAIN_STATE.log"), attempt_event())
        self.assert_whole(self.serve("--follow", self.ray))

    def test_by_a_collector_that_follows(self):
        append(self.export_file("event_EXPORT_TRAIN_STATE.log"), attempt_event())
        server = self.serve()
        collector = self.collect(server, "--follow", self.ray)
        self.assert_whole(server)
        collector.kill()

    def test_by_poll(self):
        self.assert_whole(self.serve("--poll", self.dashboard().url))

    def test_by_a_collector_that_polls(self):
        server = self.serve()
        self.collect(server, "--poll", self.dashboard().url)
        self.assert_whole(server)

    def test_by_the_write_api_and_again_from_both_exports(self):
        server = self.serve()
        run = {"id": "r", "name": "r", "workers": [worker(rank) for rank in range(WORKERS)]}
        server.expect(201, "POST", "/api/v1/runs", run)
        self.assert_whole(server)
        for form in ("json", "protobuf"):
            with self.subTest(form):
                export = server.expect(200, "GET", f"/api/v1/export?history=true&format={form}")
                self.cli("import", "--db", form, "-", stdin=export.body)
                self.assert_whole(self.serve("--db", form))


class TooLarge(Case):
    def assert_noted(self, server, process, why):
        (loss,) = harness.wait_until(lambda: server.records("unparsed"), "a note", PATIENCE_S)
        self.assertIn(why, loss["reason"])
        self.assertIn(why, process.log)
        return loss

    def test_a_collector_tells_the_server_what_it_skips(self):
        append(self.file, actors(1) + actors(2, name="x" * 66 * MIB) + actors(3))
        server = self.serve()
        collector = self.collect(server, "--follow", self.ray)
        loss = self.assert_noted(server, collector, "larger than the limit of 64 MiB")
        self.assertEqual(loss["cluster"], CLUSTER)
        self.assertIn(f"{self.file.name}, line 2", loss["reason"])
        self.await_actors(server, [1, 3])
        collector.kill()

    def test_an_event_that_the_server_refuses_holds_up_no_other(self):
        file = self.write("events", actors(1) + actors(2, name="x" * 3 * MIB) + actors(3))
        server = self.serve("--max-body", "2MiB")
        importer = self.start("import", "--server", server.url, "--cluster", CLUSTER, file)
        self.assertEqual(importer.wait(), 1)
        self.assert_noted(server, importer, "--max-body")
        self.await_actors(server, [1, 3])

    def test_a_polled_attempt_that_the_server_refuses_is_not_lost_in_silence(self):
        server = self.serve("--max-body", "2MiB")
        collector = self.collect(server, "--poll", self.dashboard().url)
        self.assert_noted(server, collector, "--max-body")
        harness.wait_until(lambda: server.records("jobs"), "the other lists")

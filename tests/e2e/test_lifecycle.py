"""Inference on the real clock and across restarts."""

import time

from tests.e2e import events, harness
from tests.e2e.harness import nanoseconds

DRIVER_DIED = "Run aborted because the driver process exited unexpectedly."
RUN_WITH_DEAD_CONTROLLER = [events.run("r"), events.actor(1, "DEAD", events.TIME + 5)]


def wait_for(server, status, kind="runs", record_id="r"):
    def arrived():
        record = server.record(kind, record_id)
        return record["status"] == status and record

    return harness.wait_until(arrived, f"{record_id} to be {status}")


class Inference(harness.TestCase):
    def test_a_dead_controller_aborts_its_run_only_after_the_grace(self):
        server = self.serve("--grace", "1s")
        sent = time.time()
        server.send_events(RUN_WITH_DEAD_CONTROLLER, "c")
        run = wait_for(server, "ABORTED")
        self.assertGreaterEqual(time.time() - sent, 1)
        self.assertEqual(run["status_detail"], DRIVER_DIED)
        self.assertEqual(nanoseconds(run["end_time"]), (events.TIME + 5) * 10**9)

    def test_an_end_reported_within_the_grace_is_never_aborted(self):
        server = self.serve("--grace", "1h")
        server.send_events(RUN_WITH_DEAD_CONTROLLER, "c")
        self.assertEqual(server.record("runs", "r")["status"], "RUNNING")
        server.send_events([events.run("r", "FINISHED", events.TIME + 4)], "c")
        timeline = server.record("runs", "r")["timeline"]
        self.assertEqual([step["status"] for step in timeline], ["RUNNING", "FINISHED"])

    def test_evidence_and_conclusion_survive_restarts_and_give_way_to_a_report(self):
        server = self.serve("--grace", "1s")
        server.send_events(RUN_WITH_DEAD_CONTROLLER, "c")
        server.kill()
        server = self.serve("--grace", "1s")
        concluded = wait_for(server, "ABORTED")
        server.kill()
        server = self.serve()
        self.assertEqual(server.record("runs", "r"), concluded)
        server.send_events([events.run("r", "FINISHED", events.TIME + 4)], "c")
        run = server.record("runs", "r")
        self.assertEqual((run["status"], run["inferred"]), ("FINISHED", None))

    def test_a_lease_runs_from_the_last_heartbeat(self):
        server = self.serve("--grace", "0")
        server.post("/api/v1/runs", {"id": "r", "name": "n", "lease_s": 3600}, 201)
        server.post("/api/v1/runs", {"id": "healthy", "name": "n", "lease_s": 3600}, 201)
        sent = time.time()
        server.post("/api/v1/runs/r/heartbeat", {"lease_s": 0.5})
        run = wait_for(server, "ABORTED")
        self.assertGreaterEqual(time.time() - sent, 0.5)
        self.assertEqual(run["inferred"]["reason"], "lease_expired")
        self.assertEqual(server.record("runs", "healthy")["status"], "RUNNING")

    def test_a_lease_outlives_the_server(self):
        server = self.serve("--grace", "0")
        server.post("/api/v1/runs", {"id": "r", "name": "n", "lease_s": 0.5}, 201)
        server.kill()
        run = wait_for(self.serve("--grace", "0"), "ABORTED")
        self.assertEqual(run["inferred"]["reason"], "lease_expired")

    def test_an_import_does_not_cut_a_lease_short(self):
        server = self.serve()
        server.post("/api/v1/runs", {"id": "r", "name": "n", "lease_s": 3600}, 201)
        server.stop()
        self.cli("import", harness.recording("edge"))
        self.assertEqual(self.serve().record("runs", "r")["status"], "RUNNING")

    def test_a_cluster_ends_once_its_head_is_dead_and_it_is_silent(self):
        server = self.serve("--grace", "0", "--lost-after", "1s")
        self.cli("import", "--server", server.url, harness.recording("edge"))
        job = wait_for(server, "FAILED", "jobs", "running-at-shutdown")
        self.assertEqual(job["inferred"]["reason"], "cluster_ended")
        self.assertEqual([cluster["status"] for cluster in server.records("clusters")], ["ENDED"])

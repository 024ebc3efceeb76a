"""A run registered in Train V1's shape is exported as Ray itself would export it."""

from ray.train._internal.state.export import (
    train_run_info_to_proto_attempt,
    train_run_info_to_proto_run,
)
from ray.train._internal.state.schema import RunStatusEnum, TrainRunInfo

from tests.e2e import harness
from tests.ray.messages import without_our_fields

STATUSES = [status.value for status in RunStatusEnum]
OPEN = ("STARTED", "RUNNING")
START_MS = 1_769_851_800_123


def worker(rank):
    return {
        "world_rank": rank,
        "local_rank": rank % 2,
        "node_rank": rank // 2,
        "actor_id": f"{rank + 2:024x}01000000",
        "node_id": f"{rank // 2 + 1:056x}",
        "node_ip": f"10.0.0.{rank // 2}",
        "pid": 4000 + rank,
        "gpu_ids": [0, 3][: rank % 3],
        "status": "DEAD" if rank == 1 else "ALIVE",
        "resources": {"CPU": 1.0, "GPU": 0.5} if rank else {},
    }


def outcome(status):
    if status in OPEN:
        return {"run_status": status}
    detail = "" if status == "FINISHED" else "Traceback:\n  données 🔥"
    return {"run_status": status, "status_detail": detail, "end_time_ms": START_MS + 4567}


def run_info(run_id, status):
    return {
        "id": run_id,
        "name": "xgb",
        "job_id": "01000000",
        "controller_actor_id": f"{1:024x}01000000",
        "status_detail": "",
        "start_time_ms": START_MS,
        "end_time_ms": None,
        "resources": [{"CPU": 1.0, "GPU": 0.5}, {}, {"memory": 2.0**33, "GPU": 0.0}],
        "datasets": [{"name": "train", "dataset_uuid": "0", "dataset_name": None}],
        "workers": [worker(rank) for rank in (10, 0, 2, 1)],
    } | outcome(status)


class TrainV1(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.server = self.serve()

    def assert_exported_like_ray(self, fields):
        info = TrainRunInfo(**fields)
        info.workers.sort(key=lambda each: each.world_rank)  # as Ray does when it registers a run
        attempt = train_run_info_to_proto_attempt(info)
        for each in attempt.workers:
            if fields["run_status"] not in OPEN:
                each.status = attempt.DEAD
        for kind, expected in (("runs", train_run_info_to_proto_run(info)), ("attempts", attempt)):
            reply = self.server.expect(200, "GET", f"/api/v1/{kind}/{info.id}?format=protobuf")
            self.assertEqual(without_our_fields(type(expected).FromString(reply.body)), expected)

    def test_a_run_registered_in_any_status(self):
        self.assertEqual(len(STATUSES), 5)
        for status in STATUSES:
            with self.subTest(status):
                self.server.post("/api/v1/runs", run_info(status, status), 201)
                self.assert_exported_like_ray(run_info(status, status))

    def test_a_run_patched_to_any_status(self):
        for first in OPEN:
            for status in STATUSES[STATUSES.index(first) :]:
                with self.subTest(f"{first} to {status}"):
                    run_id = f"{first}-{status}"
                    self.server.post("/api/v1/runs", run_info(run_id, first), 201)
                    self.server.patch(f"/api/v1/runs/{run_id}", outcome(status))
                    self.assert_exported_like_ray(run_info(run_id, status))

    def test_a_run_sent_again_whole_as_ray_does(self):
        for status in STATUSES:
            with self.subTest(status):
                self.server.post("/api/v1/runs", run_info(status, "STARTED"), 201)
                self.server.post("/api/v1/runs", run_info(status, status), 200)
                self.assert_exported_like_ray(run_info(status, status))

    def test_a_missing_end_stays_missing(self):
        fields = run_info("r", "FINISHED") | {"end_time_ms": None}
        self.server.post("/api/v1/runs", fields, 201)
        self.assert_exported_like_ray(fields)

    def test_a_run_without_workers(self):
        fields = run_info("r", "RUNNING") | {"workers": [], "resources": [], "datasets": []}
        self.server.post("/api/v1/runs", fields, 201)
        self.assert_exported_like_ray(fields)

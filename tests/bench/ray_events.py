"""Export events with the members, order and spacing that Ray 2.54 gives them in the recordings."""

import base64
import json
from dataclasses import dataclass, field

SECOND = 10**9
MILLISECOND = 10**6

TRAIN_ENV = json.dumps(
    {
        "env_vars": {
            "RAY_TRAIN_HEALTH_CHECK_INTERVAL_S": "6",
            "RAY_WARN_BLOCKING_GET_INSIDE_ASYNC": "0",
        }
    }
)
PANELS = {
    1: "Controller State",
    2: "Controller Operation Time",
    3: "Cumulative Checkpoint Report Time",
    4: "CPU Usage",
    5: "Total Memory Usage",
    7: "GPU Usage",
    8: "GPU Memory Usage",
    9: "Disk Space Usage",
    12: "Network Throughput",
}
RUN_PANELS = [{"id": str(key), "title": title} for key, title in PANELS.items() if key <= 3]
WORKER_PANELS = [{"id": str(key), "title": title} for key, title in PANELS.items() if key >= 3]
BUNDLE = {"resources": {"CPU": 1.0, "GPU": 1.0}}

as_cpp_writes = json.JSONEncoder(separators=(",", ":"), sort_keys=True).encode


def b64(data):
    return base64.b64encode(data).decode()


def line(source_type, time, data, random):
    """Ray's Python and C++ writers differ in their spacing and their event ids."""
    is_python = source_type.startswith(("EXPORT_TRAIN", "EXPORT_SUBMISSION"))
    event = {
        "event_id": random.randbytes(9 if is_python else 18).hex(),
        "timestamp": time // SECOND,
        "source_type": source_type,
        "event_data": data,
    }
    return (json.dumps(event) if is_python else as_cpp_writes(event)) + "\n"


def runtime_env_info(serialized):
    return {
        "runtime_env_config": {
            "eager_install": True,
            "log_files": [],
            "setup_timeout_seconds": 600,
        },
        "serialized_runtime_env": serialized,
        "uris": {"py_modules_uris": [], "working_dir_uri": ""},
    }


@dataclass
class Node:
    id: bytes
    ip: str
    is_head: bool
    start: int

    def data(self):
        return {
            "end_time_ms": "0",
            "is_head_node": self.is_head,
            "labels": {"ray.io/node-id": self.id.hex()},
            "node_id": b64(self.id),
            "node_manager_address": self.ip,
            "node_name": self.ip,
            "resources_total": {"CPU": 64, "GPU": 8, "memory": 2**39, f"node:{self.ip}": 1},
            "start_time_ms": str(self.start // MILLISECOND),
            "state": "ALIVE",
        }


@dataclass
class Job:
    id: bytes
    submission_id: str | None
    namespace: str
    owner_id: bytes
    entrypoint: str
    node: Node
    pid: int
    start: int

    def driver(self, end=None):
        metadata = {"job_submission_id": self.submission_id} if self.submission_id else {}
        return {
            "config": {"metadata": metadata, "runtime_env_info": runtime_env_info("{}")},
            "driver_ip_address": self.node.ip,
            "driver_pid": str(self.pid),
            "end_time": str((end or 0) // MILLISECOND),
            "entrypoint": self.entrypoint,
            "is_dead": end is not None,
            "job_id": b64(self.id),
            "start_time": str(self.start // MILLISECOND),
        }

    def submission(self, status, message, end=None):
        return {
            "submission_job_id": self.submission_id,
            "status": status,
            "entrypoint": self.entrypoint,
            "message": message,
            "start_time": str(self.start // MILLISECOND - 2000),
            "metadata": {"owner": "ana", "team": "vision"},
            "runtime_env_json": '{"env_vars": {"STAGE": "prod", "API_TOKEN": "not-a-real-secret"}}',
            "driver_agent_http_address": f"http://{self.node.ip}:52365",
            "driver_node_id": self.node.id.hex(),
        } | ({"end_time": str(end // MILLISECOND)} if end else {})


@dataclass
class Actor:
    id: bytes
    class_name: str
    job: Job
    node: Node
    pid: int
    worker_id: bytes
    start: int
    end: int
    placement_group: bytes = b""

    def data(self, state):
        is_placed = state in ("ALIVE", "DEAD")
        return {
            "actor_id": b64(self.id),
            "class_name": self.class_name,
            "death_cause": self._death_cause() if state == "DEAD" else {},
            "is_detached": False,
            "job_id": b64(self.job.id),
            "label_selector": {},
            "labels": {},
            "name": "",
            "node_id": b64(self.node.id) if is_placed else "",
            "pid": self.pid if is_placed else 0,
            "placement_group_id": b64(self.placement_group),
            "ray_namespace": self.job.namespace,
            "repr_name": "",
            "required_resources": self._resources(),
            "serialized_runtime_env": TRAIN_ENV,
            "state": state,
        }

    def _resources(self):
        return {
            f"{name}_group_{index}{self.placement_group.hex()}": amount
            for name, amount in (("CPU", 1), ("GPU", 1), ("bundle", 0.001))
            for index in ("0_", "")
            if self.placement_group
        }

    def _death_cause(self):
        return {
            "actor_died_error_context": {
                "actor_id": b64(self.id),
                "class_name": self.class_name,
                "error_message": "The actor is dead because it was killed by `ray.kill`.",
                "name": "",
                "never_started": False,
                "node_ip_address": self.node.ip,
                "owner_id": b64(self.job.owner_id),
                "owner_ip_address": self.job.node.ip,
                "pid": self.pid,
                "ray_namespace": self.job.namespace,
                "reason": "RAY_KILL",
            }
        }


@dataclass
class Task:
    """Its owner and its executor each report a part. Ray's states are numbered."""

    id: bytes
    method: str
    actor: Actor
    start: int
    end: int
    error: str | None

    def _data(self, **parts):
        job_id = b64(self.actor.job.id)
        return {"attempt_number": 0, "job_id": job_id, "task_id": b64(self.id), **parts}

    def _times(self, *states):
        return {str(state): str(self.start - (8 - state) * 61_237) for state in states}

    def _info(self):
        return {
            "actor_id": b64(self.actor.id),
            "func_or_class_name": f"{self.actor.class_name}.{self.method}",
            "label_selector": {},
            "labels": {},
            "language": "PYTHON",
            "parent_task_id": b64(b"\xff" * 20 + self.actor.job.id),
            "required_resources": {},
            "runtime_env_info": runtime_env_info(TRAIN_ENV),
            "task_id": b64(self.id),
            "type": "ACTOR_CREATION_TASK" if self.method == "__init__" else "ACTOR_TASK",
        }

    def _outcome(self, *earlier):
        updates = {
            "node_id": b64(self.actor.node.id),
            "state_ts_ns": self._times(*earlier) | {"12" if self.error else "11": str(self.end)},
            "worker_id": b64(self.actor.worker_id),
        }
        error = {"error_message": self.error, "error_type": "TASK_EXECUTION_EXCEPTION"}
        return updates | ({"error_info": error} if self.error else {})

    def _profile(self):
        def span(name, start, end, extra="{}"):
            times = {"start_time": str(start), "end_time": str(end)}
            return {"event_name": name, "extra_data": extra, **times}

        start, end = self.start + 144_102, self.end - 315_877
        whole = json.dumps({"name": self.method, "task_id": self.id.hex()})
        return {
            "component_id": b64(self.actor.worker_id),
            "component_type": "worker",
            "events": [
                span("task:deserialize_arguments", start + 26_019, start + 283_941),
                span("task:execute", start + 298_108, end - 111_068),
                span("task:store_outputs", end - 102_542, end - 16_742),
                span(f"task::{self.actor.class_name}.{self.method}", start, end, whole),
            ],
            "node_ip_address": self.actor.node.ip,
        }

    def by_owner(self, at_once):
        if at_once:
            return [self._data(task_info=self._info(), state_updates=self._outcome(1, 2, 5))]
        submitted = {"state_ts_ns": self._times(1, 2)}
        return [
            self._data(task_info=self._info(), state_updates=submitted),
            self._data(state_updates=self._outcome(5)),
        ]

    def by_executor(self, at_once):
        running = {"state_ts_ns": self._times(7, 8), "worker_pid": self.actor.pid}
        if at_once:
            return [self._data(state_updates=running, profile_events=self._profile())]
        return [self._data(state_updates=running), self._data(profile_events=self._profile())]


def with_status(data, status, detail, end):
    data = data | {"status": status} | ({"status_detail": detail} if detail else {})
    return data | ({"end_time_ns": str(end)} if end else {})


@dataclass
class Run:
    id: str
    name: str
    controller: Actor
    logs: str

    def data(self, status, detail=None, end=None):
        log = f"{self.logs}/ray-train-app-controller-{self.controller.worker_id.hex()}.log"
        data = {
            "schema_version": 2,
            "id": self.id,
            "name": self.name,
            "job_id": b64(self.controller.job.id),
            "controller_actor_id": b64(self.controller.id),
            "start_time_ns": str(self.controller.start),
            "controller_log_file_path": log,
            "ray_train_version": 2,
            "train_run_panels": RUN_PANELS,
            "train_worker_panels": WORKER_PANELS,
        }
        return with_status(data, status, detail, end)


@dataclass
class Attempt:
    id: str
    run: Run
    start: int
    workers: list[Actor] = field(default_factory=list)

    def data(self, status, detail=None, end=None):
        workers = [] if status == "PENDING" else self.workers
        data = {
            "schema_version": 2,
            "run_id": self.run.id,
            "attempt_id": self.id,
            "start_time_ns": str(self.start),
            "resources": [BUNDLE] * len(self.workers),
            "workers": [self._worker(rank, actor, end) for rank, actor in enumerate(workers)],
            "ray_train_version": 2,
        }
        return with_status(data, status, detail, end)

    def _worker(self, rank, actor, end):
        return {
            "world_rank": rank,
            "local_rank": rank,
            "node_rank": 0,
            "actor_id": b64(actor.id),
            "node_id": b64(actor.node.id),
            "node_ip": actor.node.ip,
            "pid": actor.pid,
            "gpu_ids": [rank],
            "status": "DEAD" if end else "ALIVE",
            "resources": BUNDLE,
            "log_file_path": f"{self.run.logs}/ray-train-app-worker-{actor.worker_id.hex()}.log",
        }

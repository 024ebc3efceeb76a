"""Plays runs on a make-believe Ray cluster, and keeps the export events that it would write."""

import base64
import json
import os
import random
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import output
from mishaps import DIVERGED, GPU_FAULT, Mishap
from training import Report, Training

Data = dict[str, Any]

GPUS_PER_NODE = 8
FAULTY_HOST = 7
KILLED = "The actor is dead because it was killed by `ray.kill`."
IDLE = ("AUTOSCALER_DRAIN_IDLE", "idle for 300 s")


@dataclass
class Plan:
    """A run's fate: the seconds that each attempt trains, and what ends it, if not success."""

    name: str
    start: float
    workers: int
    attempts: list[tuple[float, Mishap | None]]
    queue_s: float = 0
    has_logs: bool = False  # or else only rank 0 and a culprit have
    report_s: float = 20
    reports_per_checkpoint: int = 45
    config: Data = field(default_factory=dict)
    torch: str = "2.5.1"


@dataclass
class Cluster:
    name: str
    subnet: int
    rng: random.Random
    events: list[tuple[float, str, Data]] = field(default_factory=list)
    logs: dict[str, list[tuple[float, str]]] = field(default_factory=dict)
    jobs: int = 0

    def new_id(self, size: int) -> str:
        return base64.b64encode(self.rng.randbytes(size)).decode()

    def emit(self, time: float, source: str, data: Data, **changes: Any) -> None:
        self.events.append((time, source, data | changes))

    def write(self, folder: Path, now: float) -> None:
        """Holds the future back for go_on.py, so whatever ends after `now` is still open."""
        events = []
        for number, (time, source, data) in enumerate(sorted(self.events, key=lambda e: e[0])):
            envelope = {"event_id": f"{self.name}-{number}", "timestamp": int(time)}
            event = envelope | {"source_type": source, "event_data": data}
            events.append((time, json.dumps(event)))
        logs = {f"logs/{name}": lines for name, lines in self.logs.items()}
        future = []
        for name, lines in ({"event_EXPORT_ALL.log": events} | logs).items():
            place = f"{self.name}/session_{self.name}/{name}"
            future += [(time, place, text) for time, text in lines if time > now]
            if past := [(time, text) for time, text in lines if time <= now]:
                path = folder / place
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text("".join(f"{text}\n" for _, text in past))
                os.utime(path, (past[-1][0], past[-1][0]))
        (folder / f"{self.name}.future").write_text(json.dumps(future))

    def start_node(self, time: float, host: int, is_head: bool = False) -> Data:
        address = f"10.{self.subnet}.{host // 200}.{host % 200 + 10}"
        node = {
            "node_id": self.new_id(28),
            "node_manager_address": address,
            "node_name": address,
            "is_head_node": is_head,
            "resources_total": {"CPU": 16} if is_head else {"CPU": 96, "GPU": GPUS_PER_NODE},
            "start_time_ms": int(time * 1e3),
        }
        self.emit(time, "EXPORT_NODE", node, state="ALIVE")
        return node

    def end_node(self, time: float, node: Data, reason: str, message: str) -> None:
        death = {"reason": reason, "reason_message": message}
        self.emit(
            time, "EXPORT_NODE", node, state="DEAD", end_time_ms=int(time * 1e3), death_info=death
        )

    def start_actor(self, time: float, class_name: str, job_id: str, node: Data) -> Data:
        actor = {
            "actor_id": self.new_id(16),
            "job_id": job_id,
            "class_name": class_name,
            "node_id": node["node_id"],
            "pid": self.rng.randrange(1000, 60000),
        }
        self.emit(time, "EXPORT_ACTOR", actor, state="ALIVE")
        return actor

    def end_actor(self, time: float, actor: Data, message: str) -> None:
        death = {"actor_died_error_context": {"error_message": message}}
        self.emit(time, "EXPORT_ACTOR", actor, state="DEAD", death_cause=death)


class Run:
    """One plan as it unfolds, on nodes that are started for it."""

    def __init__(self, cluster: Cluster, head: Data, plan: Plan) -> None:
        self.cluster, self.plan, self.rng = cluster, plan, cluster.rng
        self.time = plan.start
        cluster.jobs += 1
        self.job_id = base64.b64encode(cluster.jobs.to_bytes(4, "little")).decode()
        self.controller = cluster.start_actor(self.time, "TrainController", self.job_id, head)
        needed = -(-plan.workers // GPUS_PER_NODE)
        self.hosts = self.rng.sample(range(1, max(2 * needed, 24)), needed)
        if (
            any(mishap is GPU_FAULT for _, mishap in plan.attempts)
            and FAULTY_HOST not in self.hosts
        ):
            self.hosts[-1] = FAULTY_HOST
        self.nodes: dict[int, Data] = {}
        config = {
            "learning_rate": self.rng.choice([1e-4, 3e-4, 6e-4]),
            "batch_size": 8 * plan.workers,
            "precision": "bf16",
        } | plan.config
        self.training = Training(
            plan.name, config["learning_rate"], plan.report_s, plan.reports_per_checkpoint
        )
        self.data = {
            "id": self.rng.randbytes(16).hex(),
            "name": plan.name,
            "job_id": self.job_id,
            "controller_actor_id": self.controller["actor_id"],
            "start_time_ns": int(self.time * 1e9),
            "schema_version": 2,
            "ray_train_version": 2,
            "framework_versions": {"ray": "2.54.0", "torch": plan.torch},
            "run_settings": {
                "train_loop_config": config,
                "scaling_config": {"num_workers": plan.workers, "use_gpu": True},
                "datasets": ["train", "validation"],
                "data_config": {"datasets_to_split": ["train"]},
            },
        }

    def enter(self, status: str, seconds: float = 0, **changes: Any) -> None:
        self.cluster.emit(self.time, "EXPORT_TRAIN_RUN", self.data, status=status, **changes)
        self.time += seconds

    def play(self) -> None:
        self.enter("INITIALIZING", self.rng.uniform(20, 90))
        ending: Data = {}
        for number, (seconds, mishap) in enumerate(self.plan.attempts):
            if number:
                self.enter("RESTARTING", self.rng.uniform(30, 120))
            ending = self.attempt(seconds, mishap)
        self.enter(**ending)
        self.cluster.end_actor(self.time + 2, self.controller, KILLED)
        for node in self.nodes.values():
            self.cluster.end_node(self.time + 300, node, *IDLE)
        self.report_job(ending)

    def attempt(self, seconds: float, mishap: Mishap | None) -> Data:
        """Returns the fields that tell how it ended."""
        cluster, size = self.cluster, self.plan.workers
        attempt = {
            "run_id": self.data["id"],
            "attempt_id": self.rng.randbytes(16).hex(),
            "start_time_ns": int(self.time * 1e9),
            "resources": [{"resources": {"CPU": 8, "GPU": 1}}] * size,
            "schema_version": 2,
            "ray_train_version": 2,
        }
        cluster.emit(self.time, "EXPORT_TRAIN_RUN_ATTEMPT", attempt, status="PENDING")
        self.enter("SCHEDULING", self.plan.queue_s + self.rng.uniform(60, 420))

        for host in self.hosts:
            if host not in self.nodes:
                self.nodes[host] = cluster.start_node(self.time - 40, host)
        nodes = [self.nodes[self.hosts[rank // GPUS_PER_NODE]] for rank in range(size)]
        actors = [cluster.start_actor(self.time, "RayTrainWorker", self.job_id, n) for n in nodes]
        workers = [worker(rank, actors[rank], nodes[rank]) for rank in range(size)]
        cluster.emit(
            self.time, "EXPORT_TRAIN_RUN_ATTEMPT", attempt, status="RUNNING", workers=workers
        )
        group = self.reserve()
        start = self.time
        reports = list(self.training.attempt(start, seconds, diverges=mishap is DIVERGED))
        self.enter("RUNNING", seconds + (mishap.silence_s if mishap else 0))
        cluster.emit(self.time, "RUNLEDGER_PLACEMENT_GROUP", group, status="REMOVED")

        ending = {"status": "FINISHED", "end_time_ns": int(self.time * 1e9)}
        rank = None
        if mishap:
            rank = self.strike(mishap, actors)
            step = reports[-1].step if reports else 0
            detail = mishap.detail.format(rank=rank, peer=int(rank == 0), step=step)
            ending |= {"status": mishap.status, "status_detail": detail}
        self.log_ranks(workers, start, reports, mishap, rank, ending.get("status_detail", ""))
        for actor in actors:
            cluster.end_actor(self.time + 1, actor, KILLED)
        dead = [each | {"status": "DEAD"} for each in workers]
        cluster.emit(self.time, "EXPORT_TRAIN_RUN_ATTEMPT", attempt, workers=dead, **ending)
        return ending

    def log_ranks(
        self,
        workers: list[Data],
        start: float,
        reports: list[Report],
        mishap: Mishap | None,
        culprit: int | None,
        detail: str,
    ) -> None:
        for rank, each in enumerate(workers):
            if not self.plan.has_logs and rank not in (0, culprit):
                continue
            lines = list(output.routine(rank, len(workers), start, reports))
            if rank == 0:
                lines += output.reported(reports)
            if mishap:
                lines += output.last_words(mishap, rank == culprit, self.time, detail)
            name, written = output.rank_log(lines, each, self.job_id)
            self.cluster.logs[name] = written

    def reserve(self) -> Data:
        group = {
            "id": self.rng.randbytes(18).hex(),
            "job_id": base64.b64decode(self.job_id).hex(),
            "bundles": [{"unit_resources": {"CPU": 64, "GPU": GPUS_PER_NODE}}] * len(self.hosts),
        }
        self.cluster.emit(self.time, "RUNLEDGER_PLACEMENT_GROUP", group, status="CREATED")
        return group

    def strike(self, mishap: Mishap, actors: list[Data]) -> int:
        """Returns the rank that it strikes. An actor that it kills leaves `actors`."""
        rank = self.rng.randrange(len(actors))
        if mishap is GPU_FAULT:
            rank = min(self.hosts.index(FAULTY_HOST) * GPUS_PER_NODE + 1, len(actors) - 1)
        if mishap.node_death:
            rank -= rank % GPUS_PER_NODE
            node = self.nodes.pop(self.hosts[rank // GPUS_PER_NODE])
            self.cluster.end_node(self.time - 5, node, *mishap.node_death)
        if mishap.actor_death:
            self.cluster.end_actor(self.time - 5, actors.pop(rank), mishap.actor_death)
        return rank

    def report_job(self, ending: Data) -> None:
        name = f"{self.plan.name}-job"
        start, end = self.plan.start - 15, self.time + 5
        entrypoint = f"python main.py --config configs/{self.plan.name.rsplit('-', 1)[0]}.yaml"
        shared = {"entrypoint": entrypoint, "start_time": int(start * 1e3)}
        submission = shared | {"submission_job_id": name}
        config = {"metadata": {"job_submission_id": name, "project": name.split("-")[0]}}
        driver = shared | {"job_id": self.job_id, "config": config}
        outcome = {
            "FINISHED": {"status": "SUCCEEDED", "message": "Job finished successfully."},
            "ABORTED": {"status": "STOPPED", "message": "Job was intentionally stopped."},
            "ERRORED": {
                "status": "FAILED",
                "driver_exit_code": 1,
                "message": "Job entrypoint command failed with exit code 1, last available logs "
                f"(truncated to 20,000 chars):\n{ending.get('status_detail')}",
            },
        }[ending["status"]]
        if self.plan.has_logs:
            self.cluster.logs[f"job-driver-{name}.log"] = [
                (start, f"Running entrypoint for job {name}: {entrypoint}"),
                (start + 10, f"Asking for {self.plan.workers} workers, with one GPU each"),
                (end, ending.get("status_detail", "Training finished.").rstrip()),
            ]
        self.cluster.emit(start, "EXPORT_SUBMISSION_JOB", submission, status="RUNNING")
        self.cluster.emit(start, "EXPORT_DRIVER_JOB", driver)
        self.cluster.emit(end, "EXPORT_DRIVER_JOB", driver, is_dead=True, end_time=int(end * 1e3))
        self.cluster.emit(
            end, "EXPORT_SUBMISSION_JOB", submission, end_time=int(end * 1e3), **outcome
        )


def worker(rank: int, actor: Data, node: Data) -> Data:
    return {
        "world_rank": rank,
        "local_rank": rank % GPUS_PER_NODE,
        "node_rank": rank // GPUS_PER_NODE,
        "actor_id": actor["actor_id"],
        "node_id": node["node_id"],
        "node_ip": node["node_name"],
        "pid": actor["pid"],
        "gpu_ids": [rank % GPUS_PER_NODE],
        "status": "ALIVE",
        "log_file_path": f"/tmp/ray/session_latest/logs/train/worker-{actor['pid']}.log",
    }

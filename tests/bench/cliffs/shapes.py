"""One cluster's events, with very many of one thing."""

import json
import random

from tests.bench import ray_events
from tests.bench.history import END
from tests.bench.ray_events import SECOND, Actor, Attempt, Job, Node, Run, Task, b64
from tests.e2e import events, harness

GPUS_PER_NODE = 8
START = END - 86_400 * SECOND


class Shapes:
    def __init__(self, seed=1):
        self.random = random.Random(seed)
        self.node = self.new_node(0)
        self.job = Job(b"\1\0\0\0", None, "train", self.id(28), "python t.py", self.node, 9, START)

    def id(self, size):
        return self.random.randbytes(size)

    def line(self, source, time, data):
        return ray_events.line(f"EXPORT_{source}", time, data, self.random)

    def new_node(self, number):
        return Node(self.id(28), f"10.0.{number // 256}.{number % 256}", not number, START)

    def new_actor(self, node, pid, start=START):
        actor_id = self.id(12) + self.job.id
        return Actor(actor_id, "RayTrainWorker", self.job, node, pid, self.id(28), start, END)

    def new_run(self, start=START):
        logs = f"/tmp/ray/{events.CLUSTER}/logs/train"
        return Run(self.id(16).hex(), "llama", self.new_actor(self.node, 10, start), logs)

    def workers(self, count):
        nodes = [self.new_node(number + 1) for number in range(count // GPUS_PER_NODE + 1)]
        return [self.new_actor(nodes[n // GPUS_PER_NODE], 1000 + n) for n in range(count)]

    def ranks(self, count):
        """As the write API takes them."""
        return [
            {
                "world_rank": rank,
                "local_rank": rank % GPUS_PER_NODE,
                "node_rank": rank // GPUS_PER_NODE,
                "actor_id": actor.id.hex(),
                "node_id": actor.node.id.hex(),
                "node_ip": actor.node.ip,
                "pid": actor.pid,
                "gpu_ids": [rank % GPUS_PER_NODE],
                "status": "ALIVE",
                "resources": ray_events.BUNDLE["resources"],
                "log_file_path": f"/tmp/ray/{events.CLUSTER}/logs/{actor.worker_id.hex()}.log",
            }
            for rank, actor in enumerate(self.workers(count))
        ]

    def run_with(self, workers, start=START, error=None):
        """A run of a minute, with one attempt."""
        run, end = self.new_run(start), start + 60 * SECOND
        attempt = Attempt(self.id(16).hex(), run, start, workers)
        status = "ERRORED" if error else "FINISHED"
        yield self.line("TRAIN_RUN", start, run.data("RUNNING"))
        yield self.line("TRAIN_RUN_ATTEMPT", start, attempt.data("RUNNING"))
        yield self.line("TRAIN_RUN_ATTEMPT", end, attempt.data(status, error, end))
        yield self.line("TRAIN_RUN", end, run.data(status, error, end))

    def job_with(self, tasks, are_open):
        """One node, one job, and an actor for each hundred tasks."""
        yield self.line("NODE", START, self.node.data())
        yield self.line("DRIVER_JOB", START, self.job.driver())
        for first in range(0, tasks, 100):
            actor = self.new_actor(self.node, 1000 + first, START + first * 10**6)
            yield self.line("ACTOR", actor.start, actor.data("ALIVE"))
            task = Task(self.id(24), "execute", actor, actor.start, actor.start + SECOND, None)
            data = task.by_owner(at_once=not are_open)[0]
            data["state_updates"]["worker_pid"] = actor.pid
            model = self.line("TASK", actor.start, data)
            for _ in range(min(100, tasks - first)):
                yield model.replace(b64(task.id), b64(self.id(8) + actor.id))

    def pushed(self):
        """Without end, the two events of one task after another, as Ray's aggregator posts them."""
        recorded = (event for body in harness.pushes("core-push") for event in json.loads(body))
        samples = {event["eventType"]: event for event in recorded}
        models = []
        for kind in ("Definition", "Lifecycle"):
            event, key = samples[f"TASK_{kind.upper()}_EVENT"], f"task{kind}Event"
            models.append(json.dumps(event | {key: event[key] | {"taskId": "THE-ID"}}))
        while True:
            task_id = b64(self.id(24))
            yield from (model.replace("THE-ID", task_id) for model in models)


def as_array(texts):
    return f"[{', '.join(texts)}]".encode()

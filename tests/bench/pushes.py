"""A cluster's jobs, actors and tasks in the form that Ray's aggregator posts."""

import json
import re
from datetime import UTC, datetime

from tests.bench import history
from tests.bench.ray_events import SECOND, TRAIN_ENV, Actor, Job, Task, b64

JOBS = 250
OWNER_STATES = ("PENDING_ARGS_AVAIL", "PENDING_NODE_ASSIGNMENT", "SUBMITTED_TO_WORKER")


def stamp(time):
    return f"{datetime.fromtimestamp(time // SECOND, UTC):%Y-%m-%dT%H:%M:%S}.{time % SECOND:09}Z"


def in_camel_case(value):
    if isinstance(value, list):
        return [in_camel_case(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        re.sub("_(.)", lambda found: found[1].upper(), key): in_camel_case(item)
        for key, item in value.items()
    }


def transitions(*steps):
    listed = [{"state": state, "timestamp": stamp(time), **more} for state, time, more in steps]
    return {"stateTransitions": listed}


class Pushes:
    def __init__(self, index):
        self.cluster = history.Cluster(index, runs=0)
        self.random, self.events = self.cluster.random, []
        for number in range(JOBS):
            self.add_job(number + 1, history.cluster_start(index) + number * history.RUN_INTERVAL)

    def push(self, name, time, payload):
        """`name` is the payload's key, such as actorDefinitionEvent."""
        event = {
            "eventId": b64(self.random.randbytes(28)),
            "sourceType": "CORE_WORKER" if "task" in name.lower() else "GCS",
            "eventType": re.sub("([A-Z])", r"_\1", name.removesuffix("s")).upper(),
            "timestamp": stamp(time),
            "severity": "INFO",
            "sessionName": self.cluster.id,
            name: payload,
            "nodeId": b64(self.cluster.nodes[0].id),
            "message": "",
        }
        self.events.append((time, json.dumps(event)))

    def add_job(self, number, start):
        head, end = self.cluster.nodes[0], start + self.cluster.between(60, 7200)
        owner, pid = self.random.randbytes(28), next(self.cluster.pids)
        job = Job(
            number.to_bytes(4, "little"), None, "train", owner, "python t.py", head, pid, start
        )
        key = {"jobId": b64(job.id)}
        driver = {"driverPid": str(pid), "driverNodeId": b64(head.id), "entrypoint": job.entrypoint}
        self.push("driverJobDefinitionEvent", start, key | driver)
        for state, time in (("CREATED", start), ("FINISHED", end + SECOND)):
            self.push("driverJobLifecycleEvent", time, key | transitions((state, time, {})))
        actors = [self.add_actor(job, end) for _ in range(history.ACTORS_PER_RUN)]
        for _ in range(history.TASKS_PER_RUN):
            self.add_task(self.random.choice(actors))

    def add_actor(self, job, end):
        actor = Actor(
            self.random.randbytes(12) + job.id,
            self.random.choice(history.HELPERS),
            job,
            self.random.choice(self.cluster.nodes),
            next(self.cluster.pids),
            self.random.randbytes(28),
            job.start + self.cluster.between(3, 9),
            end,
        )
        data = in_camel_case(actor.data("DEAD"))
        place = {name: data.pop(name) for name in ("nodeId", "pid")}
        death = {"deathCause": data.pop("deathCause")}
        del data["state"], data["labels"]
        self.push("actorDefinitionEvent", actor.start - SECOND, data)
        for step in (
            ("DEPENDENCIES_UNREADY", actor.start - SECOND, {}),
            ("PENDING_CREATION", actor.start - SECOND + 1000, {}),
            ("ALIVE", actor.start, place | {"workerId": b64(actor.worker_id)}),
            ("DEAD", end, death),
        ):
            self.push(
                "actorLifecycleEvent", step[1], {"actorId": b64(actor.id)} | transitions(step)
            )
        return actor

    def add_task(self, actor):
        start = actor.start + self.cluster.between(0, 5)
        end = start + self.cluster.between(1, 3)
        method = self.random.choice(history.METHODS)
        task = Task(self.random.randbytes(8) + actor.id, method, actor, start, end, None)
        key = {"taskId": b64(task.id), "jobId": b64(actor.job.id), "taskAttempt": 0}
        function = {"moduleName": "train", "className": actor.class_name, "functionName": method}
        definition = {
            "actorFunc": {"pythonFunctionDescriptor": function},
            "actorTaskName": f"{actor.class_name}.{method}",
            "actorId": b64(actor.id),
            "parentTaskId": b64(b"\xff" * 20 + actor.job.id),
            "serializedRuntimeEnv": TRAIN_ENV,
            "language": "PYTHON",
        }
        queued = [(state, start - 1000 * (3 - n), {}) for n, state in enumerate(OWNER_STATES)]
        place = {"nodeId": b64(actor.node.id), "workerId": b64(actor.worker_id)}
        (report,) = task.by_executor(at_once=True)
        profile = {"profileEvents": in_camel_case(report["profile_events"])}
        for name, time, payload in (
            ("actorTaskDefinitionEvent", start, definition),
            ("taskLifecycleEvent", start, transitions(("RUNNING", start, {})) | place),
            ("taskLifecycleEvent", end, transitions(*queued, ("FINISHED", end, {})) | place),
            ("taskProfileEvents", end, profile),
        ):
            self.push(name, time, key | payload)


def batches(index, size):
    """Each with its cluster's id, in order of time."""
    pushes = Pushes(index)
    texts = [text for _, text in sorted(pushes.events)]
    return [
        (pushes.cluster.id, f"[{','.join(texts[first : first + size])}]".encode())
        for first in range(0, len(texts), size)
    ]

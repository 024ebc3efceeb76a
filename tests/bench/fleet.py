"""Training runs that go on in real time, and check at their end that all they sent is there."""

import collections
import http.client
import json
import threading
import time
import uuid
from datetime import UTC, datetime

from tests.bench.cliffs.shapes import Shapes
from tests.bench.instruments import Client
from tests.bench.ray_events import SECOND, Attempt, Task

CLUSTER = "fleet"
V1 = "/api/v1"
LINES_PER_POST = 30  # each rank prints one a second
METRICS = 20  # at each step, which takes a second
EVENTS_PER_POST = 500
PATIENCE_S = 60
ERROR = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB"


class Patient:
    """Sends a request again until it is answered, as the server may have been killed."""

    def __init__(self, url):
        self.url, self.client, self.times = url, Client(url), []

    def ask(self, path, body=None):
        deadline = time.monotonic() + PATIENCE_S
        while True:
            started = time.monotonic()
            try:
                answer = self.client.fetch(path, body)
            except (OSError, http.client.HTTPException):
                if started > deadline:
                    raise
                self.client = Client(self.url)
                time.sleep(0.2)
                continue
            self.times.append(time.monotonic() - started)
            return answer

    def json(self, path, body=None):
        return json.loads(self.ask(path, body))


class Training:
    """One run, of one job, with an actor and a task for each rank."""

    def __init__(self, number, ranks, server):
        self.server, self.shapes, self.sent = server, Shapes(number), collections.Counter()
        self.shapes.job.id, self.shapes.job.start = number.to_bytes(4, "little"), time.time_ns()
        self.run = self.shapes.new_run(time.time_ns())
        self.workers = self.shapes.workers(ranks)
        self.attempt = Attempt(uuid.uuid4().hex, self.run, time.time_ns(), self.workers)
        self.error = ERROR if number % 10 == 0 else None
        self.offsets = [0] * ranks

    def send(self, events):
        lines = [self.shapes.line(source, time.time_ns(), data) for source, data in events]
        for first in range(0, len(lines), EVENTS_PER_POST):
            body = "".join(lines[first : first + EVENTS_PER_POST]).encode()
            reply = self.server.json(f"{V1}/events?cluster={CLUSTER}", body)
            if reply["rejected"] or reply.get("expired"):
                raise RuntimeError(f"events were left out: {reply}")
        self.sent["events"] += len(lines)

    def begin(self):
        states = ("DEPENDENCIES_UNREADY", "PENDING_CREATION", "ALIVE")
        events = [("DRIVER_JOB", self.shapes.job.driver())]
        events += [("ACTOR", actor.data(state)) for state in states for actor in self.workers]
        events.append(("TRAIN_RUN", self.run.data("RUNNING")))
        self.send([*events, ("TRAIN_RUN_ATTEMPT", self.attempt.data("RUNNING"))])

    def print_lines(self, rank, step):
        now, noise = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S,%f}"[:-3], self.shapes.random.random
        text = "".join(
            f"{now} INFO train.py:71 -- rank {rank} step {step + line} loss {noise():.4f} "
            f"grad_norm {noise():.3f} tokens/s {9000 + 99 * noise():.0f}\n"
            for line in range(LINES_PER_POST)
        ).encode()
        where = f"attempt_id={self.attempt.id}&world_rank={rank}&offset={self.offsets[rank]}"
        self.server.ask(f"{V1}/runs/{self.run.id}/lines?{where}", text)
        self.offsets[rank] += len(text)
        self.sent.update({"lines": LINES_PER_POST, "text": len(text)})

    def take_step(self, step):
        metrics = {f"m{number}": self.shapes.random.random() for number in range(METRICS)}
        body = json.dumps({"step": step, "metrics": metrics}).encode()
        self.server.ask(f"{V1}/runs/{self.run.id}/metrics", body)
        self.sent["points"] += METRICS
        for rank in range(step % LINES_PER_POST, len(self.workers), LINES_PER_POST):
            self.print_lines(rank, step)

    def end(self):
        now, status, events = time.time_ns(), "ERRORED" if self.error else "FINISHED", []
        for actor in self.workers:
            task = Task(self.shapes.id(8) + actor.id, "execute", actor, now - SECOND, now, None)
            parts = task.by_owner(at_once=True) + task.by_executor(at_once=True)
            events += [*(("TASK", part) for part in parts), ("ACTOR", actor.data("DEAD"))]
        events.append(("TRAIN_RUN_ATTEMPT", self.attempt.data(status, self.error, now)))
        events.append(("TRAIN_RUN", self.run.data(status, self.error, now)))
        self.send([*events, ("DRIVER_JOB", self.shapes.job.driver(now))])

    def audit(self):
        """How many things were acknowledged, and how many of them the server has."""
        ask, of_run = self.server.json, f"run_id={self.run.id}"
        of_job = f"cluster={CLUSTER}&job_id={self.shapes.job.id.hex()}"
        logs = ask(f"{V1}/logs?{of_run}&fields=line_count&limit=1000")["items"]
        series = ask(f"{V1}/series?{of_run}&points=0")["items"]
        found = [
            ask(f"{V1}/summary/actors?{of_job}&status=DEAD&class_name=RayTrainWorker")["total"],
            ask(f"{V1}/summary/tasks?{of_job}&status=FINISHED")["total"],
            ask(f"{V1}/summary/workers?{of_run}")["total"],
            sum(log["line_count"] for log in logs),
            sum(item["count"] for item in series),
        ]
        wanted = [*[len(self.workers)] * 3, self.sent["lines"], self.sent["points"]]
        if any(have > want for have, want in zip(found, wanted, strict=True)):
            raise RuntimeError(f"something was stored twice: {found}, for {wanted}")
        return {"acknowledged": sum(wanted), "found": sum(found)}


class Fleet:
    """Keeps so many runs going. Each gives way to another after `run_s`, and no two at once."""

    def __init__(self, url, runs, ranks, run_s):
        self.url, self.runs, self.ranks, self.run_s = url, runs, ranks, run_s
        self.is_over, self.ended = threading.Event(), []

    def keep_training(self, place):
        """Returns the times of its requests."""
        server, number = Patient(self.url), place + 1
        length_s = self.run_s * number / self.runs
        while not self.is_over.is_set():
            training = Training(number, self.ranks, server)
            training.begin()
            started, step = time.monotonic(), 0
            while time.monotonic() - started < length_s and not self.is_over.is_set():
                training.take_step(step)
                step += 1
                self.is_over.wait(started + step - time.monotonic())
            training.end()
            self.ended.append(
                (training.run.id, training.sent + collections.Counter(training.audit()))
            )
            number, length_s = number + self.runs, self.run_s
        return server.times

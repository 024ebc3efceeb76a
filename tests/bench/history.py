"""A seeded history of Ray clusters, as the session folders that Ray would have left.

Cluster 0 is the newest, and has runs that go on. A larger history adds older clusters, so the same
URL has the same answer at each size.
"""

import collections
import concurrent.futures
import hashlib
import random
import shutil
import uuid
from datetime import UTC, datetime
from pathlib import Path

from tests.bench import ray_events
from tests.bench.ray_events import SECOND, Actor, Attempt, Job, Node, Run, Task

SEED = 1
RUNS_PER_CLUSTER = 1000
ACTORS_PER_RUN = TASKS_PER_RUN = 10
NODES_PER_CLUSTER = 16
OPEN_RUNS = 50

END = int(datetime(2026, 1, 31, tzinfo=UTC).timestamp()) * SECOND
RUN_INTERVAL = 600 * SECOND

MODELS = ("resnet", "bert", "gpt", "llama", "vit", "whisper", "dlrm", "unet", "t5", "clip")
HELPERS = ("SynchronizationActor", "PlacementGroupCleaner", "DatasetManager", "SplitCoordinator")
METHODS = ("__init__", "execute", "poll_status", "get_metadata", "shutdown")
ERRORS = (
    "ValueError: loss is NaN at step {}",
    "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate {} MiB",
    "FileNotFoundError: [Errno 2] No such file or directory: '/data/shard-{}.parquet'",
)


def cluster_start(index):
    return END - (index + 1) * RUNS_PER_CLUSTER * RUN_INTERVAL


def cluster_id(index):
    start = datetime.fromtimestamp(cluster_start(index) // SECOND, UTC)
    return f"session_{start:%Y-%m-%d_%H-%M-%S}_372094_7"


class Cluster:
    """Holds the lines of each file of one session, with their times."""

    def __init__(self, index, runs=RUNS_PER_CLUSTER):
        self.id = cluster_id(index)
        self.random = random.Random(f"{SEED}/{index}")
        self.files = collections.defaultdict(list)
        self.pids = iter(range(1000, 2**22))
        start = cluster_start(index)
        self.nodes = [
            Node(self.random.randbytes(28), f"10.0.{index % 256}.{number + 1}", not number, start)
            for number in range(NODES_PER_CLUSTER)
        ]
        for node in self.nodes:
            self.emit("NODE", start, node.data())
        for number in range(runs):
            goes_on = index == 0 and number >= runs - OPEN_RUNS
            self.add_job(number + 1, start + number * RUN_INTERVAL + self.between(0, 500), goes_on)

    def between(self, least_s, most_s):
        return self.random.randrange(least_s * SECOND, most_s * SECOND)

    def emit(self, source, time, data, file=None):
        if time < END:
            text = ray_events.line(f"EXPORT_{source}", time, data, self.random)
            self.files[f"event_EXPORT_{file or source}.log"].append((time, text))

    def traceback(self):
        error = self.random.choice(ERRORS).format(self.random.randrange(10_000))
        frames = '  File "/home/ray/workflow/train.py", line 19, in loop\n    step(batch)\n' * 4
        return f"Traceback (most recent call last):\n{frames}{error}\n"

    def add_job(self, number, start, goes_on):
        name = f"{self.random.choice(MODELS)}-{self.random.randrange(10)}"
        job = Job(
            id=number.to_bytes(4, "little"),
            submission_id=f"raysubmit_{self.random.randbytes(8).hex()}" if number % 2 else None,
            namespace=str(uuid.UUID(bytes=self.random.randbytes(16))),
            owner_id=self.random.randbytes(28),
            entrypoint=f"python /home/ray/workflow/train.py {name}",
            node=self.nodes[0],
            pid=next(self.pids),
            start=start,
        )
        end = END + SECOND if goes_on else min(start + self.between(60, 7200), END - 9 * SECOND)
        failed = self.add_run(job, name, end)
        self.emit("DRIVER_JOB", start, job.driver())
        self.emit("DRIVER_JOB", end + 2 * SECOND, job.driver(end + 2 * SECOND))
        if job.submission_id:
            over = end + 3 * SECOND
            outcome = ("FAILED", self.traceback()) if failed else ("SUCCEEDED", "Job finished.")
            for time, data in (
                (start - 2 * SECOND, job.submission("PENDING", "Job has not started yet.")),
                (start - SECOND, job.submission("RUNNING", "Job is currently running.")),
                (over, job.submission(*outcome, over)),
            ):
                self.emit("SUBMISSION_JOB", time, data)

    def add_actor(self, job, class_name, start, end, placement_group=b""):
        actor = Actor(
            self.random.randbytes(12) + job.id,
            class_name,
            job,
            self.random.choice(self.nodes),
            next(self.pids),
            self.random.randbytes(28),
            start,
            end,
            placement_group,
        )
        for state, time in (
            ("DEPENDENCIES_UNREADY", start - SECOND),
            ("PENDING_CREATION", start - SECOND),
            ("ALIVE", start),
            ("DEAD", end + SECOND),
        ):
            self.emit("ACTOR", time, actor.data(state))
        return actor

    def add_run(self, job, name, end):
        """One in ten fails, and one in seven restarts first. Says whether it failed."""
        start = job.start + self.between(3, 6)
        controller = self.add_actor(job, "TrainController", start, end)
        logs = f"/mnt/scratch/ray/{self.id}/logs/train"
        run = Run(self.random.randbytes(16).hex(), name, controller, logs)
        self.emit("TRAIN_RUN", start, run.data("INITIALIZING"), "TRAIN_STATE")

        error = self.traceback() if self.random.random() < 0.1 else None
        size = self.random.choice((1, 2, 2, 4))
        actors = [controller]
        if self.random.random() < 1 / 7:
            restart = (start + end) // 2
            actors += self.add_attempt(run, size, start + SECOND, restart, self.traceback())
            self.emit("TRAIN_RUN", restart, run.data("RESTARTING"), "TRAIN_STATE")
            start = restart
        actors += self.add_attempt(run, size, start + SECOND, end, error)
        detail = error and f"Training failed due to worker errors:\n{error}"
        status = "ERRORED" if error else "FINISHED"
        self.emit("TRAIN_RUN", end, run.data(status, detail, end), "TRAIN_STATE")

        while len(actors) < ACTORS_PER_RUN:
            began = controller.start + self.between(0, 9)
            actors.append(self.add_actor(job, self.random.choice(HELPERS), began, end))
        for _ in range(TASKS_PER_RUN):
            self.add_task(self.random.choice(actors))
        return bool(error)

    def add_attempt(self, run, size, start, end, error):
        job, ready = run.controller.job, start + self.between(2, 9)
        group = self.random.randbytes(14) + job.id
        workers = [self.add_actor(job, "RayTrainWorker", ready, end, group) for _ in range(size)]
        attempt = Attempt(self.random.randbytes(16).hex(), run, start, workers)
        scheduling = f"Scheduling {size} workers, each requiring: {{'CPU': 1, 'GPU': 1}}."
        outcome = ("ERRORED", f"[Rank 0 Error Snippet]:\n{error}") if error else ("FINISHED", None)
        for source, time, data in (
            ("TRAIN_RUN", start, run.data("SCHEDULING", scheduling)),
            ("TRAIN_RUN_ATTEMPT", start, attempt.data("PENDING", scheduling)),
            ("TRAIN_RUN_ATTEMPT", ready, attempt.data("RUNNING")),
            ("TRAIN_RUN", ready, run.data("RUNNING")),
            ("TRAIN_RUN_ATTEMPT", end, attempt.data(*outcome, end)),
        ):
            self.emit(source, time, data, "TRAIN_STATE")
        return workers

    def add_task(self, actor):
        """Ray has a file for each process. Here those of a node share one, to spare inodes."""
        start = actor.start + self.between(0, 5)
        task = Task(
            self.random.randbytes(8) + actor.id,
            self.random.choice(METHODS),
            actor,
            start,
            start + self.random.randrange(SECOND // 1000, 3 * SECOND),
            self.traceback() if self.random.random() < 0.02 else None,
        )
        for file, parts in (
            ("TASK_100", task.by_owner(at_once=self.random.random() < 0.65)),
            (
                f"TASK_{200 + self.nodes.index(actor.node)}",
                task.by_executor(at_once=self.random.random() < 0.7),
            ),
        ):
            for time, data in zip((task.start, task.end)[-len(parts) :], parts, strict=True):
                self.emit("TASK", time, data, file)

    def write(self, folder):
        folder.mkdir(parents=True)
        for name, lines in self.files.items():
            lines.sort(key=lambda timed: timed[0])
            (folder / name).write_text("".join(text for _, text in lines))


def write_cluster(index, folder):
    """The folder appears only once it is whole."""
    partial = folder.with_name(f"partial-{index}")
    shutil.rmtree(partial, ignore_errors=True)
    Cluster(index).write(partial)
    partial.rename(folder)


def sessions(clusters, cache):
    """The session folders of so many clusters, oldest first. Writes those that `cache` lacks."""
    sources = b"".join(Path(path).read_bytes() for path in (__file__, ray_events.__file__))
    home = cache / f"history-{hashlib.sha256(sources).hexdigest()[:12]}"
    for stale in set(cache.glob("history-*")) - {home}:
        shutil.rmtree(stale)
    folders = {index: home / cluster_id(index) for index in reversed(range(clusters))}
    missing = {index: folder for index, folder in folders.items() if not folder.exists()}
    with concurrent.futures.ProcessPoolExecutor() as pool:
        list(pool.map(write_cluster, missing, missing.values()))
    return list(folders.values())

"""A session whose ranks write logs as those of a recorded PyTorch run do."""

import datetime
import json
import random
import shutil

from tests.bench.cliffs.shapes import START, Shapes
from tests.bench.ray_events import MILLISECOND, SECOND
from tests.bench.table import say
from tests.e2e.events import CLUSTER

RUNS, RANKS = 8, 16
BYTES_PER_STEP = 1420  # in all of a rank's files
STEP_TIME = 50 * MILLISECOND

# One rank of each run prints the first. Only one rank of all prints the second.
WARNING = "retrying shard 17 after 350 ms"
RARE_WORD = "uncorrectable"


def messages_of(rank, steps, seed, extras):
    """Yields the step, the place in the source, and the message."""
    noise = random.Random(seed)
    for step in range(1, steps + 1):
        loss = 16 / step**0.3 + noise.random()
        metrics = {"step": step, "loss": loss, "lr": 0.05}
        report = f"TrainingReport(checkpoint=None, metrics={metrics}, validation=False)"
        yield step, ("print.py", 58), f"step {step} shard {rank} loss {loss:.4f}"
        yield step, ("context.py", 315), f"Reporting training result {step}: {report}"
        if step == steps // 2:
            yield from ((step, ("train.py", 71), text) for text in extras)


def write_rank(logs, actor, rank, start, messages):
    worker, job = actor.worker_id.hex(), actor.job.id.hex()
    constant = json.dumps(
        {
            "process": actor.pid,
            "job_id": job,
            "worker_id": worker,
            "node_id": actor.node.id.hex(),
            "actor_id": actor.id.hex(),
            "task_id": actor.worker_id[:20].hex() + job,
            "run_name": "llama",
            "component": "worker",
            "world_rank": rank,
            "local_rank": rank % 8,
            "node_rank": rank // 8,
        }
    )[1:-1]
    jitter, markers = random.Random(worker), f":job_id:{job}\n:actor_name:RayTrainWorker\n"
    bare = logs / f"worker-{worker}-{job}-{actor.pid}"
    bare.with_suffix(".out").write_text(f"{markers}[Gloo] Rank {rank} is connected\n")
    wrapped_file = logs / "train" / f"ray-train-app-worker-{worker}.log"
    with wrapped_file.open("w") as wrapped, bare.with_suffix(".err").open("w") as plain:
        plain.write(markers)
        time = start
        for step, (file, line), message in messages:
            time = max(time, start + step * STEP_TIME) + jitter.randrange(MILLISECOND)
            moment = datetime.datetime.fromtimestamp(time // SECOND, datetime.UTC)
            wrapped.write(
                f'{{"asctime": "{moment:%Y-%m-%d %H:%M:%S},{time // MILLISECOND % 1000:03}", '
                f'"levelname": "INFO", "message": "{message}", "filename": "{file}", '
                f'"lineno": {line}, {constant}, "timestamp_ns": {time}}}\n'
            )
            plain.write(message + "\n")


def write_session(logs, size):
    (logs / "train").mkdir(parents=True)
    (logs / "export_events").mkdir()
    shapes, steps = Shapes(), size // (RUNS * RANKS * BYTES_PER_STEP)
    with (logs / "export_events" / "event_EXPORT_TRAIN_STATE.log").open("w") as events:
        for run in range(RUNS):
            workers, start = shapes.workers(RANKS), START + run * steps * STEP_TIME
            events.writelines(shapes.run_with(workers, start))
            for rank, actor in enumerate(workers):
                extras = [WARNING] * (rank == 5) + [f"{RARE_WORD} ECC"] * ((run, rank) == (3, 9))
                messages = messages_of(rank, steps, run * RANKS + rank, extras)
                write_rank(logs, actor, rank, start, messages)


def session(size, cache):
    """The folder of one with at least that many bytes of logs."""
    folder = cache / f"logs-{size}" / CLUSTER
    if not folder.exists():
        say(f"writing {size >> 20:,} MiB of logs")
        partial = folder.with_name("partial")
        shutil.rmtree(partial, ignore_errors=True)
        write_session(partial / "logs", size)
        partial.rename(folder)
    return folder

"""Ray Train's reports, as a worker logs them, and the run that they are of."""

import json

from tests.e2e import events, harness
from tests.e2e.events import TIME

RUN, RANKS = "run", 3


def train_log(rank):
    return f"train/ray-train-app-worker-{rank + 1:056x}.log"


def actor_of(rank):
    return events.actor_id(10 + rank)


def report(number, rank=0, metrics=None, path=None, filename="context.py"):
    checkpoint = path and f"Checkpoint(filesystem=s3, path={path})"
    metrics = {"loss": number + rank / 10} if metrics is None else metrics
    line = {
        "levelname": "INFO",
        "message": f"Reporting training result {number}: "
        f"TrainingReport(checkpoint={checkpoint}, metrics={metrics}, validation=False)",
        "filename": filename,
        "actor_id": actor_of(rank),
        "world_rank": rank,
        "timestamp_ns": (TIME + number) * 10**9,
    }
    return json.dumps(line).encode() + b"\n"


def running_attempt():
    workers = [
        {"world_rank": rank, "actor_id": events.base64_id(actor_of(rank)), "status": "ALIVE"}
        for rank in range(RANKS)
    ]
    attempt = {
        "run_id": RUN,
        "attempt_id": "attempt",
        "status": "RUNNING",
        "start_time_ns": str(TIME * 10**9),
        "workers": workers,
    }
    return [events.run(RUN), events.event("EXPORT_TRAIN_RUN_ATTEMPT", attempt)]


def curves(server, run_id=RUN):
    """The steps and values of each name, through all attempts."""
    found = {}
    for item in server.get("/api/v1/series", run_id=run_id, points="all")["items"]:
        points = [(point["step"], point["value"]) for point in item["points"]]
        found.setdefault(item["name"], []).extend(points)
    return found


def await_steps(server, steps):
    """Waits for as many values of `loss`, and fails unless they are rank 0's of these steps."""
    harness.wait_until(lambda: len(curves(server).get("loss", [])) >= len(steps), f"steps {steps}")
    loss = curves(server)["loss"]
    assert loss == [(step, step) for step in steps], loss

"""What the ranks of a synthetic run print, as the files that Ray would write."""

import base64
import json
from collections.abc import Iterator
from typing import Any

from mishaps import Mishap

Data = dict[str, Any]
Line = tuple[float, str, str]  # a time, a level and a message

REPORTS = 6  # of each rank, however long it trains
STEPS_PER_SECOND = 1.7


def hex_id(encoded: str) -> str:
    return base64.b64decode(encoded).hex()


def routine(rank: int, size: int, start: float, seconds: float) -> Iterator[Line]:
    yield start, "INFO", f"joined the process group as rank {rank} of {size}, on NCCL 2.21.5"
    yield start + 9, "INFO", f"reading shard {rank} of s3://corpus/tokenized/train"
    for report in range(1, REPORTS + 1):
        elapsed = seconds * report / (REPORTS + 1)
        step = int(elapsed * STEPS_PER_SECOND)
        loss = 1.8 + 9 / (step + 1) ** 0.4
        yield start + elapsed, "INFO", f"step {step} loss {loss:.4f} memory 61.2 GiB"
        if rank == 0 and report % 2 == 0:
            yield start + elapsed + 20, "INFO", f"saved s3://checkpoints/step-{step}"


def last_words(mishap: Mishap, is_culprit: bool, end: float, detail: str) -> Iterator[Line]:
    """The culprit goes wrong first. Then all the others complain, more loudly."""
    if not is_culprit:
        if mishap.echo:
            yield end - 1, "ERROR", mishap.echo
        return
    for number, omen in enumerate(mishap.omens):
        yield end - 20 * (len(mishap.omens) - number), "WARNING", omen
    if "Traceback" in detail:
        yield end - 5, "ERROR", detail[detail.index("Traceback") :].rstrip()


def rank_log(lines: list[Line], worker: Data, job_id: str) -> tuple[str, list[tuple[float, str]]]:
    """The name of Train's JSON log of that worker, and its lines with their times."""
    worker_id = hex_id(worker["actor_id"]).ljust(56, "0")
    shared = {
        "process": worker["pid"],
        "job_id": hex_id(job_id),
        "worker_id": worker_id,
        "node_id": hex_id(worker["node_id"]),
        "actor_id": hex_id(worker["actor_id"]),
        "world_rank": worker["world_rank"],
    }
    skew = worker["world_rank"] / 1e4
    written = []
    for time, level, message in sorted(lines):
        entry = {"levelname": level, "message": message, "timestamp_ns": int((time + skew) * 1e9)}
        written.append((time + skew, json.dumps(entry | shared)))
    return f"train/ray-train-app-worker-{worker_id}.log", written

"""What the ranks of a synthetic run print, as the files that Ray would write."""

import base64
import json
from collections.abc import Iterator
from typing import Any

from mishaps import Mishap
from training import Report

Data = dict[str, Any]
Line = tuple[float, str, str]  # a time, a level and a message

REPORTING = "Reporting training result"
PRINTS = 6  # of each rank, however long it trains


def hex_id(encoded: str) -> str:
    return base64.b64decode(encoded).hex()


def routine(rank: int, size: int, start: float, reports: list[Report]) -> Iterator[Line]:
    yield start, "INFO", f"joined the process group as rank {rank} of {size}, on NCCL 2.21.5"
    yield start + 9, "INFO", f"reading shard {rank} of s3://corpus/tokenized/train"
    for report in reports[:: -(len(reports) // PRINTS + 1)]:
        loss = report.metrics["loss"]
        yield report.time, "INFO", f"step {report.step} loss {loss:.4f} memory 61.2 GiB"


def reported(reports: list[Report]) -> Iterator[Line]:
    """What Ray Train logs of rank 0's reports."""
    for number, report in enumerate(reports, 1):
        saved = report.checkpoint and f"Checkpoint(filesystem=local, path={report.checkpoint})"
        metrics = {"step": report.step} | report.metrics
        result = f"TrainingReport(checkpoint={saved}, metrics={metrics}, validation=False)"
        yield report.time, "INFO", f"{REPORTING} {number}: {result}"


def last_words(mishap: Mishap, is_culprit: bool, end: float, detail: str) -> Iterator[Line]:
    """The culprit goes wrong first. Then all the others complain, more loudly."""
    if not is_culprit:
        if mishap.silence_s:
            yield end - mishap.silence_s + 8, "INFO", "reducing the gradients of bucket 1 of 14"
        if mishap.echo:
            yield end - 1, "ERROR", mishap.echo
        return
    for number, omen in enumerate(mishap.omens):
        yield end - 20 * (len(mishap.omens) - number), "WARNING", omen
    for number, words in enumerate(mishap.last_words):
        yield end - 6 + number / 100, "ERROR", words
    if "Traceback" in detail and not mishap.silence_s:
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
        entry["filename"] = "context.py" if message.startswith(REPORTING) else "trainer.py"
        written.append((time + skew, json.dumps(entry | shared)))
    return f"train/ray-train-app-worker-{worker_id}.log", written

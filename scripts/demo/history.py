"""Writes a month of made-up training, as Ray's export files: history.py FOLDER

It is the same history every time, but always ends now.
"""

import random
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import mishaps
from cluster import Cluster, Plan, Run
from mishaps import Mishap

MINUTE, HOUR, DAY = 60, 3600, 86400
DAYS = 30

# A name, its usual numbers of workers, and its usual hours.
Workload = tuple[str, list[int], float]
RESEARCH: list[Workload] = [
    ("vit-ablation", [4, 8], 1.5),
    ("reward-model", [8, 16], 3),
    ("speech-finetune", [2, 4, 8], 2),
    ("diffusion-distill", [16, 32], 11),
]
PRODUCTION: list[Workload] = [
    ("ranker-daily", [8], 2.5),
    ("embeddings-refresh", [4, 8], 1),
    ("llm-8b-sft", [32, 64], 16),
]


def fate(rng: random.Random, seconds: float) -> list[tuple[float, Mishap | None]]:
    attempts: list[tuple[float, Mishap | None]] = []
    while rng.random() < 0.36:
        [mishap] = rng.choices(list(mishaps.WEIGHTS), list(mishaps.WEIGHTS.values()))
        attempts.append((seconds * rng.uniform(0.05, 0.6), mishap))
        seconds -= attempts[-1][0]
        if not mishap.is_retried or len(attempts) == 4:
            return attempts
    return [*attempts, (seconds, None)]


def routine(rng: random.Random, workloads: list[Workload], now: float) -> Iterator[Plan]:
    start, number = now - DAYS * DAY, 100
    while (start := start + rng.uniform(1, 11) * HOUR) < now - HOUR:
        name, sizes, hours = rng.choice(workloads)
        number += 1
        attempts = fate(rng, hours * HOUR * rng.uniform(0.6, 1.5))
        queue_s = rng.expovariate(1 / (9 * MINUTE))
        plan = Plan(f"{name}-{number}", start, rng.choice(sizes), attempts, queue_s)
        yield replace(plan, report_s=min(hours * 2, 9) * MINUTE, reports_per_checkpoint=6)


def showpieces(now: float) -> list[Plan]:
    """A very large run that fails in three ways, a sweep, and some that are still open."""
    three_failures = [
        (38 * MINUTE, mishaps.PREEMPTED),
        (34 * MINUTE, mishaps.HUNG),
        (41 * MINUTE, mishaps.OUT_OF_MEMORY),
    ]
    recovered = [(2.2 * HOUR, mishaps.CRASHED), (12 * HOUR, None)]
    hanging = [(100 * MINUTE, replace(mishaps.HUNG, silence_s=30 * DAY))]
    return [
        Plan("llm-70b-pretrain-7", now - 3.8 * HOUR, 1024, three_failures, queue_s=9 * MINUTE),
        Plan("llm-8b-long-context-12", now - 7 * HOUR, 64, recovered),
        Plan("reward-model-large-4", now - 2.5 * HOUR, 32, hanging),
        Plan("ranker-backfill-3", now - 50 * MINUTE, 16, [(3 * HOUR, None)], report_s=5),
        Plan("moe-scaling-1", now - 12 * MINUTE, 128, [(6 * HOUR, None)], queue_s=HOUR),
        *sweep(now - 5 * HOUR),
    ]


def sweep(start: float) -> Iterator[Plan]:
    """Runs to compare. The boldest diverges."""
    for rate in ["1e-4", "3e-4", "6e-4", "2e-3"]:
        ending = (47 * MINUTE, mishaps.DIVERGED) if rate == "2e-3" else (90 * MINUTE, None)
        plan = Plan(f"sft-lr-{rate}", start, 8, [ending], config={"learning_rate": float(rate)})
        yield replace(plan, torch="2.6.0") if rate == "6e-4" else plan
        start += MINUTE


def main(folder: Path) -> None:
    now = time.time()
    for subnet, name, workloads, extra in [
        (1, "synthetic-research", RESEARCH, []),
        (2, "synthetic-prod", PRODUCTION, showpieces(now)),
    ]:
        cluster = Cluster(name, subnet, random.Random(name))
        head = cluster.start_node(now - DAYS * DAY, 0, is_head=True)
        for plan in [*routine(cluster.rng, workloads, now), *extra]:
            plan.has_logs = plan.start > now - DAY
            Run(cluster, head, plan).play()
        cluster.write(folder, now)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

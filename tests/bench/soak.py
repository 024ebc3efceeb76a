"""A fleet of 16,384 GPUs, with readers, a webhook and retention, on a server that is killed.

The kills come in the first half. The second shows whether one process and its database level off.
"""

import collections
import concurrent.futures
import contextlib
import itertools
import os
import sqlite3
import statistics
import time
from pathlib import Path

from tests.bench import instruments
from tests.bench.fleet import CLUSTER, PATIENCE_S, V1, Fleet, Patient
from tests.bench.table import Row, mib, ms, per_second, say, whole
from tests.e2e import harness
from tests.e2e.receiver import Receiver

RUNS, RANKS = 32, 512
FEWEST_MINUTES = 6  # with fewer, retention takes a run's logs before they are counted
KILLS = 5
LEVEL = 1.1
SAMPLE_S = 2
PAGES = (
    f"{V1}/runs?limit=100",
    f"{V1}/summary/actors",
    f"{V1}/tasks?cluster={CLUSTER}&status=FINISHED",
    f"{V1}/insights/failures?group_by=category",
    "/metrics",
)

Sample = collections.namedtuple("Sample", "time memory size cpu_s")


class Subject(contextlib.AbstractContextManager):
    """A server that comes back at the same address."""

    def __init__(self, database, retain_s):
        self.database = Path(database)
        self.options = ["--db", database, "--retain", f"{retain_s:.0f}s", "--lost-after", "0"]
        self.start(0)

    def start(self, port):
        address = ["--listen", f"127.0.0.1:{port}", "--webhook-allow", "127.0.0.1"]
        self.server = harness.Server(["serve", *self.options, *address], self.database.parent)
        self.server.wait_until_ready()

    def kill(self):
        self.server.kill()
        self.start(self.server.address[1])

    def sample(self):
        pid = self.server.process.pid
        ticks = sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15]))
        memory, size = instruments.memory_of(pid, "status", "VmRSS"), self.database.stat().st_size
        return Sample(time.monotonic(), memory, size, ticks / os.sysconf("SC_CLK_TCK"))

    def __exit__(self, *_):
        self.server.stop()


def keep_reading(fleet):
    server, pages = Patient(fleet.url), itertools.cycle(PAGES)
    while not fleet.is_over.wait(0.1):
        server.ask(next(pages))
    return server.times


def watch(subject, seconds, tasks):
    started, samples = time.monotonic(), []
    kills = [seconds / 2 * number / (KILLS + 1) for number in range(1, KILLS + 1)]
    while (elapsed := time.monotonic() - started) < seconds:
        if kills and elapsed > kills[0]:
            say(f"killing the server, at {kills.pop(0):.0f} s")
            subject.kill()
        samples.append(subject.sample())
        for failed in concurrent.futures.wait(tasks, SAMPLE_S, "FIRST_EXCEPTION").done:
            failed.result()
    return samples


def level_rows(samples):
    """Of the second half, the last half against the first."""
    before, last = samples[len(samples) // 2 : len(samples) * 3 // 4], samples[-len(samples) // 4 :]
    for what, field in (("Memory", "memory"), ("The database", "size")):
        now, then = (statistics.median(getattr(s, field) for s in part) for part in (last, before))
        figures = f"{mib(now)} against {mib(then)}"
        yield Row(
            f"{what} in the last quarter, against the third", figures, now / then, None, LEVEL
        )
    cores = (last[-1].cpu_s - before[0].cpu_s) / (last[-1].time - before[0].time)
    yield Row("Cores that the server used", f"{cores:.2f}", cores)


def size_rows(database):
    with contextlib.closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True)) as reader:
        used = dict(
            reader.execute("SELECT name GLOB 'chunks*', sum(pgsize) FROM dbstat GROUP BY 1")
        )
        (text,) = reader.execute("SELECT sum(size) FROM logs").fetchone()
        (ranks,) = reader.execute("SELECT count(*) FROM workers").fetchone()
    figures = f"{mib(used[True])} against {mib(text)}"
    yield Row("Logs and points as stored, against the logs' text", figures, used[True] / text)
    figures = f"{mib(used[False])} for {whole(ranks)}"
    yield Row("KiB of records for each rank of an attempt", figures, used[False] / ranks / 1024)


def told_of(receiver, runs):
    """How many of them the webhook has heard of, once it has had time to."""

    def told():
        return len(runs & {request.json()["data"]["id"] for request in list(receiver.requests)})

    deadline = time.monotonic() + PATIENCE_S
    while told() < len(runs) and time.monotonic() < deadline:
        time.sleep(1)
    return told()


def measure_soak(engine, minutes):
    seconds, database = minutes * 60, engine.new_database()
    with Subject(database, seconds / 8) as subject, Receiver() as receiver:
        subject.server.post(f"{V1}/webhooks", {"url": receiver.url, "events": ["run.ended"]}, 201)
        fleet = Fleet(subject.server.url, RUNS, RANKS, seconds / 5)
        with concurrent.futures.ThreadPoolExecutor(RUNS + 1) as pool:
            reader = pool.submit(keep_reading, fleet)
            trainers = [pool.submit(fleet.keep_training, place) for place in range(RUNS)]
            try:
                samples = watch(subject, seconds, [reader, *trainers])
                sizes = list(size_rows(database))
            finally:
                fleet.is_over.set()
        writes = [each for trainer in trainers for each in trainer.result()]
        runs = {run for run, _ in fleet.ended}
        told = told_of(receiver, runs)
    instruments.run("check", "--db", database)

    sent = sum((counts for _, counts in fleet.ended), collections.Counter())
    rates = (f"{per_second(sent[name] / seconds)} {name}" for name in ("events", "lines", "points"))
    yield Row("MiB of logs a second", ", ".join(rates), sent["text"] / seconds / 2**20)
    figures = f"{whole(sent['found'])} of {whole(sent['acknowledged'])}"
    what = f"Records, lines and points that were there after {KILLS} kills"
    yield Row(what, figures, sent["found"] / sent["acknowledged"], at_least=1)
    yield Row("Ends that the webhook heard of", f"{told} of {len(runs)}", told / len(runs), 1)
    yield from level_rows(samples)
    yield from sizes
    for what, times in (("a write", writes), ("a page", reader.result())):
        slow, usual = instruments.p99(times), statistics.median(times)
        yield Row(
            f"p99 of {what}, against its median", f"{ms(slow)} against {ms(usual)}", slow / usual
        )

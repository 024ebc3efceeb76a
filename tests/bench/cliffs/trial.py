"""What a case works with, and what it yields."""

import contextlib
import json
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from tests.bench import instruments
from tests.bench.instruments import Client
from tests.bench.table import duration, mib
from tests.e2e import events, harness

# The most that a cost may grow by at 10×, and a cost so small that its growth is noise.
FLAT, LINEAR = 2, 15
NEGLIGIBLE_S = 0.02
LONGEST_WAIT_S = 1


class Failure(Exception):
    """Its few words take the place of a figure."""


@dataclass
class Figure:
    what: str
    value: float | str  # or why there is none
    show: Callable = duration
    growth: float | None = None
    at_most: float | None = None
    at_least: float | None = None

    def target(self):
        if self.growth:
            return f"ratio ≤ {self.growth}"
        if self.at_least:
            return f"≥ {self.show(self.at_least)}"
        return f"≤ {self.show(self.at_most)}" if self.at_most else ""

    def is_met(self, small, large):
        if self.growth:
            return large <= small * self.growth or (self.show is duration and large < NEGLIGIBLE_S)
        return (self.at_least or 0) <= large <= (self.at_most or large)


@dataclass
class Trial:
    folder: Path
    database: str
    spare_database: str

    def serve(self, *options, database=None):
        """It ends with the case. It infers at once, and nothing from the age of the events."""
        usual = ["--listen", "127.0.0.1:0", "--lost-after", "0", "--grace", "0"]
        server = harness.Server(
            ["serve", "--db", database or self.database, *usual, *options], self.folder
        )
        server.wait_until_ready()
        return server

    def load(self, lines, *options, cluster=events.CLUSTER):
        file = self.folder / "events.jsonl"
        with file.open("w") as out:
            out.writelines(lines)
        return instruments.run(
            "import", "--db", self.database, "--cluster", cluster, *options, file
        )


def call(client, method, path, body=None):
    """The bytes of the answer, which must be a success."""
    status, answer = client.request(
        method, path, json.dumps(body) if isinstance(body, dict) else body
    )
    if status >= 300:
        raise Failure(f"status {status}")
    return answer


def timed(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def in_parallel(server, clients, requests):
    """Each request is a method, a path and a body."""

    def send(share):
        client = Client(server.url)
        for request in share:
            call(client, *request)

    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(send, (requests[first::clients] for first in range(clients))))


def count_of(server, kind, query=""):
    return Client(server.url).json(f"/api/v1/summary/{kind}?{query}")["total"]


def expect_count(server, kind, wanted, query=""):
    if (found := count_of(server, kind, query)) != wanted:
        raise Failure(f"{found:,} {kind} stored")


def await_count(server, kind, wanted, query=""):
    """For as long as the case may take."""
    while count_of(server, kind, query) < wanted:
        time.sleep(0.1)


def cpu_seconds(server):
    """Of its present threads, to the nanosecond."""
    threads = Path(f"/proc/{server.process.pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def cpu_seconds_when_idle(server):
    """Waits until work that outlasts its request is done too."""
    before = -1
    while (now := cpu_seconds(server)) - before > 0.001:
        before = now
        time.sleep(0.3)
    return now


def cpu_cost(server, *request):
    before = cpu_seconds_when_idle(server)
    call(Client(server.url), *request)
    return cpu_seconds_when_idle(server) - before


def peak_memory(server, **target):
    peak = instruments.memory_of(server.process.pid, "status", "VmHWM")
    return Figure("The server's peak memory", peak, mib, **target)


@contextlib.contextmanager
def bystanders(server):
    """Writes to another cluster and asks /readyz meanwhile. The list gets the longest waits."""
    figures, is_over = [], threading.Event()

    def keep_asking(what, method, path, body_of):
        client, waits = Client(server.url), []
        try:
            while not waits or not is_over.wait(0.02):
                waits.append(timed(call, client, method, path, body_of(len(waits))))
        except Failure as failure:
            return Figure(what, str(failure), at_most=LONGEST_WAIT_S)
        return Figure(what, max(waits), at_most=LONGEST_WAIT_S)

    writes = ("POST", "/api/v1/events?cluster=other", lambda n: events.lines([events.actor(n)]))
    with ThreadPoolExecutor() as pool:
        asking = [
            pool.submit(keep_asking, "Longest wait of another cluster's write", *writes),
            pool.submit(keep_asking, "Longest wait of `/readyz`", "GET", "/readyz", lambda _: None),
        ]
        try:
            yield figures
        finally:
            is_over.set()
        figures += [each.result() for each in asking]

"""Events over HTTP, and what they do to readers."""

import concurrent.futures
import contextlib
import itertools
import multiprocessing
import tempfile
import time
from pathlib import Path

from tests.bench import history, instruments
from tests.bench.instruments import Client
from tests.bench.stock import CACHE, files_of
from tests.bench.table import Row, ms, per_second

BATCH = 100
CLIENTS = 10
PAGE = "/api/v1/runs?limit=100"
PAGING_S = 5


def post_session(url, session):
    """As a cluster does: it waits for each batch to be durable before it sends the next."""
    client, count = Client(url), 0
    for path in files_of([session]):
        with path.open("rb") as file:
            while batch := b"".join(itertools.islice(file, BATCH)):
                count += client.send(session.name, batch)
    return count


def batched_rate(url, sessions):
    started = time.perf_counter()
    with concurrent.futures.ThreadPoolExecutor(CLIENTS) as pool:
        count = sum(pool.map(post_session, itertools.repeat(url), sessions))
    return count / (time.perf_counter() - started)


def single_rate(url, sessions, clients):
    script = Path(__file__).with_name("post_lines.lua")
    with tempfile.NamedTemporaryFile() as events:
        for path in files_of(sessions):
            events.write(path.read_bytes())
        events.flush()
        target = f"{url}/api/v1/events?cluster=from-{clients}-clients"
        return instruments.request_rate(target, clients, script, events.name)


def page_times(url):
    client, times = Client(url), []
    deadline = time.monotonic() + PAGING_S
    while time.monotonic() < deadline:
        times.append(client.time(PAGE))
    return times


@contextlib.contextmanager
def ingesting(url, sessions):
    """From another process, so that its threads do not hold up the one that is timed."""
    process = multiprocessing.Process(target=batched_rate, args=(url, sessions))
    process.start()
    try:
        yield
        if not process.is_alive():
            raise RuntimeError("the ingest ended before the measurement did")
    finally:
        process.terminate()
        process.join()


def measure_alone(engine):
    """Returns the rate in batches, and the rows that compare the engine only with itself."""
    sessions = engine.small.sessions
    older = history.sessions(len(sessions) + CLIENTS, CACHE)[:CLIENTS]
    with instruments.serving(engine.new_database()) as server:
        rate = batched_rate(server.url, sessions)
        one, many = (single_rate(server.url, older[:2], clients) for clients in (1, 64))
        idle = instruments.p99(page_times(server.url))
        with ingesting(server.url, older):
            busy = instruments.p99(page_times(server.url))
    return rate, [
        Row(
            f"{engine.label}Single events from 64 clients, against one",
            f"{per_second(many)} against {per_second(one)}",
            many / one,
            at_least=3,
        ),
        Row(
            f"{engine.label}p99 of a page under full ingest, against idle",
            f"{ms(busy)} against {ms(idle)}",
            busy / idle,
            at_most=10,
        ),
    ]


def measure_ingest(sqlite, postgres=None):
    yardstick = sqlite.small.imported.rate
    for engine, against, target in ((sqlite, "import", 0.7), (postgres, "SQLite", 0.4)):
        if engine:
            rate, rows = measure_alone(engine)
            what = f"{engine.label}HTTP ingest in batches of {BATCH}, against {against}"
            figures = f"{per_second(rate)} against {per_second(yardstick)}"
            yield from (Row(what, figures, rate / yardstick, at_least=target), *rows)
            yardstick = rate

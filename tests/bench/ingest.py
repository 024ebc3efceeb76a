"""Events over HTTP, and what they do to readers."""

import concurrent.futures
import contextlib
import itertools
import multiprocessing
import tempfile
import threading
import time
from pathlib import Path

from tests.bench import history, instruments
from tests.bench.instruments import Client
from tests.bench.stock import CACHE, files_of
from tests.bench.table import Row, ms, per_second

BATCH = 100
CLUSTERS = 10
MANY_CLIENTS = 64
PAGE = "/api/v1/runs?limit=100"
PAGING_S = 5
BUSY_RUN = "busy"
BULK = 1000


def batches_of(sessions):
    for path in files_of(sessions):
        with path.open("rb") as file:
            while batch := b"".join(itertools.islice(file, BATCH)):
                yield path.parent.name, batch


def rate_of(url, sources):
    """A client for each source of batches. It sends one when the one before is durable."""

    def post_all(batches):
        client = Client(url)
        return sum(client.send(*batch) for batch in batches)

    started = time.perf_counter()
    with concurrent.futures.ThreadPoolExecutor(len(sources)) as pool:
        return sum(pool.map(post_all, sources)) / (time.perf_counter() - started)


def rate_of_clusters(url, sessions):
    sources = [batches_of(sessions[i::CLUSTERS]) for i in range(min(CLUSTERS, len(sessions)))]
    return rate_of(url, sources)


def rate_of_many_clients(url, sessions):
    batches, lock = batches_of(sessions), threading.Lock()

    def take():
        with lock:
            return next(batches, None)

    return rate_of(url, [iter(take, None) for _ in range(MANY_CLIENTS)])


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


def keep_posting(url, path, bodies):
    client = Client(url)
    for body in bodies:
        client.fetch(f"/api/v1/runs/{BUSY_RUN}/{path}", body.encode())


def post_lines(url):
    lines = (f"INFO step {step} loss {1 / step:.6f}\n" for step in itertools.count(1))
    keep_posting(url, "lines", iter(lambda: "".join(itertools.islice(lines, BULK)), None))


def post_points(url):
    points = (f'{{"step":{n},"metrics":{{"loss":{1 / n}}}}}\n' for n in itertools.count(1))
    keep_posting(url, "metrics", iter(lambda: "".join(itertools.islice(points, BULK)), None))


@contextlib.contextmanager
def ingesting(server, sessions):
    """Events, lines and points, each as fast as they are taken. They come from other processes, so
    that their threads do not hold up the one that is timed."""
    server.post("/api/v1/runs", {"id": BUSY_RUN}, status=201)
    processes = [
        multiprocessing.Process(target=post, args=(server.url, *more))
        for post, *more in ((rate_of_clusters, sessions), (post_lines,), (post_points,))
    ]
    for process in processes:
        process.start()
    try:
        yield
        if not all(process.is_alive() for process in processes):
            raise RuntimeError("the ingest ended before the measurement did")
    finally:
        for process in processes:
            process.terminate()
            process.join()


def measure_batches(engine, yardsticks, against, target):
    """Yields rows, and returns the rates."""
    sessions, rates = engine.small.sessions, []
    ways = {
        f"{min(CLUSTERS, len(sessions))} clusters with a client each": rate_of_clusters,
        f"{MANY_CLIENTS} clients": rate_of_many_clients,
    }
    for (senders, measure), yardstick in zip(ways.items(), yardsticks, strict=True):
        with instruments.serving(engine.new_database()) as server:
            rate = measure(server.url, sessions)
        rates.append(rate)
        what = f"{engine.label}Batches of {BATCH} from {senders}, against {against}"
        figures = f"{per_second(rate)} against {per_second(yardstick)}"
        yield Row(what, figures, rate / yardstick, at_least=target)
    return rates


def measure_contention(engine):
    sessions = history.sessions(CLUSTERS + 1, CACHE)
    database = engine.new_database()
    instruments.run("import", "--db", database, sessions.pop())
    with instruments.serving(database) as server:
        one, many = (single_rate(server.url, sessions[:2], count) for count in (1, MANY_CLIENTS))
        idle = instruments.p99(page_times(server.url))
        with ingesting(server, sessions):
            busy = instruments.p99(page_times(server.url))
    what = f"{engine.label}Single events from {MANY_CLIENTS} clients, against one"
    yield Row(what, f"{per_second(many)} against {per_second(one)}", many / one, at_least=3)
    what = (
        f"{engine.label}p99 of a page under full ingest of events, logs and metrics, against idle"
    )
    yield Row(what, f"{ms(busy)} against {ms(idle)}", busy / idle, at_most=5)


def measure_ingest(sqlite, postgres=None):
    rates = yield from measure_batches(sqlite, [sqlite.small.imported.rate] * 2, "import", 0.7)
    yield from measure_contention(sqlite)
    if postgres:
        yield from measure_batches(postgres, rates, "SQLite", 0.4)
        yield from measure_contention(postgres)

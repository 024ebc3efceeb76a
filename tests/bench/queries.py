"""Reads: how they grow with the history, and how many a second."""

import contextlib
import signal
import statistics
import subprocess
import time
from datetime import UTC, datetime, timedelta

from tests.bench import history, instruments
from tests.bench.instruments import Client
from tests.bench.table import Row, ms, per_second, say
from tests.e2e import harness

V1 = "/api/v1"
OPEN = "status=initializing,scheduling,running,restarting,resizing"
ROUNDS = 41
SLOW_ROUNDS = 5
PATIENCE_S = 1


def before_the_end(days):
    return f"{datetime.fromtimestamp(history.END // 10**9, UTC) - timedelta(days):%Y-%m-%d}"


def deep_page(client, kind):
    """Half way down the list."""
    path, after = f"{V1}/{kind}?fields=id&limit=1000", ""
    for _ in range(max(client.json(f"{V1}/summary/{kind}")["total"] // 2000, 1)):
        after = client.json(f"{path}&after={after}")["next"] or after
    return f"{V1}/{kind}?after={after}"


def requests(client, clusters):
    """By group. Each has a name, which is its path unless that differs between the sizes."""
    # The oldest cluster is the hardest to find from the top of an index.
    oldest = client.json(f"{V1}/clusters/{history.cluster_id(clusters - 1)}")["id"]
    (run,) = client.json(f"{V1}/runs?cluster={oldest}&restarts=1&limit=1")["items"]
    (node,) = client.json(f"{V1}/nodes?cluster={oldest}&limit=1")["items"]
    day, week = before_the_end(1), before_the_end(7)
    groups = {
        "First page": ["runs", "jobs", "actors", "tasks", "workers"],
        "Filtered page": [
            "runs?status=ERRORED",
            "runs?status=FINISHED,ERRORED",
            "runs?cluster={cluster}",
            "runs?cluster={cluster}&status=ERRORED",
            "runs?name=bert-1&limit=50",
            f"runs?since={week}",
            f"runs?since={day}&status=ERRORED",
            "runs?q=bert",
            "jobs?status=FAILED",
            "actors?cluster={cluster}",
            "actors?status=ALIVE",
            "actors?class_name=RayTrainWorker",
            "actors?cluster={cluster}&status=DEAD",
            "actors?cluster={cluster}&class_name=RayTrainWorker",
            "actors?cluster={cluster}&job_id={job}",
            "actors?node_id={node}",
            "tasks?cluster={cluster}",
            "tasks?status=FAILED",
            "tasks?status=FINISHED,FAILED",
            "tasks?func_or_class_name=RayTrainWorker.execute",
            "tasks?cluster={cluster}&status=FAILED",
            "tasks?cluster={cluster}&job_id={job}",
        ],
        "Sorted page": [
            "runs?sort=start_time",
            "runs?sort=-end_time",
            "runs?sort=name",
            "runs?sort=-duration_s",
            "runs?sort=-gpu_hours",
            "actors?sort=start_time",
            "actors?sort=id",
            "actors?cluster={cluster}&sort=-duration_s",
            "tasks?cluster={cluster}&sort=-duration_s",
        ],
        "A run in full": ["runs/{run}"],
        "Summary": [
            "summary/runs",
            "summary/actors",
            "summary/tasks",
            "summary/runs?cluster={cluster}",
            "summary/actors?cluster={cluster}",
            "summary/tasks?cluster={cluster}",
            "summary/actors?cluster={cluster}&job_id={job}",
            "summary/tasks?cluster={cluster}&job_id={job}",
        ],
        "The dashboard's overview": [
            f"runs?{OPEN}&limit=8",
            f"runs?status=errored,aborted&since={week}&sort=-end_time&limit=6",
            f"summary/runs?{OPEN}&group_by=status",
            f"insights/usage?group_by=day&start_time.gte={week}",
            f"insights/failures?group_by=cause&since={week}",
            "clusters?limit=8",
            "clusters?status=active&limit=8",
        ],
    }
    ids = {"cluster": oldest, "run": run["id"], "job": run["job_id"], "node": node["id"]}
    found = {
        group: {name: f"{V1}/{name.format(**ids)}" for name in names}
        for group, names in groups.items()
    }
    found["Deep page"] = {f"{kind}?after=…": deep_page(client, kind) for kind in ("runs", "actors")}
    found["Metrics"] = {"/metrics": "/metrics"}
    return found


def median_times(clients, paths):
    """They take turns, so that a change in the machine's speed touches each alike."""
    rounds, started = [], time.monotonic()
    while len(rounds) < (ROUNDS if time.monotonic() - started < PATIENCE_S else SLOW_ROUNDS):
        rounds.append([client.time(path) for client, path in zip(clients, paths, strict=True)])
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def time_to_ready(database):
    command = [harness.binary(), "serve", "--db", database, "--listen", "127.0.0.1:0"]
    started = time.perf_counter()
    with subprocess.Popen(command, env=harness.environment(), stderr=subprocess.PIPE) as server:
        try:
            url = next(line.split()[-1] for line in server.stderr if b"listening on" in line)
            Client(url.decode()).fetch("/readyz")
            return time.perf_counter() - started
        finally:
            server.send_signal(signal.SIGTERM)


def growth_row(engine, what, times):
    """The request that grows most speaks for its group."""
    name, (small, large) = max(times.items(), key=lambda item: item[1][1] / item[1][0])
    figures = f"{ms(large)} against {ms(small)}"
    if len(times) > 1:
        figures += f" for the worst of {len(times)}, `{name}`"
    return Row(f"{engine.label}{what} at {engine.times}×", figures, large / small, at_most=2)


def measure_growth(engine):
    sizes = (engine.small, engine.large)
    databases = [size.imported.database for size in sizes]
    with contextlib.ExitStack() as stack:
        clients = [Client(stack.enter_context(instruments.serving(db)).url) for db in databases]
        small, large = (requests(c, s.clusters) for c, s in zip(clients, sizes, strict=True))
        for group, paths in small.items():
            times = {
                name: median_times(clients, (paths[name], large[group][name])) for name in paths
            }
            for name, pair in times.items():
                say(f"{ms(pair[0]):>10} {ms(pair[1]):>10}  {name}")
            yield growth_row(engine, group, times)
    starts = [[time_to_ready(database) for database in databases] for _ in range(9)]
    medians = [statistics.median(times) for times in zip(*starts, strict=True)]
    yield growth_row(engine, "Start to ready", {"": medians})


def measure_queries(engine):
    if engine.large:
        yield from measure_growth(engine)
    with instruments.serving(engine.small.imported.database) as server:
        (actor,) = server.get(f"{V1}/actors", status="DEAD", limit=1)["items"]
        health = instruments.request_rate(f"{server.url}/healthz", 64)
        rate = instruments.request_rate(f"{server.url}{V1}/actors/{actor['id']}", 64)
    figures = f"{per_second(rate)} against {per_second(health)}"
    what = f"{engine.label}Getting one actor, against `/healthz`"
    yield Row(what, figures, rate / health, at_least=None if engine.label else 0.4)

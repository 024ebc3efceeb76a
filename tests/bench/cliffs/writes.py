"""Writes to records that are large, old or have many others that rest on them."""

import statistics
import time

from tests.bench.cliffs.shapes import GPUS_PER_NODE, START, Shapes
from tests.bench.cliffs.trial import (
    FLAT,
    LINEAR,
    Figure,
    await_count,
    bystanders,
    call,
    cpu_cost,
    expect_count,
    in_parallel,
    peak_memory,
    timed,
)
from tests.bench.history import END
from tests.bench.instruments import Client
from tests.bench.ray_events import MILLISECOND, SECOND
from tests.bench.table import mib, rounded
from tests.e2e.events import CLUSTER

RUN = "/api/v1/runs/r"
CLIENTS = 8


def new_run(server):
    client = Client(server.url)
    call(client, "POST", "/api/v1/runs", {"id": "r", "name": "r"})
    return client


def labelling(step, run=RUN):
    return "PATCH", run, {"labels": {"step": str(step)}}


def ranks(trial, count):
    server = trial.serve()
    call(new_run(server), "POST", f"{RUN}/attempts", {"id": "a"})
    patches = [("PATCH", "/api/v1/attempts/a", {"workers": [x]}) for x in Shapes().ranks(count)]
    seconds = timed(in_parallel, server, CLIENTS, patches)
    expect_count(server, "workers", count)
    yield Figure(f"Each registers itself, over {CLIENTS} connections", seconds, growth=LINEAR)


def reply(trial, count, attempts=4, per_request=4096):
    server, workers = trial.serve(), Shapes().ranks(count)
    client = new_run(server)
    for attempt in map(str, range(attempts)):
        call(client, "POST", f"{RUN}/attempts", {"id": attempt})
        for first in range(0, count, per_request):
            some = {"workers": workers[first : first + per_request]}
            call(client, "PATCH", f"/api/v1/attempts/{attempt}", some)
    expect_count(server, "workers", attempts * count)
    server.stop()

    server = trial.serve()  # whose peak is that of the one write
    with bystanders(server) as waits:
        started = time.perf_counter()
        answer = call(Client(server.url), *labelling(0))
        seconds = time.perf_counter() - started
    yield Figure(f"Labelling a run with {attempts} such attempts", seconds, growth=LINEAR)
    yield Figure("Its reply", len(answer), mib)
    yield peak_memory(server, growth=LINEAR)
    yield waits[0]


def labels(trial, count, timed_ones=41):
    server = trial.serve()
    new_run(server)
    done = 0

    def time_at(number):
        """The median of the writes up to that one."""
        nonlocal done
        first = max(number - timed_ones, done)
        in_parallel(server, CLIENTS, [labelling(step) for step in range(done, first)])
        client, done = Client(server.url), first + timed_ones
        return statistics.median(timed(call, client, *labelling(n)) for n in range(first, done))

    yield Figure("The 100th `PATCH` of a run's label", early := time_at(100))
    yield Figure("The last", late := time_at(count))
    yield Figure("The last, against the 100th", late / early, rounded, at_most=2)


def node_death(trial, count):
    shapes = Shapes()
    node = shapes.new_node(1)

    def history():
        yield shapes.line("NODE", START, node.data())
        for number in range(count):
            workers = [shapes.new_actor(node, 1000 + rank) for rank in range(GPUS_PER_NODE)]
            error = "ValueError: loss is NaN" if number % 4 == 0 else None
            yield from shapes.run_with(workers, START + number * SECOND, error)

    trial.load(history())
    server = trial.serve()
    dead = node.data() | {"state": "DEAD", "end_time_ms": str(END // MILLISECOND)}
    dead["death_info"] = {"reason": "UNEXPECTED_TERMINATION"}
    cost = cpu_cost(
        server, "POST", f"/api/v1/events?cluster={CLUSTER}", shapes.line("NODE", END, dead)
    )
    expect_count(server, "nodes", 1, "status=DEAD")
    yield Figure("CPU time of the death of the node that they once ran on", cost, growth=FLAT)


def ended_label(trial, count):
    shapes = Shapes()
    trial.load([*shapes.job_with(count, are_open=True), *shapes.run_with([])], "--ended")
    server = trial.serve()
    (run,) = server.records("runs")
    cost = cpu_cost(server, *labelling(0, f"/api/v1/runs/{run['id']}"))
    expect_count(server, "tasks", count, "status=FAILED")
    yield Figure("CPU time of labelling a run of their ended cluster", cost, growth=FLAT)


def end_cluster(trial, count):
    trial.load(Shapes().job_with(count, are_open=True))
    server = trial.serve()

    def end():
        call(Client(server.url), "POST", f"/api/v1/clusters/{CLUSTER}/end")
        await_count(server, "tasks", count, "status=FAILED")

    with bystanders(server) as waits:
        seconds = timed(end)
    yield Figure("Ending their cluster, until all have failed", seconds, growth=LINEAR)
    yield from waits

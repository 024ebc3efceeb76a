"""Reads of very many records."""

import itertools

from tests.bench.cliffs.shapes import START, Shapes
from tests.bench.cliffs.trial import LINEAR, Failure, Figure, call, timed
from tests.bench.instruments import Client
from tests.bench.ray_events import SECOND
from tests.e2e import events

LIFETIMES = 10


def reading(server, what, path):
    """The better of two."""
    try:
        seconds = min(timed(call, Client(server.url), "GET", path) for _ in range(2))
    except Failure as failure:
        seconds = str(failure)
    return Figure(what, seconds, growth=LINEAR)


def ray_tasks(trial, count):
    shapes = Shapes()
    trial.load(shapes.job_with(count, are_open=False))
    server = trial.serve()
    yield reading(server, "Ray's summary by lineage", "/api/v0/tasks/summarize?summary_by=lineage")
    yield reading(server, "Ray's `/jobs/ID`", f"/jobs/{shapes.job.id.hex()}")


def ray_actors(trial, count):
    shapes = Shapes()
    actors = (shapes.new_actor(shapes.node, pid, START + pid * 10**8) for pid in range(count))
    lines = (shapes.line("ACTOR", actor.start, actor.data("DEAD")) for actor in actors)
    trial.load(itertools.chain(shapes.job_with(0, are_open=False), lines))
    server = trial.serve()
    yield reading(server, "Ray's `/nodes/ID`", f"/nodes/{shapes.node.id.hex()}")
    yield reading(server, "Ray's `/jobs/ID`", f"/jobs/{shapes.job.id.hex()}")


def usage(trial, count):
    shapes = Shapes()
    for lifetime in range(LIFETIMES):
        starts = (START + number * SECOND // 10 for number in range(lifetime, count, LIFETIMES))
        lines = (
            shapes.line("TRAIN_RUN", end, shapes.new_run(start).data("FINISHED", None, end))
            for start in starts
            for end in [start + 60 * SECOND]
        )
        trial.load(lines, "--name", "prod", cluster=f"session_{lifetime}")
    what = f"`insights/usage?cluster=NAME`, of {LIFETIMES} lifetimes"
    yield reading(trial.serve(), what, "/api/v1/insights/usage?cluster=prod")


def listener(trial, count, per_actor=20, per_request=10_000):
    restarts = [
        events.actor(n // per_actor, ("ALIVE", "RESTARTING")[n % 2], events.TIME + n % per_actor)
        for n in range(count)
    ]
    bodies = [events.lines(restarts[n : n + per_request]) for n in range(0, count, per_request)]
    server = trial.serve()
    client, connection = Client(server.url), server.connect()
    connection.request("GET", "/api/v1/changes?kind=runs")
    stream = connection.getresponse()
    for body in bodies:
        client.send("busy", body)

    def hear_of_a_run():
        call(client, "POST", "/api/v1/runs", {"name": "r"})
        while not (line := stream.readline()).startswith(b"data:"):
            if not line or line.startswith(b"event: expired"):
                raise Failure("expired")

    what = "A listener to runs hears of one, after those of actors"
    yield Figure(what, timed(hear_of_a_run), at_most=1)

"""Feeds that bring very much at once, or have very much behind them."""

import asyncio
import itertools
import os
import random
import time

from tests.bench import instruments
from tests.bench.cliffs.shapes import START, Shapes, as_array
from tests.bench.cliffs.trial import (
    FLAT,
    LINEAR,
    Figure,
    await_count,
    call,
    cpu_seconds,
    expect_count,
    in_parallel,
    peak_memory,
    timed,
)
from tests.bench.instruments import Client
from tests.bench.ray_events import MILLISECOND, SECOND
from tests.bench.table import per_second, percent, rounded, whole
from tests.e2e import events, harness, log_folder
from tests.e2e.events import CLUSTER
from tests.e2e.mock_dashboard import STATE_LISTS, V2_RUNS, Dashboard

EVENTS = f"/api/v1/events?cluster={CLUSTER}"
SENDERS = 32


def large_attempt(count):
    shapes = Shapes()
    return shapes.run_with(shapes.workers(count))


def attempt_post(trial, count):
    server, lines = trial.serve(), "".join(large_attempt(count))
    seconds = timed(call, Client(server.url), "POST", EVENTS, lines)
    expect_count(server, "workers", count)
    yield Figure("One attempt, by `POST /events`", seconds, growth=LINEAR)


def attempt_import(trial, count):
    cost = trial.load(large_attempt(count))
    expect_count(trial.serve(), "workers", count)
    yield Figure("One attempt, by `import`", cost.seconds, growth=LINEAR)


def dashboard_with_attempt(count):
    ray = Dashboard("train-v2", without=STATE_LISTS)
    run = ray.bodies[V2_RUNS]["train_runs"][0]
    (attempt,) = run["attempts"]
    model = attempt["workers"][0]
    in_rays_form = {"resources": model["resources"]}
    attempt["workers"] = [model | rank | in_rays_form for rank in Shapes().ranks(count)]
    attempt["resources"] = attempt["resources"][:1] * count
    ray.bodies[V2_RUNS]["train_runs"] = [run]
    return ray


def attempt_poll(trial, count):
    ray = dashboard_with_attempt(count)
    seconds = timed(lambda: await_count(trial.serve("--poll", ray.url), "workers", count))
    yield Figure("One attempt, by `serve --poll`", seconds, growth=LINEAR)


def attempt_collect(trial, count):
    ray, server = dashboard_with_attempt(count), trial.serve()
    harness.Process(["collect", "--server", server.url, "--poll", ray.url], trial.folder)
    seconds = timed(await_count, server, "workers", count)
    yield Figure("One attempt, by `collect --poll`", seconds, growth=LINEAR)


def round_trip(trial, count, form, per_request=4096):
    server, workers = trial.serve(), Shapes().ranks(count)
    client, file = Client(server.url), trial.folder / "export"
    call(client, "POST", "/api/v1/runs", {"id": "r", "name": "r", "workers": workers[:1]})
    for first in range(0, count, per_request):
        some = {"workers": workers[first : first + per_request]}
        call(client, "PATCH", "/api/v1/attempts/r", some)
    call(client, "PATCH", "/api/v1/runs/r", {"status": "FINISHED"})

    def export_and_import():
        file.write_bytes(call(client, "GET", f"/api/v1/export?history=true&format={form}"))
        instruments.run("import", "--db", trial.spare_database, file)

    seconds = timed(export_and_import)
    expect_count(trial.serve(database=trial.spare_database), "workers", count, "status=DEAD")
    yield Figure(f"One attempt, exported with `format={form}` and imported", seconds, growth=LINEAR)


def attempt_json(trial, count):
    return round_trip(trial, count, "json")


def attempt_protobuf(trial, count):
    return round_trip(trial, count, "protobuf")


def cut_list(trial, count, route="/api/v0/tasks"):
    """Each job has one task, and all but one job ended a while ago."""
    ray = Dashboard("train-v2", without=set(STATE_LISTS) - {"tasks"})
    jobs = {job["status"]: job for job in ray.bodies["/api/jobs/"]}
    task = next(row for row in ray.rows["tasks"] if row["state"] == "FINISHED" and "events" in row)
    ids = [number.to_bytes(4, "little").hex() for number in range(1, count + 2)]
    ray.bodies["/api/jobs/"] = [
        jobs["RUNNING" if job == ids[-1] else "SUCCEEDED"] | {"job_id": job, "driver_info": None}
        for job in ids
    ]
    ray.rows["tasks"] = [task | {"job_id": job, "task_id": job * 6} for job in ids]
    ray.row_limit = 1
    server = trial.serve("--poll", ray.url, "--poll-interval", "100ms")

    def rounds():
        asked = [request.job for request in ray.requests[:] if request.route == route]
        return [number for number, job in enumerate(asked) if not job]

    while len(starts := rounds()) < 4:
        time.sleep(0.1)
    expect_count(server, "tasks", len(ids))
    what = "Requests in the third poll of a cut list of their tasks"
    yield Figure(what, starts[3] - starts[2], whole, growth=FLAT)


def follow(trial, count, ranks=4, settling_s=5, watching_s=10):
    shapes, end = Shapes(), START + 60 * SECOND
    for number in range(count):
        folder = trial.folder / f"ray/session_2026-01-30_00-00-00_{number:06}_7/logs/export_events"
        folder.mkdir(parents=True)
        head = shapes.new_node(0).data()
        dead = head | {"state": "DEAD", "end_time_ms": str(end // MILLISECOND)}
        for source, moments in {
            "NODE": [(START, head), (end, dead)],
            "ACTOR": [(end, shapes.new_actor(shapes.node, 1).data("DEAD"))],
            "DRIVER_JOB": [(end, shapes.job.driver(end))],
        }.items():
            lines = (shapes.line(source, *moment) for moment in moments)
            (folder / f"event_EXPORT_{source}.log").write_text("".join(lines))
        for rank in range(ranks):
            (folder.parent / log_folder.worker(rank)).write_bytes(log_folder.HEADER)
    for path in (trial.folder / "ray").rglob("*"):
        os.utime(path, ns=(end, end))
    server = trial.serve("--follow", trial.folder / "ray", "--lost-after", "1s")
    await_count(server, "clusters", count, "status=ENDED")
    while len(server.records("logs", fields="id")) < count * ranks:
        time.sleep(2)
    time.sleep(settling_s)
    before = cpu_seconds(server)
    time.sleep(watching_s)
    share = (cpu_seconds(server) - before) / watching_s
    yield Figure("Share of a core, to follow them once finished", share, percent, at_most=0.05)


def brief_task(number):
    """Each state is a report, so this takes much memory for its size."""
    times = {str(state): str(START + state) for state in (1, 2, 5, 8, 11)}
    task = {"task_id": events.base64_id(f"{number:048x}"), "attempt_number": 0}
    job = {"job_id": events.base64_id(events.JOB_ID)}
    return events.event("EXPORT_TASK", task | job | {"state_updates": {"state_ts_ns": times}})


def body(trial, kibibytes):
    count = (kibibytes << 10) // len(events.lines([brief_task(0)])) + 1
    server, lines = trial.serve(), events.lines(map(brief_task, range(count)))
    seconds = timed(call, Client(server.url), "POST", EVENTS, lines)
    expect_count(server, "tasks", count)
    yield Figure("One body of tasks' events", seconds, growth=LINEAR)
    yield peak_memory(server)


async def push_as_ray_does(address, batch):
    """It gives an exchange 3 s, and tries again for ever."""
    head = f"POST {EVENTS} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(batch)}\r\n\r\n"
    for failures in itertools.count():
        writer = None
        try:
            async with asyncio.timeout(3):
                reader, writer = await asyncio.open_connection(*address)
                writer.writelines([head.encode(), batch])
                if b" 200 " in await reader.readline():
                    return
        except OSError:
            pass
        finally:
            if writer:
                writer.transport.abort()
        await asyncio.sleep(min(0.01 * 2**failures, 5) * random.uniform(0.9, 1.1))


def backlog(trial, count):
    source, pairs = Shapes().pushed(), (count + 1) // 2
    batches = [as_array(itertools.islice(source, 2 * pairs)) for _ in range(SENDERS)]
    server = trial.serve(database=trial.spare_database)
    plain = timed(in_parallel, server, 2, [("POST", EVENTS, batch) for batch in batches])
    server.stop()
    what = f"{SENDERS} such batches, from two patient clients"
    yield Figure(what, SENDERS * 2 * pairs / plain, per_second)

    async def push_all():
        await asyncio.gather(*(push_as_ray_does(server.address, batch) for batch in batches))

    server = trial.serve()
    seconds = timed(asyncio.run, push_all())
    expect_count(server, "tasks", SENDERS * pairs)
    what = f"From {SENDERS} of Ray's senders at once, against that"
    yield Figure(what, plain / seconds, rounded, at_least=0.5)

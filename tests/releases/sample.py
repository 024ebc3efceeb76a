"""A small database with every kind in it, and what a server answers about it."""

import json

from tests.e2e import events, harness
from tests.e2e.harness import FIXTURES, json_lines, quote, recording, timeless, wait_until
from tests.e2e.mock_dashboard import ROUTES, Dashboard

SUMMARISED = (*harness.KINDS, "placement_groups", "processes", "objects")
DETAILED = (*SUMMARISED, "unparsed")
LISTED = (*DETAILED, "feeds", "bookmarks")
LABELLINGS = 300

# Release 0.1.0 had none of these.
EVIDENCE_KINDS = ("logs", "checkpoints", *harness.DATA_KINDS)
CRASHED = "crashed"
OF_THE_CRASH = (f"lines?run_id={CRASHED}&limit=1000", f"series?run_id={CRASHED}")

# A server with these options concludes nothing that was pending, and so changes no record.
PATIENT = ("--grace", "1d", "--lost-after", "1d", "--metrics-window", "20000d")


def fill(case):
    """The default database of a harness.TestCase."""
    failures = next((FIXTURES / "failures").iterdir())
    case.cli("import", "--ended", "--name", "prod", failures, recording("train-v1"))
    case.cli("import", *recording("core").rglob("event_EXPORT_TASK*"))  # they have profiles
    case.cli("import", *recording("train-v2").rglob("event_EXPORT_DATASET*"))
    with Dashboard("core", without=["tasks"]) as ray:
        server = case.serve("--poll", f"core={ray.url}", "--poll-interval", "10ms", "--grace", "0")
        ray.wait_until_polled(ROUTES)
        server.stop()

    case.write(
        f"ray/{events.CLUSTER}/logs/export_events/event_EXPORT_ACTOR.log",
        events.lines([events.actor(1)]),
    )
    server = case.serve("--follow", "followed=ray", *PATIENT)
    wait_until(lambda: server.records("bookmarks"), "the bookmark")
    report_runs(server)
    report_a_crash(server)
    server.stop()


def report_runs(server):
    run = {"id": "open", "name": "n", "labels": {"team": "a"}, "run_settings": {"x": 1}}
    server.post("/api/v1/runs", run | {"workers": [{"world_rank": 0}]}, 201)
    server.post("/api/v1/runs", {"id": "labelled", "name": "labelled"}, 201)
    for step in range(LABELLINGS):
        status = {"status": "RESTARTING" if step == 100 else "RUNNING"} if step % 50 == 0 else {}
        server.patch("/api/v1/runs/labelled", {"labels": {"step": str(step)}} | status)
    server.post("/api/v1/runs", {"id": "leased", "name": "leased", "lease_s": 3600}, 201)
    server.post("/api/v1/runs/leased/heartbeat")

    # Only the grace keeps these two open.
    server.post("/api/v1/runs", {"id": "lapsed", "name": "lapsed", "lease_s": 0.1}, 201)
    orphan = [events.run("orphan", controller=2), events.actor(2, "DEAD", events.TIME + 5)]
    unknown = events.event("EXPORT_OF_THE_FUTURE", {})
    server.send_events([*orphan, events.actor(1), unknown], "default")


def report_a_crash(server):
    path = f"/api/v1/runs/{CRASHED}"
    server.post(
        "/api/v1/runs", {"id": CRASHED, "name": CRASHED, "workers": [{"world_rank": 0}]}, 201
    )
    steps = range(1, 201)
    points = [{"step": step, "metrics": {"loss": 1 / step}} for step in steps]
    lines = [*(f"step {step}\n" for step in steps), "Fatal Python error: Segmentation fault\n"]
    server.post(f"{path}/metrics", points)
    server.post(f"{path}/checkpoints", {"step": 100, "path": "/checkpoints/100"}, 201)
    server.post(f"{path}/lines?world_rank=0", "".join(lines).encode())
    server.patch(path, {"status": "ERRORED"})
    wait_until(lambda: server.records("runs", failure_category="segfault"), "the diagnosis")


def path_of(kind, record):
    return f"/api/v1/{kind}/{quote(record['id'])}?cluster={quote(record['cluster'])}"


def answers(server, with_evidence=True):
    """Every record in full, every summary and every transition, each by a name."""
    found = {f"summary of {kind}": server.get(f"/api/v1/summary/{kind}") for kind in SUMMARISED}
    for kind in LISTED + EVIDENCE_KINDS * with_evidence:
        for record in server.records(kind):
            is_detailed = kind in DETAILED + EVIDENCE_KINDS
            full = server.get(path_of(kind, record)) if is_detailed else record
            found[f"{kind} {record['cluster']} {record['id']}"] = timeless(full)
    found |= {path: server.get(f"/api/v1/{path}") for path in OF_THE_CRASH * with_evidence}
    found["export"] = json_lines(server.expect(200, "GET", "/api/v1/export?history=true").body)
    return found


def as_far_as(expected, actual):
    """`actual`, without the members that later versions have added."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        return {key: as_far_as(expected[key], actual[key]) for key in expected if key in actual}
    if isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        return list(map(as_far_as, expected, actual))
    return actual


def without_wording(value):
    """A failure keeps its cause and its culprit, but better rules may quote it differently."""
    if isinstance(value, list):
        return list(map(without_wording, value))
    if not isinstance(value, dict):
        return value
    reworded = ("message", "signature", "evidence") if "cause" in value else ("failure_signature",)
    return {key: without_wording(item) for key, item in value.items() if key not in reworded}


def assert_answers(case, server, expected):
    found, expected = answers(server, OF_THE_CRASH[0] in expected), without_wording(expected)
    case.assertEqual(found.keys() ^ expected.keys(), set())
    for before, now in zip(expected["export"], found["export"], strict=True):
        case.assertEqual(as_far_as(before, now), before)
    case.assert_same_state(as_far_as(expected, found), expected)


def to_json(found):
    return json.dumps(found, indent=0, sort_keys=True).encode()

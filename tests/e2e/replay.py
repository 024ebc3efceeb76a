"""Asks a server each URL that a recorded cluster was asked, and lists how the replies differ."""

import json
import urllib.parse
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property

from tests.e2e.harness import live_answers, pushes, recording
from tests.e2e.mock_dashboard import Dashboard

# Ray's rows, by keys that only they have. Those from "shown_actor" on are the front end's.
KINDS = {
    "task": {"task_id", "func_or_class_name"},
    "actor": {"actor_id", "class_name", "state"},
    "job": {"submission_id", "entrypoint"},
    "node": {"node_id", "is_head_node"},
    "worker": {"worker_id", "is_alive"},
    "run": {"controller_actor_id"},
    "attempt": {"attempt_id"},
    "train_worker": {"world_rank"},
    "shown_actor": {"actorId", "actorClass"},
    "host": {"raylet"},
    "raylet": {"nodeId", "isHeadNode"},
    "process": {"pid", "cmdline"},
}

# What tells the items of a list apart, by the first of these that they have.
IDENTITIES = (
    ("task_id", "attempt_number"),
    ("object_id", "pid", "reference_type"),
    ("submission_id", "job_id"),
    ("actor_id",),
    ("worker_id",),
    ("placement_group_id",),
    ("node_id", "node_ip"),
    ("key", "type"),
)


def feed_by_poll(case, *names):
    """Fills the test's database from the recorded clusters' own answers."""
    dashboards = [case.enterContext(Dashboard(name)) for name in names]
    targets = [f"--poll={dashboard.url}" for dashboard in dashboards]
    server = case.serve(*targets, "--poll-interval", "1s", "--grace", "0")
    with ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(Dashboard.wait_until_polled, dashboards))
    server.stop()


def pushed_events(name):
    return [event for body in pushes(name) for event in json.loads(body)]


def feed_by_events(case, *names):
    """Fills the test's database from the recorded clusters' files and pushes."""
    server = case.serve("--grace", "0")
    for name in names:
        if name.endswith("-push"):
            server.post("/api/v1/events", pushed_events(name))
    server.stop()
    case.cli("import", *map(recording, names))


FEEDS = {"poll": feed_by_poll, "events": feed_by_events}


class Absent:
    def __bool__(self):
        return False

    def __repr__(self):
        return "ABSENT"


ABSENT = Absent()
ORDER = "(order)"


def kind_of(value):
    if not isinstance(value, dict):
        return None
    return next((kind for kind, keys in KINDS.items() if value.keys() >= keys), None)


@dataclass
class Row:
    kind: str | None
    field: str | None  # None: one side lacks the row
    ours: dict
    rays: dict


@dataclass
class Difference:
    recording: str
    feed: str  # "poll" or "events"
    url: str
    path: tuple  # of keys; an item of a list goes by its identity, or else by its index
    ours: object
    rays: object
    parents: tuple = field(repr=False)  # (ours, Ray's) for each step of the path

    @property
    def route(self):
        return urllib.parse.urlsplit(self.url).path

    @property
    def key(self):
        return self.path[-1]

    @cached_property
    def row(self):
        """The innermost of Ray's rows that holds the difference, or that only one side has."""
        for side in (self.ours, self.rays):
            if ABSENT in (self.ours, self.rays) and kind_of(side):
                return Row(kind_of(side), None, self.ours, self.rays)
        for (ours, rays), key in reversed(list(zip(self.parents, self.path, strict=False))):
            if kind_of(ours):
                return Row(kind_of(ours), key, ours, rays)
        return Row(None, None, {}, {})

    def is_in(self, kind, *fields):
        return self.row.kind == kind and self.row.field in fields

    def __str__(self):
        path = ".".join(map(str, self.path))
        return f"{self.url} {path}: {self.ours!r:.200}, but Ray has {self.rays!r:.200}"


def identity(item):
    if not isinstance(item, dict):
        return None
    if "raylet" in item:
        return item["raylet"]["nodeId"]
    if "coreWorkerStats" in item:
        return item["pid"]
    names = next((names for names in IDENTITIES if item.keys() >= set(names)), None)
    return names and "/".join(str(item[name]) for name in names)


def by_identity(items):
    """None unless each item has one. A repeated one gets a prime."""
    keyed = {}
    for item in items:
        if (key := identity(item)) is None:
            return None
        while key in keyed:
            key = f"{key}'"
        keyed[key] = item
    return keyed


def walk(ours, rays, path=(), parents=()):
    """Yields (path, ours, Ray's, parents). 1 differs from 1.0 and from True."""
    if type(ours) is not type(rays) or not isinstance(ours, dict | list):
        if type(ours) is not type(rays) or ours != rays:
            yield path, ours, rays, parents
        return
    parents = (*parents, (ours, rays))
    # Ray's clients print a summary's groups as they come, and look up every other key.
    is_ordered = isinstance(ours, list) or path[-1:] == ("summary",)
    if isinstance(ours, list):
        keyed = by_identity(ours), by_identity(rays)
        ours, rays = (dict(enumerate(ours)), dict(enumerate(rays))) if None in keyed else keyed
    orders = [key for key in ours if key in rays], [key for key in rays if key in ours]
    if is_ordered and orders[0] != orders[1]:
        yield (*path, ORDER), *orders, parents
    for key in ours | rays:
        yield from walk(ours.get(key, ABSENT), rays.get(key, ABSENT), (*path, key), parents)


def differences(server, name, feed):
    prefix = f"/clusters/{recording(name).name}"
    for url, answer in live_answers(name).items():
        reply = server.request("GET", prefix + url)
        ours = reply.status, reply.headers.get_content_type()
        rays = answer["status"], answer["content_type"].partition(";")[0]
        if ours != rays:
            yield Difference(name, feed, url, ("(status)",), ours, rays, ())
        elif ours[1] == "application/json":
            for found in walk(reply.json(), json.loads(answer["body"])):
                yield Difference(name, feed, url, *found)
        elif reply.body.decode() != answer["body"]:
            yield Difference(name, feed, url, ("(text)",), reply.body.decode(), answer["body"], ())

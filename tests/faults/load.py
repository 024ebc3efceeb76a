"""Clients that write, read, export and listen at once, and a ledger of what they were told."""

import contextlib
import http.client
import itertools
import json
import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests.e2e import events, harness

ENDS = {"DEAD", "FINISHED"}

# One wait can take hundreds of writes, as when they must first use up the room in the WAL.
DEADLINE_S = 4 * harness.DEADLINE_S


def facts(kind, record_id, status):
    """What stays true from now on: the record exists, and perhaps it has ended."""
    return {(kind, record_id, state) for state in {"exists", *ENDS & {status}}}


def stored_points(server, cluster):
    """All of a cluster's are on one run, and each value tells its step."""
    series = server.get("/api/v1/series", run_id=f"{cluster}-curve", points="all")["items"]
    points = [(item["name"], point) for item in series for point in item["points"]]
    found = {("points", f"{name} {point['step']}", str(point["value"])) for name, point in points}
    if len(found) != len(points):
        raise AssertionError(f"{cluster}: {len(points) - len(found)} points are stored twice")
    return found


def stored_facts(server, cluster):
    return stored_points(server, cluster) | {
        fact
        for kind in ("actors", "runs", "attempts", "workers")
        for item in server.records(kind, cluster=cluster, fields="id,status")
        for fact in facts(kind, item["id"], item["status"] if kind in ("actors", "runs") else None)
    }


class Ledger:
    """The writes to one cluster, each as the set of facts that it alone makes true."""

    def __init__(self, cluster):
        self.cluster = cluster
        self.numbers, self.steps = itertools.count(), itertools.count()
        self.acknowledged, self.in_doubt = [], []
        self.shown = set()  # to readers

    def verify(self, server):
        """Gives what the server holds, which it may from now on not lose."""
        stored = stored_facts(server, self.cluster)

        def refuse(wrong, what):
            if wrong:
                raise AssertionError(f"{self.cluster}: {len(wrong)} {what}, such as {min(wrong)}")

        refuse(set().union(*self.acknowledged) - stored, "acknowledged facts are lost")
        refuse(self.shown - stored, "facts that readers saw are lost")
        refuse(stored.difference(*self.acknowledged, *self.in_doubt), "facts were never sent")
        for write in self.in_doubt:
            refuse(write & stored and write - stored, "facts of a stored write are missing")
        self.shown |= stored
        return stored


class Refused(Exception):
    """In a way that the test allows."""


class Load(contextlib.AbstractContextManager):
    """Runs while it is entered. It fails at its end if a client had an answer it should not."""

    def __init__(self, server, ledger, seed, refusals=(), padding=100):
        """`refusals` are the statuses allowed beside success; None is a broken connection."""
        self.server, self.ledger, self.padding = server, ledger, padding
        self.refusals, self.refused, self.served = set(refusals), Counter(), Counter()
        self._seeds, self._is_over = random.Random(seed), threading.Event()

    def __enter__(self):
        clients = [self.send_events] * 3 + [
            self.train,
            self.report,
            self.read,
            self.export,
            self.listen,
        ]
        self._pool = ThreadPoolExecutor(len(clients))
        self._clients = [
            self._pool.submit(self._repeat, client, random.Random(self._seeds.random()))
            for client in clients
        ]
        return self

    def __exit__(self, *_):
        self._is_over.set()
        self._pool.shutdown()
        self._raise_failures()

    def _raise_failures(self):
        for client in self._clients:
            if client.done():
                client.result()

    def wait_until(self, condition, what):
        harness.wait_until(lambda: self._raise_failures() or condition(), what, DEADLINE_S)

    def await_writes(self, count):
        for _ in range(0, count, 100):  # the deadline is for a hang, not for the whole amount
            goal = len(self.ledger.acknowledged) + min(count, 100)
            self.wait_until(lambda goal=goal: len(self.ledger.acknowledged) >= goal, "writes")

    def await_clients(self, *names):
        """Until each has been served from start to end."""
        goals = {name: self.served[name] + 2 for name in names}
        self.wait_until(lambda: all(self.served[name] >= goals[name] for name in names), names)

    def _repeat(self, client, choices):
        while not self._is_over.is_set():
            try:
                client(choices)
                self.served[client.__name__] += 1
            except Refused:
                self._is_over.wait(0.01)
            except (ConnectionError, http.client.HTTPException):
                if None not in self.refusals:
                    raise
                self._is_over.wait(0.01)

    def _judge(self, status, read_body):
        if status in self.refusals:
            self.refused[status, harness.strict_json(read_body())["detail"]] += 1
            raise Refused
        if status >= 300:
            raise AssertionError(f"answered {status}: {read_body()!r}\n{self.server.log[-2000:]}")

    def _ask(self, method, path, body=None):
        reply = self.server.request(method, f"/api/v1/{path}", body)
        self._judge(reply.status, lambda: reply.body)
        return reply

    def _write(self, new_facts, *request):
        try:
            reply = self._ask(*request)
        except Exception:
            self.ledger.in_doubt.append(new_facts)
            raise
        self.ledger.acknowledged.append(new_facts)
        return reply.json()

    def send_events(self, choices):
        """Batches that each end the actors of the one before. A class tells its batch's size."""
        living = []
        for _ in range(4):
            born = [next(self.ledger.numbers) for _ in range(choices.randint(1, 40))]
            name = choices.randbytes(choices.randint(0, self.padding) // 2).hex()
            batch = [
                *(events.actor(n, class_name=f"{born[0]}x{len(born)}", name=name) for n in born),
                *(events.actor(n, "DEAD", events.TIME + 1, class_name=None) for n in living),
            ]
            choices.shuffle(batch)
            new_facts = {("actors", events.actor_id(n), "exists") for n in born}
            new_facts |= {("actors", events.actor_id(n), "DEAD") for n in living}
            path = f"events?cluster={self.ledger.cluster}"
            reply = self._write(new_facts, "POST", path, events.lines(batch))
            if reply["accepted"] != len(batch):
                raise AssertionError(f"events were rejected: {reply}")
            living = born

    def train(self, choices):
        """A run of the write API, whose first request makes records of three kinds."""
        run_id = f"{self.ledger.cluster}-{next(self.ledger.numbers)}"
        ranks = range(choices.randint(1, 8))
        run = {"id": run_id, "name": "n", "cluster": self.ledger.cluster}
        run["workers"] = [{"world_rank": rank} for rank in ranks]
        new_facts = {("runs", run_id, "exists"), ("attempts", run_id, "exists")}
        new_facts |= {("workers", f"{run_id}.{rank}", "exists") for rank in ranks}
        self._write(new_facts, "POST", "runs", run)
        end = {"status": "FINISHED"}
        self._write({("runs", run_id, "FINISHED")}, "PATCH", f"runs/{run_id}", end)

    def report(self, choices):
        """Points of two series, which now and then fill a chunk."""
        run_id = f"{self.ledger.cluster}-curve"
        new_run = {("runs", run_id, "exists")}
        if not self.served["report"]:
            self._write(new_run, "POST", "runs", {"id": run_id, "cluster": self.ledger.cluster})
        steps = [next(self.ledger.steps) for _ in range(choices.choice((1, 1, 10, 200)))]
        body = [{"step": n, "metrics": {"loss": n + 0.5, "lr": -n - 0.25}} for n in steps]
        new_facts = {
            ("points", f"{name} {item['step']}", str(value))
            for item in body
            for name, value in item["metrics"].items()
        }
        self._write(new_facts, "POST", f"runs/{run_id}/metrics", body)
        self._is_over.wait(0.01)  # so that its many facts do not slow the ledger

    def read(self, choices):
        kind, cluster = choices.choice(("actors", "runs")), self.ledger.cluster
        page = self._ask("GET", f"{kind}?cluster={cluster}&fields=id,status&sort=-id").json()
        for item in page["items"]:
            self.ledger.shown |= facts(kind, item["id"], item["status"])
        for group in self._ask("GET", f"summary/actors?cluster={cluster}").json()["groups"]:
            if not group["key"].endswith(f"x{group['total']}") or len(group["by_status"]) != 1:
                raise AssertionError(f"a reader saw half of a batch: {group}")

    def export(self, choices):
        if not self.ledger.acknowledged:
            raise Refused  # there is no such cluster yet
        path = f"export?cluster={self.ledger.cluster}&history={choices.choice(('true', 'false'))}"
        body = self._ask("GET", path).body
        if not body.endswith(b"}\n"):
            raise ConnectionAbortedError(f"the export was cut off: {body[-200:]!r}")
        for line in body.splitlines()[-20:]:
            harness.strict_json(line)

    def listen(self, choices):
        with contextlib.closing(self.server.connect()) as connection:
            path = f"/api/v1/changes?kind=actors,runs&cluster={self.ledger.cluster}"
            connection.request("GET", path)
            stream = connection.getresponse()
            self._judge(stream.status, stream.read)
            connection.sock.settimeout(0.5)  # the writers may have stopped
            with contextlib.suppress(TimeoutError):
                for line in itertools.islice(stream, choices.randint(1, 3000)):
                    if line.startswith(b"data: ") and line.endswith(b"}\n"):
                        change = json.loads(line.removeprefix(b"data: "))
                        self.ledger.shown |= facts(change["kind"], change["id"], change["status"])

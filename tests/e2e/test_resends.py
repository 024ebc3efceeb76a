"""Senders that give up and send again, as Ray's do. tests/server/http/resends_test.c has the rules,
and the benchmark's `backlog` the rate."""

import contextlib
import http.client
import itertools
import re
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from tests.e2e import events, harness
from tests.e2e.harness import DEADLINE_S

EVENTS = "/api/v1/events?cluster=c"
RAYS_TIMEOUT_S = 3
NODES = 8
BATCH = 200


def batch_of(node):
    """It is large enough to wait its turn among the large writes."""
    actors = (events.actor(node * BATCH + n) | {"event_id": "e" * 1500} for n in range(BATCH))
    return events.lines(actors)


def try_once(server, body, timeout_s):
    """The receipt, or None."""
    connection = http.client.HTTPConnection(*server.address, timeout=timeout_s)
    with contextlib.closing(connection), contextlib.suppress(TimeoutError):
        connection.request("POST", EVENTS, body)
        response = connection.getresponse()
        return harness.strict_json(response.read()) if response.status == 200 else None
    return None


def push(server, body, timeout_s):
    deadline = time.monotonic() + DEADLINE_S
    for failures in itertools.count():
        if receipt := try_once(server, body, timeout_s):
            return receipt
        if time.monotonic() > deadline:
            break
        time.sleep(min(0.01 * 2**failures, 5))
    raise AssertionError("the batch was never acknowledged")


def events_stored(server):
    """Repeats included."""
    text = server.expect(200, "GET", "/metrics").body.decode()
    return int(re.search(r"^runledger_events_accepted_total (\d+)", text, re.M)[1])


class Resends(harness.TestCase):
    @contextlib.contextmanager
    def writer_held(self):
        with contextlib.closing(sqlite3.connect(self.folder / "runledger.db", DEADLINE_S)) as db:
            db.execute("BEGIN IMMEDIATE")
            yield

    def test_a_backlog_larger_than_the_queue_drains(self):
        server = self.serve("--max-queue", "2MiB")
        with ThreadPoolExecutor(NODES) as pool:
            pushes = [pool.submit(push, server, batch_of(n), RAYS_TIMEOUT_S) for n in range(NODES)]
        self.assertEqual([each.result()["accepted"] for each in pushes], [BATCH] * NODES)
        self.assertEqual(server.get("/api/v1/summary/actors")["total"], NODES * BATCH)

    @harness.sqlite_only
    def test_a_batch_is_stored_once_however_often_its_sender_gives_up(self):
        server = self.serve()
        have_given_up = threading.Barrier(NODES + 1, timeout=DEADLINE_S)

        def send(node):
            body = batch_of(node)
            receipts = [try_once(server, body, timeout_s=0.05) for _ in range(4)]
            have_given_up.wait()
            return [*receipts, push(server, body, DEADLINE_S)["accepted"]]

        with ThreadPoolExecutor(NODES) as pool:
            with self.writer_held():
                outcomes = pool.map(send, range(NODES))
                have_given_up.wait()
            self.assertEqual(list(outcomes), [[None] * 4 + [BATCH]] * NODES)
        self.assertEqual(events_stored(server), NODES * BATCH)

    @harness.sqlite_only
    def test_a_late_resend_gets_the_receipt_unless_its_cluster_was_deleted_since(self):
        server = self.serve()
        bodies = [events.lines([events.actor(number)]) for number in (1, 2)]
        with self.writer_held():
            for body in bodies:
                self.assertIsNone(try_once(server, body, timeout_s=0.1))
        harness.wait_until(lambda: events_stored(server) == 2, "both to be stored")
        self.assertEqual(server.post(EVENTS, bodies[0])["accepted"], 1)
        self.assertEqual(events_stored(server), 2)

        server.expect(200, "DELETE", "/api/v1/clusters/c?forget=true")
        server.post(EVENTS, bodies[1])
        self.assertEqual([a["id"] for a in server.records("actors")], [events.actor_id(2)])

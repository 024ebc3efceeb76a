"""The stream of changes and the waits, over sockets. tests/store/query/change_log_test.c has what
is logged, and tests/server/http/long_poll_test.c who is woken."""

import contextlib
import http.client
import os
import random
import resource
import socket
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

from tests.e2e import events, harness
from tests.e2e.events import JOB_ID, TIME
from tests.e2e.harness import DEADLINE_S, strict_json, wait_until

CHANGES = "/api/v1/changes"
LOG_SIZE = 200_000


class Client:
    """Sends a request at once, and reads the answer when asked to."""

    def __init__(self, server, path, headers=None, buffer_size=None):
        self.socket = socket.socket()
        self.socket.settimeout(DEADLINE_S)
        if buffer_size:
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, buffer_size)
        self.socket.connect(server.address)
        lines = [f"{name}: {value}\r\n" for name, value in (headers or {}).items()]
        self.socket.sendall(f"GET {path} HTTP/1.1\r\nHost: x\r\n{''.join(lines)}\r\n".encode())
        self.response = http.client.HTTPResponse(self.socket)
        self.last_id = None

    def close(self):
        self.response.close()
        self.socket.close()

    def answer(self):
        self.response.begin()
        return self.response.status, strict_json(self.response.read())

    def next_block(self):
        """The fields up to an empty line. None at the end of the stream."""
        fields = {}
        while (line := self.response.readline().decode()) != "\n":
            if not line:
                return None
            name, _, value = line.removesuffix("\n").partition(": ")
            fields[name] = value
        self.last_id = int(fields["id"]) if "id" in fields else self.last_id
        return fields

    def next_change(self):
        deadline = time.monotonic() + DEADLINE_S
        while "data" not in (block := self.next_block()):
            if time.monotonic() > deadline:
                raise AssertionError("only heartbeats came")
        return strict_json(block["data"].encode())

    def take(self, count, *keys):
        changes = [self.next_change() for _ in range(count)]
        return [" ".join(change[key] for key in keys) for change in changes]


def driver(submission=None, end=None):
    data = {"job_id": events.base64_id(JOB_ID), "start_time": str(TIME * 1000)}
    if submission:
        data["config"] = {"metadata": {"job_submission_id": submission}}
    if end:
        data |= {"is_dead": True, "end_time": str(end * 1000)}
    return events.event("EXPORT_DRIVER_JOB", data, end or TIME)


def count_of(server, what):
    return len(os.listdir(f"/proc/{server.process.pid}/{what}"))


class TestCase(harness.TestCase):
    def ask(self, server, path, **options):
        return self.enterContext(contextlib.closing(Client(server, path, **options)))

    def listen(self, server, query="", **options):
        client = self.ask(server, f"{CHANGES}?{query}", **options)
        client.response.begin()
        self.assertEqual(client.response.status, 200)
        self.assertIn("id", client.next_block())
        return client

    def wait_for(self, server, *records):
        """Clients that wait for records such as "runs/r", and have had time to look once."""
        clients = [self.ask(server, f"/api/v1/{record}/wait?timeout=1h") for record in records]
        server.expect(408, "GET", f"/api/v1/{records[-1]}/wait?timeout=50ms")
        return clients

    def assert_ends(self, client, record_id, status):
        code, record = client.answer()
        self.assertEqual((code, record.get("id"), record["status"]), (200, record_id, status))
        return record


class Stream(TestCase):
    def test_it_starts_now_and_describes_each_change(self):
        server = self.serve()
        run_id = 'two\n\nlines: "é"'
        server.send_events([events.run(run_id)], "c")
        client = self.listen(server)
        self.assertEqual(client.response.headers["Content-Type"], "text/event-stream")
        before = time.time_ns()
        server.send_events([events.run(run_id, "ERRORED", TIME + 1)], "c")
        change = client.next_change()
        self.assertTrue(before <= harness.nanoseconds(change.pop("time")) <= time.time_ns())
        self.assertEqual(
            change,
            {"kind": "runs", "cluster": "c", "id": run_id}
            | {"status": "ERRORED", "previous_status": "RUNNING", "inferred": False},
        )

    def test_removals_are_told_only_to_those_who_ask(self):
        server = self.serve()
        server.send_events([events.run("gone", "FINISHED")], "c")
        asking, plain = (self.listen(server, f"kind=runs{more}") for more in ("&removals=true", ""))
        server.expect(200, "DELETE", "/api/v1/clusters/c")
        while "data" not in (block := asking.next_block()):
            pass
        self.assertEqual(block, {"event": "removed", "data": '{"kind":"runs"}'})
        server.post("/api/v1/runs", {"id": "next"}, 201)
        self.assertEqual(plain.take(1, "id"), ["next"])

    def test_a_run_that_stalls_and_recovers_gives_a_change_for_each(self):
        server = self.serve("--stall-after", "100ms")
        server.post("/api/v1/runs", {"id": "r"}, status=201)
        client = self.listen(server, "kind=runs")
        for ahead, is_stalled in ((0, True), (DEADLINE_S, False)):
            point = {"step": 1, "time": time.time() + ahead, "metrics": {"loss": 1}}
            server.post("/api/v1/runs/r/metrics", point)
            change = client.next_change()
            self.assertEqual((change["status"], change["stalled"]), ("RUNNING", is_stalled))

    def test_concurrent_writers_give_every_listener_one_order(self):
        server = self.serve()
        live = self.listen(server, "kind=runs")
        statuses = ["INITIALIZING", "SCHEDULING", "RUNNING", "FINISHED"]

        def write(number):
            for step, status in enumerate(statuses):
                server.send_events([events.run(f"r{number}", status, TIME + step)], "c")

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(write, range(12)))
        seen = live.take(48, "id", "status")
        self.assertEqual(self.listen(server, "kind=runs&after=0").take(48, "id", "status"), seen)
        for number in range(12):
            own = [change for change in seen if change.startswith(f"r{number} ")]
            self.assertEqual(own, [f"r{number} {status}" for status in statuses])

    def test_filters_by_kind_and_by_cluster_id_or_name(self):
        server = self.serve()
        expected = {
            "kind=runs": ["c1 runs", "c2 runs", "c3 runs"],
            "kind=jobs,runs&cluster=c2": ["c2 runs", "c2 jobs"],
            "kind=actors&cluster=prod": ["c3 actors"],
            "kind=clusters&cluster=c1,prod": ["c1 clusters", "c3 clusters"],
        }
        clients = {query: self.listen(server, query) for query in expected}
        batch = [events.run("r"), events.submission("s"), events.actor(1)]
        for cluster in "c1", "c2", "c3&cluster_name=prod":
            server.post(f"/api/v1/events?cluster={cluster}", batch)
        for query, changes in expected.items():
            self.assertEqual(clients[query].take(len(changes), "cluster", "kind"), changes, query)

    def test_last_event_id_resumes_across_a_restart_and_overrides_the_url(self):
        server = self.serve()
        client = self.listen(server, "kind=runs")
        server.send_events([events.run("a"), events.run("b")], "c")
        self.assertEqual(client.take(1, "id"), ["a"])
        server.kill()
        server = self.serve()
        server.send_events([events.run("c")], "c")
        client = self.listen(server, "kind=runs&after=0", headers={"Last-Event-ID": client.last_id})
        server.send_events([events.run("d")], "c")
        self.assertEqual(client.take(3, "id"), ["b", "c", "d"])

    def test_bad_requests_are_refused_before_the_stream(self):
        server = self.serve()
        for query in "kind=run", "kind=feeds", "kind=", "after=-1", "after=x", "status=running":
            server.expect(400, "GET", f"{CHANGES}?{query}")
        server.expect(400, "GET", CHANGES, headers={"Last-Event-ID": "1.5"})
        for cursor in 1, 2**63 - 1:
            reply = server.expect(410, "GET", CHANGES, headers={"Last-Event-ID": cursor})
            self.assertIn("not from this database", reply.json()["detail"])
        self.assertEqual(server.expect(200, "HEAD", CHANGES).body, b"")

    def serve_a_full_log(self):
        self.cli("import", "--cluster", "c", "-", stdin=events.lines([events.run("r")]))
        with contextlib.closing(sqlite3.connect(self.folder / "runledger.db")) as db, db:
            db.execute(
                "WITH RECURSIVE n(i) AS (SELECT max(serial) + 1 FROM changes"
                "  UNION ALL SELECT i + 1 FROM n WHERE i < ?)"
                "INSERT INTO changes SELECT i, 'actors', (SELECT min(cluster) FROM changes),"
                "  printf('%0200d', i), 'ALIVE', NULL, 0, 1, NULL FROM n",
                (LOG_SIZE,),
            )
        return self.serve()

    @harness.sqlite_only
    def test_a_stalled_reader_harms_nobody_and_is_told_what_it_lost(self):
        server = self.serve_a_full_log()
        stalled = [self.listen(server, "after=0", buffer_size=4096) for _ in range(20)]
        healthy = self.listen(server, "kind=runs&after=2")
        (waiter,) = self.wait_for(server, "runs/r")
        # No socket holds 40,000 of those changes, so this prunes some that were not yet sent.
        many = [
            events.actor(1, ("ALIVE", "RESTARTING")[step % 2], TIME + step) | {"cluster": f"c{i}"}
            for i in range(400)
            for step in range(100)
        ]
        server.send_events([events.run("r", "FINISHED", TIME + 1)], "c")
        self.assertEqual(healthy.take(1, "id", "status"), ["r FINISHED"])
        self.assert_ends(waiter, "r", "FINISHED")
        server.send_events(many, "c")

        self.assertIn("pruned", server.expect(410, "GET", f"{CHANGES}?after=0").json()["detail"])
        slow = stalled[0]
        slow.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 20)
        count = 0
        while "event" not in (block := slow.next_block()):
            count += "data" in block
            self.assertEqual(slow.last_id, count)
        self.assertEqual(block["event"], "expired")
        self.assertIn("pruned", block["data"])
        self.assertIsNone(slow.next_block())


class Wait(TestCase):
    def test_a_run_is_answered_in_full_at_its_end_and_not_before(self):
        server = self.serve()
        server.send_events([events.run("r", "SCHEDULING"), events.run("other")], "c")
        (client,) = self.wait_for(server, "runs/r")
        server.send_events([events.run("other", "FINISHED", TIME + 1)], "c")
        server.send_events([events.run("r", "RUNNING", TIME + 1)], "c")
        server.send_events([events.run("r", "FINISHED", TIME + 1)], "namesake")
        server.expect(408, "GET", "/api/v1/runs/r/wait?cluster=c&timeout=0.05")
        server.send_events([events.run("r", "ERRORED", TIME + 2)], "c")
        run = self.assert_ends(client, "r", "ERRORED")
        self.assertEqual(run, server.record("runs", "r", cluster="c"))
        self.assertEqual(run, server.get("/api/v1/runs/r/wait", cluster="c", timeout=0))
        server.expect(409, "GET", "/api/v1/runs/r/wait")

    def test_an_inferred_end_answers_too(self):
        server = self.serve("--grace", "100ms")
        server.send_events([events.run("r")], "c")
        (client,) = self.wait_for(server, "runs/r")
        server.send_events([events.actor(1, "DEAD", TIME + 5)], "c")
        run = self.assert_ends(client, "r", "ABORTED")
        self.assertEqual(run["inferred"]["reason"], "controller_died")

    def test_a_job_is_waited_for_by_either_id(self):
        server = self.serve()
        server.send_events([events.submission("s"), driver("s")], "c")
        clients = self.wait_for(server, "jobs/s", f"jobs/{JOB_ID}")
        server.send_events([events.submission("s", "FAILED", TIME + 9)], "c")
        for client in clients:
            self.assert_ends(client, "s", "FAILED")

    def test_a_lone_driver_ends_its_job(self):
        server = self.serve()
        server.send_events([driver()], "c")
        (client,) = self.wait_for(server, f"jobs/{JOB_ID}")
        server.send_events([driver(end=TIME + 5)], "c")
        self.assert_ends(client, JOB_ID, "ENDED")

    def test_a_wait_follows_a_driver_into_its_submission(self):
        server = self.serve()
        server.send_events([driver()], "c")
        (client,) = self.wait_for(server, f"jobs/{JOB_ID}")
        ends = [driver("s", TIME + 5), events.submission("s", "SUCCEEDED", TIME + 5)]
        server.send_events(ends, "c")
        self.assert_ends(client, "s", "SUCCEEDED")

    def test_curl_tells_an_end_from_a_timeout_and_from_no_such_run(self):
        server = self.serve()
        server.send_events([events.run("open"), events.run("failed", "ERRORED")], "c")

        def curl(run_id):
            url = f"{server.url}/api/v1/runs/{run_id}/wait?timeout=0.3"
            command = ["curl", "-sf", "-o", "run.json", "-w", "%{http_code}", url]
            done = subprocess.run(
                command, cwd=self.folder, env=harness.environment(), capture_output=True
            )
            return done.returncode, done.stdout

        started = time.monotonic()
        self.assertEqual(curl("open"), (22, b"408"))
        self.assertGreaterEqual(time.monotonic() - started, 0.3)
        self.assertEqual(curl("missing"), (22, b"404"))
        self.assertEqual(curl("failed"), (0, b"200"))

    def test_bad_timeouts_are_refused(self):
        server = self.serve()
        server.send_events([events.run("r")], "c")
        for timeout in "", "-1", "soon", "25h", "1e3", "nan", "5m5":
            server.expect(400, "GET", f"/api/v1/runs/r/wait?timeout={timeout}")
        reply = server.expect(408, "GET", "/api/v1/runs/r/wait?timeout=0")
        self.assertEqual(reply.json()["detail"], "run 'r' is still RUNNING")

    def test_no_wake_up_is_lost_when_waits_race_with_ends(self):
        server = self.serve()
        dice = random.Random(6)
        delays = [dice.uniform(-0.004, 0.004) for _ in range(200)]
        server.send_events([events.run(f"r{i}") for i in range(len(delays))], "c")

        def race(number):
            end = events.lines([events.run(f"r{number}", "FINISHED", TIME + 1)])
            with contextlib.closing(server.connect()) as ender:
                ender.putrequest("POST", "/api/v1/events?cluster=c")
                ender.putheader("Content-Length", len(end))
                ender.endheaders(end if delays[number] < 0 else None)
                time.sleep(max(-delays[number], 0))
                client = Client(server, f"/api/v1/runs/r{number}/wait?timeout=1h")
                with contextlib.closing(client):
                    if delays[number] >= 0:
                        time.sleep(delays[number])
                        ender.send(end)
                    self.assertEqual(ender.getresponse().status, 200)
                    self.assert_ends(client, f"r{number}", "FINISHED")

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(race, range(len(delays))))


class Crowds(TestCase):
    def test_a_thousand_waits_and_streams_cost_no_thread(self):
        limits = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(limits[0], 2048), limits[1]))
        self.addCleanup(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
        server = self.serve()
        names = [f"r{i}" for i in range(1000)]
        server.send_events([events.run(name) for name in names], "c")
        threads = count_of(server, "task")
        waiters = self.wait_for(server, *(f"runs/{name}" for name in names))
        streams = [self.listen(server, "kind=jobs") for _ in range(500)]
        self.assertGreater(count_of(server, "fd"), 1500)
        self.assertEqual(count_of(server, "task"), threads)

        ends = [events.run(name, "FINISHED", TIME + 1) for name in names]
        server.send_events([*ends, events.submission("s")], "c")
        for name, client in zip(names, waiters, strict=True):
            self.assert_ends(client, name, "FINISHED")
        for client in streams:
            self.assertEqual(client.take(1, "id"), ["s"])

    def test_clients_that_vanish_are_let_go_and_the_rest_are_served(self):
        server = self.serve()
        server.send_events([events.run("r", "SCHEDULING")], "c")
        staying, *leaving = self.wait_for(server, *["runs/r"] * 101)
        leaving += [self.listen(server) for _ in range(100)]
        for client in leaving:
            client.close()
        server.send_events([events.run("r", "RUNNING", TIME + 1)], "c")
        wait_until(lambda: count_of(server, "fd") < 100, "their connections to be closed")
        server.send_events([events.run("r", "FINISHED", TIME + 2)], "c")
        self.assert_ends(staying, "r", "FINISHED")

    def test_sigterm_ends_streams_cleanly_and_tells_waits_to_retry(self):
        server = self.serve()
        server.send_events([events.run("r")], "c")
        waiters = self.wait_for(server, *["runs/r"] * 20)
        streams = [self.listen(server) for _ in range(20)]
        server.stop()
        for client in waiters:
            self.assertEqual(client.answer()[0], 503)
            self.assertIn("Retry-After", client.response.headers)
        for client in streams:
            self.assertNotIn(b"data", client.response.read())  # it raises if the end is missing

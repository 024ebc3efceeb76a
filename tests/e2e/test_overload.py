"""More than the server can take: it refuses the rest, keeps its memory, and stays healthy."""

import contextlib
import gzip
import re
import select
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.e2e import events, harness

MIB = 1 << 20
EVENTS = "/api/v1/events?cluster=c"


def upload_head(size):
    return f"POST {EVENTS} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {size}\r\n\r\n".encode()


def get_head(path):
    return f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()


def is_hung_up(client):
    poll = select.poll()
    poll.register(client, select.POLLRDHUP)
    return bool(poll.poll(0))


def count_sockets(server):
    count = 0
    for descriptor in Path(f"/proc/{server.process.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            count += descriptor.readlink().name.startswith("socket:")
    return count


def count_replies(server):
    metrics = server.expect(200, "GET", "/metrics").body.decode()
    return int(re.search(r'duration_seconds_count{.*"/api/v1/events".*} (\d+)', metrics)[1])


class Case(harness.TestCase):
    def dial(self, server, data=b""):
        client = self.enterContext(socket.create_connection(server.address, harness.DEADLINE_S))
        client.sendall(data)
        return client

    def begin_upload(self, server):
        """Returns once the server has taken up the request, and waits for its body."""
        client = self.dial(server, upload_head(1)[:-2] + b"Expect: 100-continue\r\n\r\n")
        self.assertIn(b" 100 ", client.recv(4096))
        return client

    def assert_busy(self, reply, option):
        self.assertEqual((reply.status, reply.headers["Retry-After"]), (503, "1"))
        self.assertIn(option, reply.json()["detail"])

    def await_status(self, status, server, *request):
        def ask():
            reply = server.request(*request)
            return reply if reply.status == status else None

        return harness.wait_until(ask, f"{status} for {request[:2]}")

    @contextlib.contextmanager
    def health_watched(self, server):
        is_over = threading.Event()

        def watch():
            server.get("/healthz")
            while not is_over.wait(0.02):
                server.get("/healthz")

        with ThreadPoolExecutor(1) as pool:
            watcher = pool.submit(watch)
            try:
                yield
            finally:
                is_over.set()
            watcher.result()


class Connections(Case):
    def test_beyond_the_cap_only_probes_are_served(self):
        server = self.serve("--max-connections", 4)
        uploads = [self.begin_upload(server) for _ in range(4)]
        refusal = server.request("GET", "/api/v1/runs")
        self.assert_busy(refusal, "--max-connections")
        self.assertEqual(refusal.headers["Connection"].lower(), "close")
        for _ in range(600):  # more silent clients than the server has sockets for
            self.dial(server)
        server.get("/healthz")
        server.get("/readyz")

        for upload in uploads:
            upload.sendall(b"\n")
            self.assertIn(b" 200 ", upload.recv(4096))
            upload.close()
        self.await_status(200, server, "GET", "/api/v1/runs")

    def test_streams_and_waits_get_half_of_the_connections(self):
        server = self.serve("--max-connections", 8)
        server.post("/api/v1/runs", {"id": "r", "name": "n"}, 201)
        streams = [self.dial(server, get_head("/api/v1/changes")) for _ in range(4)]
        for stream in streams:
            self.assertIn(b" 200 ", stream.recv(4096))
        for path in ("/api/v1/changes", "/api/v1/runs/r/wait"):
            self.assert_busy(server.request("GET", path), "half of --max-connections")

        streams[0].close()
        server.post("/api/v1/runs/r/abort", {})
        self.await_status(200, server, "GET", "/api/v1/runs/r/wait")


class SlowClients(Case):
    """tests/server/http/connections_test.c has how much time each client gets."""

    def test_those_that_trickle_or_say_nothing_are_cut_off_but_not_a_stream_or_a_wait(self):
        server = self.serve("--client-timeout", "1s")
        server.post("/api/v1/runs", {"id": "r", "name": "n"}, 201)
        stream = self.dial(server, get_head("/api/v1/changes"))
        wait = self.dial(server, get_head("/api/v1/runs/r/wait"))
        silent = self.dial(server)
        tricklers = [
            self.dial(server, start)
            for start in (b"GET /", b"GET / HTTP/1.1\r\nName: ", upload_head(MIB))
        ]

        def trickle():
            for client in tricklers:
                with contextlib.suppress(ConnectionError):
                    client.send(b"a")
            return all(map(is_hung_up, (silent, *tricklers)))

        harness.wait_until(trickle, "the server to hang up")
        server.post("/api/v1/runs/r/abort", {})
        self.assertIn(b" 200 ", wait.recv(4096))
        with stream.makefile("rb") as lines:
            self.assertTrue(any(b"ABORTED" in line for line in lines))

    def test_one_that_does_not_read_is_cut_off(self):
        server = self.serve("--client-timeout", "1s")
        client = self.dial(server, get_head("/api/v1/openapi.json") * 400)
        self.assertIn(b" 200 ", client.recv(100))
        # The end of the connection would reach this client only after what it has not read.
        harness.wait_until(lambda: count_sockets(server) == 1, "only the listener to be left")


class Queries(Case):
    def test_one_that_runs_out_of_time_names_the_option_and_harms_no_other(self):
        server = self.serve()
        server.send_events([events.actor(n, name="a" * 500) for n in range(2500)], "c")
        search = "/api/v1/actors?q=" + "a" * 60 + "b"
        self.assertEqual(server.get(search)["items"], [])
        server.stop()

        server = self.serve("--query-timeout", "1ms")
        reply = server.expect(503, "GET", search)
        self.assertIn("--query-timeout", reply.json()["detail"])
        self.assertIsNone(reply.headers["Retry-After"])
        server.send_events([events.actor(n, "DEAD") for n in range(500)], "c")
        self.await_status(200, server, "GET", f"/api/v1/actors/{events.actor_id(1)}")


class Writes(Case):
    def fill_queue(self, server):
        """Leaves 1 KiB of a queue of 1 MiB. Returns the client that holds the rest."""
        hog = self.dial(server, upload_head(MIB) + b"\n" * (MIB - 1024))
        # These are refused by their headers, or else wait for a body, and so take no room.
        head = upload_head(1025)[:-2] + b"Expect: 100-continue\r\n\r\n"

        def is_full():
            with self.dial(server, head) as client:
                return b" 503 " in client.recv(4096)

        harness.wait_until(is_full, "the queue to fill")
        return hog

    def test_a_full_queue_refuses_writes_until_there_is_room(self):
        server = self.serve("--max-queue", "1MiB")
        body = events.lines(map(events.actor, range(20)))
        hog = self.fill_queue(server)
        self.assert_busy(server.request("POST", EVENTS, body), "--max-queue")
        self.assert_busy(server.request("POST", EVENTS, iter([body])), "--max-queue")
        self.assertEqual(server.records("actors"), [])
        hog.sendall(b"\n")
        hog.close()
        self.await_status(200, server, "POST", EVENTS, body)

    def test_import_waits_for_room(self):
        server = self.serve("--max-queue", "1MiB")
        file = self.write("events.jsonl", events.lines(map(events.actor, range(20))))
        hog = self.fill_queue(server)
        refusals = count_replies(server)
        importer = self.start("import", "--server", server.url, "--cluster=c", file)
        harness.wait_until(lambda: count_replies(server) > refusals, "it to be refused")
        hog.close()
        self.assertEqual(importer.wait(), 0, importer.log)
        self.assertEqual(len(server.records("actors")), 20)

    def test_a_body_that_could_never_fit_is_not_told_to_come_back(self):
        reply = self.serve("--max-queue", "1MiB").expect(413, "POST", EVENTS, b"\n" * 2 * MIB)
        self.assertIn("--max-queue", reply.json()["detail"])


class Memory(Case):
    def setUp(self):
        super().setUp()
        self.is_sanitized = re.search(rb"__[at]san_init", Path(harness.binary()).read_bytes())
        self.queue = 2 * MIB if self.is_sanitized else 16 * MIB
        self.server = self.serve("--max-queue", self.queue, "--max-body", 4 * self.queue)
        self.at_rest = self.peak()

    def peak(self):
        status = Path(f"/proc/{self.server.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) << 10

    def post_at_once(self, bodies):
        with self.health_watched(self.server), ThreadPoolExecutor(len(bodies)) as pool:
            return list(pool.map(lambda body: self.server.request("POST", EVENTS, body), bodies))

    def assert_bounded(self):
        if self.is_sanitized:
            self.skipTest("all but the peak of memory was checked: a sanitizer inflates that")
        self.assertLess(self.peak() - self.at_rest, 5 * self.queue)

    def test_many_large_bodies_at_once(self):
        padding = (b" " * 1023 + b"\n") * (self.queue // 1600)
        replies = self.post_at_once(
            [iter([padding, events.lines([events.actor(n)])]) for n in range(32)]
        )
        stored = {events.actor_id(n) for n, reply in enumerate(replies) if reply.status == 200}
        self.assertLessEqual({reply.status for reply in replies}, {200, 503})
        self.assertTrue(stored)
        self.assertEqual({actor["id"] for actor in self.server.records("actors")}, stored)
        self.assert_bounded()

    def test_gzip_bombs(self):
        blanks = gzip.compress(b" " * MIB) * 1024
        actor = events.lines([events.actor(1, name="n" * 2000)])
        actors = gzip.compress(actor * (3 * self.queue // len(actor)))  # within --max-body
        replies = self.post_at_once([blanks, actors, actors])
        self.assertLessEqual({reply.status for reply in replies}, {413, 503})
        self.assertIn(b"--max-queue", self.server.expect(413, "POST", EVENTS, actors).body)
        self.assertEqual(self.server.records("actors"), [])
        self.assert_bounded()

"""Whatever was acknowledged survives, however the server is stopped."""

import http.client
import itertools
import random
import resource
import signal
import socket
import struct
from concurrent.futures import ThreadPoolExecutor

from tests.e2e import events, harness
from tests.e2e.events import lines

SEED = 20260131
SENDERS = 4


class Shutdown(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.random = random.Random(SEED)
        self.numbers = itertools.count()
        self.acknowledged, self.unanswered = [], []

    def send_until_stopped(self, server, seed):
        sizes = random.Random(seed)
        while True:
            numbers = [next(self.numbers) for _ in range(sizes.randint(1, 40))]
            batch = {events.actor_id(number) for number in numbers}
            try:
                body = lines(map(events.actor, numbers))
                reply = server.request("POST", "/api/v1/events?cluster=c", body)
            except (OSError, http.client.HTTPException):
                reply = None
            if not reply or reply.status == 503:
                self.unanswered.append(batch)
                return
            self.assertEqual((reply.status, reply.json()["accepted"]), (200, len(batch)))
            self.acknowledged.append(batch)

    def stop_during_ingest(self, how):
        server = self.serve()
        goal = len(self.acknowledged) + self.random.randint(1, 30)
        with ThreadPoolExecutor(SENDERS) as pool:
            senders = [
                pool.submit(self.send_until_stopped, server, self.random.random())
                for _ in range(SENDERS)
            ]
            try:
                harness.wait_until(lambda: len(self.acknowledged) >= goal, "acknowledgements")
            finally:
                server.stop(how)
        for sender in senders:
            sender.result()

    def assert_nothing_is_lost(self):
        server = self.serve()
        stored = {actor["id"] for actor in server.records("actors", fields="id")}
        self.assertEqual(set().union(*self.acknowledged) - stored, set())
        for batch in self.unanswered:
            self.assertIn(len(batch & stored), (0, len(batch)), "half of a batch was stored")
        self.assertEqual(server.get("/api/v1/summary/actors")["total"], len(stored))

    def test_kill_during_ingest_loses_nothing_acknowledged(self):
        for _ in range(8):
            self.stop_during_ingest(signal.SIGKILL)
        self.assert_nothing_is_lost()

    def test_a_signal_during_ingest_stops_it_cleanly(self):
        for how in (signal.SIGTERM, signal.SIGINT, signal.SIGTERM):
            self.stop_during_ingest(how)
        self.assert_nothing_is_lost()

    def test_a_write_that_fails_is_not_acknowledged_and_writing_resumes(self):
        server = self.serve()
        limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (1 << 20, limits[1]))
        for number in range(100):
            batch = [events.actor(number, name="x" * 30_000)]
            reply = server.request("POST", "/api/v1/events?cluster=c", batch)
            if reply.status != 200:
                break
            self.acknowledged.append({events.actor_id(number)})
        self.assertGreaterEqual(reply.status, 500)
        self.assertEqual(server.request("GET", "/readyz").status, 503)
        self.assertEqual(len(server.records("actors")), len(self.acknowledged))

        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)
        server.send_events(batch, "c")
        self.acknowledged.append({events.actor_id(number)})
        self.assertEqual(server.request("GET", "/readyz").status, 200)
        server.kill()
        self.assert_nothing_is_lost()

    def test_a_clean_stop_leaves_the_database_in_one_file(self):
        server = self.serve()
        server.send_events([events.actor(1)], "c")
        self.assertEqual(len(server.records("actors")), 1)
        idle = server.connect()
        self.addCleanup(idle.close)
        idle.connect()
        server.stop()
        self.assertRegex(server.log, r"stopping on SIGTERM\n.*stopped\n\Z")
        self.write("copy.db", (self.folder / "runledger.db").read_bytes())
        self.assertEqual(len(self.serve("--db", "copy.db").records("actors")), 1)

    def begin_stop(self, server):
        def refuses_connections():
            with socket.socket() as probe:
                return probe.connect_ex(server.address) != 0

        server.process.terminate()
        harness.wait_until(refuses_connections, "the listener to close")

    def test_an_upload_under_way_is_finished(self):
        server = self.serve()
        body = lines([events.actor(1)])
        connection = self.enterContext(socket.create_connection(server.address, harness.DEADLINE_S))
        connection.sendall(
            b"POST /api/v1/events?cluster=c HTTP/1.1\r\n"
            b"Expect: 100-continue\r\nContent-Length: %d\r\n\r\n" % len(body)
        )
        self.assertIn(b"100 Continue", connection.recv(25, socket.MSG_WAITALL))
        self.begin_stop(server)
        connection.sendall(body)
        self.assertEqual(connection.recv(12, socket.MSG_WAITALL), b"HTTP/1.1 200")
        self.assertEqual(server.wait(), 0)
        self.assertEqual(len(self.serve().records("actors")), 1)

    def serve_large_export(self):
        """Far more than the sockets' buffers hold, so that it is under way until it is read."""
        server = self.serve()
        server.send_events([events.actor(n, repr_name="x" * 100_000) for n in range(100)], "c")
        return server

    def begin_export(self, server):
        connection = server.connect()
        self.addCleanup(connection.close)
        connection.connect()
        connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 256 << 10)
        connection.request("GET", "/api/v1/export?kind=actors")
        return connection, connection.getresponse()

    def test_an_export_under_way_is_finished(self):
        server = self.serve_large_export()
        _, reading = self.begin_export(server)
        self.begin_stop(server)
        self.assertEqual(reading.read().count(b"\n"), 100)
        self.assertEqual(server.wait(), 0)

    def test_clients_that_leave_an_export_disturb_nothing(self):
        server = self.serve_large_export()
        for _ in range(10):
            connection, response = self.begin_export(server)
            response.read(self.random.randint(1, 1 << 20))
            reset = struct.pack("ii", 1, 0)
            connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, reset)
            connection.close()
        server.send_events([events.actor(100)], "c")
        self.assertEqual(server.get("/api/v1/summary/actors")["total"], 101)

"""What only a real socket shows."""

import gzip
import http.client
import socket
import subprocess

from tests.e2e import events, harness
from tests.e2e.events import lines

EVENTS = "/api/v1/events?cluster=c"
MAX_BODY = 64 << 10


def actors(count):
    return lines(events.actor(number) for number in range(count))


class Http(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.server = self.serve("--max-body", MAX_BODY)

    def actor_count(self):
        return self.server.get("/api/v1/summary/actors")["total"]

    def send(self, data):
        connection = socket.create_connection(self.server.address, harness.DEADLINE_S)
        self.enterContext(connection).sendall(data)
        return connection

    def send_head(self, *headers):
        return self.send("\r\n".join((f"POST {EVENTS} HTTP/1.1", *headers, "", "")).encode())

    def read_to_end(self, connection):
        with connection.makefile("rb") as stream:
            return stream.read()

    def assert_problem(self, reply, status, detail):
        self.assertEqual(reply.status, status)
        self.assertEqual(reply.headers["Content-Type"], "application/problem+json")
        self.assertIn(detail, reply.json()["detail"])

    def test_a_url_with_thousands_of_parameters_is_refused_and_not_left_hanging(self):
        reply = self.serve("--db", "own.db").expect(400, "GET", "/api/v1/runs?" + "a=1&" * 5000)
        self.assertIn("at most 300 parameters", reply.json()["detail"])

    def test_a_target_may_be_a_whole_url_whose_host_then_counts(self):
        self.server.post(self.server.url + EVENTS, actors(2))
        self.assertEqual(self.server.get(f"{self.server.url}/api/v1/summary/actors")["total"], 2)
        target = "http://elsewhere.example/api/v1/runs"  # sent to our own server all the same
        reply = self.server.request("GET", target, headers={"Host": "localhost"})
        self.assert_problem(reply, 403, "elsewhere.example")

    def test_probes_answer(self):
        for path in ("/healthz", "/readyz"):
            self.assertEqual(self.server.request("GET", path).status, 200)

    def test_a_body_may_be_compressed_and_chunked(self):
        packed = gzip.compress(actors(50))
        chunks = (packed[at : at + 7] for at in range(0, len(packed), 7))
        reply = self.server.expect(200, "POST", EVENTS, chunks, {"Content-Encoding": "gzip"})
        self.assertEqual((reply.json()["accepted"], self.actor_count()), (50, 50))

    def test_a_body_that_cannot_be_unpacked_stores_nothing(self):
        for encoding, body, status, detail in (
            ("gzip", gzip.compress(actors(50))[:-10], 400, "cut off"),
            ("gzip", actors(1), 400, "the body is not"),
            ("br", actors(1), 415, "expected gzip"),
        ):
            reply = self.server.request("POST", EVENTS, body, {"Content-Encoding": encoding})
            self.assert_problem(reply, status, detail)
        self.assertEqual(self.actor_count(), 0)

    def test_a_body_of_exactly_the_limit_is_taken(self):
        body = actors(1).ljust(MAX_BODY)
        for form in (body, iter([body]), gzip.compress(body)):
            self.assertEqual(self.server.post(EVENTS, form)["accepted"], 1)

    def test_a_larger_body_is_refused_even_while_the_client_still_sends(self):
        for size in (MAX_BODY + 1, 20 << 20):
            body = actors(1).ljust(size)
            for form in (body, iter([body]), gzip.compress(body, 1)):
                self.assert_problem(self.server.request("POST", EVENTS, form), 413, str(MAX_BODY))
        self.assertEqual(self.actor_count(), 0)

    def test_a_client_that_asks_first_is_refused_before_it_sends(self):
        connection = self.send_head(f"Content-Length: {MAX_BODY + 1}", "Expect: 100-continue")
        self.assertRegex(self.read_to_end(connection), rb"(?s)\AHTTP/1.1 413 .*--max-body")

    def test_a_client_that_asks_first_is_told_to_go_on(self):
        body = actors(2)
        connection = self.send_head(
            f"Content-Length: {len(body)}", "Expect: 100-continue", "Connection: close"
        )
        self.assertEqual(connection.recv(25, socket.MSG_WAITALL), b"HTTP/1.1 100 Continue\r\n\r\n")
        connection.sendall(body)
        self.assertRegex(self.read_to_end(connection), rb"\AHTTP/1.1 200 ")
        self.assertEqual(self.actor_count(), 2)

    def test_an_unclear_length_is_refused(self):
        for headers in (
            ("Content-Length: 1", "Content-Length: 2"),
            ("Content-Length: 1", "Transfer-Encoding: chunked"),
            ("Transfer-Encoding: gzip, chunked",),
        ):
            self.assertRegex(self.read_to_end(self.send_head(*headers)), rb"\AHTTP/1.1 400 ")

    def test_an_abandoned_upload_stores_nothing(self):
        connection = self.send_head("Content-Length: 60000")
        connection.sendall(actors(5))
        connection.close()
        self.server.post(EVENTS, actors(1))
        self.assertEqual(self.actor_count(), 1)

    def test_one_connection_serves_every_sort_of_request(self):
        connection = self.server.connect()
        self.addCleanup(connection.close)
        connection.connect()
        first_socket = connection.sock
        for method, path, body, status in (
            ("POST", EVENTS, actors(3), 200),
            ("GET", "/healthz", None, 200),
            ("HEAD", "/api/v1/actors", None, 200),
            ("GET", "/api/v1/export", None, 200),
            ("POST", "/nowhere", b"dropped", 404),
            ("DELETE", "/api/v1/runs", None, 405),
            ("POST", EVENTS, bytes(MAX_BODY + 1), 413),
            ("GET", "/api/v1/actors?colour=red", None, 400),
            ("GET", "/api/v1/actors", None, 200),
        ):
            connection.request(method, path, body)
            response = connection.getresponse()
            response.read()
            self.assertEqual(response.status, status, path)
            self.assertIs(connection.sock, first_socket, path)

    def test_pipelined_requests_are_answered_in_order(self):
        body = actors(3)
        connection = self.send_head(f"Content-Length: {len(body)}")
        connection.sendall(
            body + b"GET /api/v1/summary/actors HTTP/1.1\r\nConnection: close\r\n\r\n"
        )
        self.assertRegex(self.read_to_end(connection), rb'(?s)"accepted": ?3.*"total": ?3')

    def test_head_gives_the_headers_of_get(self):
        self.server.post(EVENTS, actors(3))
        got = self.server.request("GET", "/api/v1/summary/actors")
        head = self.server.request("HEAD", "/api/v1/summary/actors")
        for name in ("Content-Type", "Content-Length"):
            self.assertEqual(head.headers[name], got.headers[name])

    def test_head_on_an_export_leaves_no_stray_bytes(self):
        self.server.post(EVENTS, actors(3))
        answer = self.read_to_end(self.send(b"HEAD /api/v1/export HTTP/1.1\r\n\r\n"))
        head, _, rest = answer.partition(b"\r\n\r\n")
        self.assertRegex(head, rb"(?s)\AHTTP/1.1 200 .*application/x-ndjson")
        self.assertEqual(rest, b"")

    def test_an_id_may_hold_any_character(self):
        for run_id in ("team/a/export", "a b+c", "50%2F?#&=", "données 🔥"):
            with self.subTest(run_id):
                created = self.server.expect(
                    201, "POST", "/api/v1/runs?cluster=a%2Bb", {"id": run_id, "name": "n"}
                )
                run = self.server.get(created.headers["Location"])
                self.assertEqual((run["id"], run["cluster"]), (run_id, "a+b"))
                self.assertEqual(len(self.server.records("runs", id=run_id)), 1)

    def test_a_url_that_is_not_text_gets_a_strict_json_answer(self):
        for target in (b"runs/%ff%00", b"runs/\xff", b"runs?%ff=1", b"runs?status=%ed%a0%80"):
            response = http.client.HTTPResponse(
                self.send(b"GET /api/v1/%s HTTP/1.1\r\n\r\n" % target)
            )
            response.begin()
            self.assertIn(harness.strict_json(response.read())["status"], (400, 404))

    def test_curl_needs_no_content_type(self):
        def curl(*arguments):
            command = ["curl", "-q", "-sS", "--fail-with-body", *arguments]
            return harness.strict_json(subprocess.check_output(command, env=harness.environment()))

        run = curl("-d", '{"name": "a+b%20&c"}', f"{self.server.url}/api/v1/runs")
        self.assertEqual(run["name"], "a+b%20&c")
        file = self.write("events", actors(3))
        for option in ("--data-binary", "-d"):  # the second drops the line breaks
            self.assertEqual(curl(option, f"@{file}", self.server.url + EVENTS)["accepted"], 3)

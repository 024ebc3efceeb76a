"""gzip, ETag and 304."""

import gzip

from tests.e2e import events, harness

GZIP = {"Accept-Encoding": "gzip, deflate, br"}


class Delivery(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.server = self.serve()

    def add_dead_actors(self, numbers):
        self.server.send_events([events.actor(n, "DEAD") for n in numbers], events.CLUSTER)

    def test_large_and_streamed_replies_are_compressed_for_a_client_that_takes_it(self):
        self.add_dead_actors(range(3000))
        for path in (
            "/api/v1/actors?limit=1000",
            "/api/v1/export",
            "/api/v1/export?format=protobuf",
            "/logical/actors",
            "/api/v1/openapi.json",
        ):
            with self.subTest(path):
                plain = self.server.expect(200, "GET", path)
                packed = self.server.expect(200, "GET", path, headers=GZIP)
                self.assertIsNone(plain.headers["Content-Encoding"])
                self.assertEqual(packed.headers["Content-Encoding"], "gzip")
                self.assertIn("Accept-Encoding", packed.headers.get_all("Vary"))
                self.assertEqual(gzip.decompress(packed.body), plain.body)
                self.assertLess(len(packed.body), len(plain.body) / 2)

    def test_small_replies_events_and_a_refusal_of_gzip_are_left_plain(self):
        for path, headers in (
            ("/api/v1/runs", GZIP),
            ("/api/v1/changes", GZIP),
            ("/api/v1/openapi.json", {"Accept-Encoding": "gzip;q=0, identity"}),
        ):
            connection = self.server.connect()
            self.addCleanup(connection.close)
            connection.request("GET", path, headers=headers)
            with connection.getresponse() as response:
                self.assertEqual(response.status, 200)
                self.assertIsNone(response.headers["Content-Encoding"], path)
                self.assertIn(response.read(1), (b"{", b":"))

    def test_a_poller_gets_304_until_something_changes(self):
        self.add_dead_actors(range(50))
        tag = self.server.expect(200, "GET", "/api/v1/actors").headers["ETag"]
        connection = self.server.connect()
        self.addCleanup(connection.close)

        def poll(headers):
            connection.request("GET", "/api/v1/actors", headers=headers)
            response = connection.getresponse()
            return response.status, response.headers["ETag"] == tag, bool(response.read())

        for known in (tag, tag.removeprefix("W/"), f'"other", {tag}', "*"):
            self.assertEqual(poll({"If-None-Match": known}), (304, True, False))
        self.assertEqual(poll({"If-None-Match": tag} | GZIP), (304, True, False))
        self.assertEqual(poll({"If-None-Match": '"other"'} | GZIP), (200, True, True))
        self.add_dead_actors([50])
        self.assertEqual(poll({"If-None-Match": tag}), (200, False, True))

    def test_probes_errors_and_writes_are_never_304(self):
        anything = {"If-None-Match": "*"}
        self.server.expect(200, "GET", "/healthz", headers=anything)
        self.server.expect(404, "GET", "/api/v1/runs/none", headers=anything)
        self.server.expect(200, "POST", "/api/v1/events?cluster=c", [events.actor(1)], anything)

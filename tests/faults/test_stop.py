"""A signal under load, with streams and waits open, stops the server cleanly."""

import contextlib
import signal

from tests.faults import case
from tests.faults.case import amount


class Stop(case.TestCase):
    def ask(self, server, path):
        connection = self.enterContext(contextlib.closing(server.connect()))
        connection.request("GET", f"/api/v1/{path}")
        return connection

    def test_a_signal_under_load_answers_or_ends_every_client(self):
        for _ in range(amount(3, 50)):
            server = self.serve()
            run_id = server.post("/api/v1/runs", {"name": "open"}, 201)["id"]
            waits = [self.ask(server, f"runs/{run_id}/wait?timeout=1h") for _ in range(10)]
            streams = [self.ask(server, "changes?kind=runs").getresponse() for _ in range(10)]
            with self.load(server, refusals={None, 503}) as load:
                load.await_clients("read", "export", "train")
                load.await_writes(self.random.randint(1, 30))
                server.stop(self.random.choice((signal.SIGTERM, signal.SIGINT)))

            self.assertEqual([wait.getresponse().status for wait in waits], [503] * len(waits))
            for stream in streams:
                self.assertTrue(stream.read().endswith(b"\n\n"))  # raises if it was cut
            self.assertRegex(server.log, r"stopped\n\Z")
            self.assertFalse((self.folder / "runledger.db-wal").exists())
        self.assert_nothing_is_lost()

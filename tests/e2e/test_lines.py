"""GET /lines on a real recording, and over a real connection."""

import contextlib
import json
import zlib

from tests.e2e import harness
from tests.e2e.log_folder import SECRET, TORCH


class Lines(harness.TestCase):
    def test_the_recording_shows_each_line_once_and_the_segfault_in_its_place(self):
        self.cli("import", "--db", "recording.db", TORCH)
        server = self.serve("--db", "recording.db")
        (run,) = server.records("runs", name="ddp-segv")

        rank = server.records("lines", run_id=run["id"], world_rank=1)
        texts = [line["text"] for line in rank]
        steps = [int(text.split()[1]) for text in texts if text.startswith("step ")]
        self.assertEqual(steps, list(range(1, 13)))
        self.assertTrue(texts[-1].startswith("Extension modules:"), texts[-1])
        self.assertEqual(server.records("lines", run_id=run["id"], world_rank=1, tail=5), rank[-5:])

        everything = server.records("lines", run_id=run["id"])
        times = [line["time"] for line in everything]
        self.assertEqual(times, sorted(times))
        first_error = next(line for line in everything if line["level"] == "ERROR")
        self.assertEqual(first_error["world_rank"], 1)
        self.assertIn("SIGSEGV", first_error["text"])

        (shared,) = server.records("lines", run_id=run["id"], q="uploading", collapse="true")
        self.assertEqual(shared["ranks"], [0, 1, 2, 3])
        self.assertEqual(server.records("lines", q=SECRET.decode()), [])
        self.assertTrue(server.records("lines", job_id="ddp-segv", q="Running entrypoint"))

    def test_a_follower_is_woken_by_logs_old_and_new(self):
        server = self.serve()
        server.post("/api/v1/runs", {"id": "r"}, 201)
        server.post("/api/v1/runs/r/lines?world_rank=0", b"old\nlast\n")
        with contextlib.closing(server.connect()) as connection:
            connection.request("GET", "/api/v1/lines?run_id=r&tail=1&follow=true")
            stream = (json.loads(line)["text"] for line in connection.getresponse() if line.strip())
            self.assertEqual(next(stream), "last")
            for rank in (0, 1):
                server.post(f"/api/v1/runs/r/lines?world_rank={rank}", b"from %d\n" % rank)
                self.assertEqual(next(stream), f"from {rank}")

    def test_followed_lines_do_not_wait_in_the_compressor(self):
        server = self.serve()
        server.post("/api/v1/runs", {"id": "r"}, 201)
        with contextlib.closing(server.connect()) as connection:
            path = "/api/v1/lines?run_id=r&follow=true&format=text"
            connection.request("GET", path, headers={"Accept-Encoding": "gzip"})
            reply, gzip = connection.getresponse(), zlib.decompressobj(16 + zlib.MAX_WBITS)
            for line in (b"one\n", b"two\n"):
                server.post("/api/v1/runs/r/lines", line)
                while not (text := gzip.decompress(reply.read1())):
                    self.assertFalse(reply.isclosed())
                self.assertEqual(text, line)

"""`runledger logs`."""

import os
import subprocess

from tests.e2e import harness
from tests.e2e.log_folder import TORCH, numbered


class LogsCommand(harness.TestCase):
    def printed(self, *arguments):
        return self.cli("logs", *arguments).stdout.decode()

    def append(self, server, rank, text, run="r"):
        server.expect(200, "POST", f"/api/v1/runs/{run}/lines?world_rank={rank}", text)

    def spawn(self, *arguments, stdout=subprocess.PIPE):
        process = subprocess.Popen(
            [harness.binary(), *map(str, self.with_engine(("logs", *arguments)))],
            cwd=self.folder,
            env=harness.environment(),
            stdout=stdout,
            stderr=subprocess.PIPE,
        )
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def test_a_recording_reads_the_same_from_its_database_and_a_server(self):
        self.cli("import", TORCH)
        crash = self.printed("ddp-segv", "--rank", "1")
        self.assertRegex(crash, r"(?s)\nstep 12 shard 1 .*Segmentation fault")
        self.assertNotIn("[rank", crash)
        steps = self.printed("04000000", "--grep", "STEP 3 shard").splitlines()
        ranks = {line[:6] for line in steps if line.startswith("[rank")}
        self.assertEqual(ranks, {f"[rank{rank}" for rank in range(4)})
        self.assertIn("Registered dataset logger", self.printed("etl"))

        server = self.serve()
        (run,) = server.records("runs", name="ddp-segv")
        last = self.printed("--server", server.url, run["id"], "--rank=1", "--tail=5", "-f")
        self.assertEqual(last.splitlines(), crash.splitlines()[-5:])

    def test_what_cannot_be_printed_gets_an_error_that_says_why(self):
        server = self.serve()
        for run in ("r", "s"):
            server.post("/api/v1/runs", {"id": run, "name": "a,b"}, 201)
        for source in ((), ("--server", server.url)):
            for arguments, status, why in (
                (["a,b"], 1, r"several runs are 'a,b', so give an id .* s in .*; r in "),
                (["q"], 1, "no run has the id or name 'q', and no job that id"),
                (["r", "--cluster", "other"], 1, "no run has"),
                (["r", "--rank", "9"], 1, "no log is kept of 'r', rank 9"),
                (["r", "--tail", "-1"], 2, "--tail: expected a whole number"),
                ([], 2, "name one run or job"),
            ):
                self.assertRegex(self.cli("logs", *source, *arguments, status=status).stderr, why)

    def test_text_cannot_steer_the_terminal_and_a_closed_pipe_is_no_error(self):
        server = self.serve()
        server.post("/api/v1/runs", {"id": "r", "name": "a,b"}, 201)
        self.append(server, 0, numbered(1, 3) + "\x1b]0;title\x07\x9b2J\x08\tend\n".encode())
        last = self.printed("a,b", "--tail", "1")
        self.assertRegex(last, r"\A[ -~]*\tend\n\Z")
        for source in ((), ("--server", server.url)):
            reader, writer = os.pipe()
            os.close(reader)
            process = self.spawn("r", "-f", *source, stdout=writer)
            os.close(writer)
            self.assertEqual(process.communicate(timeout=harness.DEADLINE_S)[1], b"")
            self.assertEqual(process.returncode, 0)

    def test_following_ends_when_the_run_does(self):
        server = self.serve()
        server.post("/api/v1/runs", {"id": "r"}, 201)
        self.append(server, 0, b"old\n")
        self.append(server, 1, b"first\n")
        followers = [
            self.spawn("r", "-f", "--tail", "1", *how) for how in ((), ("--server", server.url))
        ]
        for follower in followers:
            self.assertEqual(follower.stdout.readline(), b"[rank1]: first\n")
        server.patch("/api/v1/runs/r", {"status": "RUNNING"})
        self.append(server, 0, b"last\n")
        server.patch("/api/v1/runs/r", {"status": "FINISHED"})
        for follower in followers:
            said = follower.communicate(timeout=harness.DEADLINE_S)
            self.assertEqual((follower.returncode, *said), (0, b"[rank0]: last\n", b""))
        refusal = server.expect(400, "GET", "/api/v1/lines?follow=true&until_end=true")
        self.assertIn(b"until_end: only with follow, and run_id or job_id", refusal.body)

"""A log reads the same from S3 as from the database."""

import json
import os
import re
import shutil

from tests.e2e.harness import json_lines, wait_until
from tests.e2e.log_folder import TORCH, texts
from tests.s3.bucket import ENDPOINT
from tests.s3.case import TestCase, all_printed, printed, start_run

LONG_AGO = (1e9, 1e9)


def await_diagnosis(server):
    """Without the times at which this server was told."""

    def find():
        failure = server.record("runs", "r")["failure"]
        return failure.get("category") and failure

    return re.sub(r"\d{4}-\d\d-\d\dT[\d:.]+Z", "", json.dumps(wait_until(find, "a diagnosis")))


class Reading(TestCase):
    def test_every_way_to_read_gives_the_same(self):
        session = shutil.copytree(TORCH, self.folder / TORCH.name)
        text = all_printed(16)
        self.write(f"{session}/logs/job-driver-long.log", text)
        for file in session.rglob("*"):
            os.utime(file, LONG_AGO)
        self.cli("import", "--ended", "--db", "plain.db", session)
        shutil.copy(self.folder / "plain.db", self.folder / "runledger.db")
        plain, offloaded = self.serve("--db", "plain.db"), self.serve(*self.store)
        worth_it = "FROM chunks WHERE type = 0 AND stored_bytes >= 2048"
        self.await_objects(*self.sql(f"SELECT count(*) {worth_it}"))
        self.assertEqual(self.sql(f"SELECT sum(length(data)) {worth_it}"), [0])

        self.assertEqual(texts(offloaded), texts(plain))
        self.assertEqual(texts(offloaded, source="driver")["job-driver-long.log"], text)
        (log,) = plain.records("logs", file="job-driver-long.log")
        lines = f"/api/v1/lines?log_id={log['id']}"
        for path, expected in (
            (f"{lines}&format=text", b"step 0032000"),
            (f"{lines}&tail=3", b"step 0031998"),
            (f"{lines}&from_line=12190&limit=10", b"step 0012199"),
            ("/api/v1/lines?q=STEP+0020000&context=2&format=text", b"step 0020002"),
            ("/api/v1/lines?regex=step+00.7777+of&format=text", b"step 0027777"),
        ):
            body = offloaded.expect(200, "GET", path).body
            self.assertIn(expected, body, path)
            self.assertEqual(body, plain.expect(200, "GET", path).body, path)
        for wanted, part in (("1048000-1049999", text[1048000:1050000]), ("-100", text[-100:])):
            path, headers = f"/api/v1/logs/{log['id']}/text", {"Range": f"bytes={wanted}"}
            self.assertEqual(offloaded.expect(206, "GET", path, headers=headers).body, part)

        export = ("export", "--with-logs", "--history")
        exported = self.cli(*export, *self.store).stdout
        self.assertEqual(
            json_lines(exported), json_lines(self.cli(*export, "--db", "plain.db").stdout)
        )
        self.assertEqual(exported, self.cli(*export, "--server", offloaded.url).stdout)

    def test_an_import_moves_even_short_logs_that_are_quiet(self):
        for name, text in (("short", printed(0)[:43000]), ("tiny", b"done\n")):
            os.utime(self.write(f"session_1/logs/job-driver-{name}.log", text), LONG_AGO)
        self.write("session_1/logs/job-driver-live.log", printed(1)[:43000])
        self.cli("import", "--log-store", self.url, "session_1", env={"AWS_ENDPOINT_URL": ENDPOINT})
        self.await_objects(1)
        found = texts(self.serve(*self.store))
        self.assertEqual(found["job-driver-short.log"], printed(0)[:43000])
        moved = "SELECT file FROM logs JOIN chunks ON owner = id WHERE object IS NOT NULL"
        self.assertEqual(self.sql(moved), ["job-driver-short.log"])

    def test_a_diagnosis_finds_its_evidence_there(self):
        error = b"Traceback (most recent call last):\nRuntimeError: CUDA out of memory.\n"
        servers = self.serve("--db", "plain.db"), self.serve(*self.store)
        for server in servers:
            start_run(server)
            server.post("/api/v1/runs/r/attempts", {"id": "a", "workers": [{"world_rank": 0}]}, 201)
            rank = "attempt_id=a&world_rank=0&stream=stderr"
            server.post(f"/api/v1/runs/r/lines?{rank}", printed(0) + error)
        self.await_objects(1)
        for server in servers:
            for path in ("attempts/a", "runs/r"):
                server.patch(f"/api/v1/{path}", {"status": "ERRORED"})
        plain, offloaded = (await_diagnosis(server) for server in servers)
        self.assertIn('"category": "cuda_oom"', offloaded)
        self.assertEqual(offloaded, plain)

    def test_the_logs_command_reads_it(self):
        self.serve_offloaded(2)
        self.assertEqual(self.cli("logs", "r", *self.store).stdout, all_printed(2))
        self.assertIn("there is no --log-store", self.cli("logs", "r", status=1).stderr)

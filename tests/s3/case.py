"""What the tests of S3 share."""

import contextlib
import hashlib
import sqlite3
import uuid

from tests.e2e.harness import DEADLINE_S, wait_until
from tests.e2e.log_folder import text_of
from tests.e2e.teams import TeamCase
from tests.s3.bucket import BUCKET, CREDENTIALS, SECRET
from tests.s3.relay import Relay

LINES_PER_CHUNK = 2000  # of 86 bytes, which is enough for a chunk to be sealed


def printed(chunk):
    """The text of one chunk. No two of its lines are alike."""
    numbers = range(chunk * LINES_PER_CHUNK + 1, (chunk + 1) * LINES_PER_CHUNK + 1)
    line = "step {:07} of the training, and its loss is {:040}\n"
    noise = (int.from_bytes(hashlib.sha256(b"%d" % n).digest()[:12]) for n in numbers)
    return "".join(map(line.format, numbers, noise)).encode()


def all_printed(chunks):
    return b"".join(map(printed, range(chunks)))


def start_run(server, run="r", **more):
    server.post("/api/v1/runs", {"id": run, "name": run, "status": "RUNNING"} | more, 201)


def post_chunks(server, chunks, run="r"):
    for chunk in chunks:
        server.post(f"/api/v1/runs/{run}/lines", printed(chunk))


def text_of_run(server, run="r"):
    (log,) = server.records("logs", run_id=run)
    return text_of(server, log)


class TestCase(TeamCase):
    """Every command has the credentials, and must not show them."""

    def setUp(self):
        super().setUp()
        self.relay = self.enterContext(Relay())
        self.prefix = f"{uuid.uuid4().hex}/"
        self.url = f"s3://{BUCKET.name}/{self.prefix[:-1]}"
        self.store = ("--log-store", self.url, "--s3-endpoint", self.relay.url)

    def cli(self, *arguments, env=None, **options):
        result = super().cli(*arguments, env=CREDENTIALS | (env or {}), **options)
        self.assertNotIn(SECRET, result.stderr + result.stdout.decode(errors="replace"))
        return result

    def serve(self, *options, env=None):
        server = super().serve(*options, env=CREDENTIALS | (env or {}))
        self.addCleanup(lambda: self.assertNotIn(SECRET, server.log))
        return server

    def sql(self, query):
        """The first column of its answer."""
        database = sqlite3.connect(self.folder / "runledger.db", DEADLINE_S, isolation_level=None)
        with contextlib.closing(database):
            return [row[0] for row in database.execute(query)]

    def objects(self):
        return {key.removeprefix(self.prefix) for key in BUCKET.times(self.prefix)}

    def await_objects(self, count):
        """Until so many chunks have an object, and the bucket has those and no others."""

        def is_settled():
            names = set(self.sql("SELECT object FROM chunks WHERE object IS NOT NULL"))
            has_spare = self.sql("SELECT name FROM spare_objects")
            return len(names) == count and not has_spare and names == self.objects()

        wait_until(is_settled, f"exactly {count} objects")

    def serve_offloaded(self, chunks, *options):
        """A server with the run "r", all of whose log is in S3."""
        server = self.serve(*self.store, *options)
        start_run(server)
        post_chunks(server, range(chunks))
        self.await_objects(chunks)
        return server

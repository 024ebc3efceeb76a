"""A small database of each schema version, and what it must hold, in tests/fixtures/schemas.

    python3 -m tests.faults.schemas    writes those of the built runledger's version

Those of a version that was released are never written again.
"""

import contextlib
import gzip
import json
import sqlite3
import unittest

from tests.e2e import events, harness
from tests.e2e.harness import FIXTURES, recording
from tests.e2e.mock_dashboard import ROUTES, Dashboard

FOLDER = FIXTURES / "schemas"
KINDS = (*harness.KINDS, "placement_groups", "processes", "objects", "unparsed")


def database_of(version):
    return FOLDER / f"{version}.db.gz"


def export_of(version):
    return FOLDER / f"{version}.export.jsonl.gz"


def records_of(version):
    return FOLDER / f"{version}.records.json.gz"


def current_version():
    return len(list((harness.ROOT / "migrations" / "sqlite").glob("*.sql")))


def contents(server):
    """Every record and every summary, by a name."""
    records = {" ".join(key): record for key, record in server.state(KINDS).items()}
    summaries = {kind: server.get(f"/api/v1/summary/{kind}") for kind in KINDS[:-1]}
    return records | summaries


class Writer(harness.TestCase):
    """A test case, for what the harness gives one."""

    def fill(self):
        failures = next((FIXTURES / "failures").iterdir())
        self.cli("import", "--ended", "--name", "prod", failures, recording("train-v1"))
        with Dashboard("core", without=["tasks"]) as ray:
            server = self.serve("--poll", ray.url, "--poll-interval", "10ms", "--grace", "0")
            ray.wait_until_polled(ROUTES)
            server.stop()
        server = self.serve()
        run = {"id": "open", "name": "n", "labels": {"team": "a"}, "run_settings": {"x": 1}}
        server.post("/api/v1/runs", run | {"workers": [{"world_rank": 0}]}, 201)
        server.send_events([events.event("EXPORT_OF_THE_FUTURE", {})], "default")
        server.stop()
        self.cli("import", "--cluster=default", "-", stdin=events.lines([events.actor(1)]))
        with contextlib.closing(sqlite3.connect(self.folder / "runledger.db")) as database:
            database.execute("VACUUM")

    def runTest(self):
        self.fill()
        server = self.serve()
        records = json.dumps(contents(server), indent=0, sort_keys=True).encode()
        server.stop()
        FOLDER.mkdir(exist_ok=True)
        for path_of, data in (
            (database_of, (self.folder / "runledger.db").read_bytes()),
            (export_of, self.cli("export", "--history").stdout),
            (records_of, records),
        ):
            path_of(current_version()).write_bytes(gzip.compress(data, mtime=0))


if __name__ == "__main__":
    unittest.main()

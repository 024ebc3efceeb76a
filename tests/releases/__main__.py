"""Freezes the built runledger as a release, in tests/fixtures/releases/VERSION.

    scripts/test && python3 -m tests.releases

It needs PostgreSQL's programs. A release is frozen once, and its folder never changes.
"""

import contextlib
import re
import sqlite3
import subprocess
import unittest
from pathlib import Path

from tests.e2e import harness, teams
from tests.postgres.instance import QUICK, Instance, program
from tests.releases import access, frozen, interface, sample


class Freeze(teams.TeamCase):
    """A test case, for what the harness gives one."""

    def runTest(self):
        release = frozen.Release(self.cli("--version").stdout.split()[1].decode())
        self.assertFalse(release.folder.exists(), f"{release.folder} is frozen already")
        lister = Path(harness.binary()).parent / "tests" / "store.model.released_kinds_test"
        kinds = subprocess.check_output([lister, "--list"])
        sample.fill(self)
        release.folder.mkdir()
        (release.folder / "kinds.txt").write_bytes(kinds)
        self.freeze_databases(release, self.folder / "runledger.db")
        self.freeze_access(release.access())

        server = self.serve(*sample.PATIENT)
        release.pack("answers.json", sample.to_json(sample.answers(server)))
        release.write_list("options", interface.options(self))
        release.write_list("protobuf", interface.protobuf())
        for lister in (interface.metrics, interface.routes, interface.replies):
            release.write_list(lister.__name__, lister(server))

    def freeze_access(self, part):
        tokens = access.fill(self)
        part.folder.mkdir()
        self.freeze_databases(part, self.folder / access.DATABASE)
        part.pack("answers.json", sample.to_json(access.answers(self, access.DATABASE, tokens)))

    def freeze_databases(self, release, file):
        with contextlib.closing(sqlite3.connect(file)) as database:
            database.execute("VACUUM")
        release.pack("sqlite.db", file.read_bytes())
        with Instance(QUICK) as postgres:
            self.cli("migrate", "--from", file, "--to", postgres.url)
            dump = subprocess.check_output([program("pg_dump"), "--no-owner", postgres.url])
        # An older psql does not know these two commands.
        release.pack("postgres.sql", re.sub(rb"(?m)^\\(un)?restrict .*\n", b"", dump))


if __name__ == "__main__":
    unittest.main()

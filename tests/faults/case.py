"""What the fault tests share."""

import os
import random

from tests.e2e import harness
from tests.faults.load import Ledger, Load

SEED = os.environ.get("FAULTS_SEED", "1")


def amount(short, long):
    return long if os.environ.get("FAULTS_LONG") else short


class TestCase(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.random = random.Random(f"{SEED} {self.id()}")
        self.database = self.folder / "runledger.db"
        self.ledgers = []

    def serve(self, *options, env=None):
        return super().serve("--db", self.database, *options, env=env)

    def load(self, server, **options):
        """On a new cluster."""
        self.ledgers.append(Ledger(f"cluster-{len(self.ledgers)}"))
        return Load(server, self.ledgers[-1], self.random.random(), **options)

    def check(self):
        self.cli("check", "--db", self.database)

    def assert_nothing_is_lost(self):
        server = self.serve()
        for ledger in self.ledgers:
            ledger.verify(server)
        server.stop()
        self.check()

    def remove_database(self):
        for path in self.database.parent.glob(f"{self.database.name}*"):
            path.unlink()
        self.ledgers.clear()

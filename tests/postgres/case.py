"""What the tests of PostgreSQL itself share."""

from tests.e2e import harness
from tests.postgres.instance import PASSWORD, QUICK, Instance


class TestCase(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.assertTrue(harness.POSTGRES, "run this through `scripts/test --postgres`")

    def with_engine(self, arguments):
        """These tests say which engine they mean."""
        return arguments

    def new_ledger(self):
        return self.schema_for(len(self._schemas))

    def own_instance(self):
        """One that the test may stop."""
        return self.enterContext(Instance(QUICK))

    def cli(self, *arguments, **options):
        result = super().cli(*arguments, **options)
        self.assertNotIn(PASSWORD, result.stderr)
        return result

    def serve(self, *options, env=None):
        server = super().serve(*options, env=env)
        self.addCleanup(lambda: self.assertNotIn(PASSWORD, server.log))
        return server

"""Two servers on one PostgreSQL and one bucket."""

from tests.e2e.harness import wait_until
from tests.e2e.receiver import Receiver
from tests.e2e.teams import acting_as
from tests.e2e.test_webhooks import ALLOW, deliveries, finish, told
from tests.postgres.instance import QUICK, Instance, psql
from tests.s3.case import TestCase, all_printed, post_chunks, start_run, text_of_run


class TwoServers(TestCase):
    @classmethod
    def setUpClass(cls):
        cls.postgres = cls.enterClassContext(Instance(QUICK))

    def setUp(self):
        super().setUp()
        self.database = self.postgres.new_database()
        self.first = self.serve_one()

    def serve_one(self):
        return self.serve_guarded("--db", self.database, *self.store, *ALLOW)

    def sql(self, query):
        return psql(self.database, query).split()

    def test_both_serve_the_same_logs_and_one_takes_over_the_moving(self):
        start_run(self.first)
        post_chunks(self.first, [0])
        self.await_objects(1)  # so the work is the first one's
        second = self.serve_one()
        post_chunks(second, [1])
        post_chunks(self.first, [2])
        self.await_objects(3)
        self.assertEqual(self.sql("SELECT sum(length(data)) FROM chunks"), ["0"])
        for server in (self.first, second):
            self.assertEqual(text_of_run(server), all_printed(3))

        self.first.kill()
        post_chunks(second, [3])
        self.await_objects(4)
        self.assertEqual(text_of_run(second), all_printed(4))
        self.cli("check", "--db", self.database, *self.store)
        second.patch("/api/v1/runs/r", {"status": "FINISHED"})
        second.expect(200, "DELETE", "/api/v1/clusters/default")
        self.await_objects(0)

    def test_each_webhook_is_sent_once_and_by_the_other_after_a_kill(self):
        receiver = self.enterContext(Receiver())
        body = {"url": receiver.url, "events": ["run.ended"]}
        hook = self.first.post("/api/v1/webhooks", body, 201)

        def await_delivered(server, count):
            done = ["DELIVERED"] * count
            wait_until(lambda: deliveries(server, hook, "status") == done, f"{count} deliveries")

        finish(self.first, "r0")
        await_delivered(self.first, 1)  # so the work is the first one's
        second = self.serve_one()
        for number in range(1, 9):
            finish((self.first, second)[number % 2], f"r{number}")
        await_delivered(second, 9)
        self.first.kill()
        finish(second, "r9")
        await_delivered(second, 10)
        second.stop()
        self.assertEqual(told(receiver.requests), [("run.ended", f"r{n}") for n in range(10)])

    def test_a_token_made_or_revoked_on_one_is_so_on_the_other(self):
        second = self.serve_one()
        reader = self.member(self.first, "read", "vision")

        def await_status(client, status):
            wait_until(lambda: client.request("GET", "/api/v1/runs").status == status, status)

        await_status(acting_as(second, reader.token), 200)
        second.expect(200, "DELETE", f"/api/v1/tokens/{reader.token_id}")
        await_status(reader, 401)

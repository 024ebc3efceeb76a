"""A disk that fails gets errors, never wrong answers, and all goes on once it works again."""

from tests.e2e import events, ray_folder
from tests.e2e.events import CLUSTER
from tests.e2e.harness import recording, wait_until
from tests.e2e.ray_folder import actors, append
from tests.faults import case
from tests.faults.case import amount
from tests.faults.disk import CHANGES, FaultyDisk, Operation


class Database(case.TestCase):
    def setUp(self):
        super().setUp()
        self.disk = FaultyDisk(self.folder)

    def fail_under_load(self, operation, most_spared):
        for _ in range(amount(2, 20)):
            server = self.serve(env=self.disk.env)
            with self.load(server, refusals={None, 500, 503}) as load:
                for _ in range(4):
                    spared, times = self.random.randint(0, most_spared), self.random.randint(1, 20)
                    self.disk.fail(operation, after=spared, times=times)
                    load.wait_until(self.disk.has_failed, "the fault")
                    load.await_writes(10)
                self.disk.heal()
            self.assertIn("disk I/O error", server.log)
            for status, detail in load.refused:
                self.assertIn("disk I/O error", detail, status)
            load.ledger.verify(server)
            server.kill()
        self.assert_nothing_is_lost()

    def test_reads_that_fail_under_load(self):
        self.fail_under_load(Operation.READ, 200)

    def test_writes_that_fail_under_load(self):
        self.fail_under_load(Operation.WRITE_LOG, 50)

    def test_syncs_that_fail_under_load(self):
        self.fail_under_load(Operation.SYNC, 5)

    def test_while_writes_fail_reads_go_on_and_it_is_not_ready(self):
        server = self.serve(env=self.disk.env)
        server.send_events([events.actor(1)], "c")
        self.disk.fail(CHANGES)
        refusal = server.post("/api/v1/events?cluster=c", [events.actor(2)], 500)
        self.assertIn("disk I/O error", refusal["detail"])
        self.assertEqual(ray_folder.stored_actors(server, "c"), {1})
        server.expect(503, "GET", "/readyz")
        server.expect(200, "GET", "/healthz")
        self.disk.heal()
        server.send_events([events.actor(3)], "c")
        server.expect(200, "GET", "/readyz")
        self.assertEqual(ray_folder.stored_actors(server, "c"), {1, 3})

    def test_a_checkpoint_that_fails_keeps_the_wal(self):
        for operation in (Operation.WRITE_DATABASE, Operation.SYNC):
            server = self.serve(env=self.disk.env)
            with self.load(server) as load:
                load.await_writes(20)
            self.disk.fail(operation)
            server.stop()
            self.assertTrue(self.disk.has_failed())
            self.assertGreater((self.folder / "runledger.db-wal").stat().st_size, 0)
            self.disk.heal()
        self.assert_nothing_is_lost()

    def test_an_import_that_fails_says_so_and_can_be_repeated(self):
        self.disk.count(Operation.WRITE_LOG)
        self.cli("import", "--db", "whole.db", recording("core"), env=self.disk.env)
        expected, writes = self.state_of("whole.db"), self.disk.plan.seen
        for _ in range(amount(3, 50)):
            self.disk.fail(Operation.WRITE_LOG, after=self.random.randrange(writes * 9 // 10))
            failed = self.cli("import", recording("core"), env=self.disk.env, status=1)
            self.assertIn("disk I/O error", failed.stderr)
            self.cli("import", recording("core"))
            self.assert_same_state(self.state_of(self.database), expected)
            self.check()
            self.remove_database()

    def test_an_export_that_cannot_read_is_never_taken_for_whole(self):
        self.cli("import", recording("core"), recording("train-v2"))
        self.disk.count(Operation.READ)
        self.cli("export", "--history", env=self.disk.env)
        reads = self.disk.plan.seen
        for spared in self.random.sample(range(reads), amount(15, reads)):
            self.disk.fail(Operation.READ, after=spared)
            failed = self.cli("export", "--history", env=self.disk.env, status=1)
            self.assertIn("I/O error", failed.stderr)


class FollowedFile(ray_folder.TestCase):
    def setUp(self):
        super().setUp()
        self.disk = FaultyDisk(self.folder)
        append(self.file, actors(0))
        self.server = self.serve("--follow", self.ray, env=self.disk.env)
        self.await_bookmarks(self.server, self.file)

    def missing(self):
        return self.server.record("clusters", CLUSTER)["missing"]

    def test_a_read_error_is_shown_and_is_not_the_end_of_the_file(self):
        self.disk.fail(Operation.READ_FOLLOWED)
        append(self.file, actors(1))
        self.assertEqual(
            wait_until(self.missing, "a gap"),
            [f"{self.file.name} cannot be read: Input/output error"],
        )
        self.disk.heal()
        self.await_actors(self.server, [0, 1])
        wait_until(lambda: not self.missing(), "the gap to close")

    def test_whichever_read_fails_each_line_is_read_once(self):
        for spared in range(4):  # the first line, the old tail, the new lines, the new tail
            self.disk.fail(Operation.READ_FOLLOWED, after=spared, times=1)
            append(self.file, actors(spared + 1) + b"a warning each time that it is read\n")
            self.await_bookmarks(self.server, self.file)
            self.assertTrue(self.disk.has_failed())
        self.await_actors(self.server, range(5))
        (bookmark,) = self.server.records("bookmarks")
        self.assertEqual(bookmark["line_count"], 9)
        self.assertEqual(self.server.log.count("line 3: invalid JSON"), 1, self.server.log)

"""On a full disk writes get 507, reads go on, pruning works, and writes resume by themselves."""

import itertools

from tests.e2e import events, ray_folder
from tests.e2e.events import CLUSTER
from tests.e2e.harness import recording, wait_until
from tests.faults import case
from tests.faults.case import amount
from tests.faults.disk import SmallDisk

MEGABYTES = 96


class FullDisk(case.TestCase):
    def setUp(self):
        super().setUp()
        self.disk = self.enterContext(SmallDisk(self.folder / "disk", MEGABYTES))
        self.database = self.disk.path / "runledger.db"
        self.numbers = itertools.count()

    def old_actors(self, count=50):
        name = self.random.randbytes(1000).hex()
        return [events.actor(next(self.numbers), "DEAD", repr_name=name) for _ in range(count)]

    def write_until_refused(self, server):
        """Gives how many actors were acknowledged. A refusal counts once it stays."""
        stored = refusals = 0
        while refusals < 3:
            batch = self.old_actors()
            reply = server.request("POST", "/api/v1/events?cluster=old", batch)
            self.assertIn(reply.status, (200, 507), reply.body)
            stored += len(batch) * (reply.status == 200)
            refusals = refusals + 1 if reply.status == 507 else 0
        self.assertRegex(reply.json()["detail"], "disk is full")
        self.assertEqual(server.get("/api/v1/summary/actors", cluster="old")["total"], stored)
        return stored

    def assert_writes_resume(self, server):
        def is_accepted():
            reply = server.request("POST", "/api/v1/runs", {"name": "resumed"})
            return reply.status == 201

        wait_until(is_accepted, "writes to resume")
        server.expect(200, "GET", "/readyz")
        with self.load(server) as load:
            load.await_writes(20)
        server.kill()
        self.assert_nothing_is_lost()

    def test_a_disk_that_another_program_fills_under_load(self):
        server = self.serve()
        for _ in range(amount(2, 10)):
            with self.load(server, refusals={507}, padding=2000) as load:
                load.await_writes(self.random.randint(1, 20))
                self.disk.fill()
                load.wait_until(lambda load=load: load.refused.total() > 20, "refusals")
                load.await_clients("read", "export")
                server.expect(200, "GET", "/healthz")
                self.disk.free()
                load.await_writes(10)
            stored = load.ledger.verify(server)
            self.assertFalse(stored & set().union(*load.ledger.in_doubt), "507, and yet stored")
        self.assert_writes_resume(server)

    def test_pruning_makes_room_on_a_disk_that_the_database_filled(self):
        server = self.serve()
        self.write_until_refused(server)
        server.expect(503, "GET", "/readyz")
        server.post("/api/v1/prune?retain=1s")
        self.assertEqual(server.get("/api/v1/summary/actors")["total"], 0)
        self.assert_writes_resume(server)

    def test_deleting_a_cluster_makes_room_on_a_disk_that_another_program_filled(self):
        server = self.serve()
        for _ in range(10):
            server.send_events(self.old_actors(500), "older")
        server.stop()
        server = self.serve()
        server.send_events(self.old_actors(), "older")
        self.disk.fill()
        self.write_until_refused(server)
        server.expect(200, "DELETE", "/api/v1/clusters/older")
        self.assertEqual(server.records("actors", cluster="older"), [])
        self.assert_writes_resume(server)

    def test_after_a_crash_on_a_full_disk_it_starts_and_the_command_prunes(self):
        server = self.serve()
        stored = self.write_until_refused(server)
        server.kill()
        server = self.serve()
        self.assertEqual(server.get("/api/v1/summary/actors")["total"], stored)
        server.stop()
        self.check()
        self.cli("prune", "--db", self.database, "--retain", "1s")
        self.assert_writes_resume(self.serve())

    def test_a_followed_file_waits_for_room(self):
        file = self.folder / CLUSTER / ray_folder.ACTORS
        ray_folder.append(file, ray_folder.actors(0))
        server = self.serve("--follow", file.parent)
        wait_until(lambda: ray_folder.stored_actors(server), "the first actor")
        self.disk.fill()
        self.write_until_refused(server)
        ray_folder.append(file, ray_folder.actors(*range(1, 500), repr_name="x" * 2000))
        server.wait_for_log("follow.*disk is full")
        self.disk.free()
        wait_until(lambda: ray_folder.stored_actors(server) == set(range(500)), "the rest")

    def test_an_import_says_that_the_disk_is_full_and_can_be_repeated(self):
        self.cli("import", "--db", self.database, recording("core"))
        large = self.write("large.log", events.lines(self.old_actors(6000)))
        self.disk.fill()
        failed = self.cli("import", "--db", self.database, "--cluster=old", large, status=1)
        self.assertIn("disk is full", failed.stderr)
        self.disk.free()
        self.check()
        self.cli("import", "--db", self.database, "--cluster=old", large)
        summary = self.serve().get("/api/v1/summary/actors", cluster="old")
        self.assertEqual(summary["total"], 6000)

    def test_a_backup_that_does_not_fit_leaves_no_file(self):
        self.cli("import", recording("core"))
        self.disk.fill()
        failed = self.cli("backup", self.disk.path / "backup.db", status=1)
        self.assertIn("no room", failed.stderr)
        self.assertEqual([path.name for path in self.disk.path.iterdir()], ["filler"])

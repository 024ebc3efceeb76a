"""`prune`, `serve --retain`, and deleting clusters."""

import time

from tests.e2e import events, harness, ray_folder
from tests.e2e.events import CLUSTER
from tests.e2e.harness import FIXTURES, recording, strict_json, wait_until
from tests.e2e.ray_folder import actors, append

RECORDINGS = FIXTURES / "recordings"
EVERYTHING = [RECORDINGS, *sorted((FIXTURES / "pushed").iterdir())]


class Prune(harness.TestCase):
    def prune(self, *options):
        return strict_json(self.cli("prune", *options).stdout)

    def test_recorded_clusters_go_whole_and_no_event_brings_them_back(self):
        self.cli("import", "--ended", *EVERYTHING)
        server = self.serve()
        totals = {kind: server.get(f"/api/v1/summary/{kind}")["total"] for kind in harness.KINDS}
        counted = self.prune("--retain", "1h", "--dry-run")
        self.assertEqual({kind: counted["by_kind"][kind] for kind in totals}, totals)

        removed = self.prune("--retain", "1h", "--server", server.url)

        self.assertEqual(removed, counted | {"dry_run": False})
        again = self.cli("import", "--server", server.url, *EVERYTHING)
        self.assertRegex(again.stderr, r"; \d{4} expired")
        self.assertEqual(server.state(), {})
        self.cli("check")

    def test_what_is_open_stays_as_it_was_through_a_prune_and_a_second_import(self):
        self.cli("import", recording("train-v2"))
        before = self.state_of("runledger.db")
        self.assertGreater(self.prune("--retain", "1h")["total"], 100)
        after = self.state_of("runledger.db")

        self.assertRegex(self.cli("import", recording("train-v2")).stderr, r"; \d+ expired")

        self.assert_same_state(self.state_of("runledger.db"), after)
        self.assert_same_state(after, {key: before[key] for key in after})
        still_open = {key for key, item in before.items() if item["status"] in ("ALIVE", "RUNNING")}
        self.assertTrue(still_open)
        self.assertLessEqual(still_open, after.keys())
        self.cli("check")

    @harness.sqlite_only
    def test_the_space_of_pruned_records_is_used_again(self):
        sizes = []
        for round_number in range(4):
            dead = [events.actor(n, "DEAD", events.TIME + round_number) for n in range(5000)]
            self.cli("import", "--cluster", CLUSTER, "-", stdin=events.lines(dead))
            sizes.append((self.folder / "runledger.db").stat().st_size)
            self.assertEqual(self.prune("--retain", "1d")["by_kind"], {"actors": 5000})
        # Only the log of changes grows, up to its bound.
        self.assertLess(sizes[3], sizes[0] * 2, sizes)

    def test_a_server_prunes_as_records_grow_old(self):
        server = self.serve("--retain", "2s")
        now = int(time.time())
        server.send_events([events.actor(1, "DEAD", now), events.actor(2, "ALIVE", now)], CLUSTER)
        server.wait_for_log("pruned 1 record")
        self.assertEqual(ray_folder.stored_actors(server), {2})
        self.assertEqual(server.send_events([events.actor(1, "DEAD", now)], CLUSTER)["expired"], 1)
        metrics = server.expect(200, "GET", "/metrics").body
        self.assertIn(b"\nrunledger_events_expired_total 1\n", metrics)

    def test_misuse_is_explained(self):
        self.assertIn("say what to keep", self.cli("prune", status=2).stderr)
        for command in ("prune", "serve"):
            result = self.cli(command, "--retain", "1d", "--retain-tasks", "2d", status=2)
            self.assertIn("--retain-tasks: tasks cannot be retained for longer", result.stderr)

    @harness.sqlite_only
    def test_a_missing_file_is_not_created(self):
        result = self.cli("prune", "--retain", "1d", "--db", "typo.sqlite", status=1)
        self.assertIn("No such file", result.stderr)
        self.assertEqual(list(self.folder.iterdir()), [])


class Delete(ray_folder.TestCase):
    PATH = f"/api/v1/clusters/{CLUSTER}"

    def test_a_followed_cluster_is_refused_until_it_has_ended(self):
        append(self.file, actors(1))
        server = self.serve("--follow", f"prod={self.ray}")
        self.await_actors(server, [1])
        wait_until(lambda: server.records("feeds"), "the feed")

        refusal = server.expect(409, "DELETE", self.PATH).json()
        self.assertIn(f"follow {self.ray}", refusal["detail"])
        server.expect(404, "DELETE", "/api/v1/clusters/prod")

        server.post(f"{self.PATH}/end")
        removed = server.expect(200, "DELETE", self.PATH).json()
        self.assertEqual(removed["by_kind"], {"clusters": 1, "actors": 1})
        server.stop()
        server = self.serve("--follow", self.ray)
        self.await_bookmarks(server, self.file)
        self.assertEqual(server.state(), {})

    def test_a_cluster_that_a_collector_feeds_is_refused(self):
        append(self.file, actors(1))
        server = self.serve()
        self.start("collect", "--server", server.url, "--follow", self.ray)
        wait_until(lambda: server.records("feeds"), "the feed")
        server.expect(409, "DELETE", self.PATH)
        self.await_actors(server, [1])

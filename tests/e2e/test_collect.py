"""`runledger collect --follow`. tests/store/write/silence_test.c has the exact rules of silence."""

import signal
import socket

from tests.e2e import events, ray_folder
from tests.e2e.events import CLUSTER
from tests.e2e.harness import recording, wait_until
from tests.e2e.ray_folder import ACTORS, actors, append

OUTAGE = "cannot store events, and will go on trying"


class Collect(ray_folder.TestCase):
    def setUp(self):
        super().setUp()
        # Bound and not listening, it keeps the port ours while the server is down.
        holder = self.enterContext(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{holder.getsockname()[1]}"

    def serve(self, *options):
        return super().serve("--listen", self.address, *options)

    def collect(self, target=None):
        collector = self.start("collect", "--server", self.address, "--follow", target or self.ray)
        self.addCleanup(collector.kill)  # a drain takes seconds
        collector.wait_for_log("started")
        return collector

    def await_status(self, server, status):
        wait_until(lambda: server.record("clusters", CLUSTER)["status"] == status, status)

    def test_collected_recordings_equal_imported_ones(self):
        sessions = recording("train-v2").parent
        self.cli("import", "--db", "imported.db", "--name", "prod", sessions)
        expected = self.state_of("imported.db")
        server = self.serve("--grace", "0")
        self.collect(f"prod={sessions}")
        wait_until(lambda: server.state() == expected, "the same records")
        (feed,) = wait_until(lambda: server.record("clusters", "prod")["feeds"], "the feed")
        host = socket.gethostname()
        self.assertEqual(
            [feed[key] for key in ("id", "type", "collector", "brings_tasks")],
            [f"follow prod={sessions} on {host}", "FOLLOW", host, True],
        )

    def test_nothing_is_lost_while_the_server_is_down(self):
        append(self.file, actors(1))
        collector = self.collect()
        collector.wait_for_log(OUTAGE)
        server = self.serve()
        self.await_actors(server, [1])
        collector.wait_for_log("storing again")

        server.kill()
        append(self.file, actors(2))
        self.file.rename(self.file.with_name(f"{ACTORS}.1"))
        append(self.file, actors(3))
        wait_until(lambda: collector.log.count(OUTAGE) == 2, "the second outage")
        self.await_actors(self.serve(), [1, 2, 3])

    def test_a_server_that_returns_empty_is_sent_everything(self):
        append(self.file, actors(1))
        server, collector = self.serve(), self.collect()
        self.await_actors(server, [1])
        server.kill()
        append(self.file, actors(2))
        collector.wait_for_log(OUTAGE)
        self.await_actors(self.serve("--db", "another.db"), [1, 2])

    def test_a_killed_collector_resumes_from_the_servers_bookmark(self):
        append(self.file, actors(1) + actors(9)[:50] + b"\n" + actors(2))
        server, collector = self.serve(), self.collect()
        self.await_bookmarks(server, self.file)
        collector.wait_for_log(f"{ACTORS}: line 2: ")
        collector.kill()

        append(self.file, actors(3) + b"junk\n")
        collector = self.collect()
        collector.wait_for_log(f"{ACTORS}: line 5: ")
        self.await_actors(server, [1, 2, 3])
        self.assertNotIn(": line 2: ", collector.log)
        self.assertEqual(len(server.records("unparsed", cluster=CLUSTER)), 2)

    def test_sigterm_drains_what_is_written_after_it_and_outlasts_an_outage(self):
        append(self.file, actors(1))
        collector = self.collect()
        collector.wait_for_log(OUTAGE)
        collector.process.send_signal(signal.SIGTERM)
        collector.wait_for_log("stopping on SIGTERM")
        append(self.file, actors(*range(2, 2500)))
        server = self.serve()
        self.assertEqual(collector.wait(), 0, collector.log)
        self.assertEqual(ray_folder.stored_actors(server), set(range(1, 2500)))

    def test_an_idle_collector_beats_and_its_absence_loses_the_cluster_until_it_returns(self):
        append(self.file, events.lines([events.run("r")]))
        server = self.serve("--grace", "0", "--lost-after", "1s")
        collector = self.collect()
        (first,) = wait_until(lambda: server.records("feeds"), "the feed")
        wait_until(
            lambda: server.records("feeds")[0]["last_heard_time"] != first["last_heard_time"],
            "a heartbeat",
        )

        collector.kill()
        self.await_status(server, "LOST")
        self.assertEqual(server.record("clusters", CLUSTER)["inferred"]["reason"], "no_answer")
        wait_until(lambda: server.records("runs", inferred="cluster_lost"), "the run to end")

        self.collect()
        self.await_status(server, "ACTIVE")
        wait_until(lambda: server.records("runs", status="RUNNING"), "the run to reopen")

    def test_a_new_collector_does_not_revive_an_ended_cluster(self):
        append(self.file, actors(1))
        server, collector = self.serve(), self.collect()
        wait_until(lambda: server.records("feeds"), "the feed")
        collector.kill()
        server.post(f"/api/v1/clusters/{CLUSTER}/end")
        self.collect(f"prod={self.ray}")
        wait_until(lambda: len(server.records("feeds")) == 2, "the second feed")
        self.assertEqual(server.record("clusters", CLUSTER)["status"], "ENDED")

    def test_it_needs_a_server_and_a_feed(self):
        result = self.cli("collect", "--follow", self.ray, status=2)
        self.assertIn("collect needs --server URL", result.stderr)
        result = self.cli("collect", "--server", self.address, status=2)
        self.assertIn("collect needs --follow DIR or --poll URL", result.stderr)

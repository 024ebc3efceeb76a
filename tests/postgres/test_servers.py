"""Several servers on one database."""

import contextlib
import http.client
import random
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

from tests.e2e import events, harness, test_changes
from tests.e2e.events import CLUSTER, TIME
from tests.e2e.harness import DEADLINE_S, json_lines, wait_until
from tests.e2e.mock_dashboard import Dashboard
from tests.postgres import case
from tests.postgres.balancer import balancer

SEED = 10


class TestCase(case.TestCase, test_changes.TestCase):
    def serve_together(self, count, url, *options):
        """They start at once, and so race to set the database up."""
        arguments = ("serve", "--listen", "127.0.0.1:0", "--db", url, *options)
        servers = [self.start(*arguments, as_a=harness.Server) for _ in range(count)]
        for server in servers:
            server.wait_until_ready()
        return servers


class Together(TestCase):
    def setUp(self):
        super().setUp()
        self.url = self.new_ledger()

    def test_reports_on_one_record_from_every_server_fold_as_in_sequence(self):
        servers = self.serve_together(3, self.url)
        states = ["ALIVE", "RESTARTING"] * 15 + ["DEAD"]
        reports = [events.actor(1, state, TIME + at) for at, state in enumerate(states)] * 2
        random.Random(SEED).shuffle(reports)
        with ThreadPoolExecutor(12) as pool:
            sent = [
                pool.submit(servers[i % 3].send_events, [each], CLUSTER)
                for i, each in enumerate(reports)
            ]
        self.assertEqual(sum(each.result()["accepted"] for each in sent), len(reports))

        timeline = servers[0].record("actors", events.actor_id(1))["timeline"]
        self.assertEqual([moment["status"] for moment in timeline], states)
        self.assertEqual(servers[1].get("/api/v1/summary/actors")["by_status"], {"DEAD": 1})
        self.cli("check", "--db", self.url)

    def test_a_stream_has_every_server_s_changes_with_no_gap(self):
        listener, *writers = self.serve_together(3, self.url)
        writers[0].send_events([events.actor(0)], CLUSTER)
        stream = self.listen(listener)
        first = stream.last_id

        def send(number):
            writers[number % 2].send_events([events.actor(number)], CLUSTER)

        with ThreadPoolExecutor(8) as pool:
            sent = pool.map(send, range(1, 201))
            seen = [(stream.next_change()["id"], stream.last_id) for _ in range(200)]
            list(sent)
        self.assertEqual([serial for _, serial in seen], list(range(first + 1, first + 201)))
        self.assertEqual({actor for actor, _ in seen}, set(map(events.actor_id, range(1, 201))))

    def test_a_wait_ends_by_another_server_s_commit(self):
        one, other = self.serve_together(2, self.url)
        one.send_events([events.run("r"), events.submission("s")], CLUSTER)
        run, job = self.wait_for(one, "runs/r", "jobs/s")
        other.send_events([events.run("r", "FINISHED", TIME + 1)], CLUSTER)
        self.assert_ends(run, "r", "FINISHED")
        other.send_events([events.submission("s", "FAILED", TIME + 1)], CLUSTER)
        self.assert_ends(job, "s", "FAILED")

    def test_a_survivor_draws_the_conclusion_that_a_killed_server_queued(self):
        one, other = self.serve_together(2, self.url, "--grace", "1s")
        one.send_events([events.run("r"), events.actor(1, "DEAD", TIME + 5)], CLUSTER)
        one.kill()
        run = other.get("/api/v1/runs/r/wait", timeout=f"{DEADLINE_S - 1}s")
        self.assertEqual(
            (run["status"], run["inferred"]["reported_status"]), ("ABORTED", "RUNNING")
        )

    def test_one_server_polls_and_another_takes_over(self):
        ray = self.enterContext(Dashboard("edge"))
        ray.overrides["/api/version"] = (500, b"not yet")
        servers = self.serve_together(2, self.url, "--poll", ray.url, "--poll-interval", "50ms")
        waiting = wait_until(lambda: [s for s in servers if "standing by" in s.log], "a stand-by")[
            0
        ]
        servers.remove(waiting)
        del ray.overrides["/api/version"]
        wait_until(lambda: waiting.records("actors"), "the first poll")
        self.assertNotIn("found", waiting.log)
        waiting.expect(409, "DELETE", f"/api/v1/clusters/{ray.session}")

        servers[0].kill()
        ray.load("core")

        waiting.wait_for_log("taking over")
        wait_until(lambda: waiting.records("actors", cluster=ray.session), "the next session")

    def test_one_server_prunes_and_another_takes_over(self):
        def prune_one(number, among):
            among[0].send_events([events.actor(number, "DEAD", int(time.time()))], f"c{number}")
            return wait_until(lambda: [s for s in among if "pruned" in s.log], "a prune")

        servers = self.serve_together(2, self.url, "--retain", "1s")
        (first,) = prune_one(1, servers)
        servers.remove(first)
        first.kill()
        prune_one(2, servers)
        self.assertEqual(servers[0].records("actors"), [])


def shuffled_batches():
    """The recordings, each batch twice, in any order that may not change the outcome.

    Reports on one record within a second have only their order, so a second stays whole.
    """
    batches = []
    for name in ("core", "train-v1", "train-v2"):
        session = harness.recording(name)
        by_second = defaultdict(list)
        for file in sorted(session.glob("event_EXPORT_*.log")):
            for line in file.read_bytes().splitlines(keepends=True):
                by_second[harness.strict_json(line)["timestamp"]].append(line)
        batches += [(session.name, b"".join(lines)) for lines in by_second.values()]
    return batches, random.Random(SEED).sample(batches * 2, 2 * len(batches))


class BehindNginx(TestCase):
    def deliver(self, address, batch):
        """As Ray's aggregator does, until it is acknowledged. Gives the number of refusals."""
        cluster, body = batch
        statuses = []

        def is_acknowledged():
            with contextlib.closing(
                http.client.HTTPConnection(*address, timeout=DEADLINE_S)
            ) as link:
                link.request("POST", f"/api/v1/events?cluster={cluster}", body)
                statuses.append(link.getresponse().status)
            self.assertIn(statuses[-1], (200, 502, 503))
            return statuses[-1] == 200

        wait_until(is_acknowledged, "an acknowledgement", 3 * DEADLINE_S)
        return len(statuses) - 1

    def test_nothing_acknowledged_is_lost_when_a_server_and_postgresql_die(self):
        instance = self.own_instance()
        url = instance.new_database()
        servers = self.serve_together(3, url, "--grace", "0")
        address = self.enterContext(balancer(self.folder, servers))
        in_order, shuffled = shuffled_batches()

        with ThreadPoolExecutor(6) as pool:
            sent = [pool.submit(self.deliver, address, batch) for batch in shuffled]
            sent[len(sent) // 4].result()
            servers.pop().kill()
            sent[len(sent) // 2].result()
            instance.stop("immediate")
            sent += [pool.submit(self.deliver, address, shuffled[0])]
            wait_until(lambda: servers[0].request("GET", "/readyz").status == 503, "unreadiness")
            instance.start()
            self.assertGreater(sum(each.result() for each in sent), 0)

        single = self.serve("--db", "single.db", "--grace", "0")
        for batch in in_order:
            self.assertEqual(self.deliver(single.address, batch), 0)

        def export(server):
            return json_lines(server.expect(200, "GET", "/api/v1/export").body)

        expected = export(single)
        self.assertGreater(len(expected), 500)
        for server in servers:
            self.assertEqual(export(server), expected)
            self.assert_same_state(server.state(), single.state())
        self.cli("check", "--db", url)

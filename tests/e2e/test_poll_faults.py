"""--poll, when the dashboard or the server fails, is slow or falls silent."""

import threading
import time

from tests.e2e import agreement
from tests.e2e.harness import pushes
from tests.e2e.mock_dashboard import V1_RUNS, V2_RUNS, wait_until
from tests.e2e.polling import (
    BULKY,
    BUT_TASKS,
    PollCase,
    contents,
    find,
    polled_environments_are_redacted,
    statuses,
)


class Failures(PollCase):
    def test_a_500_from_a_train_route_means_no_runs_yet(self):
        ray = self.dashboard("train-v1", without=BULKY)
        ray.overrides[V1_RUNS] = (500, b"Train state data is not available.")
        server = self.poll(ray)
        self.assertEqual(server.records("runs"), [])
        self.assertEqual(server.record("clusters", ray.session)["missing"], [])
        self.assertNotRegex(server.log, "(?i)warn")

        # Ray also answers 500 when it is in trouble, so the runs may be old ones.
        ray.clock_offset += 60
        ray.wait_until_polled()
        ray.overrides.clear()
        ray.wait_until_polled()
        ends = {run["status"] for run in server.records("runs")}
        self.assertEqual(ends, {"FINISHED", "ERRORED", "ABORTED"})

    def test_garbage_in_place_of_a_version_makes_no_cluster(self):
        bodies = (b"<html>", b"", b"[]", b'{"session_name": 7}', b'{"session_name": ""}')
        rays = [self.dashboard(without=BULKY) for _ in bodies]
        for ray, body in zip(rays, bodies, strict=True):
            ray.overrides[None] = (200, body)
        server = self.serve("--poll-interval", "10ms", *(f"--poll={ray.url}" for ray in rays))
        for ray in rays:
            wait_until(lambda ray=ray: len(ray.requests) >= 3, "it to ask again")
            self.assertEqual(server.log.count(f"poll {ray.url}: "), 2, server.log)
        self.assertEqual(server.records("clusters"), [])

    def test_garbage_in_place_of_a_list_is_noted_and_changes_nothing(self):
        ray = self.dashboard(without=["tasks"])
        server = self.poll(ray)
        before = contents(server)
        ray.overrides = {
            "/api/v0/nodes": (200, b"<html>"),
            "/api/jobs/": (200, b"{}"),
            V2_RUNS: (200, b"[" * 100_000),
            "/api/v0/actors": (200, b'{"data": {"result": {"result": [{"actor_id": "a'),
            "/api/v0/objects": (200, b'{"data": {"result": null}}'),
            "/logical/actors": (200, b"\xff\x00"),
            "/api/v0/workers": (503, b""),
        }
        wait_until(
            lambda: len(server.record("clusters", ray.session)["missing"]) == len(ray.overrides),
            "every list to be noted",
        )
        self.assert_same_state(contents(server), before)
        ray.overrides = {}
        self.wait_for_cluster(server, ray.session, missing=[], status="ACTIVE")
        self.assert_same_state(contents(server), before)

    def test_a_bad_row_is_kept_as_unparsed_and_spoils_no_other(self):
        ray = self.dashboard("train-v2-push")
        for rows in (*ray.rows.values(), ray.bodies["/api/jobs/"]):
            rows.append(None)
        ray.rows["actors"].append({"actor_id": "not hex"})
        ray.bodies[V2_RUNS]["train_runs"].append({"id": ["r"], "attempts": [{"workers": [7]}]})
        server = self.poll(ray)
        comparison = agreement.compare(
            server, "train-v2-push", more_rules=[polled_environments_are_redacted]
        )
        self.assertEqual(comparison.unexplained, [])
        reasons = [each["reason"] for each in server.records("unparsed")]
        self.assertEqual(len(reasons), 10, reasons)
        self.assertEqual(sum("actor_id" in reason for reason in reasons), 1)

    def test_an_actor_whose_worker_has_not_yet_reported_it_is_still_timed(self):
        ray = self.dashboard("train-v2-push", without=BULKY)
        first = self.poll(ray, "--db", "expected.db")
        expected = first.state(["actors"])
        first.stop()
        for actor in ray.bodies["/logical/actors"]["data"]["actors"].values():
            actor.update(actorId="f" * 32, jobId="f" * 8)
        server = self.poll(ray)
        self.assertEqual(server.records("unparsed"), [])
        for (_, _, actor_id), actor in expected.items():
            polled = server.record("actors", actor_id)
            self.assertEqual(polled["job_id"], actor["job_id"])
            self.assertEqual(polled["end_time"], actor["end_time"])

    def test_a_death_that_is_timed_by_a_later_poll_has_that_time_in_its_timeline(self):
        ray = self.dashboard("train-v2-push", without=BULKY)
        ray.overrides["/logical/actors"] = (200, b'{"data": {"actors": {}}}')
        server = self.poll(ray)
        ray.clock_offset += 10
        ray.overrides = {}
        for _ in range(2):  # the first may have begun by the old clock
            ray.wait_until_polled()
        dead = server.records("actors", status="DEAD")
        self.assertGreater(len(dead), 5)
        for actor in dead:
            timeline = server.record("actors", actor["id"])["timeline"]
            self.assertEqual(timeline[-1]["time"], actor["end_time"])

    def test_a_node_that_fails_hides_no_other(self):
        ray = self.dashboard(without=BULKY)
        broken, sound = (row["node_id"] for row in ray.rows["nodes"] if row["state"] == "ALIVE")
        ray.overrides[f"/nodes/{broken}"] = (500, b"")
        server = self.poll(ray)
        self.assertEqual(server.record("nodes", sound)["hostname"], "ray-head")
        missing = wait_until(lambda: server.record("clusters", ray.session)["missing"], "a note")
        self.assertRegex(missing[0], "^hosts: .*500")

    def test_a_hung_cluster_delays_neither_another_nor_the_shutdown(self):
        hung, sound = self.dashboard("edge"), self.dashboard(without=BULKY)
        was_asked, may_answer = threading.Event(), threading.Event()
        self.addCleanup(may_answer.set)

        def hang(request):
            if request.route == "/api/v0/actors":
                was_asked.set()
                may_answer.wait()

        hung.before_answering = hang
        server = self.start_polling(hung, "--poll", sound.url)
        wait_until(was_asked.is_set, "the request that hangs")
        find(sound.rows["actors"], state="PENDING_CREATION")["state"] = "ALIVE"
        sound.wait_until_polled()
        self.assertEqual(len(server.records("actors", status="ALIVE")), 4)
        server.stop()  # it would wait longer for Ray than we wait for it

        cluster = self.serve().record("clusters", hung.session)
        self.assertEqual((cluster["status"], cluster["missing"]), ("ACTIVE", []))


class Silence(PollCase):
    LOST_AFTER = ("--lost-after", "1s")

    def test_a_cluster_that_does_not_answer_is_lost_until_it_does(self):
        ray = self.dashboard("train-v2")
        server = self.poll(ray)
        before = contents(server)
        server.stop()
        server = self.start_polling(ray, *self.LOST_AFTER)
        ray.wait_for_requests(2)

        ray.is_down = True
        cluster = self.wait_for_cluster(server, ray.session, status="LOST")
        self.assertEqual(cluster["end_time"], cluster["last_event_time"])
        lost = contents(server)
        ends = {"runs": "ABORTED", "attempts": "ABORTED", "jobs": "FAILED", "tasks": "FAILED"}
        ends["placement_groups"] = "REMOVED"
        still_open = ("ALIVE", "RUNNING", "CREATED")
        was_open = [key for key, record in before.items() if record["status"] in still_open]
        self.assertEqual(len({kind for kind, _, _ in was_open} - {"objects"}), 9)
        for key in was_open:
            if key[0] != "objects":
                self.assertEqual(lost[key]["status"], ends.get(key[0], "DEAD"), key)
                self.assertEqual(lost[key]["end_time"], cluster["end_time"], key)

        ray.is_down = False
        self.wait_for_cluster(server, ray.session, status="ACTIVE", end_time=None)
        wait_until(lambda: contents(server) == before, "everything to be as it was")

    def await_heartbeats(self, server, ray):
        """Each puts off the loss of the cluster, as tests/store/write/silence_test.c shows."""
        heard = set()

        def has_beaten_twice():
            heard.update(feed["last_heard_time"] for feed in server.records("feeds"))
            return len(heard) > 2

        wait_until(has_beaten_twice, "two more heartbeats")
        self.assertEqual([feed["cluster"] for feed in server.records("feeds")], [ray.session])

    def test_an_error_is_an_answer_also_after_a_restart(self):
        ray = self.dashboard(without=BULKY)
        self.poll(ray).stop()
        ray.overrides[None] = (502, b"Bad Gateway")
        self.await_heartbeats(self.start_polling(ray, *self.LOST_AFTER), ray)

    def test_a_list_that_takes_many_requests_is_no_silence(self):
        ray = self.dashboard(without=BULKY)
        node = find(ray.rows["nodes"], is_head_node=True)
        # Few enough that a busy machine can store them well within --lost-after.
        ray.rows["nodes"] += [node | {"node_id": f"{number:056x}"} for number in range(60)]
        ray.before_answering = lambda request: time.sleep(0.5 * (request.route == "/nodes/"))
        server = self.start_polling(ray, *self.LOST_AFTER)
        wait_until(lambda: ray.requests and ray.requests[-1].route == "/nodes/", "the hosts")
        start = len(ray.requests)
        self.await_heartbeats(server, ray)
        self.assertEqual({request.route for request in ray.requests[start:]}, {"/nodes/"})


class Gentleness(PollCase):
    def test_tasks_are_polled_again_once_their_feed_has_long_been_silent(self):
        ray = self.dashboard(without=["objects", "workers"])
        server = self.serve()
        feed = {"id": "push", "status": "ACTIVE", "type": "PUSH", "brings_tasks": True}
        feed["last_heard_time"] = "2020-01-01T00:00:00Z"
        event = {"source_type": "RUNLEDGER_FEED", "timestamp": 1577836800, "event_data": feed}
        server.send_events([event], ray.session)
        server.stop()
        server = self.poll(ray)
        self.assertEqual(len(server.records("feeds", brings_tasks="true")), 1)
        self.assertTrue(server.records("tasks"))

    def test_tasks_are_skipped_once_pushes_bring_them(self):
        ray = self.dashboard("core-push", without=["objects", "workers"])
        server = self.poll(ray)
        for body in pushes("core-push"):
            server.post("/api/v1/events", body)
        ray.wait_until_polled(BUT_TASKS)
        start = len(ray.requests)
        ray.wait_until_polled(BUT_TASKS)
        self.assertNotIn("/api/v0/tasks", {each.route for each in ray.requests[start:]})

    def test_the_time_that_a_list_took_sets_its_pace(self):
        """tests/server/feeds/pace_test.c has the exact rules."""
        ray, asked, cost_s = self.dashboard(without=BULKY), [], 0.05

        def be_slow(request):
            if request.route == "/api/v0/objects":
                asked.append(time.monotonic())
                time.sleep(cost_s)

        ray.before_answering = be_slow
        started = time.monotonic()
        self.start_polling(ray)
        wait_until(lambda: len(asked) > 1, "the second poll")
        self.assertGreaterEqual(asked[1] - started, 10 * cost_s)


class Collector(PollCase):
    def test_a_collector_stores_what_a_server_would(self):
        ray = self.dashboard("train-v2-push")
        direct = self.poll(ray, "--db", "direct.db")
        expected = contents(direct)
        direct.stop()

        server = self.serve("--grace", "0")
        self.collect(ray, server)
        ray.wait_until_polled()
        self.assert_same_state(contents(server), expected)
        (feed,) = server.record("clusters", "prod")["feeds"]
        self.assertEqual(feed["type"], "POLL")
        self.assertTrue(feed["collector"])

        first = ray.session
        ray.load("edge")
        self.wait_for_cluster(server, first, status="ENDED")

    def test_what_it_polled_during_an_outage_arrives_even_if_ray_has_gone(self):
        ray = self.dashboard(without=BULKY)
        row = find(ray.rows["actors"], state="PENDING_CREATION")
        server = self.serve()
        collector = self.collect(ray, server)
        ray.wait_until_polled()

        server.kill()
        for row["state"] in ("ALIVE", "DEAD"):
            ray.wait_until_polled()
        ray.is_down = True
        server = self.serve("--listen", server.url.removeprefix("http://"))
        collector.stop()
        actor = server.record("actors", row["actor_id"])
        self.assertEqual(statuses(actor), ["PENDING_CREATION", "ALIVE", "DEAD"])

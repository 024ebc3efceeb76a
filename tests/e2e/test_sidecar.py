"""A collector beside its cluster. tests/store/write/silence_test.c has the exact rules of ends."""

import gzip

from tests.e2e.harness import recording
from tests.e2e.mock_dashboard import wait_until
from tests.e2e.polling import BULKY, PollCase
from tests.e2e.test_metrics import scrape

QUICKLY = ("--grace", "0", "--lost-after", "200ms")


def task_names(server):
    return {task["id"]: task["name"] for task in server.records("tasks") if task["name"]}


class Sidecar(PollCase):
    def write_files(self, name, pattern="event_*"):
        for file in recording(name).glob(pattern):
            data = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
            self.write(f"ray/{file.parent.name}/{file.name.removesuffix('.gz')}", data)

    def await_feed(self, server, **filters):
        wait_until(lambda: server.records("feeds", **filters), f"a feed with {filters}")

    def assert_no_feed_can_fire_an_alert(self, server):
        for metric in ("runledger_feed_age_seconds", "runledger_feed_failing"):
            self.assertEqual(scrape(server).select(metric), [])

    def test_following_too_loses_no_task_name(self):
        ray = self.dashboard("train-v2", without=["objects", "workers"])
        alone = self.poll(ray, "--db", "alone.db")
        expected = task_names(alone)
        mapped = alone.records("tasks", func_or_class_name="_map_task")
        self.assertTrue(mapped)
        self.assertNotIn("_map_task", {task["name"] for task in mapped})
        alone.stop()

        self.write_files("train-v2")
        ray.is_down = True  # so that the files are first
        server = self.serve()
        self.addCleanup(self.collect(ray, server, "--follow", "prod=ray").kill)
        self.await_feed(server, brings_tasks="true")
        ray.is_down = False
        ray.wait_until_polled()
        self.assertEqual(task_names(server), expected)

    def test_one_that_restarts_ends_nothing(self):
        ray, server = self.dashboard(without=BULKY), self.serve("--grace", "0")
        collector = self.collect(ray, server)
        ray.wait_until_polled()
        alive = server.records("actors", status="ALIVE", fields="id")
        collector.stop()
        cluster = server.record("clusters", "prod")
        self.assertEqual((cluster["status"], cluster["feeds"][0]["status"]), ("ACTIVE", "STOPPED"))
        self.assert_no_feed_can_fire_an_alert(server)

        self.collect(ray, server)
        self.await_feed(server, status="ACTIVE")
        self.assertEqual(server.records("actors", status="ALIVE", fields="id"), alive)

    def test_one_that_stays_away_ends_its_cluster_until_it_finds_ray_alive(self):
        ray, server = self.dashboard(without=BULKY), self.serve()
        collector = self.collect(ray, server)
        ray.wait_until_polled()
        collector.stop()
        server.stop()
        server = self.serve(*QUICKLY)
        cluster = self.wait_for_cluster(server, ray.session, status="ENDED")
        self.assertEqual(cluster["inferred"]["reason"], "collector_stopped")
        self.collect(ray, server)
        self.wait_for_cluster(server, ray.session, status="ACTIVE")

    def stop_ray_and_then_the_collector(self, name, *options):
        """Gives the cluster, once the time for an answer is up."""
        ray, server = self.dashboard(name, without=BULKY), self.serve()
        collector = self.collect(ray, server, *options)
        ray.wait_until_polled()
        ray.is_down = True
        self.await_feed(server, status="FAILING")
        self.write_files(name, "event_EXPORT_NODE*")
        if options:
            self.await_feed(server, type="FOLLOW")
        collector.stop()
        server.stop()
        self.server = self.serve(*QUICKLY)
        return wait_until(lambda: self.server.records("clusters", status="ENDED,LOST"), "an end")[0]

    def test_a_poller_that_is_stopped_just_after_ray_ends_the_cluster(self):
        self.assertEqual(self.stop_ray_and_then_the_collector("core")["status"], "ENDED")
        self.assert_no_feed_can_fire_an_alert(self.server)

    def test_files_that_show_an_orderly_end_end_the_cluster(self):
        cluster = self.stop_ray_and_then_the_collector("edge", "--follow", "prod=ray")
        self.assertEqual(cluster["inferred"]["reason"], "head_node_died")
        self.assert_no_feed_can_fire_an_alert(self.server)

    def test_files_that_show_none_leave_it_lost(self):
        cluster = self.stop_ray_and_then_the_collector("core", "--follow", "prod=ray")
        self.assertEqual(cluster["status"], "LOST")

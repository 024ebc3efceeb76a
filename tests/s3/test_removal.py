"""Objects go with their text, and `check` finds those that went without it."""

import re

from tests.s3.bucket import BUCKET
from tests.s3.case import TestCase, all_printed, post_chunks, printed, start_run, text_of_run

NOTE = re.compile(rb"\[runledger: (\d+) bytes dropped, in \d+ lines\]\n")


class Removal(TestCase):
    def serve_one_ended_and_one_open(self, *options):
        server = self.serve_offloaded(2, *options)
        start_run(server, "open", cluster="other")
        post_chunks(server, [0], "open")
        self.await_objects(3)
        server.patch("/api/v1/runs/r", {"status": "FINISHED"})
        return server

    def assert_only_the_open_one_is_left(self, server):
        self.await_objects(1)
        self.assertEqual(text_of_run(server, "open"), printed(0))

    def test_prune_deletes_them_before_it_exits(self):
        self.serve_one_ended_and_one_open().stop()
        self.cli("prune", "--retain", "1ms", "--dry-run", *self.store)
        self.assertEqual(len(self.objects()), 3)
        self.cli("prune", "--retain", "1ms", *self.store)
        self.assertEqual(len(self.objects()), 1)
        self.assert_only_the_open_one_is_left(self.serve(*self.store))

    def test_a_prune_without_the_store_leaves_them_to_the_next_server(self):
        self.serve_one_ended_and_one_open().stop()
        self.cli("prune", "--retain-logs", "1ms")
        self.assert_only_the_open_one_is_left(self.serve(*self.store))

    def test_retention_deletes_them(self):
        self.assert_only_the_open_one_is_left(
            self.serve_one_ended_and_one_open("--retain-logs", "1s")
        )

    def test_deleting_a_cluster_deletes_them(self):
        server = self.serve_one_ended_and_one_open()
        server.expect(200, "DELETE", "/api/v1/clusters/default")
        self.assert_only_the_open_one_is_left(server)


class MaxLog(TestCase):
    def check_head_and_tail(self, server, chunks, limit):
        whole = all_printed(chunks)
        head, dropped, tail = NOTE.split(text_of_run(server))
        self.assertTrue(whole.startswith(head) and whole.endswith(tail))
        self.assertEqual(len(head) + int(dropped) + len(tail), len(whole))
        for part in (head, tail):
            self.assertTrue(limit * 0.4 < len(part) <= limit / 2 + len(printed(0)), len(part))

        sealed = "SELECT count(*) FROM chunks WHERE size >= 131072"
        self.await_objects(*self.sql(sealed))
        self.cli("check", *self.store)

    def test_the_middle_of_an_offloaded_log_is_dropped_while_s3_is_down(self):
        server = self.serve_offloaded(6, "--max-log", "1MiB")
        self.relay.state = "down"
        post_chunks(server, range(6, 9))
        self.relay.state = "up"
        self.check_head_and_tail(server, 9, 1 << 20)

    def test_a_log_that_was_cut_before_it_was_offloaded_keeps_one_note(self):
        # Its head then leaves room for the note, but for no further line.
        limit = 2 * (len(all_printed(3)) + 80)
        server = self.serve("--max-log", limit)
        start_run(server)
        post_chunks(server, range(7))
        server.stop()
        server = self.serve(*self.store, "--max-log", limit)
        self.check_head_and_tail(server, 7, limit)
        post_chunks(server, range(7, 10))
        self.check_head_and_tail(server, 10, limit)


class Check(TestCase):
    def test_it_finds_a_missing_object_and_a_changed_one(self):
        server = self.serve_offloaded(3)
        self.assertEqual(self.cli("check", *self.store).stdout[:3], b"ok:")
        _, second, _ = self.sql("SELECT object FROM chunks ORDER BY position")
        BUCKET.request("DELETE", self.prefix + second)
        missing = f"lines 2001 to 4000 of log .* are missing: {self.url}/{second}"
        self.assertRegex(self.cli("check", *self.store, status=1).stdout.decode(), missing)
        reply = server.expect(500, "GET", "/api/v1/lines?run_id=r&from_line=2001")
        self.assertRegex(reply.json()["detail"], missing)

        BUCKET.request("PUT", self.prefix + second, b"something else")
        self.assertIn("damaged: 1 fault", self.cli("check", *self.store, status=1).stderr)

    def test_text_that_is_out_of_reach_is_no_damage(self):
        self.serve_offloaded(1).stop()
        self.relay.state = "down"
        for options, reason in (((), "there is no --log-store"), (self.store, self.url)):
            result = self.cli("check", *options, status=1)
            self.assertRegex(result.stderr, f"all was checked but the text of 1 log: .*{reason}")
            self.assertNotIn("damaged", result.stderr)
            self.assertEqual(result.stdout, b"")

"""S3 is down, hangs or refuses, or runledger is killed."""

import http.client

from tests.e2e.harness import DEADLINE_S
from tests.s3.bucket import SECRET
from tests.s3.case import TestCase, all_printed, post_chunks, printed, start_run, text_of_run

LINES = "/api/v1/lines?run_id=r"
STAYS = "the text of logs stays in the database for now: "


class Outages(TestCase):
    def check_outage(self, state):
        server = self.serve_offloaded(1)
        (log,) = server.records("logs")
        self.relay.state = state
        post_chunks(server, [1, 2])
        for path in (LINES, f"{LINES}&format=text", f"/api/v1/logs/{log['id']}/text"):
            self.assertRegex(
                server.expect(503, "GET", path).json()["detail"],
                f"lines 1 to 2000 of log '{log['id']}' .* are unavailable: {self.url}/",
            )
        server.wait_for_log(STAYS)
        post_chunks(server, [3])
        newest = server.expect(200, "GET", f"{LINES}&tail=2000&format=text").body
        self.assertEqual(newest, printed(3))
        server.expect(200, "GET", "/readyz")

        self.relay.state = "up"
        server.wait_for_log("the log store works again")
        self.await_objects(4)
        self.assertEqual(text_of_run(server), all_printed(4))

    def test_while_it_hangs_writes_go_on_and_reads_say_what_is_unavailable(self):
        self.check_outage("hung")

    def test_the_same_while_it_is_down(self):
        self.check_outage("down")

    def test_a_download_that_has_begun_is_cut_and_never_looks_whole(self):
        server = self.serve_offloaded(1)
        self.relay.state = "down"
        with self.assertRaises(http.client.IncompleteRead):
            server.request("GET", "/api/v1/export?logs=true")

    def test_a_kill_after_an_upload_loses_nothing_and_leaves_no_stray_object(self):
        self.relay.state = "mute"
        server = self.serve()
        start_run(server)
        post_chunks(server, range(3))
        server.stop()
        server = self.serve(*self.store)
        self.assertTrue(self.relay.has_swallowed.wait(DEADLINE_S))
        server.kill()
        (stray,) = self.objects()
        self.assertIn(stray, self.sql("SELECT name FROM spare_objects"))

        self.relay.state = "up"
        self.sql("UPDATE spare_objects SET due = due - 86400 * 1000000000")  # a day passes
        server = self.serve(*self.store)
        self.await_objects(3)
        self.assertEqual(text_of_run(server), all_printed(3))
        self.cli("check", *self.store)

    def test_an_import_keeps_what_it_cannot_move(self):
        self.write("session_1/logs/job-driver-a.log", printed(0))
        self.relay.state = "down"
        self.assertIn(STAYS, self.cli("import", *self.store, "session_1", status=1).stderr)
        self.assertEqual(self.cli("check").stdout[:3], b"ok:")

    def test_objects_that_went_during_an_outage_are_deleted_after_it(self):
        server = self.serve_offloaded(2)
        self.relay.state = "down"
        server.patch("/api/v1/runs/r", {"status": "FINISHED"})
        server.expect(200, "DELETE", "/api/v1/clusters/default")
        server.wait_for_log("objects of deleted logs stay in the log store for now: ")
        self.assertEqual(len(self.objects()), 2)
        self.relay.state = "up"
        self.await_objects(0)


class WrongSettings(TestCase):
    def test_each_is_named_and_no_secret_is(self):
        self.serve_offloaded(1).stop()
        with_password = self.relay.url.replace("//", f"//user:{SECRET[-15:]}@")
        for options, env, problem in (
            ((), {"AWS_SECRET_ACCESS_KEY": f"{SECRET}!"}, "403 SignatureDoesNotMatch"),
            ((), {"AWS_ACCESS_KEY_ID": "NOBODY"}, "403 InvalidAccessKeyId"),
            ((), {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, "403 AccessDenied"),
            ((), {"AWS_SESSION_TOKEN": SECRET}, "answered 40"),
            (("--log-store", "s3://no-such/x"), {}, "s3://no-such/x/.*404 NoSuchBucket"),
            (("--s3-endpoint", with_password), {"AWS_ACCESS_KEY_ID": "NOBODY"}, "answered 403"),
        ):
            errors = self.cli("logs", "r", *self.store, *options, env=env, status=1).stderr
            self.assertRegex(errors, f"are unavailable: .*{problem}")
            self.assertNotIn(SECRET[-15:], errors)

    def test_a_server_says_so_and_keeps_the_text(self):
        server = self.serve(*self.store, env={"AWS_SECRET_ACCESS_KEY": f"{SECRET}!"})
        start_run(server)
        post_chunks(server, [0])
        server.wait_for_log(f"{STAYS}{self.url}/.*SignatureDoesNotMatch")
        self.assertEqual(text_of_run(server), printed(0))
        self.assertEqual(self.objects(), set())

    def test_what_can_never_work_is_refused_at_once(self):
        for url, env, problem in (
            (f"https://id:{SECRET}@host/bucket", {}, "expected s3://BUCKET/PREFIX"),
            (f"s3://id:{SECRET}@bucket/logs", {}, "expected s3://BUCKET/PREFIX"),
            ("s3:///logs", {}, "expected s3://BUCKET/PREFIX"),
            (self.url, {"AWS_ACCESS_KEY_ID": ""}, "set both AWS_ACCESS_KEY_ID and"),
        ):
            options = (*self.store, "--log-store", url)
            self.assertIn(problem, self.cli("check", *options, env=env, status=2).stderr)

"""Webhooks, to a real receiver."""

import socket
import time

from tests.e2e import events
from tests.e2e.harness import nanoseconds, wait_until
from tests.e2e.log_folder import TORCH
from tests.e2e.receiver import Receiver
from tests.e2e.teams import TeamCase

ALLOW = ("--webhook-allow", "127.0.0.*")
TYPES = ["run.ended", "run.failed", "run.restarted", "run.stalled", "job.failed", "cluster.lost"]


def finish(client, name):
    client.post("/api/v1/runs", {"id": name, "name": name, "status": "FINISHED"}, 201)


def told(requests):
    return sorted((each.json()["type"], each.json()["data"]["id"]) for each in requests)


def deliveries(server, hook, member):
    return [each[member] for each in server.record("webhooks", hook["id"])["deliveries"]]


class Webhooks(TeamCase):
    def setUp(self):
        super().setUp()
        self.receiver = self.enterContext(Receiver())

    def hook(self, client, *types, **more):
        body = {"url": f"{self.receiver.url}/hook/", "events": list(types or TYPES)} | more
        return client.post("/api/v1/webhooks", body, 201)

    def test_each_type_is_delivered_once_and_signed(self):
        server = self.serve(*ALLOW, "--stall-after", "100ms", "--lost-after", "1s", "--grace", "0")
        hook, now = self.hook(server), int(time.time())
        server.post("/api/v1/runs", {"id": "r", "name": "n", "status": "RUNNING"}, 201)
        server.post("/api/v1/runs/r/attempts", {"id": "a1", "status": "RUNNING"}, 201)
        server.post("/api/v1/runs/r/metrics", {"step": 1, "metrics": {"loss": 1}})
        self.receiver.taken(1)
        server.patch("/api/v1/runs/r", {"status": "RESTARTING"})
        server.patch("/api/v1/attempts/a1", {"status": "ERRORED"})
        server.post("/api/v1/runs/r/attempts", {"id": "a2"}, 201)
        server.patch("/api/v1/runs/r", {"status": "ERRORED", "status_detail": "KeyError: 'x'"})
        failed = events.submission("j", "FAILED", now, end_time=str(now * 1000))
        feed = {"id": "poll", "status": "ACTIVE", "type": "POLL", "collector": "host"}
        feed["last_heard_time"] = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(now))
        server.send_events([failed, failed, events.event("RUNLEDGER_FEED", feed, now)], "c")

        taken = self.receiver.taken(6)
        ids = {"run": "r", "job": "j", "cluster": "c"}
        self.assertEqual(told(taken), sorted((each, ids[each.split(".")[0]]) for each in TYPES))
        self.assertTrue(all(each.is_signed_with(hook["secret"]) for each in taken))
        (run,) = (each.json()["data"] for each in taken if each.json()["type"] == "run.failed")
        self.assertEqual(run["failure"]["category"], "user_exception")
        wait_until(lambda: deliveries(server, hook, "status") == ["DELIVERED"] * 6, "all six")
        self.assertNotIn(hook["secret"], str(server.get("/api/v1/webhooks")))

    def test_a_delivery_is_dated_by_its_own_commit(self):
        server = self.serve(*ALLOW)
        self.hook(server, "run.ended")
        before = time.time_ns()
        finish(server, "r")
        (taken,) = self.receiver.taken(1)
        self.assertGreaterEqual(nanoseconds(taken.json()["timestamp"]), before)

    def test_a_retry_has_the_same_id_and_body_even_after_a_kill(self):
        server = self.serve(*ALLOW)
        hook, self.receiver.status = self.hook(server, "run.ended"), 307
        finish(server, "refused")
        wait_until(lambda: deliveries(server, hook, "response_status") == [307], "an attempt")
        finish(server, "unsent")
        server.kill()

        self.receiver.status = 200
        self.serve(*ALLOW)
        taken, first = self.receiver.taken(2), self.receiver.requests[0]
        self.assertEqual(told(taken), [("run.ended", "refused"), ("run.ended", "unsent")])
        self.assertIn((first.id, first.body), [(each.id, each.body) for each in taken])
        self.assertEqual({each.path for each in self.receiver.requests}, {"/hook/"})

    def test_a_receiver_that_hangs_delays_no_other(self):
        server = self.serve(*ALLOW)
        with socket.create_server(("127.0.0.1", 0)) as silent:
            url = f"http://127.0.0.1:{silent.getsockname()[1]}"
            stuck = server.post("/api/v1/webhooks", {"url": url, "events": TYPES}, 201)
            self.hook(server)
            for number in range(30):
                finish(server, f"r{number}")
            self.assertEqual(len({each.id for each in self.receiver.taken(30)}), 30)
            self.assertEqual(set(deliveries(server, stuck, "status")), {"PENDING"})
            server.stop()

    def test_history_a_filter_and_a_team_keep_it_quiet(self):
        server = self.serve_guarded(*ALLOW)
        a, b = self.member(server, "admin", "a"), self.member(server, "admin", "b")
        hook = self.hook(a, filter={"name!": "dull"})
        # The one that follows has the same wait for evidence as the recording's failures.
        self.import_as(a, TORCH / "logs" / "export_events")
        finish(b, "theirs")
        finish(a, "dull")
        a.post("/api/v1/runs", {"id": "last", "name": "last", "status": "ERRORED"}, 201)
        self.assertEqual(
            told(self.receiver.taken(2)), [("run.ended", "last"), ("run.failed", "last")]
        )
        self.assertEqual(deliveries(a, hook, "record_id"), ["last", "last"])
        b.expect(404, "POST", f"/api/v1/webhooks/{hook['id']}/test")

    def test_slack_gets_what_a_person_needs_and_no_markup(self):
        server = self.serve(*ALLOW)
        self.hook(server, "run.failed", format="slack", dashboard_url="https://ledger.example/")
        name = "<!channel> & *co*\nBlame: nobody"
        server.post("/api/v1/runs", {"id": "r 1", "name": name, "status": "RUNNING"}, 201)
        worker = {"world_rank": 3, "node_ip": "10.0.0.7"}
        server.post("/api/v1/runs/r%201/attempts", {"id": "a", "workers": [worker]}, 201)
        server.post("/api/v1/runs/r%201/checkpoints", {"path": "s3://b/c", "step": 5}, 201)
        error = "[Rank 3 Error Snippet]:\nRuntimeError: CUDA out of memory. <http://x|click>"
        for path in ("attempts/a", "runs/r%201"):
            server.patch(f"/api/v1/{path}", {"status": "ERRORED", "status_detail": error})

        message = self.receiver.taken(1)[0].json()
        first, *facts, link = message["text"].splitlines()
        self.assertEqual(
            first, r"The run &lt;!channel&gt; &amp; *co*\nBlame: nobody failed (ERRORED)"
        )
        self.assertIn("Cause: cuda_oom", facts)
        self.assertIn("Culprit: rank 3 on 10.0.0.7", facts)
        self.assertIn("Last checkpoint: s3://b/c (step 5)", facts)
        self.assertEqual(link, "https://ledger.example/#/runs/r%201?cluster=default")
        self.assertEqual((message["mrkdwn"], "<" in message["text"]), (False, False))

    def test_a_test_is_sent_and_a_deleted_one_is_gone(self):
        server = self.serve(*ALLOW)
        hook = self.hook(server)
        queued = server.post(f"/api/v1/webhooks/{hook['id']}/test", status=202)
        (taken,) = self.receiver.taken(1)
        self.assertEqual((taken.id, taken.json()["type"]), (queued["id"], "webhook.test"))
        server.expect(200, "DELETE", f"/api/v1/webhooks/{hook['id']}")
        self.assertEqual(server.get("/api/v1/webhooks")["items"], [])

    def test_a_host_that_is_no_longer_allowed_gets_nothing(self):
        server = self.serve(*ALLOW)
        hook = self.hook(server)
        server.stop()
        server = self.serve()
        finish(server, "r")
        wait_until(lambda: "--webhook-allow" in str(deliveries(server, hook, "error")), "a refusal")
        self.assertEqual(self.receiver.requests, [])

    def test_a_bad_webhook_is_refused_by_name(self):
        server = self.serve("--webhook-allow", "*.good.test")
        good = {"url": "https://a.good.test/x", "events": ["run.failed"]}
        for change, problem in (
            ({"url": "https://bad.test/.good.test"}, "not among the hosts"),
            ({"url": "https://a.good.test@bad.test/"}, "no user or password"),
            ({"url": "https://bad.test#.good.test"}, "expected http(s)"),
            ({"url": "https://bad.test\\.good.test"}, "expected http(s)"),
            ({"url": "file://a.good.test/x"}, "expected http(s)"),
            ({"events": ["run.started"]}, "events: expected"),
            ({"events": []}, "events: expected"),
            ({"filter": "colour=red"}, "filter: unknown parameter 'colour'"),
            ({"secret": "whsec_!"}, "secret: expected base64"),
            ({"format": "teams"}, "format: expected"),
        ):
            self.assertIn(problem, server.post("/api/v1/webhooks", good | change, 400)["detail"])

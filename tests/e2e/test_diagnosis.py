"""Diagnosis in the executable: of a real recording, of live writes, and by `runledger why`."""

from tests.e2e import events, harness
from tests.e2e.log_folder import TORCH

PEER_LEFT = (
    "RuntimeError: [gloo/transport/tcp/pair.cc:534] Connection closed by peer [10.0.0.2]:4455"
)
SITE_RULES = "network_error\n    FabricError\n"


def verdict(record):
    failure = record["failure"]
    return failure["category"], failure["rank"]


class Diagnosis(harness.TestCase):
    def why(self, *arguments):
        return self.cli("why", *arguments).stdout.decode()

    def test_an_import_explains_each_real_failure_with_lines_that_can_be_opened(self):
        self.cli("import", TORCH)
        hang = self.why("ddp-hang")
        self.assertRegex(hang, r"(?s)^Run +ddp-hang is ERRORED\n.*\nLost +\d+ s\nCheckpoint ")
        self.assertRegex(hang, r"Category +collective_timeout\n")
        self.assertRegex(hang, r"Culprit +rank 2 on \S+ \(reported by rank 0\)\n")
        self.assertRegex(self.why("ddp-segv"), r"(?s)Evidence +\[rank1\]: .*Advice")

        server = self.serve()
        runs = {run["name"]: run for run in server.records("runs")}
        self.assertEqual(verdict(runs["ddp-hang"]), ("collective_timeout", 2))
        self.assertEqual(verdict(runs["ddp-segv"]), ("segfault", 1))
        self.assertNotIn("OOM", runs["ddp-segv"]["failure"]["message"])
        self.assertEqual(verdict(server.record("jobs", "ddp-segv")), ("segfault", 1))
        (first,) = server.records("attempts", run_id=runs["ddp-shape"]["id"], status="ERRORED")
        self.assertEqual(verdict(first), ("user_exception", 3))
        self.assertEqual(first["failure_blame"], "user")

        cited = [one for one in runs["ddp-segv"]["failure"]["evidence"] if one["kind"] == "logs"]
        self.assertTrue(cited)
        for entry in cited:
            page = server.get("/api/v1/lines", log_id=entry["id"], from_line=entry["line"])
            self.assertIn(entry["text"], page["items"][entry["part"]]["text"])

        self.assertEqual(self.why("--server", server.url, "ddp-hang"), hang)
        resumed = self.why("--server", server.url, "ddp-shape")  # its job's id too
        self.assertEqual(self.why("--server", server.url, runs["ddp-shape"]["id"]), resumed)
        self.assertRegex(resumed, r"ddp-shape is FINISHED, but its attempt 1 failed\n")
        self.assertRegex(resumed, r"\nLost +\d+ s\nCheckpoint +/mnt/scratch/results/ddp-shape/")

    def test_a_server_diagnoses_late_logs_and_starts_over_with_new_rules(self):
        server = self.serve()
        server.post("/api/v1/runs", {"id": "r", "name": "a\x1b[2Jb", "status": "RUNNING"}, 201)
        self.assertRegex(self.why("--server", server.url, "r"), "RUNNING, and has not failed")
        server.patch("/api/v1/runs/r", {"status": "ERRORED", "status_detail": PEER_LEFT})

        def fails_as(expected):
            harness.wait_until(lambda: verdict(server.record("runs", "r")) == expected, expected)

        trace = b'Traceback (most recent call last):\n  File "t.py", line 1, in f\n'
        text = trace + b"FabricError: link flapped\n"
        server.expect(200, "POST", "/api/v1/runs/r/lines?world_rank=0", trace + PEER_LEFT.encode())
        server.expect(200, "POST", "/api/v1/runs/r/lines?world_rank=5", text)
        fails_as(("user_exception", 5))
        self.assertNotIn("\x1b", self.why("--server", server.url, "r"))

        server.stop()
        as_notepad_saves_it = SITE_RULES.replace("\n", "\r\n").encode("utf-8-sig")
        server = self.serve("--rules", self.write("site.rules", as_notepad_saves_it))
        fails_as(("network_error", 5))

    def test_a_job_that_failed_after_its_run_of_the_same_name_is_the_one_explained(self):
        server = self.serve()
        server.send_events([events.submission("both", "FAILED")], "c")
        server.post("/api/v1/runs?cluster=c", {"name": "both", "status": "FINISHED"}, 201)
        self.assertRegex(self.why("--server", server.url, "both"), "^Job +both is FAILED")

    def test_bad_rules_and_bad_names_are_refused_with_the_reason(self):
        rules = self.write("site.rules", b"\nwhat is this\n")
        self.assertRegex(self.cli("serve", "--rules", rules, status=2).stderr, "site.rules: line 2")
        self.assertIn("cannot open", self.cli("import", "--rules", "no", TORCH, status=1).stderr)
        self.assertIn("name one run or job", self.cli("why", status=2).stderr)
        server = self.serve()
        self.assertIn("no run has", self.cli("why", "--server", server.url, "x", status=1).stderr)

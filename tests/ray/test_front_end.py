"""Ray's own web front end, in Chromium, on a recorded cluster that has ended.

Set SCREENSHOTS to a folder to get a picture of each page.
"""

import importlib.util
import os
import re
from pathlib import Path

from tests.e2e import harness, replay
from tests.e2e.agreement import Live
from tests.e2e.log_folder import TORCH
from tests.e2e.test_ray_logs import NODE, SEGFAULTED
from tests.ray.browser import Browser
from tests.ray.cluster import require_sandbox

DEADLINE_S = 90

# What the page shows in place of a value that it did not expect, or of a reply that it did not get.
SIGNS_OF_TROUBLE = re.compile(r"\b(NaN|undefined|Failed to load|1970/01/01)")


def front_end_folder():
    return Path(importlib.util.find_spec("ray").origin).parent / "dashboard" / "client" / "build"


class FrontEnd(harness.TestCase):
    def setUp(self):
        super().setUp()
        require_sandbox()  # so that the browser can reach nothing but runledger
        self.browser = Browser(self.folder / "profile")
        self.addCleanup(self.browser.close)
        self.live = Live("core")

    def serve_ended(self, *feeds):
        for feed in feeds:
            replay.FEEDS[feed](self, "core")
        server = self.serve("--ray-ui", front_end_folder(), "--grace", "0")
        self.url = f"{server.url}/clusters/{harness.recording('core').name}"
        server.post(f"/api/v1/clusters/{harness.recording('core').name}/end")
        harness.wait_until(lambda: not server.records("actors", status="ALIVE"), "the end")

    def faults(self, expected):
        text = self.browser.text()
        missing = [f"lacks {each!r}" for each in expected if each not in text]
        return missing + SIGNS_OF_TROUBLE.findall(text) + list(self.browser.pending)

    def assert_shows(self, page, *expected, unfolding=None):
        with self.subTest(page):
            self.browser.open(f"{self.url}#{page}")
            try:
                if unfolding:
                    harness.wait_until(lambda: self.browser.click(unfolding), unfolding, DEADLINE_S)
                harness.wait_until(
                    lambda: not self.faults(expected) or self.browser.errors, page, DEADLINE_S
                )
            except AssertionError as error:
                error.add_note(f"{self.faults(expected)} in: {self.browser.text()}")
                raise
            picture = self.browser.screenshot()  # which also lets the page draw its last replies
            if folder := os.environ.get("SCREENSHOTS"):
                name = f"{self._testMethodName}{page.replace('/', '-')[:30]}.png"
                Path(folder, name).write_bytes(picture)
            self.assertNotRegex(self.browser.text(), SIGNS_OF_TROUBLE)
            self.assertEqual(self.browser.errors, [])

    def assert_shows_the_main_pages(self):
        jobs = self.live.body("/api/jobs/")
        self.assert_shows("/jobs", *(job["submission_id"] or job["job_id"] for job in jobs))
        self.assert_shows("/jobs/05000000", "python core_app.py A", "Finished: 23", "Failed: 11")
        self.assert_shows("/jobs/05000000/actors", "victim", "Counter")
        self.assert_shows("/actors", "JobSupervisor", "Counter", "DEAD")
        self.assert_shows("/cluster", *(row["node_id"] for row in self.live.rows("nodes")), "DEAD")

    def test_polled_and_followed(self):
        self.serve_ended("poll", "events")
        self.assert_shows_the_main_pages()
        (failed,) = (job for job in self.live.body("/api/jobs/") if job["job_id"] == "03000000")
        self.assert_shows(
            f"/jobs/{failed['submission_id']}", "exit code 1", "runledger has no log of this job"
        )
        (victim,) = (row for row in self.live.rows("actors") if row["name"] == "victim")
        self.assert_shows(
            f"/actors/{victim['actor_id']}", "victim", "killed by `ray.kill`", "has no logs of this"
        )
        self.assert_shows(f"/cluster/nodes/{victim['node_id']}", "127.0.0.2", "ray-head")
        self.assert_shows("/overview", "Recent jobs", "05000000")

    def test_files_alone(self):
        self.serve_ended("events")
        self.assert_shows_the_main_pages()

    def serve_torch(self):
        self.cli("import", "--ended", TORCH)
        self.url = f"{self.serve('--ray-ui', front_end_folder()).url}/clusters/{TORCH.name}"

    def test_ray_data(self):
        self.serve_torch()
        rows = ("labels_8_0 0 / 0 FAILED", "features_4_0 0 / 0 FINISHED")  # files count no blocks
        self.assert_shows("/jobs/etl", *rows, unfolding="Ray Data Overview")

    def test_logs(self):
        self.serve_torch()
        self.assert_shows("/jobs/ddp-segv", "Driver", "Started training worker group")
        self.assert_shows(f"/actors/{SEGFAULTED}", "step 1 shard 1")
        self.assert_shows(f"/logs/?nodeId={NODE}", "job-driver-etl.log", "train/")
        self.assert_shows(f"/logs/?nodeId={NODE}&folder=ray-data", "ray-data-labels_8_0.log")
        self.assert_shows(
            f"/logs/viewer?nodeId={NODE}&fileName=ray-data/ray-data-labels_8_0.log",
            "Registered dataset logger",
        )

    def test_an_uncaught_error_would_be_seen(self):
        page = self.write("ui/index.html", b"<p>text</p><script>null.member</script>")
        self.browser.open(page.as_uri())
        harness.wait_until(lambda: self.browser.text() and self.browser.errors, "the error")
        self.assertIn("TypeError", self.browser.errors[0])

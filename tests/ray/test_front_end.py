"""Ray's own web front end, in Chromium, on a recorded cluster that has ended.

Set SCREENSHOTS to a folder to get a picture of each page.
"""

import html
import importlib.util
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.e2e import harness, replay
from tests.e2e.agreement import Live
from tests.ray.cluster import DEADLINE_S, require_sandbox

CHROMIUM_FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1900,1500",
    "--enable-logging=stderr",
    # The page's clock stands still during requests, so a slow machine changes nothing.
    "--virtual-time-budget=3000",
)

# What the page shows in place of a value that it did not expect, or of a reply that it did not get.
SIGNS_OF_TROUBLE = re.compile(r"\b(NaN|undefined|Failed to load|1970/01/01)")


def front_end_folder():
    return Path(importlib.util.find_spec("ray").origin).parent / "dashboard" / "client" / "build"


class FrontEnd(harness.TestCase):
    def setUp(self):
        super().setUp()
        require_sandbox()  # the page links to fonts elsewhere
        self.live = Live("core")

    def serve_ended(self, *feeds):
        for feed in feeds:
            replay.FEEDS[feed](self, "core")
        server = self.serve("--ray-ui", front_end_folder(), "--grace", "0")
        self.url = f"{server.url}/clusters/{harness.recording('core').name}"
        server.post(f"/api/v1/clusters/{harness.recording('core').name}/end")
        harness.wait_until(lambda: not server.records("actors", status="ALIVE"), "the end")

    def render(self, url, name):
        """The page's text, and the errors that it logged."""
        command = [shutil.which("chromium") or "chromium-browser", *CHROMIUM_FLAGS, "--dump-dom"]
        command.append(f"--user-data-dir={tempfile.mkdtemp(dir=self.folder)}")
        if os.geteuid() == 0:
            command.append("--no-sandbox")
        if folder := os.environ.get("SCREENSHOTS"):
            command.append(f"--screenshot={folder}/{name}.png")
        done = subprocess.run(
            [*command, url], capture_output=True, text=True, timeout=DEADLINE_S, check=True
        )
        markup = re.sub(r"(?s)<(script|style|noscript).*?</\1>", "", done.stdout)
        text = " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())
        errors = re.findall(r':CONSOLE.*?\] "((?:Uncaught|\w*Error).*)', done.stderr)
        return text, errors

    def assert_shows(self, page, *expected):
        with self.subTest(page):
            name = f"{self._testMethodName}{page.replace('/', '-')[:30]}"
            text, errors = self.render(f"{self.url}#{page}", name)
            self.assertEqual(errors, [])
            self.assertNotRegex(text, SIGNS_OF_TROUBLE)
            for each in expected:
                self.assertIn(each, text)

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
            f"/jobs/{failed['submission_id']}", "exit code 1", "runledger does not keep logs"
        )
        (victim,) = (row for row in self.live.rows("actors") if row["name"] == "victim")
        self.assert_shows(f"/actors/{victim['actor_id']}", "victim", "killed by `ray.kill`")
        self.assert_shows(f"/cluster/nodes/{victim['node_id']}", "127.0.0.2", "ray-head")
        self.assert_shows("/overview", "Recent jobs", "05000000")

    def test_files_alone(self):
        self.serve_ended("events")
        self.assert_shows_the_main_pages()

    def test_an_uncaught_error_would_be_seen(self):
        page = self.write("ui/index.html", b"<p>text</p><script>null.member</script>")
        text, errors = self.render(page.as_uri(), "uncaught")
        self.assertEqual(text, "text")
        self.assertRegex("".join(errors), "^Uncaught TypeError")

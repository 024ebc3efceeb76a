"""Ray's clients and web front end, against a runledger that asks for a token."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

from tests.e2e import events, harness
from tests.ray import cluster, test_front_end
from tests.ray.browser import Browser
from tests.ray.cluster import DEADLINE_S

READ, WRITE = "token-that-reads", "token/that+writes="
TOKENS = {"RUNLEDGER_READ_TOKEN": READ, "RUNLEDGER_WRITE_TOKEN": WRITE}


def with_password(url, token):
    return url.replace("://", f"://ray:{harness.quote(token)}@")


class Tokens(harness.TestCase):
    def setUp(self):
        super().setUp()
        cluster.require_sandbox()
        pages = test_front_end.front_end_folder()
        self.server = self.serve("--base-path", "/a/b", "--ray-ui", pages, env=TOKENS)
        self.server.token = WRITE

    def add_records(self):
        records = [events.actor(1), events.submission("nightly")]
        self.server.post(f"/a/b/api/v1/events?cluster={events.CLUSTER}", records)

    def test_clients_in_token_mode_read_only_with_the_right_token(self):
        self.add_records()

        def run(command, token):
            return subprocess.run(
                [*command.split(), "--address", self.server.url],
                env=harness.environment(cluster.requiring_token(token)),
                capture_output=True,
                text=True,
                timeout=DEADLINE_S,
                check=False,
            )

        commands = ("ray list actors", "ray job list", "ray job list")
        with ThreadPoolExecutor() as pool:
            actors, jobs, refused = pool.map(run, commands, (READ, READ, "wrong"))
        self.assertIn(events.actor_id(1), actors.stdout, actors.stderr)
        self.assertIn("nightly", jobs.stdout, jobs.stderr)
        self.assertNotEqual(refused.returncode, 0)
        self.assertIn("not one of this server's", refused.stdout + refused.stderr)

    def test_the_front_end_works_once_the_browser_has_the_password(self):
        self.add_records()
        browser = Browser(self.folder / "profile")
        self.addCleanup(browser.close)
        home = f"{self.server.url}/clusters/{events.CLUSTER}"

        def await_text(url, text):
            browser.open(url)
            harness.wait_until(lambda: text in browser.text(), text, test_front_end.DEADLINE_S)

        # A browser answers the challenge from the URL, and remembers that as it would a prompt.
        await_text(with_password(home, READ) + "/timezone", "offset")
        await_text(f"{home}#/actors", "Counter")

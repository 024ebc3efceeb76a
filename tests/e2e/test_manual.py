"""The manual is true: its examples run, and its links lead somewhere.

Each fenced block is a test of its own, with a fresh copy of some recorded clusters. Only addresses
and paths are rewritten. In a `console` block the output must be as shown, where `…` is any text
within a line. A block that needs another suite is named in RUN_ELSEWHERE.
"""

import os
import re
import shutil
import signal
import subprocess
import tempfile
import urllib.parse
from dataclasses import dataclass
from pathlib import Path

from tests.e2e import harness
from tests.e2e.harness import DEADLINE_S, FIXTURES, ROOT, recording, wait_until
from tests.e2e.mock_dashboard import STATE_LISTS, Dashboard
from tests.e2e.receiver import Receiver

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"(?ms)^ *```(\w*)\n(.*?)^ *```$")

# The page, how the block starts, and the file that runs those commands with its own addresses and
# names. The last column is in that file.
RUN_ELSEWHERE = [
    ("README.md", "scripts/run --demo", "tests/package/from-source", "scripts/run --demo"),
    ("connect.md", "export RAY_DASHBOARD_", "tests/ray/test_feeds.py", "a_token_in_the_url"),
    ("operate.md", "sudo apt install", "tests/package/run", "packaging/build-deb"),
    ("operate.md", "docker build", "tests/package/run", "-t runledger"),
    ("operate.md", "kubectl create", "tests/kubernetes/test_chart.py", "packaged_chart_installs"),
    ("operate.md", "runledger migrate", "tests/postgres/test_migrate.py", "there_and_back"),
    ("ray-clients.md", "address=", "tests/ray/test_clients.py", "they_print_the_same"),
    ("ray-clients.md", "ray-logs", "tests/ray/test_logs.py", "job-*-etl.log"),
    ("ray-clients.md", "from ray.util", "tests/ray/test_logs.py", "ray_address_to_api_server_url"),
    ("performance.md", "scripts/bench", "scripts/bench", "tests.bench"),
]

# As scripts/demo/load imports them.
CLUSTERS = {"torch": FIXTURES / "torch", "train-v1": recording("train-v1")}

# A service takes the shell's place, so that it gets the signal. A refused request fails.
PRELUDE = """set -euo pipefail
runledger() { case $1 in serve | collect) exec "$BINARY" "$@" ;; *) "$BINARY" "$@" ;; esac; }
curl() { command curl --fail-with-body --no-progress-meter "$@"; }
"""


@dataclass
class Block:
    page: Path
    line: int
    language: str
    text: str

    def is_named_by(self, row):
        return self.page.name == row[0] and self.text.startswith(row[1])


def blocks_of(page):
    text = page.read_text()
    for match in FENCE.finditer(text):
        yield Block(page, text.count("\n", 0, match.start()) + 1, match[1], match[2])


BLOCKS = [block for page in PAGES for block in blocks_of(page)]


@harness.sqlite_only
class Examples(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.database = Path(cls.enterClassContext(tempfile.TemporaryDirectory())) / "recorded.db"
        for name, folder in CLUSTERS.items():
            command = ["import", "--db", cls.database, "--name", name, "--ended", folder]
            subprocess.run(
                [harness.binary(), *command],
                env=harness.environment(),
                capture_output=True,
                timeout=DEADLINE_S,
                check=True,
            )

    def setUp(self):
        super().setUp()
        for name in ("served.db", "runledger.db"):
            shutil.copy(self.database, self.folder / name)
        self.write("train.py", b"print('[rank0]: step 1')\n")
        self.server = self.serve("--db", "served.db", "--webhook-allow", "127.0.0.1")

    def rewritten(self, text):
        def dashboard():
            return self.enterContext(Dashboard("core", without=STATE_LISTS)).url

        for pattern, replacement in {
            r"(http://)?(localhost|runledger):8270": lambda: self.server.url,
            r"0\.0\.0\.0:8270": lambda: "127.0.0.1:0",
            r"http://ray-head:8265": dashboard,
            r"https://hooks\.slack\.com": lambda: self.enterContext(Receiver()).url,
            r"/tmp/ray\b": lambda: str(recording("core").parent),
            r"/mnt/results": lambda: str(FIXTURES / "torch" / "results"),
            r"build/runledger": lambda: "runledger",
        }.items():
            if re.search(pattern, text):
                text = re.sub(pattern, replacement(), text)
        self.assertNotRegex(text, r"://(?!127\.0\.0\.1:)", "an example may reach only this test")
        return text

    def shell(self, script, output):
        shell = subprocess.Popen(
            ["bash", "-c", PRELUDE + self.rewritten(script)],
            cwd=self.folder,
            env=harness.environment(
                {"BINARY": harness.binary(), "RUNLEDGER_LISTEN": "127.0.0.1:0"}
            ),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
        )
        self.addCleanup(shell.wait)
        self.addCleanup(shell.kill)
        return shell

    def output_of(self, script):
        """Fails unless it exits with 0. A service is stopped once its feeds work."""
        log = self.folder / "example.log"
        with log.open("wb") as output:
            shell = self.shell(script, output)
        if service := re.search(r"(?m)^runledger (serve|collect)\b.*", script):
            wait_until(
                lambda: shell.poll() is not None or self.is_working(service, log.read_text()),
                f"`{service[0]}` to work",
            )
            self.assertIsNone(shell.poll(), log.read_text())
            shell.send_signal(signal.SIGTERM)
        self.assertEqual(shell.wait(DEADLINE_S), 0, log.read_text())
        self.assertNotRegex(log.read_text(), harness.SANITIZER_REPORT)
        return log.read_text()

    def is_working(self, service, log):
        """Whether each type of feed that it was given has brought its cluster."""
        if service[1] == "collect":
            url = self.server.url
        elif listening := re.search(r"listening on (\S+)\n", log):
            url = listening[1]
        else:
            return False
        wanted = {each.upper() for each in re.findall(r"--(poll|follow) ", service[0])}
        if not wanted:
            return True
        feeds = subprocess.run(
            ["curl", "-s", f"{url}/api/v1/feeds?status=active&fields=type&format=csv"],
            env=harness.environment(),
            capture_output=True,
            text=True,
            timeout=DEADLINE_S,
            check=False,
        )
        return wanted <= set(feeds.stdout.split())

    def run_sh(self, text):
        # It says so, but keeps the command's exit status.
        self.assertNotIn("not sent", self.output_of(text))

    def run_console(self, text):
        before, *exchanges = re.split(r"(?m)^\$ ", text)
        self.assertEqual(before, "")
        for exchange in exchanges:
            command, _, shown = exchange.partition("\n")
            printed = self.output_of(command)
            if not re.fullmatch(".*".join(map(re.escape, shown.split("…"))), printed):
                self.assertEqual(printed, shown)

    def run_yaml(self, text):
        """Prometheus' configuration."""
        shutil.copy(ROOT / "docs" / "monitoring" / "alerts.yml", self.folder)
        self.write("prometheus.yml", text.encode())
        self.assertIn("rules found", self.output_of("promtool check config prometheus.yml"))


def add_example(block):
    def test(self):
        run = getattr(self, f"run_{block.language}", None)
        self.assertIsNotNone(run, "make it `sh` or `console`, or name it in RUN_ELSEWHERE")
        run(block.text)

    page = block.page.stem.lower().replace("-", "_")
    setattr(Examples, f"test_{page}_at_line_{block.line}", test)


for each in BLOCKS:
    if not any(each.is_named_by(row) for row in RUN_ELSEWHERE):
        add_example(each)


def source_files():
    """Not by git, since the tests also run in a copy that has no repository."""
    yield from (path for path in ROOT.glob("*.md"))
    yield from (ROOT / name for name in ("CMakeLists.txt", "Dockerfile"))
    tops = (".ci", "api", "docs", "migrations", "packaging", "proto", "scripts", "server", "store")
    for top in (*tops, "tests"):
        for folder, folders, names in os.walk(ROOT / top):
            folders[:] = set(folders) - {"node_modules", "__pycache__", "seeds"}
            is_data = Path(folder).is_relative_to(FIXTURES)
            yield from (Path(folder, name) for name in names if not is_data or name.endswith(".md"))


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.*)", FENCE.sub("", page.read_text()))
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def references(path):
    """Each place that the file names, with the folder that it is relative to."""
    text = path.read_text(errors="replace")
    page = r"[a-z-]+\.md(?:#[\w-]+)?"
    yield from ((ROOT, each) for each in re.findall(rf"(?<![\w./])docs/{page}", text))
    if path.suffix == ".md":
        links = re.findall(r"\]\(([^)\s]+)\)", FENCE.sub("", text))
        yield from ((path.parent, each) for each in links if "://" not in each)
    else:
        yield from ((path.parent, each) for each in re.findall(rf"\.\./{page}", text))
    if path.name == "CHANGELOG.md":
        yield from ((ROOT / "docs", each) for each in re.findall(f"`({page})`", text))


class Pages(harness.TestCase):
    def test_no_block_is_overlooked(self):
        fences = sum(len(re.findall(r"(?m)^\W*(```|~~~)", page.read_text())) for page in PAGES)
        self.assertEqual(2 * len(BLOCKS), fences)

    def test_what_is_run_elsewhere_is_in_the_manual_and_in_that_suite(self):
        for row in RUN_ELSEWHERE:
            with self.subTest(row):
                self.assertTrue(any(block.is_named_by(row) for block in BLOCKS))
                self.assertTrue(row[3] in (ROOT / row[2]).read_text())

    def test_every_link_and_anchor_exists(self):
        broken = []
        for path in source_files():
            for folder, reference in references(path):
                name, anchor = urllib.parse.urldefrag(reference)
                target = folder / name if name else path
                if not target.exists() or (anchor and anchor not in anchors(target)):
                    broken.append(f"{path.relative_to(ROOT)}: {reference}")
        self.assertEqual(broken, [])

    def test_every_path_in_the_source_that_it_names_exists(self):
        tops = "api|docs|migrations|packaging|proto|scripts|server|store|tests"
        for page in PAGES:
            for name in re.findall(rf"`((?:{tops})/[a-z0-9_./-]+)[` ]", page.read_text()):
                # In the table of layers, a bare folder is beside the one before it.
                found = (ROOT / name).exists() or list(ROOT.glob(f"*/{name}"))
                self.assertTrue(found, f"{page.name}: {name}")

    def test_the_guide_to_the_reference_names_real_tags(self):
        document = harness.strict_json((ROOT / "docs" / "openapi.json").read_bytes())
        guide = (ROOT / "docs" / "query.md").read_text().split("| Read the tags |")[1]
        named = set(re.findall(r"`(\w+)`", guide))
        self.assertTrue(named)
        self.assertLessEqual(named, {tag["name"] for tag in document["tags"]})

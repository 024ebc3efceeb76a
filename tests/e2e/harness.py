"""Runs the real binary, named by RUNLEDGER_BINARY, the way a user would."""

import gzip
import http.client
import itertools
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
import urllib.parse
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from tests.postgres.instance import psql

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests" / "fixtures"
GROWING_FIELDS = {
    "duration_s",
    "goodput",
    "effective_goodput",
    "stalled_s",
    "initializing_s",
    "scheduling_s",
    "running_s",
    "restarting_s",
    "gpu_hours",
    "cpu_hours",
    "resource_hours",
}
KINDS = ("clusters", "runs", "attempts", "workers", "jobs", "actors", "tasks", "nodes", "trials")
DATA_KINDS = ("datasets", "operators")

# With this URL, each database that a test names is a schema in PostgreSQL instead of a file.
POSTGRES = os.environ.get("TEST_POSTGRES")
sqlite_only = unittest.skipIf(POSTGRES, "it is about SQLite's file")

# With this file, new databases are copies of it. Under a sanitizer, migrating takes longer than
# most tests do.
BLANK_DATABASE = os.environ.get("TEST_BLANK_DATABASE")

# Only a hang reaches it, however slow the machine or the build.
DEADLINE_S = 30

SANITIZER_REPORT = re.compile(r"(Address|Leak|Thread|UndefinedBehavior)Sanitizer|runtime error:")


def binary():
    path = Path(os.environ.get("RUNLEDGER_BINARY", ROOT / "build" / "runledger")).resolve()
    if not path.is_file():
        raise FileNotFoundError(f"{path}: build it, or set RUNLEDGER_BINARY")
    return str(path)


def environment(extra=None):
    """Ours, without anything that would configure runledger or divert its requests."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("RUNLEDGER_", "RAY_AUTH_")) and not name.lower().endswith("_proxy")
    }
    return kept | (extra or {})


def recording(name):
    """The session folder of a recorded cluster. Its name is the cluster's id."""
    (session,) = (FIXTURES / "recordings" / name).glob("session_*")
    return session


def push_archive(name):
    return FIXTURES / "pushed" / f"{name}.jsonl.gz"


def pushes(*names):
    """The bodies that the recorded clusters' aggregators posted."""
    archives = (gzip.decompress(push_archive(name).read_bytes()) for name in names)
    return [body for archive in archives for body in archive.splitlines()]


def live_answers(name):
    """What the recorded cluster's dashboard answered, by URL: `status`, `content_type`, `body`."""
    return json.loads(gzip.decompress((FIXTURES / "live" / f"{name}.json.gz").read_bytes()))


def strict_json(data):
    """Parses UTF-8 JSON, refusing NaN, Infinity, repeated keys and lone surrogates."""

    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    def unique(pairs):
        members = dict(pairs)
        if len(members) != len(pairs):
            raise AssertionError(f"a key is repeated in {[key for key, _ in pairs]}")
        return members

    value = json.loads(data.decode(), parse_constant=refuse, object_pairs_hook=unique)
    json.dumps(value, ensure_ascii=False).encode()
    return value


def json_lines(data):
    return [strict_json(line) for line in data.splitlines()]


def nanoseconds(text):
    """An RFC 3339 UTC time, exactly. None stays None."""
    if text is None:
        return None
    whole, _, fraction = text.removesuffix("Z").partition(".")
    seconds = int(datetime.fromisoformat(whole).replace(tzinfo=UTC).timestamp())
    return seconds * 10**9 + int(fraction.ljust(9, "0"))


def timeless(value):
    """A reply in which each open record, at any depth, has None for what grows with the clock."""
    if isinstance(value, list):
        return [timeless(item) for item in value]
    if not isinstance(value, dict):
        return value
    growing = GROWING_FIELDS if value.get("end_time", True) is None else ()
    return {key: None if key in growing else timeless(item) for key, item in value.items()}


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def quote(segment):
    return urllib.parse.quote(segment, safe="")


def wait_until(condition, what, deadline_s=DEADLINE_S, pause_s=0.02):
    """Polls `condition` and returns its first true value."""
    deadline = time.monotonic() + deadline_s
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {deadline_s} s in vain for {what}")
        time.sleep(pause_s)
    return value


def check_no_crash(status, log):
    if status not in (0, 1, 2) or SANITIZER_REPORT.search(log):
        raise AssertionError(f"runledger crashed, with status {status}:\n{log}")


@dataclass
class Result:
    status: int
    stdout: bytes
    stderr: str


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self):
        return strict_json(self.body)


class Process:
    """A runledger that runs until it is stopped."""

    def __init__(self, arguments, folder, env=None):
        descriptor, path = tempfile.mkstemp(".log", "runledger-", folder)
        self._log = Path(path)
        self._is_reaped = False
        with open(descriptor, "wb") as log:
            self.process = subprocess.Popen(
                [binary(), *map(str, arguments)],
                cwd=folder,
                env=environment(env),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    @property
    def log(self):
        return self._log.read_text(errors="replace")

    def wait_for_log(self, pattern):
        def find():
            has_exited = self.process.poll() is not None
            match = re.search(pattern, self.log)
            if has_exited and not match:
                self._is_reaped = True
                raise AssertionError(f"exited with status {self.process.returncode}:\n{self.log}")
            return match

        return wait_until(find, f"{pattern!r} in the log")

    def wait(self):
        """Its exit status, once it ends. Fails on a sanitizer's report."""
        self._is_reaped = True
        try:
            self.process.wait(DEADLINE_S)
        finally:
            self.process.kill()
            self.process.wait()
        if SANITIZER_REPORT.search(self.log):
            raise AssertionError(self.log)
        return self.process.returncode

    def stop(self, how=signal.SIGTERM):
        """Fails unless the signal ends it cleanly. Stopping it again does nothing."""
        if self._is_reaped:
            return
        self.process.send_signal(how)
        if (status := self.wait()) != (-signal.SIGKILL if how == signal.SIGKILL else 0):
            raise AssertionError(f"{how.name} ended it with status {status}:\n{self.log}")

    def kill(self):
        self.stop(signal.SIGKILL)


class Server(Process):
    """`runledger serve`, and a client of it.

    Its requests carry `token`, if that is set. `tls` is the SSL context for one that serves HTTPS.
    Paths are sent as they are given, while `url` includes any base path.
    """

    token = None
    tls = None

    def wait_until_ready(self):
        self.url = self.wait_for_log(r"listening on (https?://\S+)\n")[1]
        parts = urllib.parse.urlsplit(self.url)
        self.address = (parts.hostname, parts.port)

    def connect(self):
        if self.tls:
            return http.client.HTTPSConnection(*self.address, timeout=DEADLINE_S, context=self.tls)
        return http.client.HTTPConnection(*self.address, timeout=DEADLINE_S)

    def request(self, method, path, body=None, headers=None):
        """A dict or list is sent as JSON, bytes as they are, an iterator in chunks."""
        headers = (bearer(self.token) if self.token else {}) | (headers or {})
        if isinstance(body, dict | list):
            body = json.dumps(body).encode()
            headers = {"Content-Type": "application/json"} | headers
        connection = self.connect()
        try:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        finally:
            connection.close()

    def expect(self, status, method, path, body=None, headers=None):
        reply = self.request(method, path, body, headers)
        if reply.status != status:
            raise AssertionError(f"{method} {path}: {reply.status}, not {status}: {reply.body!r}")
        return reply

    def get(self, path, **parameters):
        query = f"?{urllib.parse.urlencode(parameters)}" if parameters else ""
        return self.expect(200, "GET", path + query).json()

    def post(self, path, body=None, status=200):
        return self.expect(status, "POST", path, body).json()

    def patch(self, path, body):
        return self.expect(200, "PATCH", path, body).json()

    def send_events(self, events, cluster):
        """Fails unless every event is accepted."""
        reply = self.post(f"/api/v1/events?cluster={quote(cluster)}", events)
        if reply["rejected"]:
            raise AssertionError(f"events were rejected: {reply}")
        return reply

    def record(self, kind, record_id, **parameters):
        return self.get(f"/api/v1/{kind}/{quote(record_id)}", **parameters)

    def records(self, kind, **filters):
        """Every page of a list."""
        items, paging = [], {"limit": 1000}
        while True:
            page = self.get(f"/api/v1/{kind}", **filters, **paging)
            items += page["items"]
            if not page["next"]:
                return items
            paging["after"] = page["next"]

    def state(self, kinds=KINDS + DATA_KINDS):
        """All records, to compare with another server's, or with its own at another time."""
        return {
            (kind, item["cluster"], item["id"]): timeless(item)
            for kind in kinds
            for item in self.records(kind)
        }


class TestCase(unittest.TestCase):
    """Gives each test a folder to work in, and stops what the test started."""

    maxDiff = 4000

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="runledger-")))
        self._schemas = {}

    def write(self, name, data):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return path

    def schema_for(self, file):
        if file not in self._schemas:
            self._schemas[file] = name = f"test_{uuid.uuid4().hex}"
            psql(POSTGRES, f"CREATE SCHEMA {name}")
            drop = ("SET client_min_messages = warning", f"DROP SCHEMA {name} CASCADE")
            self.addCleanup(psql, POSTGRES, *drop)
        return f"{POSTGRES}?options=-csearch_path%3D{self._schemas[file]}"

    def with_engine(self, arguments):
        command, *rest = map(str, arguments or [""])
        has_database = command in (
            "serve",
            "import",
            "export",
            "prune",
            "check",
            "logs",
            "why",
            "token",
        )
        if not POSTGRES or not has_database or "--server" in rest:
            return arguments
        if "--db" not in rest:
            rest = ["--db", "runledger.db", *rest]
        at = rest.index("--db") + 1
        if at < len(rest) and "://" not in rest[at]:
            rest[at] = self.schema_for(self.folder / rest[at])
        return [command, *rest]

    def spare_the_migration(self, options, env):
        if not BLANK_DATABASE or {"--server", "--help", "RUNLEDGER_DB"} & {*options, *(env or {})}:
            return
        file = self.folder / dict(itertools.pairwise(options)).get("--db", "runledger.db")
        if not file.exists():
            shutil.copy(BLANK_DATABASE, file)

    def cli(self, *arguments, status=0, stdin=b"", env=None):
        """Runs a command in the test's folder, where the default database then is."""
        if arguments[:1] == ("import",) and status == 0:
            self.spare_the_migration(arguments, env)
        done = subprocess.run(
            [binary(), *map(str, self.with_engine(arguments))],
            cwd=self.folder,
            env=environment(env),
            input=stdin,
            capture_output=True,
            timeout=DEADLINE_S,
            check=False,
        )
        result = Result(done.returncode, done.stdout, done.stderr.decode())
        check_no_crash(result.status, result.stderr)
        self.assertEqual(result.status, status, result.stderr)
        return result

    def start(self, *arguments, env=None, as_a=Process):
        process = as_a(self.with_engine(arguments), self.folder, env)
        self.addCleanup(process.stop)
        return process

    def serve(self, *options, env=None):
        self.spare_the_migration(options, env)
        server = self.start("serve", "--listen", "127.0.0.1:0", *options, env=env, as_a=Server)
        server.wait_until_ready()
        return server

    def state_of(self, database):
        server = self.serve("--db", database)
        state = server.state()
        server.stop()
        return state

    def assert_same_state(self, actual, expected):
        self.assertTrue(expected, "there is nothing to compare")
        self.assertEqual(actual.keys() ^ expected.keys(), set())
        for key, record in expected.items():
            self.assertEqual(actual[key], record, key)

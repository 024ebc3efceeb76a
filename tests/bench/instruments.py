"""Ways to time a command, a request and a load."""

import contextlib
import http.client
import json
import re
import statistics
import subprocess
import tempfile
import time
import urllib.parse
from dataclasses import dataclass
from pathlib import Path

from tests.e2e import harness

TIMEOUT_S = 600
LOAD_S = 3


def memory_of(pid, file, name):
    """Bytes, from a line of /proc/PID/FILE. 0 once the process has ended."""
    with contextlib.suppress(OSError):
        if found := re.search(
            rf"^{name}:\s+(\d+) kB", Path(f"/proc/{pid}/{file}").read_text(), re.M
        ):
            return int(found[1]) * 1024
    return 0


@dataclass
class Cost:
    seconds: float
    peak_memory: int
    log: str


def run(*arguments):
    """Runs runledger to its end, and drops its output."""
    with tempfile.TemporaryFile("w+") as log:
        started, peak = time.perf_counter(), 0
        process = subprocess.Popen(
            [harness.binary(), *map(str, arguments)],
            env=harness.environment(),
            stdout=subprocess.DEVNULL,
            stderr=log,
        )
        # getrusage() would count the memory of this process too, which the child has at first.
        while process.poll() is None:
            peak = max(peak, memory_of(process.pid, "status", "VmHWM"))
            time.sleep(0.02)
        seconds = time.perf_counter() - started
        log.seek(0)
        if process.returncode:
            raise RuntimeError(f"runledger {arguments[0]} failed:\n{log.read()}")
        return Cost(seconds, peak, log.read())


@contextlib.contextmanager
def serving(database):
    """A server that draws no conclusions from the age of the history."""
    with tempfile.TemporaryDirectory() as folder:
        options = ["--db", database, "--listen", "127.0.0.1:0", "--lost-after", "0"]
        server = harness.Server(["serve", *options], folder)
        try:
            server.wait_until_ready()
            yield server
        finally:
            server.stop()


class Client:
    """Keeps its connection open."""

    def __init__(self, url, headers=None):
        self._headers = headers or {}
        self._connection = http.client.HTTPConnection(
            urllib.parse.urlsplit(url).netloc, timeout=TIMEOUT_S
        )

    def request(self, method, path, body=None):
        """The status and the answer."""
        self._connection.request(method, path, body, self._headers)
        response = self._connection.getresponse()
        return response.status, response.read()

    def fetch(self, path, body=None):
        status, answer = self.request("POST" if body else "GET", path, body)
        if status != 200:
            raise RuntimeError(f"{path}: {status}: {answer[-500:]!r}")
        return answer

    def json(self, path):
        return json.loads(self.fetch(path))

    def send(self, cluster, events):
        """Returns their number once they are durable."""
        reply = json.loads(self.fetch(f"/api/v1/events?cluster={cluster}", events))
        if reply["rejected"]:
            raise RuntimeError(f"events were rejected: {reply}")
        return reply["accepted"]

    def time(self, path):
        """Seconds until the last byte of the answer."""
        started = time.perf_counter()
        self.fetch(path)
        return time.perf_counter() - started


def p99(times):
    return statistics.quantiles(times, n=100)[-1]


def request_rate(url, connections, *script):
    """Requests a second under wrk. `script` is a Lua file and its arguments."""
    scripted = ["--script", script[0], url, "--", *script[1:]] if script else [url]
    command = ["wrk", "-t1", f"-c{connections}", f"-d{LOAD_S}s", "--timeout=30s", *scripted]
    report = subprocess.check_output(list(map(str, command)), text=True)
    if "Non-2xx" in report or "Socket errors" in report:
        raise RuntimeError(f"some requests failed:\n{report}")
    return float(re.search(r"Requests/sec:\s+(\S+)", report)[1])

"""A real Ray head, for tests that run inside scripts/ray-sandbox."""

import contextlib
import fcntl
import itertools
import json
import os
import signal
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

from tests.e2e import harness

# Only a hang reaches it. Ray is slow on a busy machine, and the poller then asks less often.
DEADLINE_S = 600

# Waits are long here, and asking often would take the processor from Ray.
PAUSE_S = 0.4

# The sandbox has ports of its own. These lie between those of Ray's workers and the ephemeral ones.
PORTS = itertools.count(20_000)

# By default, Ray gives up on a part of itself that a busy machine is slow to start.
PATIENT = {
    "RAY_DASHBOARD_STARTUP_TIMEOUT_S": str(DEADLINE_S),
    "RAY_DASHBOARD_SUBPROCESS_MODULE_WAIT_READY_TIMEOUT": str(DEADLINE_S),
    "RAY_agent_register_timeout_ms": str(DEADLINE_S * 1000),
    "RAY_worker_register_timeout_seconds": str(DEADLINE_S),
}

TRAIN_STATE = {"RAY_TRAIN_ENABLE_STATE_TRACKING": "1"}
EXPORT_FILES = {"RAY_enable_export_api_write": "1"}


def pushing_to(url):
    return {
        "RAY_DASHBOARD_AGGREGATOR_AGENT_EVENTS_EXPORT_ADDR": url,
        "RAY_enable_ray_event": "1",
        "RAY_enable_core_worker_ray_event_to_aggregator": "1",
    }


def requiring_token(token):
    return {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": token}


def require_sandbox():
    """Ray's defaults contact cloud metadata addresses, so there must be no route to them."""
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    if routes or not (Path.home() / "ray_bootstrap_config.yaml").exists():
        raise RuntimeError("Ray is started only inside scripts/ray-sandbox: use scripts/test --ray")


def children_of(parents):
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            if int(stat.read_text().rpartition(")")[2].split()[1]) in parents:
                yield int(stat.parent.name)


def kill_trees(roots):
    """Freezes them all first, so that none sees another die and reports it."""
    frozen, found = set(), set(roots)
    while found:
        for pid in found:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGSTOP)
        frozen |= found
        found = set(children_of(frozen)) - frozen
    for pid in frozen:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


class Cluster:
    """One head node, with `env` added to the environment of Ray and of its drivers.

    Its `url` and `temp_dir` are known before it starts, so that a feed can be there first. As a
    context manager it does not start, but it does stop.
    """

    def __init__(self, env=None, cpus=4):
        require_sandbox()
        # Ray keeps Unix sockets here, so the path has to be short.
        self._folder = tempfile.TemporaryDirectory(prefix="ray-", ignore_cleanup_errors=True)
        self.folder = Path(self._folder.name)
        self.temp_dir = self.folder / "t"
        self.env = harness.environment(PATIENT | (env or {}))
        self._cpus = cpus
        self._port, self._dashboard_port, self._agent_port = itertools.islice(PORTS, 3)
        self.address = f"127.0.0.1:{self._port}"
        self.url = f"http://127.0.0.1:{self._dashboard_port}"
        self._processes = []

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.stop()

    def start(self):
        """Returns once the dashboard lists the node. Sets `session`, the cluster's id."""
        # A start takes both cores, and some of Ray's waits for its own parts cannot be lengthened.
        with open(__file__) as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            self._start_head()
        self.session = self.get("/api/version")["session_name"]
        return self

    def _start_head(self):
        head = self._spawn(
            "ray",
            "start",
            "--head",
            "--block",
            "--disable-usage-stats",
            f"--port={self._port}",
            f"--dashboard-port={self._dashboard_port}",
            f"--dashboard-agent-listen-port={self._agent_port}",
            f"--temp-dir={self.temp_dir}",
            f"--num-cpus={self._cpus}",
            f"--object-store-memory={100 * 2**20}",
        )

        def is_up():
            if head.poll() is not None:
                raise AssertionError(f"Ray did not start:\n{self.log}")
            return "Ray runtime started" in self.log and self.rows("nodes")

        self.wait_until(is_up, "Ray to start")

    def _spawn(self, *command):
        with open(self.folder / "output.log", "ab") as log:
            process = subprocess.Popen(
                list(map(str, command)),
                cwd=self.folder,
                env=self.env | {"PYTHONUNBUFFERED": "1"},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self._processes.append(process)
        return process

    @property
    def log(self):
        """What the head and the drivers printed."""
        return (self.folder / "output.log").read_text(errors="replace")

    def wait_until(self, condition, what):
        try:
            return harness.wait_until(condition, what, DEADLINE_S, PAUSE_S)
        except AssertionError as error:
            error.add_note(f"Ray's last words:\n{self.log[-3000:]}")
            raise

    def get(self, path):
        """The JSON that Ray's dashboard answers. A busy one may fail at first."""
        token = self.env.get("RAY_AUTH_TOKEN")
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        request = urllib.request.Request(self.url + path, headers=headers)

        def read():
            with contextlib.suppress(OSError), opener.open(request, timeout=DEADLINE_S) as reply:
                return reply.read()

        return json.loads(self.wait_until(read, f"an answer to {path}"))

    def rows(self, kind):
        """One of the lists of Ray's state API, in detail."""
        return self.get(f"/api/v0/{kind}?detail=1&limit=10000")["data"]["result"]["result"]

    def start_driver(self, script, *arguments):
        """Starts a Python file, which gets this cluster from `ray.init()`. Returns its Popen."""
        return self._spawn("env", f"RAY_ADDRESS={self.address}", sys.executable, script, *arguments)

    def run_driver(self, script, *arguments):
        if status := self.start_driver(script, *arguments).wait(DEADLINE_S):
            raise AssertionError(f"{script} ended with status {status}:\n{self.log}")

    def shut_down(self):
        """As Kubernetes ends a pod: SIGTERM for `ray start --block`."""
        self._processes[0].terminate()
        self._processes[0].wait(DEADLINE_S)

    def kill(self):
        """As if the machine had gone: kill -9 for the head, its workers and the drivers."""
        kill_trees(process.pid for process in self._processes if process.poll() is None)
        while self._processes:
            self._processes.pop().wait()

    def stop(self):
        """Kills it, and removes its files."""
        self.kill()
        self._folder.cleanup()

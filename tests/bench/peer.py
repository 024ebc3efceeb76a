"""The same URLs of the same history, from Ray's dashboard and from runledger.

Run as a module, inside scripts/ray-sandbox, it prints its rows as JSON.
"""

import contextlib
import dataclasses
import itertools
import json
import os
import signal
import statistics
import subprocess
import time
from pathlib import Path

from tests.bench import instruments
from tests.bench.instruments import Client
from tests.bench.table import Row, mib, ms, say
from tests.e2e import events, harness
from tests.ray import cluster as ray_cluster

ACTORS = 20_000
RUNS = 1000
RAY_ROUNDS, OUR_ROUNDS = 3, 15

OF_ONE_CLASS = "filter_keys=class_name&filter_predicates=%3D&filter_values=Class7"
SUMMARY = "/api/v0/actors/summarize"
TRAIN_RUNS = "/api/train/v2/runs/v1"
TARGETS = {
    "/api/v0/actors?limit=100": 1000,
    f"/api/v0/actors?limit=100&{OF_ONE_CLASS}": 1000,
    SUMMARY: 1000,
    TRAIN_RUNS: 150,
}


def fill(cluster):
    """Returns the folder of export files, once it has every actor."""
    driver = cluster.start_driver(Path(__file__).with_name("peer_workload.py"), ACTORS, RUNS)
    folder = cluster.temp_dir / cluster.session / "logs" / "export_events"

    def is_full():
        time.sleep(1)
        if driver.poll() is not None or "Failed to register" in cluster.log:
            raise RuntimeError(f"Ray could not be filled:\n{cluster.log[-3000:]}")
        return "the cluster is full" in cluster.log and ACTORS < sum(
            file.read_bytes().count(b"PENDING_CREATION") for file in folder.glob("*ACTOR*")
        )

    cluster.wait_until(is_full, "the actors and runs")
    return folder


def ray_processes():
    """All that this process has started, at any depth. So call it before starting runledger."""
    found, generation = [], {os.getpid()}
    while generation := set(ray_cluster.children_of(generation)):
        found += generation
    return found


def pss(pids):
    return sum(instruments.memory_of(pid, "smaps_rollup", "Pss") for pid in pids)


def is_of_dashboard(pid):
    """Its head and the processes of its modules; not the node's agent, nor the GCS."""
    with contextlib.suppress(OSError):
        command = Path(f"/proc/{pid}/cmdline").read_bytes()
        return b"dashboard/dashboard.py" in command or command.startswith(b"ray-dashboard-")
    return False


def counted_actors(client):
    result = client.json(SUMMARY)["data"]["result"]["result"]
    return result["node_id_to_summary"]["cluster"]["total_actors"]


def check_runs(client):
    if (count := len(client.json(TRAIN_RUNS)["train_runs"])) != RUNS:
        raise RuntimeError(f"{TRAIN_RUNS} lists {count} runs, not {RUNS}")


def time_after_writes(client, session, path, numbers):
    """Each request is the first after a commit, so that no cache can answer it."""
    times = []
    for number in itertools.islice(numbers, OUR_ROUNDS):
        client.send(session, json.dumps(events.actor(number)).encode())
        times.append(client.time(path))
    return statistics.median(times)


def compare(cluster):
    say(f"filling Ray with {ACTORS:,} actors and {RUNS:,} runs")
    exports, ray = fill(cluster), Client(cluster.url)
    rays_count = counted_actors(ray)
    check_runs(ray)
    rays = {path: statistics.median(ray.time(path) for _ in range(RAY_ROUNDS)) for path in TARGETS}
    processes = ray_processes()
    rays_memory = pss(filter(is_of_dashboard, processes))
    # Even when idle, a Ray with so many pending actors would take the processor from runledger.
    for pid in processes:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGSTOP)

    database = cluster.folder / "runledger.db"
    instruments.run("import", "--db", database, exports)
    with instruments.serving(database) as server:
        client, numbers = Client(server.url), itertools.count(1)
        count = counted_actors(client)
        check_runs(client)
        for path, target in TARGETS.items():
            ours = time_after_writes(client, cluster.session, path, numbers)
            what = f"Ray's time for `{path.replace(OF_ONE_CLASS, '…')}`, against ours"
            yield Row(what, f"{ms(rays[path])} against {ms(ours)}", rays[path] / ours, target)
        memory = pss([server.process.pid])
    figures = f"{count:,} of {ACTORS + 1:,}; Ray counts {rays_count:,}"
    yield Row("Actors that the summary counts", figures, count / (ACTORS + 1), at_least=1)
    figures = f"{mib(rays_memory)} against {mib(memory)}"
    yield Row("Memory (PSS) of Ray's dashboard, against ours", figures, rays_memory / memory, 15)


def measure_peer():
    command = [harness.ROOT / "scripts" / "ray-sandbox", "python", "-m", __name__]
    return [Row(**row) for row in json.loads(subprocess.check_output(command, cwd=harness.ROOT))]


if __name__ == "__main__":
    with ray_cluster.Cluster(ray_cluster.EXPORT_FILES | ray_cluster.TRAIN_STATE) as head:
        print(json.dumps([dataclasses.asdict(row) for row in compare(head.start())]))

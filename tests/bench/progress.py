"""One noisy loss curve of a million points, in MLflow on SQLite and in runledger.

Run as a module, inside scripts/mlflow-sandbox, it prints its rows as JSON.
"""

import contextlib
import dataclasses
import itertools
import json
import random
import sqlite3
import statistics
import struct
import subprocess
import tempfile
import time
from pathlib import Path

from tests.bench import instruments
from tests.bench.instruments import Client
from tests.bench.table import Row, duration, per_second, say
from tests.e2e import harness

POINTS = 1_000_000
BATCH = 1000  # the most that MLflow takes
BATCHES_FOR_MLFLOW = 100
CHART = 500
SINGLES = 300
MLFLOW_PORT = 5000
JSON = {"Content-Type": "application/json"}


def float32(number):
    return struct.unpack("f", struct.pack("f", number))[0]


def curve(as_value=float):
    """Steps, with their nanoseconds and losses. About twenty come in a second, until now."""
    choices, at = random.Random(1), time.time_ns() - POINTS * 51_000_000
    for step in itertools.count():
        at += choices.randrange(25_000_000, 75_000_000)
        yield step, at, as_value(3 / (step + 1) ** 0.5 + choices.random())


def batches(points, count):
    return [list(itertools.islice(points, BATCH)) for _ in range(count)]


def timed(function, *arguments):
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started


class Mlflow(contextlib.AbstractContextManager):
    def __init__(self, folder):
        self.database = folder / "mlflow.db"
        store = ["--backend-store-uri", f"sqlite:///{self.database}"]
        address = ["--host", "127.0.0.1", "--port", str(MLFLOW_PORT), "--workers", "1"]
        with (folder / "mlflow.log").open("w") as log:
            self.process = subprocess.Popen(
                ["mlflow", "server", *store, *address], cwd=folder, stdout=log, stderr=log
            )
        self.run = harness.wait_until(self._create_run, "MLflow", deadline_s=300)

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()

    def _connect(self):
        """MLflow hangs up on a connection that has been idle for a few seconds."""
        self.client = Client(f"http://127.0.0.1:{MLFLOW_PORT}", JSON)

    def _create_run(self):
        self._connect()
        with contextlib.suppress(ConnectionError):
            made = self.client.fetch("/api/2.0/mlflow/runs/create", b'{"experiment_id": "0"}')
            return json.loads(made)["run"]["info"]["run_id"]
        time.sleep(0.5)
        return None

    def _body(self, batch):
        metrics = [
            {"key": "loss", "step": step, "timestamp": at // 10**6, "value": value}
            for step, at, value in batch
        ]
        return json.dumps({"run_id": self.run, "metrics": metrics}).encode()

    def rate_of_writing(self, points):
        bodies = list(map(self._body, batches(points, BATCHES_FOR_MLFLOW)))
        self._connect()
        path = "/api/2.0/mlflow/runs/log-batch"
        return BATCH / statistics.median(timed(self.client.fetch, path, body) for body in bodies)

    def fill(self, points):
        """The rest go straight into its table, which spares several minutes."""
        rest = itertools.islice(points, POINTS - BATCH * BATCHES_FOR_MLFLOW)
        with contextlib.closing(sqlite3.connect(self.database)) as database, database:
            database.executemany(
                "INSERT INTO metrics (key, step, timestamp, value, run_uuid, is_nan)"
                " VALUES ('loss', ?, ?, ?, ?, 0)",
                ((step, at // 10**6, value, self.run) for step, at, value in rest),
            )

    def time_of_chart(self):
        """Its own page asks for a sample. The other way is to fetch them all."""
        sampled = "/ajax-api/2.0/mlflow/metrics/get-history-bulk-interval"
        sampled += f"?run_ids={self.run}&metric_key=loss&max_results={CHART}"
        whole = f"/api/2.0/mlflow/metrics/get-history?run_id={self.run}&metric_key=loss"
        times = []
        for path in (sampled, f"{whole}&max_results={POINTS}"):
            self._connect()
            started = time.perf_counter()
            answer = self.client.fetch(path)
            times.append(time.perf_counter() - started)
            if json.loads(answer)["metrics"][-1]["step"] != POINTS - 1:
                raise RuntimeError(f"{path} lacks the last step")
            say(f"{path.partition('?')[0]} takes {duration(times[-1])}")
        return min(times)


def our_body(batch):
    def spelt(at):
        return f"{time.strftime('%FT%T', time.gmtime(at // 10**9))}.{at % 10**9:09}Z"

    items = [
        {"step": step, "time": spelt(at), "metrics": {"loss": loss}} for step, at, loss in batch
    ]
    return json.dumps(items).encode()


class Ours:
    def __init__(self, server, run="r"):
        server.post("/api/v1/runs", {"id": run}, status=201)
        self.client, self.run = Client(server.url), run

    def time_of_write(self, body):
        return timed(self.client.fetch, f"/api/v1/runs/{self.run}/metrics", body)

    def times_of_batches(self, points, count):
        bodies = list(map(our_body, batches(points, count)))
        return list(map(self.time_of_write, bodies))

    def time_of_chart(self, points):
        """Each request is the first after a commit, so that no cache can answer it."""
        path, times = f"/api/v1/series?run_id={self.run}&name=loss&points={CHART}", []
        for point in itertools.islice(points, 25):
            self.time_of_write(our_body([point]))
            times.append(self.client.time(path))
        if self.client.json(path)["items"][0]["points"][-1]["step"] != point[0]:
            raise RuntimeError("our chart lacks the last step")
        return statistics.median(times)


def late_against_early(what, late, early):
    figures = f"{duration(late)} against {duration(early)}"
    return Row(
        f"The millionth point against the thousandth, {what}", figures, late / early, at_most=2
    )


def size_of_a_point(folder, what, as_value):
    """By how much the file grows."""
    database, sizes = folder / f"{what}.db", []
    with instruments.serving(database):
        pass
    sizes.append(database.stat().st_size)
    with instruments.serving(database) as server:
        Ours(server).times_of_batches(curve(as_value), POINTS // BATCH)
    with contextlib.closing(sqlite3.connect(database)) as stored:
        pages, size = (
            stored.execute(f"PRAGMA page_{of}").fetchone()[0] for of in ("count", "size")
        )
    each = (pages * size - sizes[0]) / POINTS
    return Row(f"Bytes stored for a point, of {what} losses", f"{each:.2f}", each, at_most=12)


def compare(folder):
    say(f"writing {POINTS:,} points to MLflow")
    with Mlflow(folder) as mlflow:
        points = curve()
        their_rate = mlflow.rate_of_writing(points)
        mlflow.fill(points)
        their_chart = mlflow.time_of_chart()

    with instruments.serving(folder / "runledger.db") as server:
        long, short, points, others = Ours(server), Ours(server, "short"), curve(), curve()
        times = long.times_of_batches(points, POINTS // BATCH)
        rate = BATCH / statistics.median(times)
        figures = f"{per_second(rate)} against {per_second(their_rate)}"
        yield Row("Points in batches of 1,000, against MLflow", figures, rate / their_rate, 50)

        chart = long.time_of_chart(points)
        what = "A chart of a million points: MLflow's fastest way, against ours"
        yield Row(
            what, f"{duration(their_chart)} against {duration(chart)}", their_chart / chart, 100
        )

        yield late_against_early(
            "in batches", statistics.median(times[-25:]), statistics.median(times[:25])
        )
        short.times_of_batches(others, 1)
        pairs = [
            (long.time_of_write(our_body([late])), short.time_of_write(our_body([early])))
            for late, early, _ in zip(points, others, range(SINGLES), strict=False)
        ]
        yield late_against_early("sent singly", *map(statistics.median, zip(*pairs, strict=True)))
    yield size_of_a_point(folder, "double", float)
    yield size_of_a_point(folder, "float32", float32)


def measure_progress():
    command = [harness.ROOT / "scripts" / "mlflow-sandbox", "python", "-m", __name__]
    return [Row(**row) for row in json.loads(subprocess.check_output(command, cwd=harness.ROOT))]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="runledger-") as name:
        print(json.dumps([dataclasses.asdict(row) for row in compare(Path(name))]))

"""This build against release 0.1.0, which is built from git. The two take turns."""

import contextlib
import os
import statistics
import subprocess
from unittest import mock

from tests.bench import ingest, instruments, pushes, queries, stock
from tests.bench.instruments import Client
from tests.bench.table import Row, duration, mib, ms, per_second, say
from tests.e2e import harness

COMMIT = "9379cdf663e56b5a44898f28043a45af4761f341"
ROUNDS = 3
NO_SLOWER = 1.1


def build():
    source = stock.CACHE / f"release-{COMMIT[:7]}"
    binary = source / "build" / "runledger"
    if not binary.exists():
        say("building release 0.1.0")
        source.mkdir(parents=True, exist_ok=True)
        archive = subprocess.check_output(["git", "archive", COMMIT], cwd=harness.ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=source, check=True)
        for options in (
            ["-B", "build", "-DBUILD_TESTING=OFF"],
            ["--build", "build", "--parallel", str(os.cpu_count())],
        ):
            subprocess.run(["cmake", *options], cwd=source, stdout=subprocess.DEVNULL, check=True)
    return binary


class Contender:
    def __init__(self, binary, engine):
        self.binary, self.engine, self.imported = str(binary), engine, None

    def in_use(self):
        return mock.patch.dict(os.environ, RUNLEDGER_BINARY=self.binary)

    def import_rate(self):
        if self.imported:
            os.remove(self.imported.database)
        self.imported = stock.Size(self.engine.small.clusters, self.engine.new_database).imported
        return self.imported.rate

    def rate_when_empty(self, measure, *arguments):
        database = self.engine.new_database()
        with instruments.serving(database) as server:
            rate = measure(server.url, *arguments)
        os.remove(database)
        return rate

    def export_time(self, *options):
        return instruments.run("export", "--db", self.imported.database, *options).seconds

    def time_to_ready(self):
        return queries.time_to_ready(self.imported.database)


def in_turn(pair, measure, *arguments, rounds=ROUNDS):
    """Our median, and the release's."""

    def once(contender):
        with contender.in_use():
            return measure(contender, *arguments)

    results = [[once(contender) for contender in pair] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*results, strict=True)]


def row(what, figures, shown, **target):
    ours, theirs = figures
    text = f"{shown(ours)} against {shown(theirs)}"
    return Row(f"{what}, against 0.1.0", text, ours / theirs, **target)


def measure_writes(pair, sessions):
    yield row("Import", in_turn(pair, Contender.import_rate), per_second, at_least=1.5)
    sizes = [os.path.getsize(each.imported.database) for each in pair]
    yield row("Its database", sizes, mib, at_most=1)
    pushed = [pushes.batches(index, ingest.BATCH) for index in range(ingest.CLUSTERS)]
    few = f"Batches of {ingest.BATCH} from {ingest.CLUSTERS} clients"
    for what, way, target in (
        (f"{few}, as exported", (ingest.rate_of_clusters, sessions), 2),
        (f"{few}, as pushed", (ingest.rate_of, pushed), 2),
        ("Single events from one client", (ingest.single_rate, sessions[:2], 1), 1 / NO_SLOWER),
        ("Single events from 64 clients", (ingest.single_rate, sessions[:2], 64), 1 / NO_SLOWER),
    ):
        rates = in_turn(pair, Contender.rate_when_empty, *way)
        yield row(what, rates, per_second, at_least=round(target, 2))


def measure_reads(pair, clusters):
    for options in (["--format", "json"], ["--format", "protobuf", "--history"]):
        times = in_turn(pair, Contender.export_time, *options, rounds=1)
        yield row(f"Time of `export {' '.join(options)}`", times, duration, at_most=NO_SLOWER)
    times = in_turn(pair, Contender.time_to_ready, rounds=9)
    yield row("Start to ready", times, ms, at_most=NO_SLOWER)

    with contextlib.ExitStack() as stack:
        clients = []
        for each in pair:
            with each.in_use():
                server = stack.enter_context(instruments.serving(each.imported.database))
            clients.append(Client(server.url))
        ours, theirs = (queries.requests(client, clusters) for client in clients)
        for group, paths in ours.items():
            times = {
                name: queries.median_times(clients, (path, theirs[group][name]))
                for name, path in paths.items()
            }
            for name, both in times.items():
                say(f"{ms(both[0]):>10} {ms(both[1]):>10}  {name}")
            name = max(times, key=lambda each: times[each][0] / times[each][1])
            yield row(f"{group}, at worst `{name}`", times[name], ms, at_most=NO_SLOWER)


def measure_release(engine):
    pair = [Contender(binary, engine) for binary in (harness.binary(), build())]
    yield from measure_writes(pair, engine.small.sessions)
    yield from measure_reads(pair, engine.small.clusters)

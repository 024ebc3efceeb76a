"""The histories and databases that the sections share. Each is made when it is first needed."""

import contextlib
import functools
import os
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.bench import history, instruments
from tests.bench.table import say

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "runledger-bench"


def files_of(sessions):
    return [file for session in sessions for file in sorted(session.iterdir())]


@dataclass
class Imported:
    database: str
    events: int
    cost: instruments.Cost

    @property
    def rate(self):
        return self.events / self.cost.seconds


class Size:
    """So many clusters, in one engine."""

    def __init__(self, clusters, new_database):
        self.clusters = clusters
        self._new_database = new_database

    @functools.cached_property
    def sessions(self):
        return history.sessions(self.clusters, CACHE)

    @functools.cached_property
    def imported(self):
        database, sessions = self._new_database(), self.sessions
        say(f"importing {self.clusters * history.RUNS_PER_CLUSTER:,} runs")
        cost = instruments.run("import", "--db", database, *sessions)
        return Imported(database, int(re.search(r"imported (\d+) events", cost.log)[1]), cost)


class Engine:
    """`label` goes before its rows. `large` is None if only one size is wanted."""

    def __init__(self, label, new_database, clusters, times):
        self.label = label
        self.new_database = new_database
        self.times = times
        self.small = Size(clusters, new_database)
        self.large = Size(clusters * times, new_database) if times > 1 else None


@contextlib.contextmanager
def sqlite(clusters, times):
    # Beside the cache, since /tmp may be in memory, where a sync costs nothing.
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="databases-", dir=CACHE) as folder:
        yield Engine("", lambda: f"{tempfile.mkdtemp(dir=folder)}/runledger.db", clusters, times)


@contextlib.contextmanager
def postgres(clusters, times):
    from tests.postgres.instance import Instance

    with Instance() as instance:
        yield Engine("PostgreSQL: ", instance.new_database, clusters, times)

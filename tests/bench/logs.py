"""Logs, beside zstd and ripgrep on the same files."""

import os
import statistics
import subprocess
import tempfile
import time
import urllib.parse
from pathlib import Path

from tests.bench import instruments, log_files, stock
from tests.bench.instruments import Client
from tests.bench.table import Row, duration, mib

SIZE = 2 << 30
ROUNDS = 5
REGEX = r"retrying shard \d+ after \d+ ms"


def files_of(session):
    return [
        file
        for file in sorted(session.rglob("*"))
        if file.is_file() and file.parent.name != "export_events"
    ]


def size_of(files):
    return sum(file.stat().st_size for file in files)


def compress(files, folder):
    """The seconds that it takes, with the files in memory as they then are for the import."""
    subprocess.run(["cat", *files], stdout=subprocess.DEVNULL, check=True)
    started = time.perf_counter()
    subprocess.run(["zstd", "-3", "-q", "--output-dir-flat", folder, *files], check=True)
    os.sync()
    return time.perf_counter() - started


def median_time(search, wanted):
    times = []
    for _ in range(ROUNDS):
        started = time.perf_counter()
        found = search()
        times.append(time.perf_counter() - started)
        if found != wanted:
            raise RuntimeError(f"a search found {found} lines, not {wanted}")
    return statistics.median(times)


def ripgrep(*arguments):
    return lambda: subprocess.check_output(["rg", "-z", *arguments]).count(b"\n")


def lines(url, **parameters):
    def search():
        client, found, after = Client(url), 0, {}
        while after is not None:
            page = client.json(f"/api/v1/lines?{urllib.parse.urlencode(parameters | after)}")
            found += len(page["items"])
            after = {"after": page["next"]} if page["next"] and "tail" not in parameters else None
        return found

    return search


def against(what, theirs, ours, **target):
    return Row(what, f"{duration(theirs)} against {duration(ours)}", theirs / ours, **target)


def measure_searches(url, compressed):
    """ripgrep finds each line twice, since Ray writes it to two files."""
    run = Client(url).json("/api/v1/runs")["items"][0]["id"]
    logs = Client(url).json(f"/api/v1/logs?run_id={run}&limit=1000")["items"]
    of_run = [compressed / f"{Path(log['file']).name}.zst" for log in logs]
    yield against(
        "A regex over one run: the time of `rg -z`, against ours",
        median_time(ripgrep(REGEX, *of_run), 2),
        median_time(lines(url, run_id=run, regex=REGEX), 1),
        at_least=0.7,
    )
    yield against(
        "A rare word over everything: the time of `rg -z`, against ours",
        median_time(ripgrep("-i", log_files.RARE_WORD, compressed), 2),
        median_time(lines(url, q=log_files.RARE_WORD), 1),
        at_least=20,
    )


def tail_time(url):
    run = Client(url).json("/api/v1/runs")["items"][0]["id"]
    tail = lines(url, run_id=run, world_rank=3, tail=100)
    return statistics.median(median_time(tail, 100) for _ in range(ROUNDS))


def measure_logs():
    session, tenth = (log_files.session(size, stock.CACHE) for size in (SIZE, SIZE // 10))
    files = files_of(session)
    with tempfile.TemporaryDirectory(prefix="runledger-") as name:
        large, small, compressed = (Path(name) / each for each in ("large.db", "small.db", "zstd"))
        compressed.mkdir()
        theirs = compress(files, compressed)
        cost = instruments.run("import", "--db", large, session)
        small_cost = instruments.run("import", "--db", small, tenth)
        what = f"Importing {mib(size_of(files))}: the time of `zstd -3`, against ours"
        yield against(what, theirs, cost.seconds, at_least=0.25)
        peaks = cost.peak_memory, small_cost.peak_memory
        figures = " against ".join(map(mib, peaks))
        yield Row("Its peak memory, against that for a tenth", figures, peaks[0] / peaks[1])
        sizes = large.stat().st_size, size_of(compressed.iterdir())
        figures = " against ".join(map(mib, sizes))
        yield Row("The database's size, against zstd's", figures, sizes[0] / sizes[1], at_most=1.3)

        with instruments.serving(large) as server, instruments.serving(small) as small_server:
            yield from measure_searches(server.url, compressed)
            yield against(
                "A rank's last 100 lines, at 10× the logs",
                tail_time(server.url),
                tail_time(small_server.url),
                at_most=2,
            )

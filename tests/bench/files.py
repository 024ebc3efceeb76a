"""Import, the size of what it leaves, and export."""

import os
import subprocess
import time
from pathlib import Path

from tests.bench import instruments
from tests.bench.stock import files_of
from tests.bench.table import Row, mib, per_second
from tests.e2e import harness

# What "the same memory" allows for.
SAME_MEMORY = 1.25


def parsing_rate(files):
    program = Path(harness.binary()).parent / "tests" / "bench" / "parse_only"
    started = time.perf_counter()
    events = int(subprocess.check_output([program, *files]))
    return events / (time.perf_counter() - started)


def memory_row(what, engine, small, large):
    figures = f"{mib(large.peak_memory)} against {mib(small.peak_memory)}"
    ratio = large.peak_memory / small.peak_memory
    return Row(f"{what}: peak memory at {engine.times}×", figures, ratio, at_most=SAME_MEMORY)


def measure_import(engine):
    files = files_of(engine.small.sessions)
    json_size = sum(len(file.read_bytes()) for file in files)  # so both find them in memory
    yardstick, small = parsing_rate(files), engine.small.imported
    figures = f"{per_second(small.rate)} against {per_second(yardstick)}"
    yield Row(
        "Import, against jansson parsing alone", figures, small.rate / yardstick, at_least=0.5
    )
    size = os.path.getsize(small.database)
    figures = f"{mib(size)} against {mib(json_size)}"
    yield Row("Database size, against the JSON", figures, size / json_size, at_most=0.5)
    if engine.large:
        large = engine.large.imported
        figures = f"{per_second(large.rate)} against {per_second(small.rate)}"
        yield Row(f"Import at {engine.times}×", figures, large.rate / small.rate, at_least=0.7)
        yield memory_row("Import", engine, small.cost, large.cost)


def measure_export(engine):
    imported = engine.small.imported
    for options in (["json", "--history"], ["protobuf", "--history"], ["json"], ["protobuf"]):
        cost = instruments.run("export", "--db", imported.database, "--format", *options)
        yield Row(
            f"Time of `export --format {' '.join(options)}`, against import",
            f"{cost.seconds:.1f} s against {imported.cost.seconds:.1f} s",
            cost.seconds / imported.cost.seconds,
            at_most=1,
        )
    if engine.large:
        database = engine.large.imported.database
        large = instruments.run("export", "--db", database, "--format", *options)
        yield memory_row("Export", engine, cost, large)

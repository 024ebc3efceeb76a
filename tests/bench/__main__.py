"""Measures runledger, and prints Markdown tables of ratios beside their targets.

All sections take over an hour, and 6 GiB of disk. `peer` needs what scripts/test --ray does,
`release` the repository's history, and `progress` installs MLflow from conda-forge.
RUNLEDGER_BINARY names another executable to measure. A ratio within a tenth of its target can fall
on either side of it.
"""

import argparse
import contextlib
import itertools

from tests.bench import (
    files,
    history,
    ingest,
    logs,
    peer,
    progress,
    queries,
    release,
    soak,
    stock,
    table,
)
from tests.bench.cliffs import CASES, runner

SECTIONS = {
    "peer": lambda engines, _: peer.measure_peer(),
    "import": lambda engines, _: files.measure_import(engines[0]),
    "export": lambda engines, _: files.measure_export(engines[0]),
    "ingest": lambda engines, _: ingest.measure_ingest(*engines),
    "logs": lambda engines, _: logs.measure_logs(),
    "progress": lambda engines, _: progress.measure_progress(),
    "queries": lambda engines, _: (
        row for each in engines for row in queries.measure_queries(each)
    ),
    "release": lambda engines, _: release.measure_release(engines[0]),
    "soak": lambda engines, given: soak.measure_soak(engines[0], given.minutes),
}


def parse_arguments():
    parser = argparse.ArgumentParser(
        "scripts/bench", description=__doc__, epilog=f"Histories are kept in {stock.CACHE}."
    )
    parser.add_argument(
        "sections",
        nargs="*",
        metavar="SECTION",
        help=f"of {', '.join(SECTIONS)} and cliffs; all by default. Or single cliffs, "
        f"of {', '.join(CASES)}",
    )
    parser.add_argument("--runs", type=int, default=10_000, help="the smaller size (%(default)s)")
    parser.add_argument(
        "--times", type=int, default=10, help="how much larger the other is; 1: none (%(default)s)"
    )
    parser.add_argument(
        "--postgres",
        action="store_true",
        help="measure ingest, queries and cliffs on PostgreSQL too",
    )
    parser.add_argument(
        "--scale", type=float, default=1, help="multiplies the sizes of cliffs (%(default)s)"
    )
    parser.add_argument(
        "--cap", type=float, default=150, help="seconds for a cliff at one size (%(default)s)"
    )
    parser.add_argument("--minutes", type=float, default=20, help="of the soak (%(default)s)")
    arguments = parser.parse_intermixed_args()
    arguments.sections = arguments.sections or [*SECTIONS, "cliffs"]
    if arguments.scale <= 0 or arguments.cap <= 0:
        parser.error("--scale and --cap take a number above 0")
    if arguments.minutes < soak.FEWEST_MINUTES:
        parser.error(f"--minutes takes {soak.FEWEST_MINUTES} or more")
    if unknown := set(arguments.sections) - {*SECTIONS, "cliffs", *CASES}:
        parser.error(f"there is no section {unknown.pop()!r}")
    if arguments.runs < 1 or arguments.runs % history.RUNS_PER_CLUSTER or arguments.times < 1:
        parser.error(f"--runs takes a multiple of {history.RUNS_PER_CLUSTER}, --times 1 or more")
    return arguments


def main():
    arguments = parse_arguments()
    sizes = (arguments.runs // history.RUNS_PER_CLUSTER, arguments.times)
    sections = [name for name in arguments.sections if name in SECTIONS]
    cliffs = [name for name in CASES if {name, "cliffs"} & set(arguments.sections)]
    rows, lines = [], []
    with contextlib.ExitStack() as stack:
        wanted = [stock.sqlite, stock.postgres] if arguments.postgres else [stock.sqlite]
        engines = [stack.enter_context(engine(*sizes)) for engine in wanted]
        for section in sections:
            for row in SECTIONS[section](engines, arguments):
                table.say(row)
                rows.append(row)
        for engine, name in itertools.product(engines, cliffs):
            for line in runner.measure(engine, name, arguments.scale, arguments.cap):
                table.say(line)
                lines.append(line)
    if rows:
        print(table.markdown(rows), end="\n\n")
    if lines:
        print(runner.HEADER, *lines, sep="\n")


if __name__ == "__main__":
    main()

"""Measures runledger, and prints a Markdown table of ratios beside their targets."""

import argparse
import contextlib

from tests.bench import files, history, ingest, peer, queries, stock, table

SECTIONS = {
    "peer": lambda engines: peer.measure_peer(),
    "import": lambda engines: files.measure_import(engines[0]),
    "export": lambda engines: files.measure_export(engines[0]),
    "ingest": lambda engines: ingest.measure_ingest(*engines),
    "queries": lambda engines: (row for each in engines for row in queries.measure_queries(each)),
}


def parse_arguments():
    parser = argparse.ArgumentParser(
        "scripts/bench", description=__doc__, epilog=f"Histories are kept in {stock.CACHE}."
    )
    parser.add_argument(
        "sections", nargs="*", metavar="SECTION", help=f"of {', '.join(SECTIONS)}; all by default"
    )
    parser.add_argument("--runs", type=int, default=10_000, help="the smaller size (%(default)s)")
    parser.add_argument(
        "--times", type=int, default=10, help="how much larger the other is; 1: none (%(default)s)"
    )
    parser.add_argument(
        "--postgres", action="store_true", help="measure ingest and queries on PostgreSQL too"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown.pop()!r}")
    if arguments.runs < 1 or arguments.runs % history.RUNS_PER_CLUSTER or arguments.times < 1:
        parser.error(f"--runs takes a multiple of {history.RUNS_PER_CLUSTER}, --times 1 or more")
    return arguments


def main():
    arguments = parse_arguments()
    sizes = (arguments.runs // history.RUNS_PER_CLUSTER, arguments.times)
    rows = []
    with contextlib.ExitStack() as stack:
        wanted = [stock.sqlite, stock.postgres] if arguments.postgres else [stock.sqlite]
        engines = [stack.enter_context(engine(*sizes)) for engine in wanted]
        for section in arguments.sections or SECTIONS:
            for row in SECTIONS[section](engines):
                table.say(row)
                rows.append(row)
    print(table.markdown(rows))


if __name__ == "__main__":
    main()

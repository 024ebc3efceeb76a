"""Runs each case in a process of its own, which can be stopped, and tabulates the figures."""

import contextlib
import multiprocessing
import os
import signal
import tempfile
import time
from pathlib import Path

from tests.bench.cliffs import CASES
from tests.bench.cliffs.trial import Failure, Figure, Trial
from tests.bench.table import rounded, say

HEADER = "| Case | Sizes | What | 1× | 10× | Ratio | Target at 10× | Met |\n" + "|---" * 8 + "|"


def perform(case, trial, size, pipe):
    os.setpgrp()  # so that its servers end with it
    try:
        for figure in case(trial, size):
            pipe.send(figure)
        pipe.send(None)
    except (Failure, OSError, RuntimeError) as error:
        say(f"{case.__name__}: {str(error)[-500:]}")
        pipe.send(str(error) if isinstance(error, Failure) else "failed")


def run_once(case, engine, size, cap_s):
    """The figures by what they measure, and what cut the case short, if anything did."""
    figures, deadline = {}, time.monotonic() + cap_s
    ours, theirs = multiprocessing.Pipe(duplex=False)
    with tempfile.TemporaryDirectory(prefix="runledger-") as folder, ours:
        trial = Trial(Path(folder), engine.new_database(), engine.new_database())
        process = multiprocessing.Process(target=perform, args=(case, trial, size, theirs))
        with theirs:
            process.start()
        try:
            while ours.poll(max(deadline - time.monotonic(), 0)):
                if not isinstance(message := ours.recv(), Figure):
                    return figures, message
                figures[message.what] = message
            return figures, f"not done in {cap_s:g} s"
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.join()


def cells(figure, small, large):
    """Each of the two values is a number, or the reason that there is none."""
    shown = [value if isinstance(value, str) else figure.show(value) for value in (small, large)]
    if isinstance(small, str) or isinstance(large, str):
        return [*shown, "", figure.target(), "**no**"]
    ratio = rounded(large / small) if small else ""
    verdict = "yes" if figure.is_met(small, large) else "**no**"
    return [*shown, ratio, figure.target(), verdict if figure.target() else ""]


def measure(engine, name, scale, cap_s):
    """Yields lines of the table."""
    case, full_size, unit = CASES[name]
    sizes = [max(round(full_size * scale / times), 1) for times in (10, 1)]
    runs = [run_once(case, engine, size, cap_s) for size in sizes]
    figures = runs[0][0] | runs[1][0]
    if all(failure and found.keys() == figures.keys() for found, failure in runs):
        figures[""] = Figure("", None, str)  # or no line would tell of it
    start = [f"{engine.label}`{name}`", f"{sizes[0]:,} and {sizes[1]:,} {unit}"]
    for what, figure in figures.items():
        values = [found[what].value if what in found else failure for found, failure in runs]
        yield f"| {' | '.join([*start, what, *cells(figure, *values)])} |"
        start = ["", ""]

"""Runs the unittest tests of some folders or files, several at a time, each in a worker process.

    python3 -m tests.run tests/e2e -k lease

The tests of a class are spread over the workers, unless they share a class or module fixture.
"""

import argparse
import contextlib
import json
import os
import queue
import shlex
import socket
import subprocess
import sys
import time
import unittest
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from pathlib import Path

SLOWEST_SHOWN = 8


@dataclass
class Outcome:
    """Of one batch of tests."""

    ran: int = 0
    skipped: int = 0
    failures: list = field(default_factory=list)  # (test, text)
    seconds: dict = field(default_factory=dict)  # by test
    cpu_seconds: dict = field(default_factory=dict)  # by what the tests' names have in common


class TimedResult(unittest.TestResult):
    def __init__(self):
        super().__init__()
        self.seconds = {}

    def startTest(self, test):
        super().startTest(test)
        self._started = time.monotonic()

    def stopTest(self, test):
        super().stopTest(test)
        self.seconds[test.id()] = time.monotonic() - self._started


def cpu_seconds():
    """Of this process, and of the children that it has waited for."""
    return sum(os.times()[:4])


def run_batch(names):
    result, cpu_before = TimedResult(), cpu_seconds()
    unittest.TestLoader().loadTestsFromNames(names).run(result)
    failures = [(test.id(), text) for test, text in result.errors + result.failures]
    failures += [(test.id(), "It was expected to fail.\n") for test in result.unexpectedSuccesses]
    cpu = {os.path.commonprefix(names): cpu_seconds() - cpu_before}
    return Outcome(result.testsRun, len(result.skipped), failures, result.seconds, cpu)


def work(descriptor):
    """Answers each line of test names with a line of their outcome."""
    os.set_inheritable(descriptor, False)
    with socket.socket(fileno=descriptor) as parent, parent.makefile() as lines:
        for line in lines:
            parent.sendall(json.dumps(asdict(run_batch(line.split()))).encode() + b"\n")


class Worker:
    def __init__(self, wrapper):
        self._socket, theirs = socket.socketpair()
        self._lines = self._socket.makefile()
        with theirs:
            self._process = subprocess.Popen(
                [*wrapper, sys.executable, __file__, f"--worker={theirs.fileno()}"],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
            )

    def run(self, names):
        """None if the process died."""
        with contextlib.suppress(ConnectionError):
            self._socket.sendall(" ".join(names).encode() + b"\n")
            if line := self._lines.readline():
                return Outcome(**json.loads(line))
        return None

    def close(self):
        """Gives its exit status."""
        self._lines.close()
        self._socket.close()
        return self._process.wait()


def drain(batches, wrapper, report):
    """Runs batches in one worker until none is left. A worker that dies is replaced."""
    worker = None
    with contextlib.suppress(queue.Empty):
        while names := batches.get_nowait():
            worker = worker or Worker(wrapper)
            if not (outcome := worker.run(names)):
                text = f"Its worker died, with status {worker.close()}.\n"
                outcome, worker = Outcome(failures=[(" ".join(names), text)]), None
            report(outcome)
    if worker and (status := worker.close()):
        report(Outcome(failures=[("a worker", f"It ended with status {status}.\n")]))


def flatten(suite):
    for item in suite:
        yield from flatten(item) if isinstance(item, unittest.TestSuite) else [item]


def batch_of(test):
    """The name of the widest fixture that the test shares, or else its own."""
    case = type(test)
    if {"setUpModule", "tearDownModule"} & vars(sys.modules[case.__module__]).keys():
        return case.__module__
    for name in ("setUpClass", "tearDownClass"):
        if getattr(case, name).__func__ is not getattr(unittest.TestCase, name).__func__:
            return f"{case.__module__}.{case.__qualname__}"
    return test.id()


def discover(paths, words, unwanted):
    """Lists of test names. Exits if a module cannot be imported, or a path has no tests."""
    batches = defaultdict(list)
    for path in paths:
        loader = unittest.TestLoader()
        folder, pattern = (path, "test*.py") if path.is_dir() else (path.parent, path.name)
        tests = list(flatten(loader.discover(str(folder), pattern, top_level_dir=".")))
        if loader.errors or not tests:
            sys.exit("\n".join(loader.errors) or f"found no tests in {path}")
        for test in tests:
            is_wanted = not words or any(word in test.id() for word in words)
            if is_wanted and not any(word in test.id() for word in unwanted):
                batches[batch_of(test)].append(test.id())
    return list(batches.values()) or sys.exit("no test has a name that -k and -x let pass")


def run_all(batches, jobs, wrapper):
    waiting, outcomes = queue.SimpleQueue(), []
    for names in batches:
        waiting.put(names)

    def report(outcome):
        outcomes.append(outcome)
        texts = [f"\n{'=' * 70}\nFAIL: {name}\n{text}\n" for name, text in outcome.failures]
        print("".join(texts) or "." * outcome.ran, end="", flush=True)

    with ThreadPoolExecutor(jobs) as pool:
        try:
            for each in [pool.submit(drain, waiting, wrapper, report) for _ in range(jobs)]:
                each.result()
        finally:  # so that an interrupt starts no more tests
            with contextlib.suppress(queue.Empty):
                while True:
                    waiting.get_nowait()
    return outcomes


def print_longest(title, timings):
    timed = [(seconds, name) for each in timings for name, seconds in each.items()]
    print(f"{title}, of {sum(seconds for seconds, _ in timed):.0f} s in all:")
    for seconds, name in sorted(timed, reverse=True)[:SLOWEST_SHOWN]:
        print(f"{seconds:7.1f} s  {name}")


def summarise(outcomes, elapsed):
    """Says whether the run passed."""
    print()
    print_longest("The slowest", [each.seconds for each in outcomes])
    print_longest("The most processor time", [each.cpu_seconds for each in outcomes])
    failed = sorted(name for each in outcomes for name, _ in each.failures)
    for name in failed:
        print(f"FAIL: {name}")
    ran, skipped = sum(each.ran for each in outcomes), sum(each.skipped for each in outcomes)
    print(f"Ran {ran} tests in {elapsed:.0f} s: {len(failed)} failed, {skipped} skipped")
    return ran > 0 and not failed


def main():
    parser = argparse.ArgumentParser(
        prog="python3 -m tests.run", description=__doc__.split("\n")[0]
    )
    parser.add_argument("paths", nargs="*", type=Path, help="folders or files of tests")
    parser.add_argument(
        "-k",
        action="append",
        default=[],
        metavar="WORD",
        help="only tests with one of these in their full name",
    )
    parser.add_argument(
        "-x", action="append", default=[], metavar="WORD", help="but none with one of these"
    )
    parser.add_argument(
        "-j",
        type=int,
        default=os.environ.get("TEST_JOBS") or 3 * len(os.sched_getaffinity(0)),
        metavar="JOBS",
        help="how many at a time: $TEST_JOBS, or three for each core, since tests mostly wait",
    )
    parser.add_argument(
        "--wrap", type=shlex.split, default=[], metavar="COMMAND", help="starts each worker"
    )
    parser.add_argument("--worker", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    sys.path[0] = os.getcwd()
    if options.worker is not None:
        return work(options.worker)
    if not options.paths or options.j < 1:
        parser.error("give a folder or a file of tests, and at least one job")

    started = time.monotonic()
    outcomes = run_all(discover(options.paths, options.k, options.x), options.j, options.wrap)
    return 0 if summarise(outcomes, time.monotonic() - started) else 1


if __name__ == "__main__":
    sys.exit(main())

"""Runs many `ray` commands for the cost of importing Ray once, each in a fork of this process.

It reads a JSON list of their arguments, and writes a list of their status, stdout and stderr.
"""

import json
import multiprocessing
import os
import sys
import tempfile

from ray.scripts.scripts import main


def be_ray(arguments, stdout, stderr):
    os.dup2(stdout.fileno(), sys.stdout.fileno())
    os.dup2(stderr.fileno(), sys.stderr.fileno())
    sys.argv = arguments
    sys.exit(main())


def run(arguments):
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        fork = multiprocessing.get_context("fork").Process(
            target=be_ray, args=(arguments, stdout, stderr)
        )
        fork.start()
        fork.join()
        stdout.seek(0)
        stderr.seek(0)
        return fork.exitcode, stdout.read(), stderr.read()


if __name__ == "__main__":
    print(json.dumps([run(arguments) for arguments in json.load(sys.stdin)]))

"""Disks that go wrong: one that fails on request, and a real one that is small."""

import contextlib
import ctypes
import enum
import errno
import mmap
import os
import shutil
import subprocess
from pathlib import Path

from tests.e2e import harness

CLONE_NEWNS = 0x20000
FOR_EVER = 2**30


class Operation(enum.IntFlag):
    """As in faulty_disk.c."""

    READ = 1
    WRITE_LOG = 2
    WRITE_DATABASE = 4
    SYNC = 8
    TRUNCATE = 16
    READ_FOLLOWED = 32
    STATEMENT = 64


CHANGES = Operation.WRITE_LOG | Operation.WRITE_DATABASE | Operation.SYNC | Operation.TRUNCATE


class Plan(ctypes.Structure):
    """As in faulty_disk.c."""

    _fields_ = [
        (name, ctypes.c_int)
        for name in ("operations", "seen", "first", "last", "kills", "keeps_synced")
    ] + [("sql", ctypes.c_char * 128)]


class FaultyDisk:
    """Steers the processes that are started with its `env`."""

    def __init__(self, folder):
        library = Path(harness.binary()).parent / "tests" / "faults" / "libfaulty_disk.so"
        if not library.is_file():
            raise FileNotFoundError(f"{library}: build the target faulty_disk")
        path = folder / "plan"
        path.write_bytes(bytes(Plan()))
        with path.open("r+b") as file:
            self.plan = Plan.from_buffer(mmap.mmap(file.fileno(), 0))
        self.env = {
            "LD_PRELOAD": str(library),
            "FAULTY_DISK_PLAN": str(path),
            "ASAN_OPTIONS": "verify_asan_link_order=0",
        }

    def fail(self, operations, after=0, times=FOR_EVER, kills=False):
        self.heal()
        self.plan.seen, self.plan.kills = 0, kills
        self.plan.first, self.plan.last = after, after + times - 1
        self.plan.operations = operations

    def kill_at(self, sql):
        """Just before the first statement that has this text in it."""
        self.plan.sql = sql.encode()
        self.fail(Operation.STATEMENT, kills=True)

    def count(self, operations):
        self.fail(operations, after=FOR_EVER)

    def heal(self):
        self.plan.operations = 0

    def has_failed(self):
        return self.plan.seen > self.plan.first


def cut_power(database):
    """Leaves only what was synced, of a dead process that ran with `keeps_synced`."""
    for suffix in ("", "-wal", "-shm", "-journal"):
        Path(f"{database}{suffix}").unlink(missing_ok=True)
        with contextlib.suppress(FileNotFoundError):
            shutil.copyfile(f"{database}{suffix}.synced", f"{database}{suffix}")


class SmallDisk(contextlib.AbstractContextManager):
    """A tmpfs that only this thread, and what it starts, can see."""

    def __init__(self, path, megabytes):
        if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWNS) != 0:
            cause = os.strerror(ctypes.get_errno())
            raise OSError(f"cannot make a mount namespace ({cause}): use tests/faults/run")
        subprocess.run(["mount", "--make-rprivate", "/"], check=True)
        self.path = path
        path.mkdir()
        options = f"size={megabytes}m"
        subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", path], check=True)

    def __exit__(self, *_):
        subprocess.run(["umount", "--lazy", self.path], check=True)

    def make_read_only(self):
        subprocess.run(["mount", "-o", "remount,bind,ro", self.path], check=True)

    def fill(self):
        """Takes all the free space, as another program might."""
        with (self.path / "filler").open("ab", buffering=0) as filler:
            try:
                while True:
                    filler.write(bytes(1 << 20))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise

    def free(self):
        (self.path / "filler").unlink()

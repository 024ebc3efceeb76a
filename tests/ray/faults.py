"""A PyTorch run of two ranks on Gloo. Each attempt takes three steps, of which the second is saved,
and then meets the next fault.

It takes a folder, where it waits for the file `stalled` before the hang may time out.
"""

import contextlib
import ctypes
import os
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path

import ray.train
import torch
import torch.distributed as dist
from ray.train.torch import TorchTrainer

folder = Path(sys.argv[1])


def wait_for(name):
    while not (folder / name).exists():
        time.sleep(0.1)


def hang(rank):
    group = dist.new_group()
    wait_for("never" if rank == 1 else "stalled")
    dist.distributed_c10d._set_pg_timeout(timedelta(seconds=1), group)
    dist.all_reduce(torch.ones(1), group=group)


def segfault(rank):
    if rank == 0:
        ctypes.string_at(0)


def full_disk(rank):
    if rank == 1:
        with open("/dev/full", "wb") as file:
            torch.save(torch.ones(100_000), file)


def exception(rank):
    if rank == 1:
        torch.ones(2, 3) @ torch.ones(2, 3)


def memory_kill(rank):
    """The test's stand-in for a cgroup reads as full, until Ray has killed one of the two."""
    with contextlib.ExitStack() as cleanup:
        if rank == 1:
            limit = cleanup.enter_context(open(folder / "cgroup" / "memory.max"))
            (folder / "cgroup" / "full").symlink_to(f"/proc/{os.getpid()}/fd/{limit.fileno()}")
            (folder / "cgroup" / "full").replace(folder / "cgroup" / "memory.current")
            cleanup.callback((folder / "cgroup" / "memory.current").unlink)
        dist.recv(torch.ones(1), 1 - rank)


# Ray 2.54's controller does not survive a memory kill, so that comes last.
FAULTS = (hang, segfault, full_disk, exception, memory_kill)


def loop():
    rank, saved = ray.train.get_context().get_world_rank(), ray.train.get_checkpoint()
    done = int(Path(saved.path, "step").read_text()) if saved else 0
    for step in range(done + 1, done + 4):
        loss = torch.tensor(0.5 / step, dtype=torch.float64)
        dist.all_reduce(loss)
        with tempfile.TemporaryDirectory() as files:
            Path(files, "step").write_text(str(step))
            is_saved = rank == 0 and step == done + 2
            checkpoint = ray.train.Checkpoint.from_directory(files) if is_saved else None
            ray.train.report({"step": step, "train": {"loss": loss.numpy()[()]}}, checkpoint)
    while len(ray.train.get_all_reported_checkpoints()) <= done // 2:
        time.sleep(0.1)
    dist.barrier()
    FAULTS[done // 2](rank)
    dist.all_reduce(loss)


retrying = ray.train.FailureConfig(max_failures=len(FAULTS) - 1)
TorchTrainer(
    loop,
    scaling_config=ray.train.ScalingConfig(num_workers=2),
    run_config=ray.train.RunConfig("faults", str(folder / "runs"), failure_config=retrying),
).fit()

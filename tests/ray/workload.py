"""A driver that makes one of everything, then two Train runs: `retried`, and one that never ends.

It takes a folder, where it waits for the files `fail` and `finish` before each step of `retried`.
"""

import sys
import time
from pathlib import Path

import ray
from ray.train import FailureConfig, RunConfig, ScalingConfig
from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer
from ray.util.placement_group import placement_group

folder = Path(sys.argv[1])


def wait_for(name):
    while not (folder / name).exists():
        time.sleep(0.1)


@ray.remote(num_cpus=0)
class Keeper:
    def square(self, number):
        return number * number

    def hang(self):
        wait_for("never")


def fail_once():
    if not (folder / "failed").exists():
        print("before the outage")
        wait_for("fail")
        print("during the outage")
        (folder / "failed").touch()
        raise RuntimeError("the loss is not a number")
    wait_for("finish")


def train(name, loop):
    retrying = FailureConfig(max_failures=1)
    run = RunConfig(name=name, storage_path=str(folder / "runs"), failure_config=retrying)
    DataParallelTrainer(loop, scaling_config=ScalingConfig(num_workers=1), run_config=run).fit()


ray.init()
group = placement_group([{"CPU": 1}], name="reserved")
keeper = Keeper.options(name="keeper", runtime_env={"env_vars": {"KEY": "s3cr3t-value"}}).remote()
ray.get([keeper.square.remote(number) for number in range(3)])
hanging = keeper.hang.remote()
blob = ray.put(bytes(1_000_000))
(folder / "blob").write_text(blob.hex())

train("retried", fail_once)
train("endless", lambda: wait_for("never"))

"""A driver that runs two pipelines, a Train run that a third feeds, and then a sweep.

It takes a folder. The trials wait there for the file `end-sweep` after two results, and the driver
writes Tune's own account of them to `grid.json`.
"""

import contextlib
import json
import os
import sys
import time
from pathlib import Path

import ray
from ray import train, tune
from ray.exceptions import RayTaskError
from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer

folder = Path(sys.argv[1])


def parse(row):
    if row["id"] == 17:
        raise ValueError("row 17 has no label")
    return row


def read_shard():
    for _ in train.get_dataset_shard("train").iter_batches():
        pass


def objective(config):
    for step in range(1, 5):
        while step == 3 and not (folder / "end-sweep").exists():
            time.sleep(0.1)
        if step == 4 and config["lr"] > 0.5:
            raise FloatingPointError("the loss diverged")
        tune.report({"loss": config["lr"] / step})


def named(name, dataset):
    dataset.set_name(name)
    return dataset


def numbers():
    return ray.data.range(40, override_num_blocks=2)


def describe(result):
    return {
        "config": result.config,
        "metrics": result.metrics,
        "losses": list(result.metrics_dataframe["loss"]),
        "has_failed": bool(result.error),
    }


ray.init()

# The shuffle keeps Ray from fusing a whole pipeline into one operator.
named("features", numbers().random_shuffle().filter(lambda row: row["id"] % 2)).materialize()
with contextlib.suppress(RayTaskError):
    named("labels", numbers().random_shuffle().map(parse)).materialize()

DataParallelTrainer(
    read_shard,
    datasets={"train": named("shards", numbers())},
    run_config=train.RunConfig(name="fed", storage_path=str(folder / "runs")),
).fit()

os.environ["TUNE_GLOBAL_CHECKPOINT_S"] = "1"  # how often Tune fills the results folder
grid = tune.Tuner(
    objective,
    param_space={"lr": tune.grid_search([0.1, 0.9])},
    run_config=tune.RunConfig(name="sweep", storage_path=str(folder / "results")),
).fit()
(folder / "grid.json").write_text(json.dumps([describe(result) for result in grid]))

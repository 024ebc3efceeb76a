"""A driver that makes one of everything that Ray lists, creates the file it is given, and waits."""

import contextlib
import sys
import time
from pathlib import Path

import ray
from ray.util.placement_group import placement_group
from ray.util.state import list_tasks


@ray.remote(num_cpus=0)
class Keeper:
    def square(self, number):
        return number * number


@ray.remote
def divide(number):
    return 1 / number


def has_reported(count):
    """Whether both the owner and the executor of each task have told Ray how it went."""
    tasks = list_tasks(
        detail=True, filters=[("job_id", "=", ray.get_runtime_context().get_job_id())]
    )
    return sum(bool(t.end_time_ms and t.worker_pid and t.profiling_data) for t in tasks) == count


ray.init()
group = placement_group([{"CPU": 1}], name="reserved")
group.wait(300)
keeper = Keeper.options(name="keeper", runtime_env={"env_vars": {"KEY": "s3cr3t"}}).remote()
victim = Keeper.remote()
ray.get([keeper.square.remote(2), victim.square.remote(3), divide.remote(1)])
with contextlib.suppress(ZeroDivisionError):
    ray.get(divide.remote(0))
while not has_reported(6):
    time.sleep(0.5)
ray.kill(victim)
blob = ray.put(bytes(1_000_000))
Path(sys.argv[1]).touch()
while True:
    time.sleep(60)

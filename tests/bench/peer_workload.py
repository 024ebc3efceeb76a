"""A Ray driver that fills its cluster with actors and Train runs, then waits to be killed.

The actors ask for a resource that no node has, so they start no process. The runs go straight into
Train's state actor.
"""

import signal
import sys
import time
import uuid

import ray
from ray.train.v2._internal.state import schema
from ray.train.v2._internal.state.state_actor import get_or_create_state_actor

CLASSES = 20
ATTEMPTS = 2
WORKERS = 8


def make_actors(count):
    classes = [
        ray.remote(resources={"absent": 1})(type(f"Class{number}", (), {}))
        for number in range(CLASSES)
    ]
    # The driver waits for an actor with a name. With no such pauses, Ray drops some of the others.
    names = (f"actor-{number}" if number % 200 == 199 else None for number in range(count))
    return [classes[n % CLASSES].options(name=name).remote() for n, name in enumerate(names)]


def make_runs(count):
    """Their actors are long gone: Ray cannot list a run whose workers are pending."""
    context, state = ray.get_runtime_context(), get_or_create_state_actor()
    bundle = schema.TrainResources(resources={"CPU": 1, "GPU": 1})
    for number in range(count):
        times = {"start_time_ns": time.time_ns() - 10**9, "end_time_ns": time.time_ns()}
        run = schema.TrainRun(
            id=uuid.uuid4().hex,
            name=f"run-{number}",
            job_id=context.get_job_id(),
            controller_actor_id=uuid.uuid4().hex,
            status="FINISHED",
            status_detail=None,
            controller_log_file_path="/tmp/ray/logs/train/controller.log",
            **times,
        )
        calls = [state.create_or_update_train_run.remote(run)]
        for _ in range(ATTEMPTS):
            workers = [
                schema.TrainWorker(
                    world_rank=rank,
                    local_rank=rank,
                    node_rank=0,
                    actor_id=uuid.uuid4().hex,
                    node_id=context.get_node_id(),
                    node_ip="127.0.0.1",
                    pid=1000 + rank,
                    gpu_ids=[rank],
                    status="DEAD",
                    resources=bundle,
                    log_file_path=f"/tmp/ray/logs/train/worker-{rank}.log",
                )
                for rank in range(WORKERS)
            ]
            attempt = schema.TrainRunAttempt(
                run_id=run.id,
                attempt_id=uuid.uuid4().hex,
                status="FINISHED",
                status_detail=None,
                resources=[bundle] * WORKERS,
                workers=workers,
                **times,
            )
            calls.append(state.create_or_update_train_run_attempt.remote(attempt))
        ray.get(calls)


if __name__ == "__main__":
    ray.init()
    actors = make_actors(int(sys.argv[1]))
    make_runs(int(sys.argv[2]))
    print("the cluster is full")
    signal.pause()

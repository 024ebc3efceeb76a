"""The ways in which a synthetic attempt fails, in the words that Ray and PyTorch use."""

from dataclasses import dataclass

PEER_GONE = "torch.distributed.DistBackendError: NCCL error: a remote process has exited"


@dataclass(frozen=True)
class Mishap:
    """`{rank}` and `{step}` in `detail` stand for the failing worker and its progress."""

    detail: str
    status: str = "ERRORED"
    is_retried: bool = False
    actor_death: str = ""
    node_death: tuple[str, str] | None = None  # Ray's reason, and its message
    omens: tuple[str, ...] = ()  # what the failing rank warns of beforehand
    echo: str = PEER_GONE  # what every other rank then prints


def raised(line: str, exception: str) -> str:
    return (
        "[Rank {rank} Error Snippet]:\n"
        "Traceback (most recent call last):\n"
        '  File "/srv/train/main.py", line 212, in train_loop\n'
        "    metrics = trainer.step(batch)\n"
        '  File "/srv/train/trainer.py", line 88, in step\n'
        f"    {line}\n{exception}\n"
    )


VANISHED = "[Rank {rank} Error Snippet]:\nA worker health check failed.\n"

OUT_OF_MEMORY = Mishap(
    raised(
        "loss.backward()",
        "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 3.06 GiB. "
        "GPU 0 has a total capacity of 79.15 GiB of which 1.21 GiB is free.",
    ),
    omens=(
        "a document of 131072 tokens has no separator, so it was not split",
        "padding the batch to its longest sequence",
        "the allocator freed its cache and tried again, with 77.9 GiB in use",
    ),
)
DIVERGED = Mishap(
    raised("check_finite(loss)", "ValueError: loss is nan at step {step}"),
    omens=("the gradient norm is 8.1e+04, so it was clipped", "the gradient norm is inf"),
)
BAD_COLUMN = Mishap(raised('labels = batch["label"]', "KeyError: 'label'"))
TIMED_OUT = Mishap(
    raised(
        "dist.all_reduce(norm)",
        "torch.distributed.DistBackendError: NCCL collective ALLREDUCE timed out after 600000 ms",
    ),
    is_retried=True,
)
CRASHED = Mishap(
    VANISHED,
    is_retried=True,
    actor_death="The actor is dead because its worker process has died. "
    "Worker exit type: SYSTEM_ERROR Worker exit detail: Worker unexpectedly exits.",
    omens=("the GPU reports a correctable ECC error", "the GPU reports an uncorrectable ECC error"),
)
NODE_DIED = Mishap(
    VANISHED,
    is_retried=True,
    node_death=("UNEXPECTED_TERMINATION", "health check failed due to missing too many heartbeats"),
)
PREEMPTED = Mishap(
    VANISHED,
    is_retried=True,
    node_death=("AUTOSCALER_DRAIN_PREEMPTED", "the spot instance was reclaimed"),
)
INTERRUPTED = Mishap("Run aborted due to user interrupt (SIGINT).", status="ABORTED", echo="")

WEIGHTS = {
    OUT_OF_MEMORY: 5,
    DIVERGED: 3,
    BAD_COLUMN: 2,
    TIMED_OUT: 2,
    CRASHED: 4,
    NODE_DIED: 4,
    PREEMPTED: 8,
    INTERRUPTED: 4,
}

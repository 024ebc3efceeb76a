"""The ways in which a synthetic attempt fails, in the words that Ray and PyTorch use."""

from dataclasses import dataclass

PEER_GONE = "torch.distributed.DistBackendError: NCCL error: a remote process has exited"


@dataclass(frozen=True)
class Mishap:
    """In `detail`, `{rank}` is the failing worker, `{peer}` another and `{step}` its step."""

    detail: str
    status: str = "ERRORED"
    is_retried: bool = False
    actor_death: str = ""
    node_death: tuple[str, str] | None = None  # Ray's reason, and its message
    omens: tuple[str, ...] = ()  # what the failing rank warns of beforehand
    echo: str = PEER_GONE  # what every other rank then prints
    last_words: tuple[str, ...] = ()  # what the failing rank prints in place of a traceback
    silence_s: float = 0  # how long the ranks hang before it ends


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
WATCHDOG = (
    "Watchdog caught collective operation timeout: WorkNCCL(SeqNum=48211, OpType=ALLREDUCE, "
    "NumelIn=26214400, NumelOut=26214400, Timeout(ms)=1200000) ran for 1200042 milliseconds "
    "before timing out."
)
HUNG = Mishap(
    raised("dist.all_reduce(norm)", f"torch.distributed.DistBackendError: {WATCHDOG}").replace(
        "{rank}", "{peer}"
    ),
    is_retried=True,
    echo=f"[E ProcessGroupNCCL.cpp:616] {WATCHDOG}",
    silence_s=1200,
)
GPU_FAULT = Mishap(
    raised("return loss.item()", "RuntimeError: CUDA error: uncorrectable ECC error encountered"),
    is_retried=True,
    omens=("a step took 4.1 s, and the median is 0.6 s",),
)
DISK_FULL = Mishap(
    raised("torch.save(state, path)", "OSError: [Errno 28] No space left on device: '/tmp/state'")
)
THROTTLED = Mishap(
    raised(
        "batch = next(self.batches)",
        "botocore.exceptions.ClientError: An error occurred (SlowDown) when calling the GetObject "
        "operation (reached max retries: 4): Please reduce your request rate.",
    ),
    is_retried=True,
)
CRASHED = Mishap(
    VANISHED,
    is_retried=True,
    actor_death="The actor is dead because its worker process has died. "
    "Worker exit type: SYSTEM_ERROR Worker exit detail: Worker unexpectedly exits.",
    last_words=(
        "*** SIGSEGV received at time=1798370561 on cpu 41 ***",
        "Fatal Python error: Segmentation fault",
        '  File "/srv/train/kernels/fused_attention.py", line 57 in backward',
    ),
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
    HUNG: 3,
    GPU_FAULT: 5,
    DISK_FULL: 1,
    THROTTLED: 2,
    CRASHED: 2,
    NODE_DIED: 2,
    PREEMPTED: 5,
    INTERRUPTED: 3,
}

"""Work whose cost could grow faster than its size. Each case runs at 1× and at 10×.

Work in proportion to its input may take 15 times as long at 10×, and work that should not depend
on the size twice as long. A time under 20 ms meets either target. CPU time is the server's, until
it is idle again. A wait is the longest that a second client saw meanwhile, asking every 20 ms. A
case that is not done in --cap seconds is stopped, and keeps the figures that it had.
"""

from tests.bench.cliffs import feeds, reads, writes

# A case takes a Trial and a size, and yields Figures. Its size is that at 10×.
CASES = {
    "ranks": (writes.ranks, 16_384, "ranks"),
    "reply": (writes.reply, 16_384, "workers"),
    "labels": (writes.labels, 50_000, "writes"),
    "node-death": (writes.node_death, 10_000, "attempts"),
    "ended-label": (writes.ended_label, 100_000, "tasks"),
    "end-cluster": (writes.end_cluster, 300_000, "tasks"),
    "attempt-post": (feeds.attempt_post, 16_384, "workers"),
    "attempt-import": (feeds.attempt_import, 16_384, "workers"),
    "attempt-poll": (feeds.attempt_poll, 16_384, "workers"),
    "attempt-collect": (feeds.attempt_collect, 16_384, "workers"),
    "attempt-json": (feeds.attempt_json, 16_384, "workers"),
    "attempt-protobuf": (feeds.attempt_protobuf, 16_384, "workers"),
    "cut-list": (feeds.cut_list, 1_000, "jobs"),
    "follow": (feeds.follow, 10_000, "sessions"),
    "body": (feeds.body, 80 << 10, "KiB"),
    "backlog": (feeds.backlog, 10_000, "events"),
    "ray-tasks": (reads.ray_tasks, 200_000, "tasks"),
    "ray-actors": (reads.ray_actors, 200_000, "actors"),
    "usage": (reads.usage, 100_000, "runs"),
    "listener": (reads.listener, 210_000, "changes"),
}

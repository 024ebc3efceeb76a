"""A real PyTorch run meets real faults. Its progress is seen, and each fault is named."""

import contextlib
import re
import subprocess
from pathlib import Path

from tests.e2e import harness
from tests.ray.cluster import DEADLINE_S, EXPORT_FILES, TRAIN_STATE, Cluster

FAULTS = Path(__file__).with_name("faults.py")
PROMPT = {
    "TORCH_PROCESS_GROUP_SHUTDOWN_TIMEOUT_S": "1",
    "RAY_TRAIN_HEALTH_CHECK_INTERVAL_S": "0.2",
    "RAY_memory_monitor_refresh_ms": "1000",
}


class Faults(harness.TestCase):
    def stand_in_for_the_cgroup(self, folder):
        """Ray's monitor then kills for memory that nobody has taken. Only the sandbox sees it."""
        folder.mkdir()
        (folder / "memory.max").write_text(f"{2 * 2**30}\n")
        (folder / "memory.current").write_text("1\n")
        (folder / "memory.stat").write_text("inactive_file 0\nactive_file 0\n")
        subprocess.run(["mount", "--bind", folder, "/sys/fs/cgroup"], check=True)
        self.addCleanup(subprocess.run, ["umount", "--lazy", "/sys/fs/cgroup"], check=True)

    def test_a_hang_a_segfault_a_full_disk_an_exception_and_a_memory_kill(self):
        ray = self.enterContext(Cluster(TRAIN_STATE | EXPORT_FILES | PROMPT, cpus=2))
        self.stand_in_for_the_cgroup(ray.folder / "cgroup")
        quickly = ("--stall-after", "2s", "--poll-interval", "3s")
        followed = self.serve(
            "--db", "followed.db", "--follow", ray.folder, "--grace", "1s", *quickly
        )
        driver = ray.start().start_driver(FAULTS, ray.folder)
        polled = self.serve("--db", "polled.db", "--poll", ray.url, "--logs", "none", *quickly)

        def await_run(server, **fields):
            def find():
                return [run for run in server.records("runs") if fields.items() <= run.items()]

            return ray.wait_until(find, f"a run with {fields}")[0]

        for server in (followed, polled):
            run = await_run(server, status="RUNNING", last_step=3, stalled=True)
            self.assertEqual(Path(run["last_checkpoint"]["path"], "step").read_text(), "2")
        polled.stop()
        (ray.folder / "stalled").touch()
        driver.wait(DEADLINE_S)
        killed = re.search(r"pid=(\d+), memory used", ray.log)
        self.assertTrue(killed, ray.log[-3000:])
        ray.wait_until(lambda: await_run(followed, last_step=11)["end_time"], "the run's end")
        (run,) = followed.records("runs")
        attempts = followed.records("attempts")[::-1]
        self.check_progress(followed, run, attempts)
        self.check_diagnoses(followed, attempts, killed[1])

    def check_progress(self, server, run, attempts):
        items = server.get("/api/v1/series", run_id=run["id"], name="train/loss")["items"]
        curves = {
            item["attempt_id"]: [(point["step"], point["value"]) for point in item["points"]]
            for item in items
        }
        self.assertEqual(
            [curves.get(attempt["id"]) for attempt in attempts],
            [[(step, 1 / step) for step in range(first, first + 3)] for first in (1, 3, 5, 7, 9)],
        )
        self.assertEqual(
            [(each["step"], each["attempt_id"]) for each in server.records("checkpoints")[::-1]],
            list(zip((2, 4, 6, 8, 10), (attempt["id"] for attempt in attempts), strict=True)),
        )
        self.assertEqual(Path(run["last_checkpoint"]["path"], "step").read_text(), "10")
        self.assertFalse(run["stalled"])
        self.assertGreater(run["stalled_s"], 2)
        self.assertGreater(run["lost_s"], 2)
        self.assertLess(run["effective_goodput"], run["goodput"])

    def check_diagnoses(self, server, attempts, killed_pid):
        (killed,) = server.records("workers", attempt_id=attempts[-1]["id"], pid=killed_pid)
        expected = [
            ("collective_timeout", "unknown", 1),
            ("segfault", "unknown", 0),
            ("disk_full", "infrastructure", 1),
            ("user_exception", "user", 1),
            ("host_oom", "unknown", killed["world_rank"]),
        ]

        def diagnoses():
            failures = (server.record("attempts", each["id"])["failure"] or {} for each in attempts)
            return [tuple(map(each.get, ("category", "blame", "rank"))) for each in failures]

        # The last of the evidence may still be on its way.
        with contextlib.suppress(AssertionError):
            harness.wait_until(lambda: diagnoses() == expected, "the diagnoses")
        self.assertEqual(diagnoses(), expected)

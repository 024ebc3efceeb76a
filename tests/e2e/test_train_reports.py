"""Ray Train's metrics and checkpoints, from its workers' logs and from its snapshot."""

import json
import os
import shutil

from tests.e2e import events, harness, log_folder
from tests.e2e.events import CLUSTER, TIME
from tests.e2e.harness import nanoseconds, wait_until
from tests.e2e.log_folder import TORCH
from tests.e2e.ray_folder import append
from tests.e2e.train_reports import RUN, await_steps, curves, report, running_attempt, train_log

RESULTS = TORCH.parent / "results"
SNAPSHOT = "checkpoint_manager_snapshot.json"


def checkpoints(server):
    names = {run["id"]: run["name"] for run in server.records("runs")}
    return sorted((names[each["run_id"]], each["step"]) for each in server.records("checkpoints"))


def snapshot(*folders):
    results = [{"checkpoint_dir_name": folder, "metrics": {"loss": 1}} for folder in folders]
    state = {
        "checkpoint_results": results,
        "checkpoint_report_indices": list(range(len(folders))),
        "latest_checkpoint_result": results[-1],
    }
    return json.dumps(state).encode()


class Recording(harness.TestCase):
    def test_a_snapshot_stands_in_for_logs_and_doubles_none_of_their_checkpoints(self):
        results = shutil.copytree(RESULTS, self.folder / "results", copy_function=shutil.copy)
        shutil.rmtree(results / "lr-sweep")
        for file in results.glob(f"*/{SNAPSHOT}"):
            os.utime(file, (TIME * 2, TIME * 2))
        server = self.serve()

        def load(*paths):
            return self.cli("import", "--server", server.url, "--logs", "none", *paths).stderr

        self.assertIn("import the run's session first", load(results))
        load(*TORCH.glob("logs/export_events/*TRAIN*"))
        self.assertIn("added 5 checkpoints from results folders", load(results))
        (hang,) = server.records("runs", name="ddp-hang")
        saved = "ddp-hang/checkpoint_2026-12-27_11-22-43.883315"
        self.assertEqual(hang["last_checkpoint"]["path"], str(results / saved))
        self.assertEqual(hang["last_checkpoint"]["time"], "2026-12-27T11:22:43.883315000Z")

        self.assertIn("added 0 checkpoints", load(TORCH / "logs" / "train", results))
        steps = {"ddp-hang": [5], "ddp-segv": [5, 10], "ddp-shape": [5, 10, 15]}
        self.assertEqual(checkpoints(server), [(run, each) for run in steps for each in steps[run]])
        hang = server.record("runs", hang["id"])
        self.assertEqual(hang["last_checkpoint"]["path"], f"/mnt/scratch/results/{saved}")
        (shape,) = server.records("runs", name="ddp-shape")
        loss = curves(server, shape["id"])["loss"]
        self.assertCountEqual([step for step, _ in loss], [*range(1, 9), *range(6, 17)])
        self.assertIn((15, 1.0274672508239746), loss)
        self.assertEqual(server.records("logs") + server.records("unparsed"), [])

        # Waiting counts as running, so only the effective goodput tells the two apart rightly.
        self.assertGreater(hang["goodput"], shape["goodput"])
        self.assertLess(hang["effective_goodput"], shape["effective_goodput"] / 2)
        self.assertAlmostEqual(hang["lost_s"], 46, delta=1)


class Reports(log_folder.TestCase):
    def setUp(self):
        super().setUp()
        append(self.export_file("event_EXPORT_TRAIN_STATE.log"), events.lines(running_attempt()))

    def test_rank_0_gives_the_metrics_and_any_rank_a_checkpoint_whatever_the_cap(self):
        padding = b"x" * 999 + b"\n"
        for rank in range(3):
            self.append(train_log(rank), report(1, rank, path="b/all"))
            self.append(
                train_log(rank), report(2, rank, path="me:hunter2@b/one" if rank == 2 else None)
            )
        self.append(train_log(0), report(9, filename="train.py"))
        self.append(train_log(0), padding * 1500 + report(3) + padding * 1500)
        self.append(
            train_log(0),
            report(4, metrics={"tokens": 7, "api_key": 8}) + report(5, metrics={}).strip(),
        )
        self.cli("import", "--max-log", "64KiB", self.ray)
        server = self.serve()
        self.assertEqual(
            curves(server),
            {
                "loss": [(1, 1), (2, 2), (3, 3)],
                "tokens": [(4, 7)],
                "api_key": [(4, 8)],
                "step": [(5, 5)],
            },
        )
        self.assertEqual(
            [(each["path"], each["metrics"]) for each in server.records("checkpoints")],
            [("s3://me:[redacted]@b/one", {"loss": 2.2}), ("s3://b/all", {"loss": 1})],
        )
        (log,) = server.records("logs", file=train_log(0))
        self.assertNotIn(b"result 3:", log_folder.text_of(server, log))

    def test_a_collector_of_no_logs_goes_on_where_it_stopped_even_inside_a_line(self):
        server = self.serve()
        collect = ("collect", "--server", server.url, "--follow", self.ray, "--logs", "none")
        second = report(2, metrics={"loss": 2} | dict.fromkeys(range(300), "text"))
        filler = b"x" * 2000 + b"\n"
        path = self.append(train_log(0), filler + report(1) + filler + second[:-99])
        collector = self.start(*collect)
        size = f"0-{path.stat().st_size:x}-"
        wait_until(lambda: size in str(server.records("bookmarks")), "half of the second report")
        collector.kill()

        # Were it read again, this would show.
        path.write_bytes(filler + report(7) + filler + second)
        self.start(*collect)
        await_steps(server, [1, 2])
        self.assertEqual(server.records("logs"), [])

        self.cli("import", "--server", server.url, self.ray)
        self.await_text(server, train_log(0), path.read_bytes())

    def test_a_follower_vouches_for_a_silence_and_reads_a_snapshot_that_it_can_see(self):
        self.append(train_log(0), report(1))
        server = self.serve("--follow", self.ray, "--stall-after", "1s")
        wait_until(lambda: server.records("runs", stalled="true"), "a stall")
        (first,) = server.records("feeds")
        wait_until(
            lambda: server.records("feeds")[0]["progress_read_time"] > first["progress_read_time"],
            "a heartbeat",
        )
        append(self.ray / "results" / RUN / SNAPSHOT, snapshot("best"))
        wait_until(lambda: checkpoints(server) == [(RUN, 1)], "the checkpoint")

    def test_a_snapshot_is_dated_in_any_time_zone_and_a_broken_one_is_named(self):
        path = self.write(
            f"results/{RUN}/{SNAPSHOT}", snapshot("checkpoint_2026-01-31_15-01-00.000000")
        )
        os.utime(path, (TIME + 65, TIME + 65))
        self.write(f"results/other/{SNAPSHOT}", b'{"checkpoint_results": [')
        self.cli("import", self.ray)
        said = self.cli("import", "--ended", "results", status=1).stderr
        self.assertIn(f"other/{SNAPSHOT}: ", said)
        server = self.serve()
        self.assertEqual(server.record("clusters", CLUSTER)["status"], "ACTIVE")
        (saved,) = server.records("checkpoints")
        self.assertEqual(nanoseconds(saved["time"]), (TIME + 60) * 10**9)

"""Tune's results folders, imported and followed."""

import json
import shutil
import time

from tests.e2e import harness
from tests.e2e.harness import wait_until
from tests.e2e.log_folder import TORCH
from tests.e2e.ray_folder import append

SAMPLES = harness.FIXTURES / "tune"
SWEEP = TORCH.parent / "results" / "lr-sweep"
FOLDER = "f_abcde_00000_0_lr=0.1_2026-01-10_09-30-00"


def losses(trials):
    return {trial["id"]: (trial["status"], trial["last_result"]["loss"]) for trial in trials}


def curve(server, trial, name="loss"):
    series = server.get("/api/v1/series", trial_id=trial, name=name)["items"]
    return [(point["step"], point["value"]) for each in series for point in each["points"]]


class Sweep:
    """Writes the files of an experiment of one trial, as Tune does."""

    def __init__(self, folder, started):
        self.folder, self.trial, self.started = folder, folder / FOLDER, started
        self.trial.mkdir(parents=True)
        self.saves = self.results = 0

    def line(self, **metrics):
        self.results += 1
        own = {"training_iteration": self.results, "trial_id": "abcde_00000", "pid": 7}
        own |= {"timestamp": self.started + self.results, "time_total_s": self.results}
        return (json.dumps(metrics | own) + "\n").encode()

    def report(self, **metrics):
        append(self.trial / "result.json", self.line(**metrics))

    def save(self, status):
        self.saves += 1
        trial = {"trial_id": "abcde_00000", "status": status, "relative_logdir": FOLDER}
        state = {
            "trial_data": [[json.dumps(trial), json.dumps({"start_time": self.started})]],
            "runner_data": {"_start_time": self.started, "_iteration": self.saves},
        }
        (self.folder / "experiment_state-2026-01-10_09-30-00.json").write_text(json.dumps(state))


class Import(harness.TestCase):
    def load(self, sample, *options):
        self.cli("import", "--cluster", "c", *options, SAMPLES / sample)
        return self.serve()

    def test_a_snapshot_of_2022_is_read(self):
        self.assertEqual(
            losses(self.load("old-snapshot").records("trials")),
            {
                "4c7e2_00000": ("TERMINATED", 0.42),
                "4c7e2_00001": ("ERROR", 2.5),
                "4c7e2_00002": ("TERMINATED", 0.64),
            },
        )

    def test_folders_without_a_snapshot_give_trials_with_no_status(self):
        server = self.load("no-snapshot")
        trials = server.records("trials", sort="id")
        self.assertEqual(losses(trials), {"91d3a_00000": (None, 0.45), "91d3a_00001": (None, 0.95)})
        self.assertEqual(
            [trials[0][key] for key in ("config", "trainable_name", "experiment", "duration_s")],
            [{"lr": 0.01}, "train_fn", "lr_search", 180],
        )
        self.assertEqual(curve(server, "91d3a_00000"), [(1, 0.9), (2, 0.6), (3, 0.45)])

    def test_an_error_is_diagnosed_with_or_without_a_snapshot(self):
        folder = shutil.copytree(SAMPLES / "trial-error", self.folder / "results")
        self.cli("import", "--cluster", "with", folder)
        next(folder.glob("*/experiment_state*")).unlink()
        self.cli("import", "--cluster", "without", folder)
        failed = [trial for trial in self.serve().records("trials") if trial["failure"]]
        self.assertEqual(
            [(each["id"], each["failure"]["message"], each["failure_blame"]) for each in failed],
            [("b52f8_00001", "KeyError: 'weight_decay'", "user")] * 2,
        )

    def test_an_abandoned_trial_ends_at_its_last_result(self):
        server = self.load("abandoned-trial", "--ended")
        trial = server.record("trials", "e60c4_00001")
        self.assertEqual((trial["status"], trial["duration_s"]), ("ABORTED", 180))
        self.assertEqual(server.records("trials", since="1h"), [])

    def test_experiments_that_share_a_trial_id_keep_both(self):
        self.cli("import", "--cluster", "c", SAMPLES / "same-trial-id" / "vision")
        self.assertEqual(
            losses(self.load("same-trial-id").records("trials")),
            {"7f3b9_00000": ("TERMINATED", 0.31), "7f3b9_00000@speech": ("TERMINATED", 1.84)},
        )

    def test_their_series_stay_apart_too_and_survive_an_export(self):
        for name, loss in (("a", 1.0), ("b", 2.0)):
            Sweep(self.folder / "results" / name, 1_700_000_000).report(loss=loss)
        self.cli("import", "--cluster", "c", "results")
        self.cli("import", "--db", "copy.db", "-", stdin=self.cli("export", "--history").stdout)
        for database in ("runledger.db", "copy.db"):
            server = self.serve("--db", database)
            self.assertEqual(curve(server, "abcde_00000"), [(1, 1.0)])
            self.assertEqual(curve(server, "abcde_00000@b"), [(1, 2.0)])

    def test_trials_are_ranked_by_a_metric_and_filtered_by_a_setting(self):
        server = self.load("best-trial")

        def numbers(**query):
            return "".join(trial["id"][-1] for trial in server.records("trials", **query))

        self.assertEqual(numbers(sort="metric.loss")[:3], "204")
        self.assertEqual(numbers(sort="-metric.loss")[:3], "402")
        self.assertEqual(numbers(sort="id", **{"config.lr.gte": 0.01}), "124")

    def test_a_results_folder_finds_its_session_and_its_job(self):
        self.cli("import", "--db", "beside.db", TORCH.parent)
        self.cli("import", "--db", "later.db", TORCH, harness.recording("edge"))
        self.cli("import", "--db", "later.db", SWEEP)
        for database in ("beside.db", "later.db"):
            server = self.serve("--db", database)
            found = [(trial["cluster"], trial["job_id"]) for trial in server.records("trials")]
            self.assertEqual(found, [(TORCH.name, "06000000")] * 3)
            self.assertEqual(server.record("jobs", "lr-sweep")["trials"]["total"], 3)
        failure = server.record("trials", "2a23b_00002")["failure"]
        self.assertEqual(failure["message"], "FloatingPointError: loss is nan")

    def test_with_no_session_it_asks_for_a_cluster(self):
        self.assertIn("--cluster ID", self.cli("import", SWEEP, status=1).stderr)

    def test_results_as_they_are_really_saved(self):
        sweep = Sweep(self.folder / "sweep", 1_700_000_000)
        lines = [
            b"\xef\xbb\xbf" + sweep.line(loss=float("nan"), val={"top1": 0.5}, config={"lr": 1}),
            b"{not json}\n",
            sweep.line(loss=0.5, note="text").replace(b"\n", b"\r\n"),
            sweep.line(loss=0.25)[:-9],
        ]
        append(sweep.trial / "result.json", b"".join(lines))
        problems = self.cli("import", "--cluster", "c", "sweep", status=1).stderr
        self.assertRegex(problems, r"result.json: line 2: invalid JSON.*\n.*1 rejected")
        server = self.serve()
        names = [
            each["name"] for each in server.get("/api/v1/series", trial_id="abcde_00000")["items"]
        ]
        self.assertEqual(names, ["loss", "val/top1"])
        self.assertEqual(curve(server, "abcde_00000"), [(1, "NaN"), (2, 0.5)])

    def test_secrets_in_its_files_are_not_stored(self):
        sweep, secret = Sweep(self.folder / "sweep", 1_700_000_000), "hunter2xyz"
        config = {"runtime_env": {"env_vars": {"KEY": secret}}}
        sweep.report(loss=1, config=config)
        (sweep.trial / "params.json").write_text(json.dumps(config))
        (sweep.trial / "error.txt").write_text(f"OSError: cannot open https://me:{secret}@host\n")
        self.cli("import", "--cluster", "c", "sweep")
        exported = self.cli("export", "--history").stdout.decode()
        self.assertEqual((exported.count("[redacted]"), exported.count(secret)), (3, 0))

    def test_series_go_with_their_trial(self):
        server = self.load("trial-error", "--ended")
        self.assertTrue(curve(server, "b52f8_00000"))
        server.stop()
        self.cli("prune", "--retain", "1d")
        self.assertEqual(curve(self.serve(), "b52f8_00000"), [])
        self.cli("check")


class Follow(harness.TestCase):
    def wait_for(self, server, **fields):
        def find():
            trials = server.records("trials")
            return len(trials) == 1 and fields.items() <= trials[0].items() and trials[0]

        return wait_until(find, f"a trial with {fields}")

    def watch_a_sweep(self, server, folder):
        sweep = Sweep(folder, int(time.time()) - 60)
        sweep.save("PENDING")
        self.wait_for(server, status="PENDING", experiment="sweep")

        sweep.report(loss=0.9)
        line = sweep.line(loss=0.5)
        append(sweep.trial / "result.json", line[:20])
        self.assertEqual(self.wait_for(server, status="RUNNING")["last_result"]["loss"], 0.9)
        append(sweep.trial / "result.json", line[20:])
        wait_until(lambda: curve(server, "abcde_00000") == [(1, 0.9), (2, 0.5)], "both points")

        (sweep.trial / "error.txt").write_text("RuntimeError: CUDA out of memory.\n")
        sweep.save("ERROR")
        return self.wait_for(server, status="ERROR", failure_category="cuda_oom")

    def test_a_results_folder_alone_is_a_cluster_of_its_own(self):
        server = self.serve("--follow", "results")
        trial = self.watch_a_sweep(server, self.folder / "results" / "sweep")
        self.assertRegex(trial["cluster"], "^tune-")

    def test_a_collector_reads_what_tune_stages_in_a_session(self):
        server = self.serve()
        self.start("collect", "--server", server.url, "--follow", "ray")
        staged = self.folder / "ray/session_1/artifacts/2026-01-10_09-30-00/sweep/driver_artifacts"
        self.assertEqual(self.watch_a_sweep(server, staged)["cluster"], "session_1")

    def test_trials_find_the_cluster_that_another_feed_brought(self):
        self.cli("import", TORCH, harness.recording("edge"))
        server = self.serve("--follow", SWEEP.parent)
        wait_until(
            lambda: len(server.records("trials", cluster=TORCH.name, job_id="06000000")) == 3,
            "the trials",
        )

    def test_a_sweep_that_is_silent_for_a_week_is_over(self):
        server = self.serve("--follow", SAMPLES / "abandoned-trial")
        (trial,) = wait_until(lambda: server.records("trials", status="ABORTED"), "its end")
        self.assertEqual(
            (trial["inferred"]["reason"], trial["duration_s"]), ("experiment_silent", 180)
        )

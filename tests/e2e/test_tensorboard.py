"""TensorBoard's files, through `import --run` and `run --tensorboard`."""

import shutil

from tests.e2e import events, harness, test_run
from tests.e2e.harness import wait_until
from tests.e2e.ray_folder import append
from tests.e2e.test_run import shell
from tests.e2e.train_reports import curves

FILE = "events.out.tfevents"
TRAINING = harness.FIXTURES / "tensorboard" / "training"
WRITTEN = (TRAINING / FILE).read_bytes()
OF_THE_FILE = {
    "loss": [(step, 1 / 2**step) for step in range(1, 6)],
    "lr": [(step, 0.1) for step in range(1, 6)],
}
OF_THE_FOLDER = OF_THE_FILE | {
    "accuracy_top1/accuracy": [(5, 0.5)],
    "accuracy_top5/accuracy": [(5, 0.75)],
    "validation/loss": [(5, "NaN")],
}


class Import(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.server = self.serve()
        self.server.post("/api/v1/runs", {"id": "r", "name": "llama"}, 201)

    def load(self, run, path, status):
        return self.cli("import", "--server", self.server.url, "--run", run, path, status=status)

    def test_a_folder_goes_to_a_server_or_a_database_and_a_repeat_changes_nothing(self):
        self.assertIn("13 points from 5 files", self.load("llama", f"{TRAINING}/", 0).stderr)
        self.server.stop()
        self.cli("import", "--run", "r", TRAINING, TRAINING.parent / "encodings" / "own" / FILE)
        self.assertEqual(curves(self.serve(), "r"), OF_THE_FOLDER | {"float": [(1, 0.25)]})

    def test_a_job_of_the_runs_name_does_not_hide_it(self):
        self.server.send_events([events.submission("llama")], "c")
        self.load("llama", TRAINING, 0)
        self.assertEqual(curves(self.server, "r"), OF_THE_FOLDER)

    def test_what_is_wrong_is_named_and_the_rest_is_kept(self):
        self.assertIn("no run has the id or name 'x'", self.load("x", TRAINING, 1).stderr)
        self.assertIn("No such file", self.load("r", "absent", 1).stderr)
        self.write(f"tb/{FILE}", b"\xff" + WRITTEN[1:-1])
        said = self.load("r", "tb", 1).stderr
        self.assertIn(f"tb/{FILE}: the record at byte 0 is damaged", said)
        self.assertIn(f"tb/{FILE}: its last record is cut off", said)
        self.assertEqual(curves(self.server, "r"), OF_THE_FILE)


class Run(test_run.Case):
    def test_the_last_points_are_sent_and_those_of_an_older_run_are_not(self):
        shutil.copytree(TRAINING.parent / "encodings", self.folder / "tb")
        script = f"mv tb/own tb/moved; cat tb/listed/* >>tb/packed/{FILE}; cp -r {TRAINING}/. tb"
        run = self.record("--tensorboard", "tb", *shell(script))
        self.assertEqual(curves(self.server, run["id"]), OF_THE_FOLDER)
        self.assertEqual(run["last_step"], 5)

    def test_a_folder_is_followed_from_before_it_exists_and_through_an_outage(self):
        process = self.begin("--tensorboard", "tb", *shell("echo ready; read line"))
        self.await_stdout(b"ready\n")
        (run,) = self.server.records("runs")
        append(self.folder / "tb" / FILE, WRITTEN[:250])
        wait_until(lambda: curves(self.server, run["id"]), "the first points")
        self.server.stop()
        append(self.folder / "tb" / FILE, WRITTEN[250:])
        self.assertIn(b"the command runs on", process.stderr.readline())
        self.server = self.serve("--listen", "{}:{}".format(*self.server.address))
        self.assertEqual(self.end(process, stdin=b"\n")[1], b"")
        self.assertEqual(curves(self.server, run["id"]), OF_THE_FILE)

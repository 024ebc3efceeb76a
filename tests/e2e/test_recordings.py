"""What is stored of a real cluster agrees with what the cluster itself answered."""

from tests.e2e import agreement, harness
from tests.e2e.harness import recording

FILE_FED = {
    name: agreement.COUNTS[name] for name in ("core", "core-2.39", "edge", "train-v1", "train-v2")
}
PARTLY_PUSHED = {
    "core-push": {"jobs": 5},
    "train-v2-push": {"runs": 3, "attempts": 3, "workers": 2, "jobs": 1},
}
KINDS_NEVER_PUSHED = ("runs", "attempts", "workers", "jobs")


def drivers_were_pushed(d):
    if d.kind == "jobs" and d.record is None:
        return d.row["type"] == "DRIVER"
    return d.is_in("jobs", "job_id", "driver_pid", "driver_ip_address") and d.ours is None


def the_death_of_the_controller_was_pushed(d):
    if d.is_in("runs", "status", "status_detail"):
        return (d.record["name"], d.record["status"]) == ("bloom-controller-killed", "RUNNING")
    return d.is_in("workers", "status") and d.record["run_id"].startswith("a2b07ed5")


class Recordings(harness.TestCase):
    def assert_agrees(self, server, name, counts, *narrowing):
        with self.subTest(name):
            comparison = agreement.compare(server, name, *narrowing)
            self.assertEqual(comparison.unexplained, [])
            self.assertEqual(dict(+comparison.compared), counts)
            return comparison

    def imported(self, *names):
        self.cli("import", *map(recording, names))
        return self.serve()

    def test_imported_files_agree_with_the_live_cluster(self):
        server = self.imported(*FILE_FED)
        for name, counts in FILE_FED.items():
            self.assert_agrees(server, name, counts)

    def test_the_files_of_a_pushing_cluster_agree_as_far_as_they_go(self):
        server = self.imported(*PARTLY_PUSHED)
        rules = (drivers_were_pushed, the_death_of_the_controller_was_pushed)
        for name, counts in PARTLY_PUSHED.items():
            self.assert_agrees(server, name, counts, KINDS_NEVER_PUSHED, rules)

    def test_posted_files_agree_too_even_twice_and_in_reverse(self):
        server = self.serve("--grace", "0")
        for name in ("core", "train-v1", "train-v2"):
            files = sorted(recording(name).glob("event_*"), reverse=True)
            for file in files + files:
                server.send_events(file.read_bytes(), recording(name).name)
            harness.wait_until(
                lambda name=name: not agreement.compare(server, name).unexplained,
                f"{name} to agree",
            )
            self.assert_agrees(server, name, FILE_FED[name])

    def test_every_rule_is_needed(self):
        server = self.imported(*FILE_FED)
        used = {rule for name in FILE_FED for rule in agreement.compare(server, name).explained}
        self.assertEqual(used, {rule.__name__ for rule in agreement.RULES})

    def test_the_comparison_notices_a_wrong_value_and_a_missing_record(self):
        session = recording("core-2.39")
        for file in session.glob("event_*"):
            data = file.read_bytes().replace(b'"never-scheduled"', b'"renamed"')
            if "NODE" not in file.name:
                self.write(f"{session.name}/{file.name}", data)
        self.cli("import", session.name)
        found = agreement.compare(self.serve(), "core-2.39").unexplained
        self.assertEqual([(d.kind, d.field) for d in found], [("actors", "name"), ("nodes", None)])

    def test_runs_that_ray_leaves_open_are_aborted(self):
        (run,) = self.imported("train-v1").records("runs", name="cnn-driver-killed")
        self.assertEqual(run["status"], "ABORTED")
        self.assertEqual(run["inferred"]["reported_status"], "RUNNING")

    @harness.sqlite_only
    def test_no_secret_reaches_the_disk_or_the_log(self):
        secret = b"not-a-real-secret"
        self.assertIn(secret, (recording("core") / "event_EXPORT_ACTOR.log").read_bytes())
        log = self.cli("import", "--log-level", "debug", recording("core")).stderr
        stored = b"".join(file.read_bytes() for file in self.folder.iterdir())
        self.assertIn(b"API_TOKEN", stored)
        self.assertFalse(secret in stored + log.encode())

"""What a ledger keeps of the sweep in data_and_tune_workload.py, against Tune's own ResultGrid."""

import json


def trials(ledger):
    return sorted(ledger.server.records("trials", experiment="sweep"), key=lambda each: each["id"])


def losses(ledger, trial):
    found = ledger.server.get("/api/v1/series", trial_id=trial["id"], name="loss", points="all")
    return [(point["step"], point["value"]) for each in found["items"] for point in each["points"]]


class TuneChecks:
    def __init__(self, test, job):
        self.test, self.ray, self.job = test, test.ray, job

    def check_while_it_runs(self, ledger):
        self.test.eventually(
            ledger,
            lambda it: [(each["status"], each["job_id"], losses(it, each)) for each in trials(it)],
            [("RUNNING", self.job, [(1, rate), (2, rate / 2)]) for rate in (0.1, 0.9)],
        )

    def check(self, ledger):
        grid = json.loads((self.ray.folder / "grid.json").read_text())
        fields = ("id", "status", "config", "last_result", "cluster", "job_id")
        self.test.eventually(
            ledger,
            lambda it: [(*map(each.get, fields), losses(it, each)) for each in trials(it)],
            [
                (
                    result["metrics"]["trial_id"],
                    "ERROR" if result["has_failed"] else "TERMINATED",
                    result["config"],
                    result["metrics"],
                    self.ray.session,
                    self.job,
                    list(enumerate(result["losses"], 1)),
                )
                for result in grid
            ],
        )
        self.test.eventually(
            ledger,
            lambda it: [
                (each["failure_category"], (each["failure"] or {}).get("message"))
                for each in trials(it)
            ],
            [(None, None), ("nan_divergence", "FloatingPointError: the loss diverged")],
        )

"""A job's metadata as labels of its runs, and usage at a price."""

import csv
import itertools

from tests.e2e import events
from tests.e2e.log_folder import TORCH
from tests.e2e.teams import TeamCase

EVENTS = TORCH / "logs" / "export_events"
PRICES = ("--price", "GPU=2.5", "--price", "CPU=0.25")


def at(hour, minute=0):
    return f"2026-01-10T{hour:02}:{minute:02}:00Z"


def register(client, name, status):
    """Two hours on two GPUs and four CPUs."""
    begun = {"id": name, "start_time": at(10), "status": "RUNNING"}
    worker = {"world_rank": 0, "resources": {"GPU": 2, "CPU": 4}}
    client.post("/api/v1/runs", begun | {"name": name}, 201)
    client.post(f"/api/v1/runs/{name}/attempts", begun | {"workers": [worker]}, 201)
    for kind in ("attempts", "runs"):
        client.patch(f"/api/v1/{kind}/{name}", {"status": status, "end_time": at(12)})


class Labels(TeamCase):
    def test_metadata_becomes_labels_whichever_comes_first(self):
        server = self.serve()
        files = [next(EVENTS.glob(f"*{name}*")) for name in ("TRAIN", "DRIVER_JOB", "SUBMISSION")]
        for number, order in enumerate(itertools.permutations(files)):
            for file in order:
                server.post(f"/api/v1/events?cluster=c{number}", file.read_bytes())
            for run in server.records("runs", cluster=f"c{number}"):
                job = server.record("jobs", run["job_id"], cluster=run["cluster"])
                self.assertEqual(run["labels"], job["metadata"])
        usage = server.get("/api/v1/insights/usage", group_by="label.team")
        self.assertEqual(sum(group["total"] for group in usage["groups"] if group["key"]), 18)

    def test_a_runs_own_label_wins(self):
        server = self.serve()
        driver = {"job_id": events.base64_id(events.JOB_ID), "start_time": "1"}
        driver["config"] = {"metadata": {"team": "a", "cost": 'x"y', "job_name": "rays"}}
        server.send_events([events.run("r"), events.event("EXPORT_DRIVER_JOB", driver)], "c")
        run = server.patch("/api/v1/runs/r", {"labels": {"team": "b"}})
        self.assertEqual(run["labels"], {"team": "b", "cost": 'x"y'})


class Prices(TeamCase):
    def test_cost_and_waste_by_team_and_as_csv(self):
        server = self.serve_guarded(*PRICES)
        a, b = self.member(server, "write", "a"), self.member(server, "write", "=b")
        register(a, "fine", "FINISHED")
        register(a, "blind", "ERRORED")
        register(b, "saved", "ERRORED")
        b.post("/api/v1/runs/saved/checkpoints", {"path": "/c", "time": at(11, 30)}, 201)

        usage = server.get("/api/v1/insights/usage", group_by="team")
        self.assertEqual(
            [(each["key"], each["cost"], each["wasted_cost"]) for each in usage["groups"]],
            [("a", 24, 12), ("=b", 12, 3)],
        )
        self.assertEqual((usage["cost"], a.get("/api/v1/insights/usage")["cost"]), (36, 24))
        text = server.expect(200, "GET", "/api/v1/insights/usage?group_by=team&format=csv").body
        rows = csv.DictReader(text.decode().splitlines())
        self.assertEqual([(row["team"], row["cost"]) for row in rows], [("a", "24"), ("'=b", "12")])
        table = server.expect(200, "GET", "/api/v1/insights/usage?group_by=team&format=table").body
        headings, first, _ = (line.split() for line in table.decode().splitlines())
        self.assertEqual(first[headings.index("RESTARTS")], "0")

    def test_without_a_price_there_is_no_cost(self):
        self.assertIsNone(self.serve().get("/api/v1/insights/usage")["cost"])

    def test_a_bad_price_is_refused(self):
        for price in ("GPU", "=1", "GPU=-1", "GPU=$2"):
            self.assertIn("RESOURCE=AMOUNT", self.cli("serve", "--price", price, status=2).stderr)

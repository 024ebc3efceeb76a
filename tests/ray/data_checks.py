"""What a ledger keeps of the pipelines in data_and_tune_workload.py, against Ray's own answers."""

import json
from collections import Counter

from tests.e2e import replay

CULPRIT = "Map(parse)"
ONLY_POLLED = ("progress", "total", "total_rows", "queued_blocks", "end_time")

# Operators whose tasks bear their name, and whose driver lives to report how each ended.
MAPS = ("Filter(<lambda>)", CULPRIT)


def state_of(operator, ledger):
    """If the task that raised was its last, Ray exports FAILED, and then lists it as FINISHED."""
    state = operator.get("state") or operator["status"]
    is_ambiguous = "follow" in ledger.feeds and operator["name"] == CULPRIT
    return "FAILED" if is_ambiguous and state == "FINISHED" else state


def spans_by_task(trace):
    """With the names of nodes and workers for their numbers, which depend on the order."""
    nodes = {each["pid"]: each["args"]["name"] for each in trace if each["name"] == "process_name"}
    workers = {each["tid"]: each["args"]["name"] for each in trace if each["name"] == "thread_name"}
    tasks = {}
    for span in trace:
        if span["ph"] == "X":
            named = {"pid": nodes[span["pid"]], "tid": workers[span["tid"]]}
            text = json.dumps(span | named | {"ts": float(span["ts"])}, sort_keys=True)
            tasks.setdefault(span["args"]["task_id"], Counter())[text] += 1
    return tasks


class DataChecks:
    """Takes Ray's answers when it is made, so that `check` also works once the cluster is dead."""

    def __init__(self, test, job):
        self.test, self.ray, self.job = test, test.ray, job
        self.datasets_path = f"/api/data/datasets/{job}"
        self.timeline_path = f"/api/v0/tasks/timeline?job_id={job}"
        self.datasets = self.ray.wait_until(self.ended_datasets, "Ray to list the datasets' ends")
        self.tasks = self.ray.wait_until(self.ended_tasks, "Ray to list their tasks' ends")
        self.spans = self.ray.wait_until(self.whole_spans, "Ray to have spans")

    def ended_datasets(self):
        datasets = self.ray.get(self.datasets_path)["datasets"]
        states = [each["state"] for each in datasets]
        return states == ["FINISHED", "FAILED", "FINISHED"] and datasets

    def ended_tasks(self):
        tasks = [row for row in self.ray.rows("tasks") if row["name"] in MAPS]
        return all(row["state"] in ("FINISHED", "FAILED") for row in tasks) and tasks

    def whole_spans(self):
        """Of the tasks that have their outermost span, which is the last that a worker reports."""
        trace = self.ray.get(self.timeline_path)
        whole = {
            each["args"]["task_id"] for each in trace if each.get("cat", "").startswith("task::")
        }
        return {task: spans for task, spans in spans_by_task(trace).items() if task in whole}

    def check(self, ledger):
        self.check_the_records(ledger)
        self.check_the_failure(ledger)
        self.check_the_input_of_the_run(ledger)
        self.test.eventually(ledger, self.differences_from_rays_route, [])
        # A poll brings no graph, no labels of tasks, and no spans.
        if "follow" in ledger.feeds:
            self.check_the_graph(ledger)
            self.check_the_tasks(ledger)
            self.test.eventually(ledger, self.tasks_whose_spans_differ, [])

    def dataset_id(self, name):
        (found,) = (each["dataset"] for each in self.datasets if each["dataset"].startswith(name))
        return found

    def check_the_records(self, ledger):
        def rows(listed):
            return listed["total_rows"] if "poll" in ledger.feeds else None

        def ours(it):
            return {
                (dataset["id"], dataset["status"], dataset["total_rows"]): [
                    (each["name"], state_of(each, it), each["total_rows"])
                    for each in it.server.record("datasets", dataset["id"])["operators"]
                ]
                for dataset in it.server.records("datasets", job_id=self.job)
            }

        rays = {
            (dataset["dataset"], dataset["state"], rows(dataset)): [
                (each["name"], state_of(each, ledger), rows(each)) for each in dataset["operators"]
            ]
            for dataset in self.datasets
        }
        self.test.eventually(ledger, ours, rays)
        self.test.assertEqual(len(ledger.server.records("operators")), sum(map(len, rays.values())))

    def check_the_failure(self, ledger):
        def failure(it):
            dataset = it.server.record("datasets", self.dataset_id("labels"))
            names = {each["id"]: each["name"] for each in dataset["operators"]}
            found = dataset["failure"]
            return (
                found["category"],
                found["message"],
                found["operator"],
                names.get(found["operator_id"]),
            )

        self.test.eventually(
            ledger, failure, ("user_exception", "ValueError: row 17 has no label", CULPRIT, CULPRIT)
        )

    def check_the_input_of_the_run(self, ledger):
        self.test.eventually(
            ledger,
            lambda it: [
                (status, [each["id"] for each in it.server.record("runs", run)["input_datasets"]])
                for run, status in it.values("runs", "id", "status", name="fed")
            ],
            [("FINISHED", [self.dataset_id("shards")])],
        )

    def check_the_graph(self, ledger):
        def graph(it):
            operators = it.server.record("datasets", self.dataset_id("features"))["operators"]
            positions = {each["id"]: each["position"] for each in operators}
            return [
                ([positions[source] for source in each["inputs"] or []], each["schema"])
                for each in operators
            ]

        schema = {"id": "int64"}
        self.test.eventually(ledger, graph, [([], None), ([0], schema), ([1], schema)])

    def check_the_tasks(self, ledger):
        self.test.assertEqual({row["name"] for row in self.tasks}, set(MAPS))
        self.test.eventually(
            ledger,
            lambda it: {
                (name, *task)
                for operator, name in it.values("operators", "id", "name")
                if name in MAPS
                for task in it.values("tasks", "task_id", "status", operator_id=operator)
            },
            {(row["name"], row["task_id"], row["state"]) for row in self.tasks},
        )

    def differences_from_rays_route(self, ledger):
        def is_explained(path, _ours, _rays, parents):
            if path[-1] == "state" and "operators" in path:
                return len({state_of(operator, ledger) for operator in parents[-1]}) == 1
            return path[-1] in ONLY_POLLED and "poll" not in ledger.feeds

        ours = ledger.server.get(self.datasets_path)
        found = replay.walk(ours, {"datasets": self.datasets})
        return [each[:3] for each in found if not is_explained(*each)]

    def tasks_whose_spans_differ(self, ledger):
        ours = spans_by_task(ledger.server.get(self.timeline_path))
        return [
            (ours.get(task), rays) for task, rays in self.spans.items() if ours.get(task) != rays
        ]

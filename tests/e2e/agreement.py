"""Holds what a server stored of a recorded cluster against what that cluster itself answered.

The live answers are put into our field names, and compared in both directions. Each way in which
we differ on purpose is a rule at the end of this file. It does not matter how the server was fed.
"""

import base64
import json
import re
from collections import Counter
from dataclasses import dataclass, field

from tests.e2e.harness import live_answers, nanoseconds, recording

ALL_KINDS = ("runs", "attempts", "workers", "jobs", "actors", "nodes", "tasks")
MILLISECOND = 10**6
SECOND = 10**9

# How many records both sides have, so that agreeing on nothing does not pass.
COUNTS = {
    "core": {"jobs": 6, "actors": 17, "nodes": 3, "tasks": 43},
    "core-2.39": {"jobs": 5, "actors": 17, "nodes": 1, "tasks": 75},
    "core-push": {"jobs": 6, "actors": 17, "nodes": 3, "tasks": 43},
    "edge": {"jobs": 2, "actors": 3, "nodes": 1, "tasks": 6},
    "train-v1": {"runs": 3, "attempts": 3, "workers": 5}
    | {"jobs": 4, "actors": 14, "nodes": 1, "tasks": 107},
    "train-v2": {"runs": 7, "attempts": 8, "workers": 12}
    | {"jobs": 7, "actors": 38, "nodes": 1, "tasks": 274},
    "train-v2-push": {"runs": 3, "attempts": 3, "workers": 2}
    | {"jobs": 3, "actors": 12, "nodes": 1, "tasks": 57},
}


def pick(row, *names):
    return {name: row[name] for name in names if name in row}


def from_ms(milliseconds):
    """Ray says 0 for a time that has not come."""
    return int(milliseconds) * MILLISECOND if milliseconds else None


class Live:
    """A recorded cluster's answers. Each kind's method yields (id, fields)."""

    def __init__(self, name):
        self.answers = live_answers(name)

    def body(self, url):
        """None if it was not asked, or failed, as a Train route does until its first run."""
        answer = self.answers.get(url)
        return json.loads(answer["body"]) if answer and answer["status"] == 200 else None

    def rows(self, url):
        body = self.body(f"/api/v0/{url}")
        return body["data"]["result"]["result"] if body else []

    def train_runs(self):
        """Runs of both Train versions, in V2's shape."""
        yield from (self.body("/api/train/v2/runs/v1") or {}).get("train_runs", [])
        for run in (self.body("/api/train/v2/runs") or {}).get("train_runs", []):
            run |= {
                "status": run["run_status"],
                "start_time_ns": from_ms(run["start_time_ms"]),
                "end_time_ns": from_ms(run["end_time_ms"]),
            }
            attempt = run | {
                "run_id": run["id"],
                "attempt_id": run["id"],
                "resources": [{"resources": bundle} for bundle in run["resources"]],
                "workers": [
                    worker | {"resources": {"resources": worker["resources"]}}
                    for worker in run["workers"]
                ],
            }
            yield run | {"attempts": [attempt]}

    def train_attempts(self):
        return [attempt for run in self.train_runs() for attempt in run["attempts"]]

    def runs(self):
        for run in self.train_runs():
            fields = pick(run, "name", "job_id", "controller_actor_id", "status", "status_detail")
            fields |= pick(run, "controller_log_file_path", "datasets")
            fields |= {"start_time": run["start_time_ns"], "end_time": run["end_time_ns"]}
            yield run["id"], fields

    def attempts(self):
        for attempt in self.train_attempts():
            fields = pick(attempt, "run_id", "status", "status_detail")
            fields |= {"start_time": attempt["start_time_ns"], "end_time": attempt["end_time_ns"]}
            fields["resources"] = [bundle["resources"] for bundle in attempt["resources"]]
            yield attempt["attempt_id"], fields

    def workers(self):
        for attempt in self.train_attempts():
            for worker in attempt["workers"]:
                fields = pick(worker, "status", "world_rank", "local_rank", "node_rank", "actor_id")
                fields |= pick(worker, "node_id", "node_ip", "pid", "gpu_ids", "log_file_path")
                fields |= pick(attempt, "run_id", "attempt_id")
                fields["resources"] = worker["resources"]["resources"]
                yield f"{attempt['attempt_id']}.{worker['world_rank']}", fields

    def jobs(self):
        for job in self.body("/api/jobs/"):
            driver = job["driver_info"]
            fields = pick(job, "type", "job_id", "submission_id", "status", "entrypoint", "message")
            fields |= pick(job, "error_type", "metadata", "runtime_env", "driver_exit_code")
            fields |= pick(job, "driver_agent_http_address", "driver_node_id")
            fields |= {
                "start_time": from_ms(job["start_time"]),
                "end_time": from_ms(job["end_time"]),
                "driver_pid": driver and int(driver["pid"]),
                "driver_ip_address": driver and driver["node_ip_address"],
            }
            yield job["submission_id"] or job["job_id"], fields

    def actors(self):
        logical = self.body("/logical/actors")["data"]["actors"]
        for actor in self.rows("actors?detail=1&limit=10000"):
            fields = pick(actor, "class_name", "name", "job_id", "node_id", "pid", "ray_namespace")
            fields |= pick(actor, "is_detached", "placement_group_id", "repr_name", "death_cause")
            fields |= pick(actor, "required_resources", "label_selector", "serialized_runtime_env")
            shown = logical[actor["actor_id"]]
            fields |= {
                "status": actor["state"],
                "num_restarts": int(actor["num_restarts"]),
                "exit_detail": None if shown["exitDetail"] == "-" else shown["exitDetail"],
                "end_time": from_ms(shown["endTime"]),
            }
            yield actor["actor_id"], fields

    def nodes(self):
        for node in self.rows("nodes?detail=1&limit=10000"):
            fields = pick(node, "node_ip", "node_name", "is_head_node", "state_message")
            fields |= pick(node, "resources_total", "labels")
            fields |= {
                "status": node["state"],
                "start_time": from_ms(node["start_time_ms"]),
                "end_time": from_ms(node["end_time_ms"]),
            }
            yield node["node_id"], fields

    def tasks(self):
        """Of a large cluster, only the first few tasks were recorded in detail."""
        urls = ("tasks?detail=1&limit=12", "tasks?limit=10000", "tasks?detail=1&limit=10000")
        rows = {}
        for url in urls:
            for task in self.rows(url):
                rows.setdefault(f"{task['task_id']}.{task['attempt_number']}", {}).update(task)
        for task_id, task in rows.items():
            fields = pick(task, "task_id", "attempt_number", "func_or_class_name", "type", "job_id")
            fields |= pick(task, "actor_id", "parent_task_id", "node_id", "worker_id", "worker_pid")
            fields |= pick(task, "error_type", "error_message", "language", "placement_group_id")
            fields |= pick(task, "required_resources", "label_selector", "runtime_env_info")
            fields |= pick(task, "is_debugger_paused") | (task.get("task_log_info") or {})
            fields["status"] = task["state"]
            for name in ("creation_time", "start_time", "end_time"):
                if f"{name}_ms" in task:
                    fields[name] = from_ms(task[f"{name}_ms"])
            yield task_id, fields


@dataclass
class Difference:
    recording: str
    kind: str
    id: str
    field: str | None  # None: one side lacks the record
    ours: object
    live: object
    record: dict | None = field(repr=False)  # all of ours
    row: dict | None = field(repr=False)  # all of the live one

    def is_in(self, kind, *fields):
        return self.kind == kind and self.field in fields

    def is_only_ours(self, kind):
        return self.kind == kind and self.row is None

    def was_inferred(self, *reasons):
        inferred = self.record and self.record["inferred"]
        return bool(inferred) and inferred["reason"] in reasons


@dataclass
class Comparison:
    compared: Counter = field(default_factory=Counter)  # records on both sides, by kind
    explained: Counter = field(default_factory=Counter)  # differences, by rule
    unexplained: list = field(default_factory=list)


def differences(name, kind, ours, live):
    for record_id in sorted(ours.keys() | live.keys()):
        record, row = ours.get(record_id), live.get(record_id)
        if record is None or row is None:
            yield Difference(name, kind, record_id, None, record, row, record, row)
            continue
        for key, theirs in row.items():
            mine = nanoseconds(record[key]) if key.endswith("_time") else record[key]
            if mine != theirs:
                yield Difference(name, kind, record_id, key, mine, theirs, record, row)


def compare(server, name, kinds=ALL_KINDS, more_rules=()):
    """`more_rules` are for what another feed than the export files cannot know."""
    live = Live(name)
    comparison = Comparison()
    for kind in kinds:
        ours = {item["id"]: item for item in server.records(kind, cluster=recording(name).name)}
        theirs = dict(getattr(live, kind)())
        comparison.compared[kind] = len(ours.keys() & theirs.keys())
        for difference in differences(name, kind, ours, theirs):
            reason = next((each for each in (*RULES, *more_rules) if each(difference)), None)
            if reason:
                comparison.explained[reason.__name__] += 1
            else:
                comparison.unexplained.append(difference)
    return comparison


RULES = []


def rule(explains):
    RULES.append(explains)
    return explains


def redacted(value):
    """With the values of env_vars hidden, and environments in strings parsed."""
    if isinstance(value, str) and value.startswith("{"):
        return redacted(json.loads(value))
    if not isinstance(value, dict):
        return value
    return {
        key: dict.fromkeys(item, "[redacted]") if key == "env_vars" else redacted(item)
        for key, item in value.items()
    }


@rule
def secrets_are_redacted(d):
    if d.is_in("jobs", "runtime_env"):
        return d.ours == redacted(d.live)
    return d.is_in("actors", "serialized_runtime_env") and json.loads(d.ours) == redacted(d.live)


@rule
def task_environments_are_redacted_and_list_their_uris(d):
    if not d.is_in("tasks", "runtime_env_info") or not d.ours:
        return False
    ours = d.ours | {"serialized_runtime_env": json.loads(d.ours["serialized_runtime_env"])}
    return ours == {"uris": {"working_dir_uri": "", "py_modules_uris": []}} | redacted(d.live)


@rule
def task_times_keep_their_nanoseconds(d):
    is_time = d.is_in("tasks", "creation_time", "start_time", "end_time")
    return is_time and d.ours and d.ours - d.ours % MILLISECOND == d.live


@rule
def a_plain_driver_ends_as_ended(d):
    is_driver = d.is_in("jobs", "status") and d.row["type"] == "DRIVER"
    return is_driver and (d.ours, d.live) == ("ENDED", "SUCCEEDED")


@rule
def actor_events_have_whole_seconds(d):
    return d.is_in("actors", "end_time") and d.ours and d.live and abs(d.ours - d.live) < SECOND


@rule
def task_errors_keep_their_colours_but_no_nul(d):
    if not (d.is_in("tasks", "error_message") and d.ours and d.live):
        return False
    return re.sub(r"\x1b\[[0-9;]*m", "", d.ours) == d.live.replace("\0", "\ufffd")


@rule
def bytes_are_hex(d):
    key = "creation_task_failure_context"
    if not (d.is_in("actors", "death_cause") and key in (d.live or {})):
        return False
    pickle = base64.b64decode(d.live[key]["serialized_exception"])
    return d.ours == {key: d.live[key] | {"serialized_exception": pickle.hex()}}


@rule
def an_unknown_pid_is_null(d):
    return d.is_in("actors", "pid") and (d.ours, d.live) == (None, 0)


@rule
def short_tasks_lose_the_start_of_their_logs(d):
    is_start = d.is_in("tasks", "stdout_file", "stderr_file", "stdout_start", "stderr_start")
    return is_start and d.ours is None and d.record["stdout_end"] is not None


@rule
def v1_datasets_are_in_no_event(d):
    return d.is_in("runs", "datasets") and d.ours is None and d.record["ray_train_version"] == 1


@rule
def the_first_end_stands(d):
    """Deleting this job made Ray forget it or, in a race, fail it with a blank record."""
    if (d.kind, d.id) != ("jobs", "deleted-later") or not d.record:
        return False
    return (d.record["status"], d.record["entrypoint"]) == ("SUCCEEDED", "true")


@rule
def a_run_ends_with_its_controller(d):
    ending = ("status", "status_detail", "end_time")
    is_ending = d.is_in("runs", *ending) or d.is_in("attempts", *ending)
    return (
        is_ending
        and d.was_inferred("controller_died", "run_ended")
        and d.record["status"] == "ABORTED"
        and d.row["end_time"] is None
    )


@rule
def no_event_tells_how_an_orphaned_task_failed(d):
    if not (d.was_inferred("actor_died", "job_ended") and d.row):
        return False
    if d.is_in("tasks", "end_time"):
        return abs(d.ours - d.live) < SECOND
    return d.is_in("tasks", "error_type", "error_message") and d.row["error_type"] == "WORKER_DIED"


@rule
def ray_failed_a_task_that_had_finished(d):
    return (
        d.recording == "train-v1"
        and d.is_in("tasks", "status", "error_type")
        and d.record["func_or_class_name"] == "TrainStateActor.__ray_ready__"
        and (d.record["status"], d.row["error_type"]) == ("FINISHED", "WORKER_DIED")
    )


@rule
def ray_hides_drivers_and_tasks_without_a_definition(d):
    return d.is_only_ours("tasks") and d.record["type"] in ("DRIVER_TASK", None)


@rule
def the_files_were_copied_after_the_live_reads(d):
    """Those reads started a _StatsActor, and the run that was still going polled its workers."""
    if d.is_only_ours("actors"):
        return d.record["class_name"] == "_StatsActor"
    if not d.is_only_ours("tasks"):
        return False
    name, job = d.record["func_or_class_name"], d.record["job_id"]
    is_poll = (d.recording, job, name) == ("train-v2", "08000000", "RayTrainWorker.poll_status")
    return is_poll or name in ("_StatsActor.__init__", "_StatsActor.get_datasets")


@rule
def edge_was_shut_down_after_the_live_reads(d):
    ending = ("status", "end_time", "message", "state_message", "death_cause", "exit_detail")
    return (
        d.recording == "edge"
        and d.field in (*ending, "error_type", "error_message")
        and d.row["status"] in ("RUNNING", "ALIVE")
        and d.record["status"] in ("FAILED", "DEAD")
    )

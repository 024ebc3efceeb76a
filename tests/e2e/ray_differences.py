"""Each way in which a reply of ours may differ from Ray's.

A rule takes a `replay.Difference`, and says whether it explains it. The tag `ray` of
docs/openapi.json lists the rules by name, but for the accidents of the recordings.
"""

import json
import re

from tests.e2e.agreement import redacted
from tests.e2e.replay import ABSENT, ORDER

STATUS = "(status)"
COUNTS = ("total", "num_after_truncation", "num_filtered")
BLANKS = (ABSENT, None, "", 0, "0", "f" * 56)

RULES = []
ACCIDENTS = []


def rule(explains):
    RULES.append(explains)
    return explains


def accident(explains):
    ACCIDENTS.append(explains)
    return rule(explains)


def statuses(d):
    return (d.ours[0], d.rays[0]) if d.key == STATUS else None


def is_within(d, milliseconds):
    if not is_time(d) or d.ours in BLANKS or d.rays in BLANKS:
        return False
    return type(d.ours) is type(d.rays) and abs(float(d.ours) - float(d.rays)) <= milliseconds


def is_time(d):
    return bool(re.search("(?i)(?<!run)time|created_ms", str(d.key)))


def excess(d):
    """By how much a count of ours is the higher."""
    return (d.ours or 0) - (d.rays or 0)


def is_count(d, *kinds):
    return d.key in COUNTS and d.route.split("/")[3] in kinds


def group(d):
    """The name of the summary's group that the difference is in."""
    return d.path[d.path.index("summary") + 1] if "node_id_to_summary" in d.path[:-3] else None


# What runledger does otherwise on purpose.


@rule
def secrets_are_redacted(d):
    if "env_vars" in d.path:
        return d.ours == "[redacted]"
    return d.key == "serialized_runtime_env" and json.loads(d.ours) == redacted(d.rays)


@rule
def text_is_valid_unicode(d):
    is_text = isinstance(d.rays, str)
    return is_text and d.ours == re.sub("[\0\ud800-\udfff]", "\ufffd", d.rays)


@rule
def a_bad_request_gets_400(d):
    return statuses(d) == (400, 500)


@rule
def a_limit_may_pass_10000(d):
    return d.url.endswith("limit=10001") and statuses(d) == (200, 400)


@rule
def no_runs_is_an_empty_list(d):
    return d.route.startswith("/api/train/") and statuses(d) in ((200, 500), (200, 404))


@rule
def the_classic_job_summary_is_served(d):
    return d.route == "/jobs" and statuses(d) == (200, 404)


@rule
def errors_and_warnings_are_in_our_words(d):
    if d.path == ("msg",):
        return d.parents[0][0]["result"] is False and bool(d.ours)
    return d.path[-2:] == ("warnings", 0) and "RAY_record_ref_creation_sites=1" in d.ours


@rule
def ties_are_in_id_order(d):
    """Ray has no fixed order for a task's attempts, for submissions, or for a node's processes."""
    if d.key != ORDER:
        return False
    if d.path[-2:-1] == ("workers",):
        return d.route.startswith("/nodes/")
    ranks = {
        "/api/v0/tasks": lambda key: key.split("/")[0],
        "/api/v0/jobs": lambda key: key.split("/")[1],
        "/api/jobs/": lambda key: key.startswith("None/"),
    }
    rank = ranks.get(d.route)
    return bool(rank) and list(map(rank, d.ours)) == list(map(rank, d.rays))


@rule
def replies_have_the_shape_of_ray_2_54(d):
    if d.recording != "core-2.39":
        return False
    added = ("call_site", "label_selector", "labelSelector", "nodeId")
    is_added = d.key in added or str(d.key).startswith("num_restarts_due_to_")
    is_renamed = d.key == "rayletId" or d.is_in("raylet", "labels", "resourcesTotal")
    is_new_route = d.route in ("/api/authentication_mode", "/timezone")
    return (
        (is_added and d.rays is ABSENT)
        or (is_renamed and ABSENT in (d.ours, d.rays))
        or (is_new_route and statuses(d) == (200, 404))
        # 2.39 counts the five drivers' tasks, which it does not list.
        or (is_count(d, "tasks") and d.key != "num_filtered" and excess(d) == -5)
    )


@rule
def the_first_end_stands(d):
    """Deleting this job made Ray forget it or, in a race, fail it with a blank record."""
    if d.feed != "events":
        return False
    if is_count(d, "jobs"):
        return excess(d) == (1 if d.recording == "core-2.39" else -1) and "core" in d.recording
    row = d.row.ours or d.row.rays
    return d.row.kind == "job" and row["submission_id"] == "deleted-later"


@rule
def a_dead_node_keeps_its_facts(d):
    fields = ("nodeManagerAddress", "nodeManagerHostname", "nodeName", "startTimeMs")
    fields += ("resourcesTotal", "labels")
    return d.is_in("raylet", *fields) and d.row.rays["state"] == "DEAD" and d.rays in BLANKS


# What runledger concludes, and Ray does not.


@rule
def a_run_ends_with_its_controller(d):
    ending = ("status", "run_status", "status_detail", "end_time_ns", "end_time_ms")
    if not (d.is_in("run", *ending) or d.is_in("attempt", *ending)):
        return False
    ours, rays = d.row.ours, d.row.rays
    is_open = not (rays.get("end_time_ns") or rays.get("end_time_ms"))
    return is_open and ours.get("status", ours.get("run_status")) == "ABORTED"


@rule
def a_worker_dies_with_its_node(d):
    if d.recording not in ("core", "core-push") or d.feed != "poll":
        return False
    if is_count(d, "workers"):
        return "is_alive" in d.url and d.key == "num_filtered" and excess(d) == 3
    ending = ("is_alive", "end_time_ms", "exit_detail")
    return d.is_in("worker", *ending) and (d.row.ours["ip"], d.row.ours["is_alive"]) == (
        "127.0.0.3",
        False,
    )


@rule
def no_event_tells_how_an_orphaned_task_failed(d):
    if d.feed != "events" or d.row.kind != "task" or not d.row.field:
        return False
    is_orphan = d.row.rays["error_type"] == "WORKER_DIED" and d.row.ours["state"] == "FAILED"
    return is_orphan and (d.key in ("error_type", "error_message") or is_within(d, 1000))


# What no feed tells, or not this one.


@rule
def a_log_that_no_feed_brought_is_a_note(d):
    return d.path == ("logs",) and "runledger has no log of this job" in d.ours


@rule
def side_routes_are_placeholders(d):
    routes = ("/api/cluster_status", "/api/data/datasets/", "/api/grafana_health", "/cluster_id")
    routes += ("/api/prometheus_health", "/api/v0/cluster_events", "/api/v0/runtime_envs")
    routes += ("/timezone", "/usage_stats_enabled", "/api/gcs_healthz")
    if d.route == "/api/v0/cluster_metadata":
        return d.key in ("pythonVersion", "rayInitCluster")
    return d.route.startswith(routes) and (d.key != STATUS or d.ours[0] == 200)


HOST_FIGURES = """agent bootTime cmdline cpu cpus disk diskIo diskIoSpeed gcs gpus loadAvg mem
    network networkSpeed now shm tpus""".split()
RAYLET_FIGURES = """coreWorkersStats dashboardAgentListenPort deathInfo instanceId instanceTypeName
    metricsAgentPort metricsExportPort nodeManagerPort nodeTypeName numWorkers objectManagerPort
    objectStoreAvailableMemory objectStoreSocketName objectStoreUsedMemory rayletSocketName
    runtimeEnvAgentPort stateSnapshot storeStats""".split()
CORE_WORKER_FIGURES = """actorConstructor actorTitle ipAddress language numExecutedTasks
    numInFlightArgPinningRequests numInPlasma numLocalObjects numObjectRefsInScope
    numOfFailedArgPinningRequests numOwnedActors numOwnedObjects numPendingTasks numRunningTasks
    objectRefs objectsTotal port taskQueueLength usedObjectStoreMemory usedResources webuiDisplay
    workerId workerType""".split()


@rule
def figures_of_hosts_are_not_kept(d):
    return d.ours in BLANKS and (
        d.is_in("host", *HOST_FIGURES)
        or d.is_in("raylet", *RAYLET_FIGURES)
        or d.is_in("shown_actor", "mem")
        or "nodeLogicalResources" in d.path
        or d.key in ("objectStoreUsedMemory", "objectStoreAvailableMemory")
    )


@rule
def figures_of_processes_are_a_sample(d):
    """A poll keeps some of them, for the workers of live nodes, as one reply had them."""
    if d.is_in("shown_actor", *CORE_WORKER_FIGURES):
        return d.ours is ABSENT
    if d.is_in("shown_actor", "processStats") or d.is_in("train_worker", "processStats"):
        return d.ours is None
    if d.row.kind != "process":
        return False
    if not d.row.field:
        return d.ours is ABSENT
    unkept = ("createTime", "gpuMemoryUsage", "gpuUtilization", "memoryFullInfo", "numFds")
    if d.ours is ABSENT:
        return d.key in (*unkept, "objectRefs") or (d.row.field, d.rays) == ("cmdline", "")
    is_other_sample = d.route.startswith("/logical/") or "processStats" in d.path
    is_figure = d.row.field in ("cpuPercent", "cpuTimes", "memoryInfo")
    return d.ours == d.rays or (is_other_sample and is_figure)


@rule
def only_a_poll_lists_groups_workers_and_objects(d):
    routes = ("/api/v0/placement_groups", "/api/v0/workers", "/api/v0/objects")
    is_blank = d.ours in BLANKS or d.key == "callsite_enabled"
    return d.feed == "events" and d.route.startswith(routes) and is_blank


@rule
def no_objects_means_no_warning(d):
    is_warning = d.route.startswith("/api/v0/objects") and d.key == "warnings"
    return is_warning and d.ours is None and d.parents[-1][0]["total"] == 0


@rule
def only_a_poll_tells_the_version(d):
    is_unknown = (d.key, d.ours) in (
        ("ray_version", "2.0.0+unknown"),
        ("rayVersion", "2.0.0+unknown"),
        ("ray_commit", None),
    )
    return d.feed == "events" and is_unknown


@rule
def only_a_poll_tells_v1_datasets(d):
    return d.feed == "events" and d.is_in("run", "datasets") and d.ours is ABSENT


@rule
def a_hostname_needs_a_push_or_a_polled_live_node(d):
    """Only the `core` recordings hold the replies in which a poll finds hostnames."""
    is_name = d.key in ("hostname", "nodeManagerHostname") or "hostNameList" in d.path
    if not is_name or d.ours not in BLANKS:
        return False
    if d.feed == "events":
        return not d.recording.endswith("-push")
    raylet = d.row.ours.get("raylet", d.row.ours)
    return d.recording not in ("core", "core-2.39") or raylet["state"] == "DEAD"


@rule
def events_lack_parts_of_an_actors_address(d):
    if d.feed != "events" or d.ours not in BLANKS:
        return False
    if d.recording.endswith("-push"):
        return d.key in ("pid", "port") and d.row.kind in ("actor", "shown_actor")
    return d.is_in("shown_actor", "address") and d.key in ("port", "workerId")


@rule
def an_actor_that_never_started_has_no_node(d):
    return d.is_in("shown_actor", "address") and d.ours in BLANKS and not d.row.rays["startTime"]


@rule
def times_are_those_of_the_events(d):
    """An actor's event in a file has whole seconds. A push is stamped just after the fact."""
    if d.feed != "events":
        return False
    if d.recording.endswith("-push"):
        return d.row.kind in ("job", "node", "raylet", "shown_actor") and is_within(d, 20)
    return d.row.kind == "shown_actor" and is_within(d, 1000)


@rule
def an_actors_timestamp_is_its_last_known_change(d):
    """Ray stamps a dead actor again after its end, and a poll does not time a restart."""
    if not d.is_in("shown_actor", "timestamp"):
        return False
    if d.row.rays["state"] == "DEAD":
        return d.ours == d.row.ours["endTime"] and d.rays > d.row.rays["endTime"]
    return d.feed == "poll" and d.row.rays["numRestarts"] != "0" and d.ours > d.rays


@rule
def a_poll_keeps_no_profile(d):
    return d.feed == "poll" and d.is_in("task", "profiling_data") and d.ours is ABSENT


@rule
def a_poll_keeps_no_driver_tasks(d):
    is_missing = d.ours is ABSENT or (d.key in COUNTS and excess(d) < 0)
    return d.feed == "poll" and "DRIVER_TASK" in d.url and is_missing


@rule
def a_driver_never_has_launch_times(d):
    is_launch = d.is_in("worker", "worker_launch_time_ms", "worker_launched_time_ms")
    return is_launch and (d.row.rays["worker_type"], d.ours, d.rays) == ("DRIVER", 2**64 - 1, 0)


@rule
def files_of_ray_2_39_lack_the_details_of_spans(d):
    is_detail = d.path[-2:-1] == ("extra_data",) and d.ours is ABSENT
    return is_detail and (d.recording, d.feed) == ("core-2.39", "events")


@rule
def files_lack_the_names_that_tasks_were_given(d):
    if d.feed != "events" or d.recording.endswith("-push"):
        return False
    if "lineage" in d.url and ABSENT in (d.ours, d.rays):  # siblings are grouped by name
        names = ("sleeper", "on_spot", "cancelled", "square", "child")
        return (d.ours or d.rays)["name"] in names
    return d.is_in("task", "name") and d.ours == d.row.ours["func_or_class_name"]


@rule
def files_lose_the_start_of_a_short_tasks_log(d):
    is_start = d.key in ("stdout_file", "stderr_file", "stdout_start", "stderr_start")
    return d.feed == "events" and is_start and d.ours is ABSENT


@rule
def pushes_lack_parts_of_a_task(d):
    if d.feed != "events" or not d.recording.endswith("-push") or d.row.kind != "task":
        return False
    if d.row.field == "node_id":
        is_creation = d.row.rays["type"] == "ACTOR_CREATION_TASK"
        return d.rays is None if is_creation else (d.ours, d.row.rays["worker_pid"]) == (None, None)
    is_absent = d.row.field in ("task_log_info", "profiling_data") or d.key == "runtime_env_config"
    return is_absent and d.ours in BLANKS


# Accidents of the recordings, where Ray's own replies and events disagree.


@accident
def the_cluster_moved_on_between_replies(d):
    """One of the reads started a _StatsActor, with two tasks and two processes, and the run that
    was still going polled its two workers. The feed is from before some replies, or after them.
    """
    if "_StatsActor" in str(group(d)):
        return True
    if d.row.kind and not d.row.field:
        row = d.ours or d.rays
        name = row.get("class_name") or row.get("actorClass") or row.get("func_or_class_name")
        is_late_driver = d.recording == "core" and re.search("0[67]000000", str(d.key))
        is_poll = (d.recording, name) == ("train-v2", "RayTrainWorker.poll_status")
        return "_StatsActor" in str(name) or is_late_driver or is_poll or is_pushed_out(d)
    if (d.recording, group(d)) == ("train-v2", "RayTrainWorker.poll_status"):
        return d.key == "FINISHED" and excess(d) == 2
    is_total = is_count(d, "actors", "tasks", "workers") or str(d.key).startswith("total_actor")
    is_late = d.recording != "core-2.39" and (d.feed == "events" or d.recording == "core")
    most = 1 if "/actors" in d.route else 4 if d.recording == "train-v2" else 2
    return is_late and is_total and abs(excess(d)) <= most


def is_pushed_out(d):
    """Whether a late row has taken this one's place within the limit."""
    ours, rays = d.parents[-1]
    return "limit=" in d.url and len(ours) == len(rays) and d.rays == rays[-1]


@accident
def edge_was_shut_down_after_its_replies(d):
    """That recording's files go on to the shutdown."""
    if (d.recording, d.feed) != ("edge", "events"):
        return False
    if group(d):
        return group(d) in ("Holder", "Holder.wait", "JobSupervisor") and "state_counts" in d.path
    if "ALIVE" in d.url:
        return True
    states = [row.get("state") or row.get("status") for row in (d.row.ours, d.row.rays) if row]
    ending = "state|status|message|error_|death|exit|end_?time|timestamp|events"
    is_ending = re.search(ending, str(d.row.field), re.IGNORECASE)
    return bool(is_ending) and states in (["DEAD", "ALIVE"], ["FAILED", "RUNNING"])


@accident
def ray_failed_a_task_that_had_finished(d):
    """Its events say FINISHED, and Ray's list FAILED."""
    name = "TrainStateActor.__ray_ready__"
    if (d.recording, d.feed) != ("train-v1", "events"):
        return False
    if group(d) == name:
        return abs(excess(d)) == 1
    return d.is_in("task", "state", "error_type") and d.row.ours["func_or_class_name"] == name


@accident
def the_front_ends_cache_missed_a_death(d):
    """/logical/actors shows an actor as ALIVE that Ray's state API shows as DEAD."""
    is_ending = d.is_in("shown_actor", "state", "endTime", "exitDetail", "timestamp")
    states = is_ending and (d.row.ours["state"], d.row.rays["state"])
    return d.recording == "train-v2" and states == ("DEAD", "ALIVE")

"""Small pushed events, shaped after the schemas of Ray 2.55 to 2.60. None is a recording."""

from datetime import UTC, datetime

from tests.e2e.events import CLUSTER, JOB_ID, TIME, actor_id, base64_id

JOB = base64_id(JOB_ID)


def at(second):
    """The time that many seconds after the cluster's start, as the API spells it."""
    return f"{datetime.fromtimestamp(TIME + second, UTC):%Y-%m-%dT%H:%M:%S}.000000000Z"


def milliseconds(second):
    return (TIME + second) * 1000


def long_id(number):
    """Of a node or a process."""
    return f"{number:056x}"


def event(name, payload, second=0, session=CLUSTER):
    """`name` is the payload's key, such as nodeDefinitionEvent."""
    event_type = "".join(f"_{letter}" if letter.isupper() else letter for letter in name).upper()
    return {
        "eventId": "ZQ==",
        "sourceType": "GCS",
        "eventType": event_type,
        "timestamp": at(second),
        "sessionName": session,
        name: payload,
    }


def step(state, second, **fields):
    return {"state": state, "timestamp": at(second)} | fields


def life(subject, key, definition, steps, **beside_steps):
    """A definition as of the first step, and a lifecycle event as of the last."""
    lifecycle = key | {"stateTransitions": steps} | beside_steps
    return [
        event(f"{subject}DefinitionEvent", key | definition) | {"timestamp": steps[0]["timestamp"]},
        event(f"{subject}LifecycleEvent", lifecycle) | {"timestamp": steps[-1]["timestamp"]},
    ]


def node(number, *steps):
    definition = {"hostname": f"host-{number}", "nodeIpAddress": f"10.1.0.{number}"}
    return life("node", {"nodeId": base64_id(long_id(number))}, definition, steps)


def actor(number, class_name, *steps):
    key = {"actorId": base64_id(actor_id(number))}
    return life("actor", key, {"className": class_name, "jobId": JOB}, steps)


def task(number, name, *steps, **beside_steps):
    key = {"taskId": base64_id(f"{number:040x}{JOB_ID}"), "taskAttempt": 0, "jobId": JOB}
    return life("task", key, {"taskName": name, "taskType": "NORMAL_TASK"}, steps, **beside_steps)


def driver(submission_id, *steps, runtime_env="{}"):
    config = {"metadata": {"job_submission_id": submission_id}, "serializedRuntimeEnv": runtime_env}
    return life("driverJob", {"jobId": JOB}, {"driverPid": "40", "config": config}, steps)


def submission(submission_id, *steps, **definition):
    return life("submissionJob", {"submissionId": submission_id}, definition, steps)


def process(pid, worker_type, *steps):
    definition = {"pid": pid, "workerType": worker_type, "nodeId": base64_id(long_id(1))}
    return life("worker", {"workerId": base64_id(long_id(pid))}, definition, steps, jobId=JOB)


def placement_group(number, *steps, **definition):
    key = {"placementGroupId": base64_id(f"{number:028x}{JOB_ID}")}
    return life("placementGroup", key, {"creatorJobId": JOB} | definition, steps)


def kubernetes(reason, second):
    """It names no session, and every one has the same id."""
    payload = {"source": {"platform": "KUBERNETES"}, "objectKind": "Pod", "reason": reason}
    return event("platformEvent", payload, second, session="") | {"sourceType": "CLUSTER_LIFECYCLE"}

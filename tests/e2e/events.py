"""Small export events, shaped as Ray writes them."""

import base64
import json

CLUSTER = "session_2026-01-31_09-30-00_000000_7"
TIME = 1_769_851_800
JOB_ID = "01000000"


def base64_id(hex_id):
    return base64.b64encode(bytes.fromhex(hex_id)).decode()


def actor_id(number):
    return f"{number:024x}{JOB_ID}"


def event(source_type, data, time=TIME):
    return {"event_id": "e", "timestamp": time, "source_type": source_type, "event_data": data}


def actor(number, state="ALIVE", time=TIME, **fields):
    data = {
        "actor_id": base64_id(actor_id(number)),
        "job_id": base64_id(JOB_ID),
        "class_name": "Counter",
        "state": state,
    }
    return event("EXPORT_ACTOR", data | fields, time)


def run(run_id, status="RUNNING", time=TIME, controller=1, **fields):
    data = {
        "id": run_id,
        "name": run_id,
        "job_id": base64_id(JOB_ID),
        "controller_actor_id": base64_id(actor_id(controller)),
        "status": status,
        "start_time_ns": str(TIME * 10**9),
    }
    return event("EXPORT_TRAIN_RUN", data | fields, time)


def submission(submission_id, status="RUNNING", time=TIME, **fields):
    data = {
        "submission_job_id": submission_id,
        "status": status,
        "entrypoint": "python train.py",
        "start_time": str(TIME * 1000),
    }
    return event("EXPORT_SUBMISSION_JOB", data | fields, time)


def lines(events):
    return b"".join(json.dumps(item).encode() + b"\n" for item in events)

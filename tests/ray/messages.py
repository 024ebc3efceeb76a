"""Reading and writing with Ray's own generated classes."""

import io

from google.protobuf import json_format, proto
from google.protobuf.unknown_fields import UnknownFieldSet
from ray.core.generated.export_event_pb2 import ExportEvent

OUR_FIRST_NUMBER = 1000
PAYLOADS = {
    "EXPORT_TASK": "task_event_data",
    "EXPORT_NODE": "node_event_data",
    "EXPORT_ACTOR": "actor_event_data",
    "EXPORT_DRIVER_JOB": "driver_job_event_data",
    "EXPORT_SUBMISSION_JOB": "submission_job_event_data",
    "EXPORT_TRAIN_RUN": "train_run_event_data",
    "EXPORT_TRAIN_RUN_ATTEMPT": "train_run_attempt_event_data",
}
# These are stored too, but exported as types of our own.
DATA_PAYLOADS = {
    "EXPORT_DATASET_METADATA": "dataset_metadata",
    "EXPORT_DATASET_OPERATOR_EVENT": "dataset_operator_event_data",
    "EXPORT_DATASET_OPERATOR_SCHEMA": "dataset_operator_schema",
}


def foreign_numbers(message):
    """The numbers of the fields, at any depth, that Ray's class could not read."""
    yield from (field.field_number for field in UnknownFieldSet(message))
    for field, value in message.ListFields():
        if field.message_type is None or field.message_type.GetOptions().map_entry:
            continue
        for child in [value] if hasattr(value, "ListFields") else value:
            yield from foreign_numbers(child)


def without_our_fields(message):
    """Fails if anything else is unknown to Ray: a wrong number or wire type would be."""
    misread = [number for number in foreign_numbers(message) if number < OUR_FIRST_NUMBER]
    if misread:
        raise AssertionError(f"Ray cannot read fields {misread} of {message}")
    message.DiscardUnknownFields()
    return message


def parse_stream(data):
    """The events of Ray's own types."""
    stream, events = io.BytesIO(data), []
    while (event := proto.parse_length_prefixed(ExportEvent, stream)) is not None:
        if event.source_type < OUR_FIRST_NUMBER:
            events.append(without_our_fields(event))
    return events


def serialise_stream(events):
    stream = io.BytesIO()
    for event in events:
        proto.serialize_length_prefixed(event, stream)
    return stream.getvalue()


def from_json(lines, payloads=PAYLOADS):
    """The events of those types, from lines as in Ray's files."""
    return [
        json_format.ParseDict(
            {key: line[key] for key in ("event_id", "source_type", "timestamp")}
            | {payloads[line["source_type"]]: line["event_data"]},
            ExportEvent(),
        )
        for line in lines
        if line["source_type"] in payloads
    ]


def payload(event):
    return getattr(event, event.WhichOneof("event_data"))

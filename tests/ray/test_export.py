"""Ray's generated classes read what we export, and we read what they write."""

import gzip
import json

from google.protobuf import json_format
from ray.core.generated.export_event_pb2 import ExportEvent

from tests.e2e import events, harness
from tests.e2e.agreement import redacted
from tests.e2e.harness import json_lines, recording
from tests.ray import messages
from tests.ray.messages import payload

RECORDINGS = ("core", "core-2.39", "edge", "train-v1", "train-v2")
NOT_SET = ("", 0, "0", "null", events.base64_id("ff" * 24))  # the last is the nil task id
ID_FIELDS = {
    ExportEvent.EXPORT_NODE: "node_id",
    ExportEvent.EXPORT_ACTOR: "actor_id",
    ExportEvent.EXPORT_DRIVER_JOB: "job_id",
    ExportEvent.EXPORT_SUBMISSION_JOB: "submission_job_id",
    ExportEvent.EXPORT_TRAIN_RUN: "id",
    ExportEvent.EXPORT_TRAIN_RUN_ATTEMPT: "attempt_id",
    ExportEvent.EXPORT_TASK: "task_id",
}


def recorded_events(name, payloads=messages.PAYLOADS):
    lines = []
    for file in sorted(recording(name).glob("event_*")):
        data = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        lines += map(json.loads, data.splitlines())
    return messages.from_json(lines, payloads)


def leaves(value, path=()):
    """Each plain value with its path. The items of a list share one."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, (*path, key))
    elif isinstance(value, list):
        for item in value:
            yield from leaves(item, path)
    elif value not in NOT_SET:
        yield path, value.replace("\0", "\ufffd") if isinstance(value, str) else value


def facts(stream):
    """Every value that some event gives for some record, with secrets hidden."""
    found = set()
    for event in stream:
        data = payload(event)
        record = getattr(data, ID_FIELDS[event.source_type]), getattr(data, "attempt_number", 0)
        fields = json_format.MessageToDict(data, preserving_proto_field_name=True)
        found |= {(record, ".".join(path), value) for path, value in leaves(redacted(fields))}
    return found


class Export(harness.TestCase):
    def export(self, *options):
        return messages.parse_stream(self.cli("export", "--format=protobuf", *options).stdout)

    def test_a_history_holds_every_value_that_went_in(self):
        for name in RECORDINGS:
            with self.subTest(name):
                self.cli("import", recording(name))
                went_in = facts(recorded_events(name))
                came_out = facts(self.export("--history", "--cluster", recording(name).name))
                self.assertGreater(len(went_in), 300)
                self.assertEqual(went_in - came_out, set())

    def test_the_current_state_is_rays_last_word_on_each_record(self):
        self.cli("import", recording("train-v2"))

        def latest(stream):
            return {
                (event.source_type, getattr(payload(event), ID_FIELDS[event.source_type])): event
                for event in stream
                if event.source_type != ExportEvent.EXPORT_TASK
            }

        went_in, came_out = latest(recorded_events("train-v2")), latest(self.export())
        self.assertEqual(came_out.keys(), went_in.keys())
        self.assertEqual(len(came_out), 7 + 8 + 7 + 38 + 1)
        for key, event in went_in.items():
            self.assertEqual(facts([came_out[key]]), facts([event]))

    def test_the_current_state_of_a_task_joins_its_deltas(self):
        self.cli("import", recording("core-2.39"))
        tasks = [e for e in recorded_events("core-2.39") if e.HasField("task_event_data")]
        for task in tasks:
            task.task_event_data.ClearField("profile_events")  # only a history has them
        tasks = [task for task in tasks if task.task_event_data.HasField("state_updates")]
        self.assertEqual(facts(self.export("--kind=tasks")), facts(tasks))

    def test_the_json_export_parses_to_the_same_messages(self):
        self.cli("import", harness.FIXTURES / "recordings")
        for options in ((), ("--history",)):
            lines = json_lines(self.cli("export", *options).stdout)
            from_protobuf = self.export(*options)
            self.assertEqual(len({event.source_type for event in from_protobuf} & {*ID_FIELDS}), 7)
            stored = [event for event in from_protobuf if event.source_type in ID_FIELDS]
            for ours, theirs in zip(messages.from_json(lines), stored, strict=True):
                self.assertEqual(ours, theirs)

    def test_text_that_was_not_unicode_still_parses(self):
        line = events.lines([events.run("r", "ERRORED", status_detail="a@b\udc80c\0d")])
        self.cli("import", "--cluster=c", "-", stdin=line.replace(b"@", b"\xff"))
        (event,) = self.export()
        self.assertEqual(payload(event).status_detail, "a\ufffdb\ufffdc\ufffdd")
        self.assertEqual(messages.from_json(json_lines(self.cli("export").stdout)), [event])

    def test_events_that_ray_serialised_are_stored_like_its_files(self):
        for name in RECORDINGS:
            cluster = recording(name).name
            self.cli("import", "--db=json.db", *recording(name).glob("event_*"))
            recorded = recorded_events(name, messages.PAYLOADS | messages.DATA_PAYLOADS)
            stream = messages.serialise_stream(recorded)
            self.cli("import", "--db=protobuf.db", "--cluster", cluster, "-", stdin=stream)
        self.assert_same_state(self.state_of("protobuf.db"), self.state_of("json.db"))

    def test_they_can_be_posted_too(self):
        server = self.serve()
        recorded = recorded_events("train-v2")
        reply = server.send_events(messages.serialise_stream(recorded), "c")
        self.assertEqual(reply["accepted"], len(recorded))
        headers = {"Accept": "application/x-protobuf"}
        body = server.expect(200, "GET", "/api/v1/export?kind=runs", headers=headers).body
        self.assertEqual(len(messages.parse_stream(body)), 7)

"""Whatever is in an event, its batch is taken: Ray would send a refused one again for ever."""

import gzip
import json
import re

from tests.e2e import harness
from tests.e2e.test_newer_ray import EVERYTHING

ENUM_KEY = re.compile("(state|status|reason|type|language|strategy|severity)$", re.IGNORECASE)
ENUM_NAME = re.compile("[A-Z_]+")
JUNK = (
    None,
    "",
    "\0",
    "QUFB" * 1000,
    -1,
    2**64,
    1e300,
    True,
    [[]],
    {"a": {}},
    "9999-12-31T23:59:59Z",
)


def places(value, path=()):
    """Each value below this one, with its path."""
    items = value.items() if isinstance(value, dict) else enumerate(value)
    for key, item in items:
        yield (*path, key), item
        if isinstance(item, dict | list):
            yield from places(item, (*path, key))


def replaced(value, path, new):
    if not path:
        return new
    copy = value.copy()
    copy[path[0]] = replaced(value[path[0]], path[1:], new)
    return copy


def distinct_places(events, is_wanted=lambda path, value: True):
    """One event for each path that a type of event has."""
    found = {
        (event.get("eventType") or event["source_type"], path): event
        for event in events
        for path, value in places(event)
        if is_wanted(path, value)
    }
    return [(event, path) for (_, path), event in found.items()]


def is_enum(path, value):
    is_name = isinstance(value, str) and ENUM_NAME.fullmatch(value)
    # A submission's error type looks like one, but is text in Ray's schema.
    return is_name and ENUM_KEY.search(str(path[-1])) and not value.startswith("JOB_")


def pushed_events():
    recorded = [event for body in harness.pushes("core-push") for event in json.loads(body)]
    return recorded + json.loads(json.dumps(EVERYTHING))


def exported_events():
    for name in ("core", "train-v2"):
        for file in sorted(harness.recording(name).glob("event_*")):
            data = file.read_bytes()
            lines = (gzip.decompress(data) if file.suffix == ".gz" else data).splitlines()
            yield from map(json.loads, lines)


class Content(harness.TestCase):
    def test_no_value_anywhere_in_a_pushed_event_fails_its_batch(self):
        server, targets = self.serve(), distinct_places(pushed_events())
        self.assertGreater(len(targets), 300)
        for junk in JUNK:
            batch = [replaced(event, path, junk) for event, path in targets]
            reply = server.post("/api/v1/events", batch)
            self.assertEqual(reply["accepted"] + reply["rejected"], len(batch))

    def test_no_value_in_its_envelope_does_when_it_is_alone(self):
        server, nameless = self.serve(), EVERYTHING[1] | {"sessionName": ""}
        for key in (*nameless, "cluster"):
            for junk in JUNK:
                reply = server.post("/api/v1/events", [nameless | {key: junk}])
                self.assertEqual(reply["accepted"] + reply["rejected"], 1)

    def test_no_unknown_enum_value_rejects_an_event(self):
        server = self.serve()
        targets = distinct_places([*pushed_events(), *exported_events()], is_enum)
        self.assertGreater(len(targets), 50)
        for number, unknown in enumerate(("NOT_YET_INVENTED", 77)):
            batch = [replaced(event, path, unknown) for event, path in targets]
            server.send_events(batch, f"c{number}")

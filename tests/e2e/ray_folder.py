"""A stand-in for Ray's temporary folder, for the tests of --follow in `serve` and `collect`."""

from tests.e2e import events, harness
from tests.e2e.events import CLUSTER

ACTORS = "event_EXPORT_ACTOR.log"


def actors(*numbers, **fields):
    return events.lines(events.actor(number, **fields) for number in numbers)


def append(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(data)


def stored_actors(server, cluster=CLUSTER):
    """The numbers that `actors` was given."""
    return {int(item["id"][:24], 16) for item in server.records("actors", cluster=cluster)}


class TestCase(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.ray = self.folder / "ray"
        self.file = self.export_file(ACTORS)

    def export_file(self, name, cluster=CLUSTER):
        return self.ray / cluster / "logs" / "export_events" / name

    def await_actors(self, server, numbers, cluster=CLUSTER):
        """Waits for these, and fails if there are others."""
        numbers = set(numbers)
        harness.wait_until(lambda: stored_actors(server, cluster) >= numbers, "the actors")
        self.assertEqual(stored_actors(server, cluster), numbers)

    def await_bookmarks(self, server, *files):
        """Waits until the files are stored to their ends."""
        ends = {(file.name, file.stat().st_size) for file in files}
        harness.wait_until(
            lambda: ends <= {(b["file"], b["byte_offset"]) for b in server.records("bookmarks")},
            "the bookmarks",
        )

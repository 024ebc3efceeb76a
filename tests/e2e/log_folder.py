"""What the tests of the feeds of logs share."""

import gzip
import itertools

from tests.e2e import harness, ray_folder
from tests.e2e.events import CLUSTER

TORCH = harness.FIXTURES / "torch" / "session_2026-12-27_11-20-04_173626_9"
SECRET = b"example-secret-7f3a91c2"
NODE = "ab" * 28
HEADER = b":job_id:01000000\n:actor_name:RayTrainWorker\n"


def worker(number, suffix="out"):
    return f"worker-{number:056x}-01000000-{1000 + number}.{suffix}"


def numbered(first, last):
    return b"".join(b"step %d\n" % number for number in range(first, last + 1))


def rotate(path):
    """As Ray does, oldest first, but keeping every file."""
    names = [path]
    while names[-1].exists():
        names.append(path.with_name(f"{path.name}.{len(names)}"))
    for old, new in reversed(list(itertools.pairwise(names))):
        old.rename(new)


def text_of(server, log):
    path = f"/api/v1/logs/{log['id']}/text?cluster={log['cluster']}"
    return server.expect(200, "GET", path).body


def texts(server, **filters):
    """By file."""
    logs = server.records("logs", **filters)
    found = {log["file"]: text_of(server, log) for log in logs}
    assert len(found) == len(logs), "two logs have one name"
    return found


class TestCase(ray_folder.TestCase):
    def setUp(self):
        super().setUp()
        self.logs = self.ray / CLUSTER / "logs"
        self.logs.mkdir(parents=True)

    def append(self, name, data):
        ray_folder.append(self.logs / name, gzip.compress(data) if name.endswith(".gz") else data)
        return self.logs / name

    def name_node(self, node=NODE):
        self.append("debug_state.txt", f"NodeManager:\nNode ID: {node}\n".encode())

    def await_text(self, server, file, text):
        """Waits for a log to be as long as the text, and fails unless it is the text."""

        def find():
            return [log for log in server.records("logs", file=file) if log["size"] >= len(text)]

        (log,) = harness.wait_until(find, f"{len(text)} bytes of {file}")
        self.assertEqual(text_of(server, log), text)
        return log

"""Ranks that print, for a server that is about to die: three to rotating files, one by POST."""

import contextlib
import http.client
import time

from tests.e2e import harness, log_folder, ray_folder
from tests.e2e.events import CLUSTER

POSTED, ROTATED_AT = "rank-0.log", 200_000
RUN = {"id": "printing", "name": "printing", "cluster": CLUSTER}


class Printing:
    def __init__(self, ray, choices):
        self.logs, self.choices = ray / CLUSTER / "logs", choices
        self.files = [log_folder.worker(number) for number in range(3)]
        self.written = dict.fromkeys([*self.files, POSTED], b"")
        self.shown = {}  # sizes, which may from now on not be lost

    def verify(self, server):
        stored = log_folder.texts(server)
        for name, written in self.written.items():
            text = stored.get(name, b"")
            if not written.startswith(text) or len(text) < self.shown.get(name, 0):
                raise AssertionError(f"{name}: its {len(text)} bytes are not what was stored")

    def print_until_stored(self, server):
        """Until each log is past where it was written to before."""
        if not server.records("runs"):
            server.post("/api/v1/runs", RUN, status=201)
        goals = {name: len(text) for name, text in self.written.items()}

        def is_past():
            self._print(server)
            return all(self.shown.get(name, 0) > size for name, size in goals.items())

        harness.wait_until(is_past, "the logs to be stored")

    def print_until_dead(self, server):
        deadline = time.monotonic() + harness.DEADLINE_S
        with contextlib.suppress(ConnectionError, http.client.HTTPException):
            while time.monotonic() < deadline:
                self._print(server)

    def _more(self, name):
        """It ends anywhere in a line."""
        at = len(self.written[name])
        text = log_folder.numbered(at, at + 500)[: self.choices.randint(1, 3000)]
        self.written[name] += text
        return text

    def _print(self, server):
        for name in self.files:
            ray_folder.append(self.logs / name, self._more(name))
            if (self.logs / name).stat().st_size > ROTATED_AT:
                log_folder.rotate(self.logs / name)
        self._more(POSTED)
        offset = self.shown.get(POSTED, 0)
        path = f"/api/v1/runs/{RUN['id']}/lines?world_rank=0&offset={offset}"
        self.shown[POSTED] = server.post(path, self.written[POSTED][offset:])["size"]
        self.shown |= {log["file"]: log["size"] for log in server.records("logs")}

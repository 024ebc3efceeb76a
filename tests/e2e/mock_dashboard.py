"""A Ray dashboard on loopback that replays a recorded cluster's answers, which a test may edit."""

import contextlib
import http.server
import json
import threading
import time
import urllib.parse
from dataclasses import dataclass

from tests.e2e import harness
from tests.e2e.agreement import Live

STATE_LISTS = ("nodes", "workers", "actors", "placement_groups", "tasks", "objects")
LOG_LIST, LOG_FILE = "/api/v0/logs", "/api/v0/logs/file"
DATASETS = "/api/data/datasets/"
MODE = "/api/authentication_mode"
V2_RUNS, V1_RUNS = "/api/train/v2/runs/v1", "/api/train/v2/runs"
ROUTES = {"/api/jobs/", "/logical/actors", "/nodes/", V2_RUNS, V1_RUNS} | {
    f"/api/v0/{name}" for name in STATE_LISTS
}

# Ten minutes after the last recording was made.
AFTER_THE_RECORDINGS = 1_798_177_300


def wait_until(condition, what):
    """Waits longer than usual: after one slow answer, the poller leaves that list for a while."""
    return harness.wait_until(condition, what, deadline_s=180)


@dataclass
class Request:
    route: str
    job: str | None  # that it was narrowed to
    authorization: str | None
    query: dict


def recorded_rows(live, name):
    if name != "tasks":
        return live.rows(f"{name}?detail=1&limit=10000")
    tasks = {}
    for url in ("tasks?limit=10000", "tasks?detail=1&limit=12", "tasks?detail=1&limit=10000"):
        tasks |= {(row["task_id"], row["attempt_number"]): row for row in live.rows(url)}
    return list(tasks.values())


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        reply = self.server.answer(self.path, self.headers["Authorization"])
        if reply is None:
            self.close_connection = True
            return
        status, body = reply
        self.send_response_only(status)
        self.send_header("Date", self.date_time_string(self.server.now()))
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class Dashboard(http.server.ThreadingHTTPServer):
    """Hold `lock` to make several edits at once."""

    def __init__(self, name, without=()):
        """`without` names state lists to leave empty, since a short round is a quick one."""
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.lock = threading.RLock()
        self.requests = []
        self.poller = None  # the server that was last started on it
        self.row_limit = 10_000
        self.logs = {}  # by node, the bytes of each file
        self.token = None
        self.refuses_unwanted_tokens = False  # as a Ray later than 2.54 does
        self.is_down = False  # closes each connection without an answer
        self.overrides = {}  # (status, bytes) by path; None stands for every path
        self.before_answering = lambda request: None
        self.clock_offset = AFTER_THE_RECORDINGS - time.time()
        self.load(name, without)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def load(self, name, without=()):
        """Becomes that recorded cluster."""
        live = Live(name)
        paths = ["/api/version", "/api/jobs/", "/logical/actors", V2_RUNS, V1_RUNS]
        paths += [path for path in live.answers if path.startswith("/nodes/")]
        bodies = {path: live.body(path) for path in paths}
        rows = {each: [] if each in without else recorded_rows(live, each) for each in STATE_LISTS}
        if "actors" in without:
            bodies["/logical/actors"]["data"]["actors"] = {}
        with self.lock:
            self.answers, self.bodies, self.rows = live.answers, bodies, rows
            self.session = bodies["/api/version"]["session_name"]

    def now(self):
        return time.time() + self.clock_offset

    def answer(self, url, authorization):
        parts = urllib.parse.urlsplit(url)
        route = "/nodes/" if parts.path.startswith("/nodes/") else parts.path
        query = dict(urllib.parse.parse_qsl(parts.query))
        request = Request(route, query.get("filter_values"), authorization, query)
        self.before_answering(request)
        with self.lock:
            self.requests.append(request)
            if self.is_down:
                return None
            override = self.overrides.get(parts.path, self.overrides.get(None))
            refusal = route != MODE and self._refusal(authorization)
            return refusal or override or self._get(parts.path, query)

    def _refusal(self, authorization):
        if not self.token:
            return authorization and self.refuses_unwanted_tokens and (401, b"Unauthorized")
        if not authorization:
            return 401, b"Unauthorized"
        return authorization != f"Bearer {self.token}" and (403, b"Forbidden")

    def _get(self, path, query):
        if path.startswith(LOG_LIST):
            return self._logs(path, query)
        job = query.get("filter_values")
        if path == MODE:
            mode = "token" if self.token else "disabled"
            return 200, json.dumps({"authentication_mode": mode}).encode()
        if path.startswith("/api/v0/"):
            return 200, json.dumps(self._state_list(path.removeprefix("/api/v0/"), job)).encode()
        if self.bodies.get(path) is not None:
            return 200, json.dumps(self.bodies[path]).encode()
        if path.startswith(DATASETS):
            return 200, b'{"datasets": []}'
        if path.startswith("/nodes/"):
            return 200, b'{"result": true, "data": {"detail": {"raylet": {}, "workers": []}}}'
        return self.answers[path]["status"], self.answers[path]["body"].encode()

    def _logs(self, path, query):
        files = self.logs.get(query["node_id"], {})
        if path == LOG_LIST:
            listing = {"result": True, "msg": "", "data": {"result": {"internal": list(files)}}}
            return 200, json.dumps(listing).encode()
        text, count = files.get(query["filename"]), int(query["lines"])
        if text is None:
            return 500, b"A file is not found"
        if not text:
            return 500, b"500 Internal Server Error\n\nServer got itself in trouble"
        start = len(text) - text.endswith(b"\n")
        while count > 0 and start >= 0:
            start, count = text.rfind(b"\n", 0, start), count - 1
        return 200, text if count < 0 else text[start + 1 :]

    def _state_list(self, name, job):
        """As Ray does, it filters, then cuts, and counts only tasks after the filter."""
        everything = self.rows[name]
        matching = [row for row in everything if not job or row["job_id"] == job]
        sent = matching[: self.row_limit]
        total = len(matching if name == "tasks" else everything)
        result = {
            "total": total,
            "num_after_truncation": total - (len(matching) - len(sent)),
            "num_filtered": len(sent),
            "result": sent,
            "partial_failure_warning": "",
        }
        return {"result": True, "msg": "", "data": {"result": result}}

    def wait_for_requests(self, count):
        enough = len(self.requests) + count
        wait_until(lambda: len(self.requests) >= enough, f"{count} more requests")

    def wait_until_polled(self, routes=ROUTES):
        """Until the one poller has asked for each route afresh, and stored the answers.

        It has stored a list by the time it asks for another.
        """
        with self.lock:
            start = len(self.requests)

        def has_moved_on():
            waiting, last = set(routes), None
            for request in self.requests[start:]:
                if not waiting and request.route in ROUTES - {last}:
                    return True
                if request.route in waiting and not request.job:
                    waiting.remove(last := request.route)
            return False

        wait_until(has_moved_on, "a poll of every list")

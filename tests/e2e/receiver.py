"""A receiver of webhooks, on loopback."""

import base64
import hmac
import http.server
import json
import threading
from dataclasses import dataclass

from tests.e2e.harness import wait_until


@dataclass
class Received:
    path: str
    headers: dict
    body: bytes
    status: int

    @property
    def id(self):
        return self.headers["webhook-id"]

    def json(self):
        return json.loads(self.body)

    def is_signed_with(self, secret):
        key = base64.b64decode(secret.removeprefix("whsec_"))
        signed = f"{self.id}.{self.headers['webhook-timestamp']}.".encode() + self.body
        signature = base64.b64encode(hmac.digest(key, signed, "sha256")).decode()
        return self.headers["webhook-signature"] == f"v1,{signature}"


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status = self.server.status
        self.server.requests.append(Received(self.path, self.headers, body, status))
        self.send_response_only(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()


class Receiver(http.server.ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.status, self.requests = 200, []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def taken(self, count):
        """Those that it answered with 200, once there are so many."""

        def enough():
            taken = [each for each in self.requests if each.status == 200]
            return len(taken) >= count and taken

        return wait_until(enough, f"{count} deliveries")

"""The network between runledger and S3, which a test can break."""

import contextlib
import select
import socket
import socketserver
import threading

from tests.s3.bucket import ADDRESS


class Connection(socketserver.BaseRequestHandler):
    def handle(self):
        relay, client = self.server, self.request
        with contextlib.suppress(OSError), socket.create_connection(ADDRESS) as s3:
            while True:
                source = select.select([client, s3], [], [])[0][0]
                if not (data := source.recv(1 << 16)) or relay.state == "down":
                    return
                if relay.state == "hung" or (relay.state == "mute" and source is s3):
                    relay.has_swallowed.set()
                else:
                    (s3 if source is client else client).sendall(data)


class Relay(socketserver.ThreadingTCPServer):
    """Its `state` is "up"; "down", which hangs up; "hung", which passes nothing on; or "mute",
    which passes on requests but no replies."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Connection)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.state, self.has_swallowed = "up", threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

"""Headless Chromium, driven over its DevTools pipe."""

import base64
import itertools
import json
import os
import select
import shutil
import subprocess

from tests.ray.cluster import DEADLINE_S, kill_trees

FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1900,1500",
    "--remote-debugging-pipe",
)


class Browser:
    """One page at a time. `errors` are what it threw or logged, and `pending` its open requests."""

    def __init__(self, profile_folder):
        if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
            raise FileNotFoundError("chromium is not on PATH")
        flags = [*FLAGS, f"--user-data-dir={profile_folder}"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        # Chromium reads commands from descriptor 3, and answers on 4.
        self._process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", program, *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self._ids = itertools.count(1)
        self._unread = b""
        self._target = self._session = None
        self.errors, self.pending = [], set()

    def close(self):
        with self._process:
            kill_trees([self._process.pid])

    def _receive(self):
        while b"\0" not in self._unread:
            is_ready = select.select([self._process.stdout], [], [], DEADLINE_S)[0]
            if not (data := is_ready and self._process.stdout.read(1 << 20)):
                raise AssertionError("Chromium stopped answering")
            self._unread += data
        message, self._unread = self._unread.split(b"\0", 1)
        return json.loads(message)

    def _note(self, method, event):
        if method == "Runtime.exceptionThrown":
            self.errors.append(json.dumps(event["exceptionDetails"].get("exception"))[:500])
        elif method == "Runtime.consoleAPICalled" and event["type"] == "error":
            self.errors.append(json.dumps(event["args"])[:500])
        elif method == "Network.requestWillBeSent":
            self.pending.add(event["requestId"])
        elif method in ("Network.loadingFinished", "Network.loadingFailed"):
            self.pending.discard(event["requestId"])

    def _call(self, method, **parameters):
        command = {"id": next(self._ids), "method": method, "params": parameters}
        if not method.startswith("Target."):
            command["sessionId"] = self._session
        self._process.stdin.write(json.dumps(command).encode() + b"\0")
        while (message := self._receive()).get("id") != command["id"]:
            if "method" in message and message.get("sessionId") == self._session:
                self._note(message["method"], message["params"])
        if "error" in message:
            raise AssertionError(f"{method}: {message['error']}")
        return message["result"]

    def open(self, url):
        previous = self._target
        self._target = self._call("Target.createTarget", url="about:blank")["targetId"]
        attached = self._call("Target.attachToTarget", targetId=self._target, flatten=True)
        self._session = attached["sessionId"]
        if previous:
            self._call("Target.closeTarget", targetId=previous)
        self._call("Runtime.enable")
        self._call("Network.enable")
        self.errors, self.pending = [], set()
        self._call("Page.navigate", url=url)

    def text(self):
        reply = self._call("Runtime.evaluate", expression="document.body?.innerText ?? ''")
        return " ".join(reply["result"]["value"].split())

    def click(self, text):
        """Clicks the element that has just that text, and says whether there was one."""
        path = json.dumps(f"//*[text()={json.dumps(text)}]")
        found = f"document.evaluate({path}, document).iterateNext()"
        script = f"(element => (element?.click(), element !== null))({found})"
        return self._call("Runtime.evaluate", expression=script)["result"]["value"]

    def screenshot(self):
        return base64.b64decode(self._call("Page.captureScreenshot")["data"])

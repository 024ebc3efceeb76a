"""What the tests of the chart and of the examples share."""

import base64
import json
import subprocess
import uuid

from tests.e2e import harness
from tests.e2e.teams import ADMIN

CHART = harness.ROOT / "packaging" / "helm" / "runledger"
TOKENS = {"RUNLEDGER_WRITE_TOKEN": ADMIN, "RUNLEDGER_READ_TOKEN": "the-read-token"}


class TestCase(harness.TestCase):
    """Each test has a namespace, whose pods must meet that standard of security."""

    pod_security = "restricted"

    def setUp(self):
        super().setUp()
        self.namespace = f"test-{uuid.uuid4().hex}"
        labels = {"pod-security.kubernetes.io/enforce": self.pod_security}
        self.create("Namespace", self.namespace, {"labels": labels})

    def tool(self, name, *arguments, body=None, status=0):
        """Its output; or its errors, if it is to fail."""
        done = subprocess.run(
            [name, f"--namespace={self.namespace}", *map(str, arguments)],
            input=json.dumps(body),
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stderr + done.stdout)
        return done.stderr if status else done.stdout

    def create(self, kind, name, metadata=None, **members):
        """Unknown fields are refused."""
        metadata = (metadata or {}) | {"name": name}
        body = {"apiVersion": "v1", "kind": kind, "metadata": metadata} | members
        return json.loads(self.tool("kubectl", "create", "-f-", "-ojson", body=body))

    def create_pod(self, template):
        """As a controller would."""
        return self.create("Pod", uuid.uuid4().hex, template.get("metadata"), spec=template["spec"])

    def get(self, kind, name="runledger"):
        return json.loads(self.tool("kubectl", "get", kind, name, "-ojson"))

    def secret(self, name):
        data = self.get("secret", name)["data"]
        return {key: base64.b64decode(value).decode() for key, value in data.items()}

    def install(self, values, chart=CHART, status=0):
        """Or upgrades."""
        arguments = ("upgrade", "--install", "runledger", chart, "--values=-")
        return self.tool("helm", *arguments, body=values, status=status)

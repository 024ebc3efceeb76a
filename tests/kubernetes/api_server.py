"""A throw-away kube-apiserver on etcd. It has no controllers and no nodes.

    python3 -m tests.kubernetes.api_server COMMAND...

runs a command with its KUBECONFIG. Use it only inside scripts/conda-sandbox.
"""

import contextlib
import json
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.e2e.harness import wait_until
from tests.s3.daemon import daemon

TOKEN = "the-administrator"
CUSTOM_KINDS = {
    "ray.io": ("RayCluster", "RayJob"),
    "monitoring.coreos.com": ("ServiceMonitor", "PrometheusRule"),
}
ETCD = ("etcd", "--data-dir=etcd")
API_SERVER = (
    *("kube-apiserver", "--etcd-servers=http://127.0.0.1:2379", "--cert-dir=."),
    *("--bind-address=127.0.0.1", "--advertise-address=127.0.0.1"),
    *("--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24"),
    *("--token-auth-file=tokens.csv", "--service-account-issuer=tests"),
    *("--service-account-key-file=key.pem", "--service-account-signing-key-file=key.pem"),
    "--disable-admission-plugins=ServiceAccount",  # no controller makes the default account
)


def kubectl(*arguments, body=None):
    return subprocess.run(
        ["kubectl", *map(str, arguments)],
        input=body and json.dumps(body),
        capture_output=True,
        text=True,
        check=True,
    ).stdout


def stand_in(group, kind):
    """A definition that takes any content. The real ones are in no package."""
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }


def write_credentials(folder):
    key = ("ecparam", "-genkey", "-noout", "-name", "prime256v1", "-out", folder / "key.pem")
    subprocess.run(["openssl", *key], check=True)
    (folder / "tokens.csv").write_text(f"{TOKEN},admin,1,system:masters\n")
    cluster = {"server": "https://127.0.0.1:6443", "certificate-authority": "apiserver.crt"}
    settings = {
        "clusters": [{"name": "tests", "cluster": cluster}],
        "users": [{"name": "admin", "user": {"token": TOKEN}}],
        "contexts": [{"name": "tests", "context": {"cluster": "tests", "user": "admin"}}],
        "current-context": "tests",
    }
    (folder / "kubeconfig").touch(0o600)
    (folder / "kubeconfig").write_text(json.dumps(settings))
    os.environ["KUBECONFIG"] = str(folder / "kubeconfig")


def etcd_listens():
    socket.create_connection(("127.0.0.1", 2379)).close()


def api_is_ready():
    socket.create_connection(("127.0.0.1", 6443)).close()  # far cheaper than kubectl
    kubectl("get", "--raw=/readyz")


def known_resources():
    with contextlib.suppress(subprocess.CalledProcessError):
        return set(kubectl("api-resources", "-oname").split())
    return set()


@contextlib.contextmanager
def api_server():
    with tempfile.TemporaryDirectory(prefix="runledger-kubernetes-") as folder:
        write_credentials(Path(folder))
        with (
            daemon("etcd", ETCD, folder, etcd_listens),
            daemon("kube-apiserver", API_SERVER, folder, api_is_ready),
        ):
            items = [stand_in(group, k) for group, kinds in CUSTOM_KINDS.items() for k in kinds]
            kubectl("create", "-f-", body={"apiVersion": "v1", "kind": "List", "items": items})
            names = {item["metadata"]["name"] for item in items}
            wait_until(lambda: names <= known_resources(), "the custom kinds")
            yield


if __name__ == "__main__":
    with api_server():
        status = subprocess.call(sys.argv[1:])
    sys.exit(status)

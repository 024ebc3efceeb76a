"""A real nginx in front of some servers."""

import contextlib
import shutil
import socket
import subprocess

from tests.e2e.harness import wait_until
from tests.postgres.instance import free_port

SETTINGS = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    {temporary}
    client_max_body_size 0;
    upstream ledger {{ {servers} }}
    server {{
        listen 127.0.0.1:{port};
        location / {{
            proxy_pass http://ledger;
            proxy_set_header Host $http_host;
            proxy_http_version 1.1;
            proxy_next_upstream error http_503;
        }}
    }}
}}
"""


def is_listening(address):
    with socket.socket() as probe:
        return probe.connect_ex(address) == 0


@contextlib.contextmanager
def balancer(folder, servers):
    """Gives its address."""
    address = ("127.0.0.1", free_port())
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    settings = SETTINGS.format(
        port=address[1],
        temporary=" ".join(f"{kind}_temp_path {kind};" for kind in kinds),
        servers=" ".join(f"server 127.0.0.1:{each.address[1]} max_fails=0;" for each in servers),
    )
    (folder / "nginx.conf").write_text(settings)
    nginx = shutil.which("nginx") or "/usr/sbin/nginx"
    with subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "nginx.log"]) as process:
        try:
            wait_until(lambda: is_listening(address), "nginx")
            yield address
        finally:
            process.terminate()

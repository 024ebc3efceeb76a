"""A throw-away PostgreSQL on loopback.

    python3 -m tests.postgres.instance COMMAND...

runs a command with its URL in TEST_POSTGRES.
"""

import base64
import hashlib
import hmac
import itertools
import os
import pwd
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

PASSWORD = "pw-that-must-never-show"

# Nothing is lost without fsync unless the machine itself crashes.
QUICK = ("fsync=off", "full_page_writes=off", "max_connections=300")


def program(name):
    """Of the newest version that Debian's packages installed, or else from the PATH."""
    found = sorted(
        Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), key=lambda p: float(p.parts[4])
    )
    return str(found[-1]) if found else name


def quick_secret(password):
    """SCRAM's, with one round of hashing. The usual 4,096 are much of what a connection costs."""
    salt = os.urandom(16)
    key = hashlib.pbkdf2_hmac("sha256", password.encode(), salt, 1)
    client, server = (hmac.digest(key, name, "sha256") for name in (b"Client Key", b"Server Key"))
    parts = (salt, hashlib.sha256(client).digest(), server)
    return "SCRAM-SHA-256$1:{}${}:{}".format(*(base64.b64encode(part).decode() for part in parts))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def psql(url, *statements):
    commands = [f"--command={statement}" for statement in statements]
    arguments = [program("psql"), "-qAtX", "-v", "ON_ERROR_STOP=1", url, *commands]
    return subprocess.run(arguments, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


class Instance:
    """Its locale sorts and folds case unlike SQLite, so that tests show any reliance on that."""

    def __init__(self, settings=()):
        self._settings = settings
        self._numbers = itertools.count(1)
        self.port = free_port()
        self.url = self.url_of("postgres")

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="runledger-postgres-"))
        (self.folder / "password").write_text(quick_secret(PASSWORD))
        self.identity = {}
        if os.geteuid() == 0:  # which PostgreSQL refuses to run as
            user = pwd.getpwnam("nobody")
            self.identity = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
            for path in (self.folder, self.folder / "password"):
                os.chown(path, user.pw_uid, user.pw_gid)
        try:
            self._set_up()
            self.start()
        except BaseException:
            shutil.rmtree(self.folder)
            raise
        return self

    def __exit__(self, *failure):
        if (self.folder / "data" / "postmaster.pid").exists():
            self.stop("immediate")
        shutil.rmtree(self.folder)

    def _set_up(self):
        self._run(
            "initdb",
            *("--pgdata=data", "--username=runledger", "--pwfile=password", "--no-sync"),
            *("--auth=scram-sha-256", "--encoding=UTF8", "--locale=C.UTF-8"),
            *("--locale-provider=icu", "--icu-locale=tr-TR"),
        )
        lines = ["listen_addresses='127.0.0.1'", f"port={self.port}", "unix_socket_directories=''"]
        with (self.folder / "data" / "postgresql.conf").open("a") as settings:
            settings.write("\n".join([*lines, *self._settings, ""]))

    def _run(self, name, *arguments):
        done = subprocess.run(
            [program(name), *arguments],
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
            **self.identity,
        )
        if done.returncode:
            raise RuntimeError(f"{name} failed: {done.stdout}{done.stderr}{self.log}")

    @property
    def log(self):
        path = self.folder / "log"
        return path.read_text(errors="replace") if path.exists() else ""

    def start(self):
        self._run("pg_ctl", "start", "--pgdata=data", "--log=log")

    def stop(self, mode="fast"):
        """The mode "immediate" is a crash."""
        self._run("pg_ctl", "stop", "--pgdata=data", f"--mode={mode}")

    def url_of(self, database):
        return f"postgres://runledger:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        name = f"ledger{next(self._numbers)}"
        psql(self.url, f"CREATE DATABASE {name}")
        return self.url_of(name)


if __name__ == "__main__":
    with Instance(QUICK) as instance:
        status = subprocess.call(sys.argv[1:], env=os.environ | {"TEST_POSTGRES": instance.url})
    sys.exit(status)

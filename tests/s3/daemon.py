"""Another project's server, for as long as a `with` lasts."""

import contextlib
import subprocess
from pathlib import Path

from tests.e2e.harness import wait_until

START_DEADLINE_S = 180


@contextlib.contextmanager
def daemon(name, command, folder, probe):
    """It is ready once `probe` raises no error."""
    if subprocess.check_output(["ip", "-brief", "address", "show", "scope", "global"]):
        raise RuntimeError(f"start {name} only inside scripts/conda-sandbox")
    log = Path(folder, f"{name}.log")
    with log.open("wb") as output:
        process = subprocess.Popen(
            command, cwd=folder, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )

    def is_ready():
        assert process.poll() is None, f"{name} exited with {process.returncode}"
        with contextlib.suppress(OSError, subprocess.CalledProcessError):
            probe()
            return True
        return False

    try:
        try:
            wait_until(is_ready, name, START_DEADLINE_S)
        except AssertionError as failure:
            failure.add_note(log.read_text(errors="replace")[-5000:])
            raise
        yield
    finally:
        process.kill()
        process.wait()

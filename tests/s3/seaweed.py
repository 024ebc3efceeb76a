"""A throw-away SeaweedFS with one bucket, which refuses what is not signed with the tests' key.

    python3 -m tests.s3.seaweed COMMAND...

runs a command beside it. Use it only inside scripts/conda-sandbox.
"""

import contextlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.s3.bucket import ADDRESS, BUCKET, KEY_ID, SECRET
from tests.s3.daemon import daemon

IDENTITY = {
    "name": "tests",
    "credentials": [{"accessKey": KEY_ID, "secretKey": SECRET}],
    "actions": ["Admin", "Read", "List", "Write"],
}

# The second lets a key have parts as long as Amazon's may.
SETTINGS = ("WEED_MASTER_VOLUME_GROWTH_COPY_1=1", "WEED_FILER_OPTIONS_MAX_FILE_NAME_LENGTH=1024")

# Its parts talk through sockets with fixed names in /tmp, where two servers would meet.
IN_A_TMP_OF_ITS_OWN = ("unshare", "-m", "sh", "-c", 'mount -B . /tmp && cd /tmp && exec "$@"', "-")


def takes_objects():
    with contextlib.suppress(OSError):
        BUCKET.request("PUT")
    # Its master makes a volume for the first, then holds back others until 15 s after its start.
    for key in ("first", "second"):
        BUCKET.request("PUT", key, b"probe")


@contextlib.contextmanager
def seaweed():
    with tempfile.TemporaryDirectory(prefix="runledger-s3-") as folder:
        Path(folder, "s3.json").write_text(json.dumps({"identities": [IDENTITY]}))
        command = [
            *IN_A_TMP_OF_ITS_OWN,
            *("env", *SETTINGS),
            *("weed", "-logtostderr", "server", "-dir=.", f"-ip={ADDRESS[0]}"),
            *("-master.peers=none", "-master.telemetry=false", "-master.volumeSizeLimitMB=256"),
            *("-volume.max=32", "-volume.minFreeSpace=0"),
            *("-s3", f"-s3.port={ADDRESS[1]}", "-s3.config=s3.json"),
        ]
        with daemon("weed", command, folder, takes_objects):
            yield


if __name__ == "__main__":
    with seaweed():
        status = subprocess.call(sys.argv[1:])
    sys.exit(status)

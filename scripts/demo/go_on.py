"""Appends each line that history.py held back, when its time comes: go_on.py FOLDER

So the demo's open runs keep training. It ends with the process that started it.
"""

import json
import os
import sys
import time
from pathlib import Path


def main(folder: Path) -> None:
    parent = os.getppid()
    future = sorted(
        (entry for path in folder.glob("*.future") for entry in json.loads(path.read_text())),
        key=lambda entry: entry[0],
    )
    for due, name, text in future:
        while (wait := due - time.time()) > 0 and os.getppid() == parent:
            time.sleep(min(wait, 1))
        if os.getppid() != parent:
            return
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "a") as file:
            file.write(f"{text}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

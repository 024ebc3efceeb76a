"""What tests/fixtures/releases holds of each release."""

import gzip
import json
import re

from tests.e2e.harness import FIXTURES

FOLDER = FIXTURES / "releases"
INDENT = "    "
WIDTH = 99


class Release:
    def __init__(self, version, folder=None):
        self.version = version
        self.folder = folder or FOLDER / version

    def access(self):
        """Its second database, which releases have from 0.2.0."""
        return Release(self.version, self.folder / "access")

    def unpack(self, name):
        return gzip.decompress((self.folder / f"{name}.gz").read_bytes())

    def pack(self, name, data):
        (self.folder / f"{name}.gz").write_bytes(gzip.compress(data, mtime=0))

    def answers(self):
        return json.loads(self.unpack("answers.json"))

    def kinds(self):
        return re.findall(r"(?m)^(\w+) keeps", (self.folder / "kinds.txt").read_text())

    def read_list(self, name):
        """The items of each subject, from lines like `subject: item, item`."""
        text = (self.folder / f"{name}.txt").read_text().replace(f"\n{INDENT}", " ")
        lines = (f"{line} ".partition(": ") for line in text.splitlines())
        return {
            subject: set(filter(None, items.strip().split(", "))) for subject, _, items in lines
        }

    def write_list(self, name, subjects):
        lines = []
        for subject, items in subjects.items():
            lines.append(f"{subject}:")
            for item in items:
                if len(lines[-1]) + len(item) >= WIDTH:
                    lines.append(INDENT[:-1])
                lines[-1] += f" {item},"
            lines[-1] = lines[-1].removesuffix(",")
        (self.folder / f"{name}.txt").write_text("\n".join([*lines, ""]))


def releases():
    found = [Release(folder.name) for folder in sorted(FOLDER.iterdir())]
    if not found:
        raise FileNotFoundError(f"no release is in {FOLDER}")
    return found


def missing(frozen, present):
    """What a list has lost. An item with no `=TYPE` was always null, and may have gained one."""
    lost = [subject for subject in frozen if subject not in present]
    for subject in frozen.keys() & present.keys():
        names = {item.partition("=")[0] for item in present[subject]}
        lost += [f"{subject}: {item}" for item in frozen[subject] - set(present[subject]) - names]
    return sorted(lost)

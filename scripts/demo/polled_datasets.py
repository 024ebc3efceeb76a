"""Prints a recorded answer of Ray Data's route as the events of a poll: polled_datasets.py FILE"""

import json
import sys
from pathlib import Path


def main(answer: Path) -> None:
    datasets = json.loads(answer.read_text())["datasets"]
    asked_ns = int(max(dataset["end_time"] for dataset in datasets) + 1) * 10**9
    for dataset in datasets:
        event = {"source_type": "RUNLEDGER_POLLED", "list": "datasets", "timestamp_ns": asked_ns}
        print(json.dumps(event | {"event_data": dataset}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

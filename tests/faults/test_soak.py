"""Under lasting load, with old clusters deleted, nothing that the server holds keeps growing."""

import os
import re
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from tests.e2e import events
from tests.faults import case
from tests.faults.case import amount

MIB = 1 << 20
WAL_LIMIT_MIB = 256

# How much each may be higher in the last third of the run than in the second.
SLACK = {"memory_mib": 12, "descriptors": 20, "threads": 0, "database_mib": 24}


class Soak(case.TestCase):
    def wal_mib(self):
        return Path(f"{self.database}-wal").stat().st_size / MIB

    def measure(self, server):
        process = Path(f"/proc/{server.process.pid}")
        anonymous_kib = re.search(r"RssAnon:\s*(\d+)", (process / "status").read_text())[1]
        return {
            "memory_mib": int(anonymous_kib) / 1024,
            "descriptors": len(os.listdir(process / "fd")),
            "threads": len(os.listdir(process / "task")),
            "database_mib": self.database.stat().st_size / MIB,
            "wal_mib": self.wal_mib(),
        }

    def test_memory_descriptors_and_files_stay_flat(self):
        server, samples, third = self.serve(), [], amount(8, 200)
        for _ in range(3 * third):
            with self.load(server, padding=8000) as load:
                load.await_writes(100)
            samples.append(self.measure(server))
            server.expect(200, "DELETE", f"/api/v1/clusters/{load.ledger.cluster}")
            self.ledgers[-1] = None

        print(f"\nthe medians of each third of {len(samples)} cycles:")
        for name in samples[0]:
            values = [sample[name] for sample in samples]
            medians = [median(values[start : start + third]) for start in (0, third, 2 * third)]
            print(f"  {name}:", ", ".join(f"{value:.0f}" for value in medians))
            if name in SLACK:
                self.assertLessEqual(medians[2] - medians[1], SLACK[name], f"{name}: {values}")
        self.assertLess(max(sample["wal_mib"] for sample in samples), WAL_LIMIT_MIB)

    def test_readers_that_always_overlap_do_not_make_the_wal_grow(self):
        server, is_over = self.serve(), threading.Event()

        def begin_reading():
            reader = sqlite3.connect(f"file:{self.database}?mode=ro", uri=True)
            reader.executescript("BEGIN; SELECT count(*) FROM sqlite_schema")
            return reader

        def read_hand_over_hand():
            """As slow queries do, but with no gap by chance, and at no cost."""
            reader = begin_reading()
            while not is_over.wait(0.05):
                reader, earlier = begin_reading(), reader
                earlier.close()
            reader.close()

        padding = self.random.randbytes(50_000).hex()
        batch = events.lines(events.actor(n, repr_name=padding) for n in range(100))
        with ThreadPoolExecutor(1) as pool:
            readers = pool.submit(read_hand_over_hand)
            try:
                for number in range(30):  # of 10 MB each
                    server.send_events(batch, f"cluster-{number}")
                    self.assertLess(self.wal_mib(), WAL_LIMIT_MIB, f"after {number} writes")
            finally:
                is_over.set()
        readers.result()

"""`import` of logs."""

import gzip
import os
import shutil

from tests.e2e import log_folder
from tests.e2e.events import CLUSTER
from tests.e2e.log_folder import HEADER, NODE, SECRET, TORCH, numbered, text_of, texts, worker
from tests.e2e.ray_folder import actors, append

OUT = worker(1)


class Recording(log_folder.TestCase):
    def test_every_application_log_is_kept_as_written_but_for_secrets(self):
        first = self.cli("import", TORCH).stderr
        self.assertRegex(
            first, r"\Aimported 2316 events from 53 files .*\nadded \d+ bytes to 124 l"
        )
        self.assertIn("added 0 bytes to 0 logs", self.cli("import", TORCH).stderr)
        server = self.serve()
        logs = {log["file"]: log for log in server.records("logs")}
        for file, log in logs.items():
            written, stored = (TORCH / "logs" / file).read_bytes(), text_of(server, log)
            self.assertEqual(log["size"], len(written), file)
            self.assertNotIn(SECRET, stored)
            for line, kept in zip(written.split(b"\n"), stored.split(b"\n"), strict=True):
                self.assertTrue(line == kept or SECRET in line or b"redacted" in kept, kept)

        rank = "23ca171cdfe3c2348e39f623339e108e571872b7acd4ba8d5d8d5c52"
        process = {"worker_id": rank, "job_id": "03000000", "pid": 1766}
        for file, fields in {
            f"worker-{rank}-03000000-1766.err": process | {"source": "worker", "stream": "stderr"},
            f"train/ray-train-app-worker-{rank}.log": process
            | {
                "source": "train_worker",
                "world_rank": 2,
                "actor_id": "66108ae30519379d1940bb4203000000",
                "start_time": "2026-12-27T11:22:37.054882292Z",
            },
            "job-driver-etl.log": {"source": "driver", "stream": None},
            "ray-data/ray-data.log": {"source": "data"},
        }.items():
            self.assertEqual({key: logs[file][key] for key in fields}, fields)

    def test_a_server_gets_the_same_and_the_option_chooses(self):
        server = self.serve("--db", "remote.db")
        for scope, count in (("none", 0), ("app", 124), ("all", 129)):
            said = self.cli("import", "--server", server.url, "--logs", scope, TORCH).stderr
            self.assertIn("imported 2316 events", said)
            self.assertEqual(len(server.records("logs")), count)
        self.cli("import", "--logs", "all", TORCH)
        self.assertEqual(texts(server), texts(self.serve()))
        refusal = self.cli("import", "--logs", "some", TORCH, status=2).stderr
        self.assertIn("--logs: expected app, all or none, not 'some'", refusal)


class Folders(log_folder.TestCase):
    def setUp(self):
        super().setUp()
        self.server = self.serve()

    def imported(self, *paths, status=0):
        self.said = self.cli(
            "import", "--server", self.server.url, *(paths or [self.ray]), status=status
        ).stderr
        return texts(self.server)

    def copy(self, name):
        """With other inodes and times."""
        return shutil.copytree(self.ray, self.folder / name, copy_function=shutil.copy)

    def test_a_file_that_has_grown_adds_the_rest_and_an_old_copy_nothing(self):
        self.append(OUT, HEADER + b"half a l")
        old = self.copy("old")
        self.assertEqual(self.imported(), {OUT: HEADER + b"half a l"})
        self.assertIn("found no files of events", self.said)
        self.append(OUT, b"ine\n" + numbered(1, 300_000))
        whole = {OUT: HEADER + b"half a line\n" + numbered(1, 300_000)}
        for folder in (self.copy("new"), old, self.ray, self.logs / OUT):
            self.assertEqual(self.imported(folder), whole)

    def test_rotated_and_gzipped_files_are_one_log(self):
        self.append(OUT + ".10.gz", numbered(1, 9))
        self.append(OUT + ".2", numbered(10, 19))
        self.append(OUT + ".2.gz", numbered(10, 19))
        self.append(OUT + ".1.gz", numbered(20, 29))
        self.append(OUT, numbered(30, 39))
        self.append("old/" + worker(2), HEADER)
        expected = {OUT: numbered(1, 39), worker(2): HEADER}
        self.assertEqual(self.imported(), expected)
        before = self.copy("before")

        for path in self.logs.glob(OUT + ".*"):
            path.unlink()
        self.append(OUT, numbered(40, 49)).rename(self.logs / (OUT + ".1"))
        self.append(OUT, numbered(50, 59))
        expected[OUT] = numbered(1, 59)
        for folder in (self.copy("after"), self.ray, before):
            self.assertEqual(self.imported(folder), expected)

    def test_an_archive_tells_the_nodes_apart(self):
        session = self.folder / "cluster-history/raycluster/team/prod" / CLUSTER
        other = "cd" * 28
        append(session / NODE / "logs" / OUT, numbered(20, 29))
        for time, part in ((900, numbered(1, 9)), (1000, numbered(10, 19))):
            append(session / NODE / "logs" / OUT.replace(".", f".rotated.{time}-77."), part)
        for node in (NODE, other):
            append(session / node / "logs/ray-data/ray-data.log", node.encode() + b"\n")
        self.name_node()
        self.append("ray-data/ray-data.log", NODE.encode() + b"\n")
        self.cli("import", "--server", self.server.url, "cluster-history", self.ray)
        self.assertCountEqual(
            [(log["node_id"], text_of(self.server, log)) for log in self.server.records("logs")],
            [(NODE, numbered(1, 29)), *((node, node.encode() + b"\n") for node in (NODE, other))],
        )
        self.assertEqual(self.server.record("clusters", CLUSTER)["name"], "prod")

    def test_links_that_lead_out_and_fifos_are_not_read(self):
        outside = self.write("session_other/logs/" + worker(2), b"private\n")
        self.write("elsewhere/ray-data.log", b"private\n")
        (self.logs / worker(2)).symlink_to(outside)
        (self.logs / "ray-data").symlink_to(self.folder / "elsewhere")
        (self.logs / "more").symlink_to(outside.parents[1])
        os.mkfifo(self.logs / worker(3))
        self.append(OUT, HEADER)
        self.assertEqual(self.imported(), {OUT: HEADER})

    def test_a_damaged_file_costs_only_the_rest_of_its_log(self):
        append(self.file, actors(1))
        append(self.logs / (OUT + ".gz"), gzip.compress(numbered(1, 50_000))[:-2000])
        self.append(worker(2), HEADER)
        found = self.imported(status=1)
        self.assertIn(f"{OUT}: the gzip data is cut off", self.said)
        self.assertEqual(found[worker(2)], HEADER)
        self.assertTrue(numbered(1, 50_000).startswith(found[OUT]))
        self.assertGreater(len(found[OUT]), 400_000)

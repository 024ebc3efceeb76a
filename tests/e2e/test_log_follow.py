"""Logs through `serve --follow` and `collect --follow`."""

import os
import random
import shutil
import signal

from tests.e2e import log_folder
from tests.e2e.events import CLUSTER
from tests.e2e.harness import wait_until
from tests.e2e.log_folder import HEADER, NODE, TORCH, numbered, text_of, texts, worker
from tests.e2e.ray_folder import actors, append

OUT = worker(1)


class Case(log_folder.TestCase):
    def follow(self, *options):
        return self.serve("--follow", self.ray, *options)

    def rotate(self, name):
        log_folder.rotate(self.logs / name)

    def truncate(self, name, data=b""):
        (self.logs / name).write_bytes(data)


class Follow(Case):
    def test_files_that_start_alike_are_logs_of_their_own(self):
        self.name_node()
        for number in (1, 2):
            self.append(worker(number), HEADER)
        server = self.serve("--follow", f"prod={self.ray}")
        self.await_text(server, OUT, HEADER)
        for number in (1, 2, 3):
            self.append(worker(number), b"rank %d\n" % number)
        self.await_text(server, worker(3), b"rank 3\n")
        self.await_text(server, worker(2), HEADER + b"rank 2\n")
        log = self.await_text(server, OUT, HEADER + b"rank 1\n")
        self.assertEqual((log["node_id"], log["job_id"], log["pid"]), (NODE, "01000000", 1001))
        wait_until(lambda: server.record("clusters", CLUSTER)["name"] == "prod", "its name")

    def test_an_unfinished_line_shows_and_is_continued(self):
        server = self.follow()
        self.append(OUT, b"loading \xff\0 10%")
        self.await_text(server, OUT, b"loading \xff\0 10%")
        self.append(OUT, b"\rloading 100%\ndone\n")
        log = self.await_text(server, OUT, b"loading \xff\0 10%\rloading 100%\ndone\n")
        self.assertEqual(log["line_count"], 2)

    def test_a_json_log_is_described_once_its_first_line_is_whole(self):
        name = f"train/ray-train-app-worker-{1:056x}.log"
        server = self.follow()
        self.append(name, b'{"message": "hi", "world_')
        self.assertIsNone(self.await_text(server, name, b'{"message": "hi", "world_')["world_rank"])
        line = self.append(name, b'rank": 3}\n').read_bytes()
        self.assertEqual(self.await_text(server, name, line)["world_rank"], 3)

    def test_what_happened_to_a_file_while_nobody_looked(self):
        same = b"tick\n" * 300

        def renamed_twice(name):
            for text in (b"a\n", b"b\n"):
                self.append(name, text)
                self.rotate(name)
            self.append(name, b"c\n")
            return b"a\nb\nc\n"

        def renamed_and_alike(name):
            self.rotate(name)
            self.append(name, same + same)
            return same + same

        def copied_and_truncated(name):
            shutil.copy(self.append(name, b"a\n"), self.logs / f"{name}.1")
            self.truncate(name, same + same)
            return b"a\n" + same + same

        def copied_only(name):
            shutil.copy(self.append(name, b"a\n"), self.logs / f"{name}.1")
            self.append(name, b"b\n")
            return b"a\nb\n"

        def compressed(name):
            self.append(f"{name}.1.gz", same + b"a\n")
            self.truncate(name, b"b\n")
            return b"a\nb\n"

        def truncated(name):
            self.truncate(name, b"tick\n")
            return b"tick\n"

        def regrown_past_its_size(name):
            self.truncate(name, same[:1200] + numbered(1, 500))
            return same[:1200] + numbered(1, 500)

        def moved_away(name):
            (self.logs / "old").mkdir()
            self.append(name, b"a\n").rename(self.logs / "old" / name)
            return b"a\n"

        changes = (renamed_twice, renamed_and_alike, copied_and_truncated, copied_only)
        changes += (compressed, truncated, regrown_past_its_size, moved_away)
        names = {change: f"job-driver-{change.__name__}.log" for change in changes}
        for name in names.values():
            self.append(name, same)
        server = self.follow()
        for name in names.values():
            self.await_text(server, name, same)
        server.stop()
        expected = {name: same + change(name) for change, name in names.items()}
        server = self.follow()
        for name, text in expected.items():
            self.await_text(server, name, text)
        server.stop()
        self.assertIn("added 0 bytes", self.cli("import", self.ray).stderr)

    def test_rotation_at_any_moment_loses_and_doubles_nothing(self):
        server, chance, step = self.follow(), random.Random(15), 0
        for _ in range(8):
            for _ in range(chance.randrange(1, 40)):
                text = numbered(step + 1, step := step + chance.randrange(1, 400))
                cut = chance.randrange(len(text))
                self.append(OUT, text[:cut])
                if chance.random() < 0.3:
                    self.rotate(OUT)
                self.append(OUT, text[cut:])
                server.records("logs")
            self.await_text(server, OUT, numbered(1, step))

    def test_a_flood_holds_up_neither_other_logs_nor_events(self):
        server = self.follow("--max-log", "4MiB")
        with (self.logs / OUT).open("wb") as flood:
            flood.truncate(1 << 40)
        wait_until(lambda: server.records("logs"), "the flood")
        append(self.file, actors(1))
        self.append(worker(2), numbered(1, 200_000))
        self.append(worker(3), HEADER)
        self.await_actors(server, [1])
        self.await_text(server, worker(3), HEADER)
        self.await_text(server, worker(2), numbered(1, 200_000))

        # What it was seen to hold is marked as dropped.
        self.truncate(OUT, b"after\n")
        wait_until(lambda: server.records("logs", file=OUT)[0]["size"] > 1 << 40, "the rest")
        (log,) = server.records("logs", file=OUT)
        self.assertEqual(log["size"], (1 << 40) + 6)
        self.assertRegex(
            text_of(server, log)[-80:], rb"\[runledger: \d+ bytes dropped\]\nafter\n\Z"
        )

    def test_links_and_fifos_are_not_read(self):
        private = self.write("elsewhere/ray-data-x.log", b"private\n")
        (self.logs / worker(2)).symlink_to(private)
        (self.logs / f"{OUT}.1").symlink_to(private)
        (self.logs / "ray-data").symlink_to(private.parent)
        os.mkfifo(self.logs / worker(3))
        os.mkfifo(self.logs / f"{OUT}.2")
        os.mkfifo(self.logs / "raylet.out")
        other = self.ray / "session_linked"
        append(other / "event_EXPORT_ACTOR.log", actors(1))
        (other / "logs").symlink_to(self.write(f"more/{worker(4)}", b"private\n").parent)
        self.append(OUT, HEADER)
        server = self.follow()
        self.await_text(server, OUT, HEADER)
        server.wait_for_log("session_linked: logs cannot be read: it is a link")
        self.assertEqual(texts(server), {OUT: HEADER})

    def test_a_name_that_each_node_has_waits_for_the_node(self):
        self.append("gcs_server.out", b"starting\n")
        self.append(OUT, HEADER)
        server = self.follow("--logs", "all")
        self.await_text(server, OUT, HEADER)
        self.assertEqual(texts(server), {OUT: HEADER})
        self.name_node()
        self.assertEqual(self.await_text(server, "gcs_server.out", b"starting\n")["node_id"], NODE)

    def test_none_keeps_only_events(self):
        self.append(OUT, HEADER)
        server = self.follow("--logs", "none")
        for number in (1, 2):
            append(self.file, actors(number))
            self.await_actors(server, range(1, number + 1))
        self.assertEqual(server.records("logs"), [])

    def test_the_logs_of_many_finished_sessions_are_all_read(self):
        for number in range(40):
            append(self.ray / f"session_{number}" / "logs" / OUT, HEADER)
        server = self.follow()
        wait_until(lambda: len(server.records("logs")) == 40, "every session")
        append(self.ray / "session_0" / "logs" / worker(2), HEADER)
        self.await_text(server, worker(2), HEADER)


class Collect(Case):
    def collect(self, server):
        return self.start("collect", "--server", server.url, "--follow", self.ray)

    def test_either_side_may_be_killed_and_the_last_words_arrive(self):
        server = self.serve()
        collector = self.collect(server)
        self.append(OUT, numbered(1, 10))
        self.await_text(server, OUT, numbered(1, 10))

        server.kill()
        self.append(OUT, numbered(11, 20))
        collector.wait_for_log("will go on trying")
        self.rotate(OUT)
        self.append(OUT, numbered(21, 30))
        server = self.serve("--listen", server.url.removeprefix("http://"))
        self.await_text(server, OUT, numbered(1, 30))

        collector.kill()
        self.append(OUT, numbered(31, 40))
        collector = self.collect(server)
        self.await_text(server, OUT, numbered(1, 40))
        collector.process.send_signal(signal.SIGTERM)
        self.append(OUT, b"Segmentation fault")
        self.assertEqual(collector.wait(), 0)
        self.assertEqual(texts(server), {OUT: numbered(1, 40) + b"Segmentation fault"})

    def test_an_import_afterwards_finds_all_of_a_recording_there(self):
        shutil.copytree(TORCH / "logs", self.ray / TORCH.name / "logs")
        self.write(f"ray/{TORCH.name}/logs/raylet.out", f"Node ID: {NODE}\n".encode())
        server = self.serve()
        collector = self.collect(server)
        wait_until(lambda: len(server.records("logs")) == 124, "every log")
        collector.kill()
        copy = shutil.copytree(self.ray, self.folder / "copy", copy_function=shutil.copy)
        self.assertIn("added 0 bytes", self.cli("import", "--server", server.url, copy).stderr)

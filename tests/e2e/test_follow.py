"""`serve --follow`."""

import gzip
import os
import resource

from tests.e2e import events, harness, ray_folder
from tests.e2e.events import CLUSTER
from tests.e2e.harness import recording, wait_until
from tests.e2e.ray_folder import ACTORS, actors, append

LATER = "session_2026-02-01_09-30-00_000000_8"


class Follow(ray_folder.TestCase):
    def follow(self, *options, target=None):
        return self.serve("--follow", target or self.ray, *options)

    def test_sessions_are_found_now_and_later(self):
        append(self.file, actors(1))
        server = self.follow()
        self.await_actors(server, [1])
        append(self.export_file(ACTORS, LATER), actors(1, 2))
        append(self.file, actors(3))
        self.await_actors(server, [1, 2], LATER)
        self.await_actors(server, [1, 3])

    def test_among_many_sessions_an_old_one_and_a_new_one_are_still_read(self):
        old = [f"session_2026-01-01_00-00-00_{number:06}_7" for number in range(40)]
        for session in old:
            append(self.export_file(ACTORS, session), actors(1))
        server = self.follow()
        wait_until(lambda: len(server.records("feeds")) == len(old), "every session")
        append(self.export_file(ACTORS, old[0]), actors(2))
        append(self.file, actors(3))
        self.await_actors(server, [1, 2], old[0])
        self.await_actors(server, [3])

    def test_a_folder_that_does_not_exist_yet_is_waited_for(self):
        server = self.follow()
        server.wait_for_log("No such file or directory; waiting for it")
        append(self.file, actors(1))
        self.await_actors(server, [1])
        self.assertEqual(server.log.count("waiting for it"), 1)

    def test_session_latest_is_the_session_it_leads_to(self):
        append(self.file, actors(1))
        append(self.export_file(ACTORS, LATER), actors(2))
        latest = self.ray / "session_latest"
        latest.symlink_to(CLUSTER)
        of_link, of_all = self.follow("--db", "link.db", target=latest), self.follow()
        self.await_actors(of_link, [1])
        self.assertEqual(len(of_link.records("clusters")), 1)
        latest.unlink()
        latest.symlink_to(LATER)
        for server in (of_link, of_all):
            self.await_actors(server, [1])
            self.await_actors(server, [2], LATER)
            self.assertEqual({item["id"] for item in server.records("clusters")}, {CLUSTER, LATER})

    def test_any_folder_from_above_the_session_to_its_files_will_do(self):
        append(self.file, actors(1))
        for number, folder in enumerate(self.file.parents[:5]):
            with self.subTest(folder.name):
                self.await_actors(self.follow("--db", f"{number}.db", target=folder), [1])

    def test_a_folder_that_is_named_like_a_session_may_hold_some(self):
        self.ray = self.folder / "session_logs"
        append(self.export_file(ACTORS), actors(1))
        server = self.follow()
        self.await_actors(server, [1])
        self.assertEqual([item["id"] for item in server.records("clusters")], [CLUSTER])

    def test_files_in_no_session_are_warned_of_and_not_read(self):
        append(self.ray / "export_events" / ACTORS, actors(1))
        server = self.follow()
        server.wait_for_log(r"export_events are not read: only a session_\* folder")
        self.assertEqual(server.records("actors"), [])

    def test_a_renamed_file_goes_on_from_its_bookmark(self):
        append(self.file, actors(1) + b"junk\n")
        server = self.follow()
        self.await_bookmarks(server, self.file)
        for number, name in ((2, f"{ACTORS}.1"), (4, "event_EXPORT_ACTOR.1.log")):
            with self.file.open("ab") as writer:
                rotated = self.file.rename(self.file.with_name(name))
                writer.write(actors(number))
            append(self.file, actors(number + 1))
            self.await_bookmarks(server, rotated, self.file)
        self.await_actors(server, range(1, 6))
        self.assertEqual(server.log.count(": line 2: "), 1)

    def test_rotated_files_are_read_oldest_first(self):
        """Within one second, only the order of the lines tells which status is the last."""
        append(self.export_file(f"{ACTORS}.10"), actors(1, state="ALIVE", pid=1))
        append(self.export_file(f"{ACTORS}.2"), actors(1, state="RESTARTING", pid=1))
        append(self.file, actors(1, state="ALIVE", pid=2))
        server = self.follow()
        self.await_bookmarks(server, *self.file.parent.iterdir())
        actor = server.record("actors", events.actor_id(1))
        self.assertEqual([m["status"] for m in actor["timeline"]], ["ALIVE", "RESTARTING", "ALIVE"])
        self.assertEqual(actor["pid"], 2)

    def test_a_truncated_file_starts_over_even_with_the_same_first_line(self):
        append(self.file, actors(1, 2, 3))
        server = self.follow()
        self.await_actors(server, [1, 2, 3])
        self.file.write_bytes(actors(1, 4))
        self.await_actors(server, range(1, 5))
        self.file.write_bytes(actors(1, 5, 6, 7))
        self.await_actors(server, range(1, 8))

    def test_other_contents_under_the_same_inode_and_size_are_read(self):
        append(self.file, actors(1, 2))
        server = self.follow()
        self.await_actors(server, [1, 2])
        server.stop()
        before = self.file.stat()
        self.file.write_bytes(actors(3, 2))
        os.utime(self.file, ns=(before.st_atime_ns, before.st_mtime_ns))
        after = self.file.stat()
        self.assertEqual((after.st_ino, after.st_size), (before.st_ino, before.st_size))
        self.await_actors(self.follow(), [1, 2, 3])

    def test_a_half_written_line_waits_for_its_end(self):
        line, first = actors(2), self.export_file("event_EXPORT_ACTOR.1.log")
        append(first, actors(3)[:40])
        append(self.file, actors(1) + line[:-2])
        server = self.follow()
        self.await_actors(server, [1])
        append(self.file, line[-2:])
        append(first, actors(3)[40:])
        self.await_actors(server, [1, 2, 3])
        self.assertEqual(server.records("unparsed"), [])

    def test_a_whole_event_does_not_wait_for_its_newline(self):
        append(self.file, actors(1).rstrip())
        server = self.follow()
        self.await_actors(server, [1])
        append(self.file, b"\n" + actors(2))
        self.await_bookmarks(server, self.file)
        self.await_actors(server, [1, 2])
        self.assertEqual([item["line_count"] for item in server.records("bookmarks")], [2])
        self.assertEqual(server.records("unparsed"), [])

    def test_a_line_past_the_limit_is_rejected_alone(self):
        long, too_long = actors(1, name="x" * (3 << 20)), actors(2, name="x" * (66 << 20))
        append(self.file, long + too_long + actors(3))
        server = self.follow()
        self.await_bookmarks(server, self.file)
        self.await_actors(server, [1, 3])
        (rejected,) = server.records("unparsed")
        self.assertIn("larger than the limit of 64 MiB", rejected["reason"])
        self.assertIn(f"{ACTORS}: line 2: ", server.log)

    def test_thousands_of_files_need_few_descriptors(self):
        count = 3000
        self.ray.mkdir()
        server = self.follow()
        server.records("tasks")
        limit = len(os.listdir(f"/proc/{server.process.pid}/fd")) + 100
        resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (limit, limit))
        for pid in range(count):
            task = {"task_id": events.base64_id(f"{pid:048x}")}
            task["state_updates"] = {"state_ts_ns": {"8": str(events.TIME * 10**9)}}
            line = events.lines([events.event("EXPORT_TASK", task)])
            append(self.export_file(f"event_EXPORT_TASK_{pid}.log"), line)
        wait_until(lambda: server.get("/api/v1/summary/tasks")["total"] == count, "every task")
        self.assertNotIn("cannot", server.log)

        server.kill()
        append(self.file, actors(1))
        server = self.follow()
        self.await_actors(server, [1])
        self.assertEqual(len(server.records("bookmarks")), count + 1)

    def test_a_killed_server_reads_what_it_missed_and_nothing_twice(self):
        append(self.file, actors(1) + b"junk\n")
        server = self.follow()
        self.await_bookmarks(server, self.file)
        self.assertIn(": line 2: ", server.log)
        server.kill()

        append(self.file, actors(2))
        self.file.rename(self.file.with_name(f"{ACTORS}.1"))
        append(self.file, actors(3, 4) + b"more junk\n")
        server = self.follow()
        self.await_actors(server, [1, 2, 3, 4])
        self.assertIn(f"{ACTORS}: line 3: ", server.log)
        self.assertNotIn(": line 2: ", server.log)

    def test_a_kill_in_the_middle_of_a_backlog_loses_nothing(self):
        count = 12000
        append(self.file, actors(*range(count), name="x" * 1000))
        server = self.follow()
        wait_until(lambda: server.records("bookmarks"), "the first commit")
        server.kill()

        server = self.serve()
        (bookmark,) = server.records("bookmarks")
        stored = server.get("/api/v1/summary/actors")["total"]
        self.assertLessEqual(bookmark["line_count"], stored)
        server.stop()

        server = self.follow()
        self.await_bookmarks(server, self.file)
        self.assertEqual(server.get("/api/v1/summary/actors")["total"], count)

    def test_the_cluster_has_its_name_and_shows_the_feed(self):
        append(self.file, actors(1) + events.lines([events.event("EXPORT_NEW", {})]))
        server = self.follow(target=f"prod={self.ray}")
        wait_until(lambda: server.records("feeds"), "the feed")
        cluster = server.record("clusters", "prod")
        (feed,) = cluster["feeds"]
        self.assertEqual((cluster["id"], cluster["missing"]), (CLUSTER, []))
        self.assertEqual([g["key"] for g in cluster["unparsed"]["groups"]], ["EXPORT_NEW"])
        self.assertEqual(
            [feed[key] for key in ("id", "type", "status", "collector", "brings_tasks")],
            [f"follow {self.ray}", "FOLLOW", "ACTIVE", None, False],
        )
        self.assertGreater(feed["last_heard_time"], cluster["last_event_time"])
        self.assertEqual(harness.nanoseconds(cluster["last_event_time"]), events.TIME * 10**9)

    def test_what_cannot_be_read_is_missing_until_it_can(self):
        append(self.file, actors(1))
        loop = self.ray / CLUSTER / "export_events"
        loop.symlink_to(loop.name)
        server = self.follow()
        self.await_actors(server, [1])
        (missing,) = wait_until(lambda: server.record("clusters", CLUSTER)["missing"], "a gap")
        self.assertIn("export_events cannot be read", missing)
        (feed,) = server.records("feeds")
        self.assertEqual((feed["status"], feed["error"]), ("FAILING", missing))
        loop.unlink()
        wait_until(lambda: not server.record("clusters", CLUSTER)["missing"], "the gap to close")
        self.assertEqual(server.log.count("cannot be read"), 1)

    def test_followed_recordings_equal_imported_ones(self):
        sessions = [recording(name) for name in ("core", "core-2.39", "edge", "train-v2")]
        self.cli("import", "--db", "imported.db", *sessions)
        expected = self.state_of("imported.db")
        server = self.follow("--grace", "0", "--lost-after", "200ms")  # the head of edge dies
        for session in sessions:
            for file in session.glob("event_*"):
                data = file.read_bytes()
                data = gzip.decompress(data) if file.suffix == ".gz" else data
                append(self.export_file(file.name.removesuffix(".gz"), session.name), data)
        self.await_bookmarks(server, *self.ray.rglob("event_EXPORT_*"))
        wait_until(lambda: server.state() == expected, "the same records")
        wait_until(lambda: len(server.records("feeds", brings_tasks="true")) == 4, "the feeds")
        stored = b"".join(file.read_bytes() for file in self.folder.glob("runledger*"))
        self.assertFalse(b"not-a-real-secret" in stored)

    def test_a_name_needs_a_folder_and_a_folder_a_whole_name(self):
        for target, message in (("prod=", "expected [NAME=]DIR"), ("=ray", "NAME: expected")):
            self.assertIn(message, self.cli("serve", "--follow", target, status=2).stderr)

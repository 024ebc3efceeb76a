"""`runledger import`."""

import bz2
import codecs
import contextlib
import gzip
import json
import lzma
import os
import pty
import shutil
import socket
import sqlite3
import subprocess

from tests.e2e import events, harness
from tests.e2e.events import CLUSTER, lines
from tests.e2e.harness import recording

ACTOR_FILE = f"{CLUSTER}/logs/export_events/event_EXPORT_ACTOR.log"
THREE_ACTORS = lines(events.actor(number) for number in (1, 2, 3))


class Sources(harness.TestCase):
    def clusters(self):
        return [cluster["id"] for cluster in self.serve().records("clusters")]

    def test_a_file_belongs_to_the_session_folder_above_it(self):
        result = self.cli("import", self.write(ACTOR_FILE, THREE_ACTORS))
        self.assertRegex(
            result.stderr, r"\Aimported 3 events from 1 file into 1 cluster in .* s; 0 rejected\n\Z"
        )
        self.assertEqual(result.stdout, b"")
        self.assertEqual(self.clusters(), [CLUSTER])

    def test_a_folder_is_searched_and_what_is_not_events_is_skipped(self):
        self.write(f"ray/{ACTOR_FILE}", THREE_ACTORS)
        self.write(f"ray/{CLUSTER}/logs/export_events/event_EXPORT_NODE.log", b"")
        self.write(f"ray/{CLUSTER}/logs/raylet.out", b"[2026-01-31 09:30:00 I 7] started\n")
        self.write(f"ray/{CLUSTER}/logs/events/event_GCS.log", b'{"source_type": "GCS"}\n')
        self.write("ray/session_2/saved.jsonl", lines([events.event("EXPORT_NEWS", {})]))
        os.mkfifo(self.folder / "ray" / "pipe")
        (self.folder / "ray" / "loop").symlink_to(".")
        (self.folder / "ray" / "dangling").symlink_to("gone")
        self.assertRegex(
            self.cli("import", "ray/").stderr,
            "4 events from 3 files .* 0 rejected; 1 of other types kept as unparsed; "
            "3 other files skipped",
        )

    def test_events_are_found_by_content_however_their_file_starts(self):
        def sorted_keys(padding):
            event = events.actor(1, call_site="x" * padding) | {"a_note": "x" * padding}
            return json.dumps(event, sort_keys=True).encode() + b"\n"

        starts = {
            "large": sorted_keys(100_000),
            "blank": b"\n" * 100_000,
            "cut": b'ss_name": "Counter"}}\n',
            "foreign": b'{"exported_by": "a script"}\n' * 50,
        }
        for name, start in starts.items():
            self.write(f"{name}/session_1/saved", gzip.compress(start + THREE_ACTORS))
            status = 1 if name in ("cut", "foreign") else 0
            self.assertRegex(self.cli("import", name, status=status).stderr, "[34] events from 1 f")

    def test_protobuf_is_found_although_its_first_event_is_large(self):
        run = events.run("r", status_detail="x" * 2_200_000)
        self.cli("import", "--cluster", "c", "-", stdin=lines([run]))
        self.write("saved/runs", self.cli("export", "--kind=runs", "--format=protobuf").stdout)
        self.assertIn("1 event from 1 file", self.cli("import", "--db=copy.db", "saved").stderr)

    def test_a_skipped_file_that_may_hold_events_is_named(self):
        self.write(ACTOR_FILE, THREE_ACTORS)
        self.write(f"{CLUSTER}/old.jsonl.xz", lzma.compress(THREE_ACTORS))
        self.write(f"{CLUSTER}/driver.log", b"a line of a log\n" * 9 + THREE_ACTORS)
        warnings = self.cli("import", CLUSTER).stderr
        self.assertIn("old.jsonl.xz: skipped, since it is a xz file", warnings)
        self.assertIn("driver.log: skipped, since most of it is not events", warnings)

    def test_an_id_that_hides_a_name_is_pointed_out(self):
        self.write("loose.log", THREE_ACTORS)
        server = self.serve("--db", "served.db")
        for target in (["--db", "own.db"], ["--server", server.url]):
            for harmless in (["--cluster=a", "--name=prod"], ["--cluster=b", "--name=b"]):
                self.assertNotIn(
                    "--name", self.cli("import", *target, *harmless, "loose.log").stderr
                )
            result = self.cli("import", *target, "--cluster=prod", "loose.log")
            self.assertRegex(result.stderr, "hides the clusters that have that name.*--name prod")

    def test_a_name_in_place_of_a_session_is_pointed_out(self):
        result = self.cli("import", "--cluster", "prod", self.write(ACTOR_FILE, THREE_ACTORS))
        self.assertRegex(result.stderr, "in place of its session's.*--name prod")

    def test_session_latest_stands_for_the_session_it_links_to(self):
        self.write(f"ray/{ACTOR_FILE}", THREE_ACTORS)
        (self.folder / "ray" / "session_latest").symlink_to(CLUSTER)
        for path in ("ray/session_latest", "ray"):
            self.assertIn("3 events from 1 file", self.cli("import", path).stderr)
        self.assertEqual(self.clusters(), [CLUSTER])

    def test_rotated_files_are_read_oldest_first(self):
        """The events share a second, so only their order tells which came last."""
        styles = {
            "python": (".log.10.gz", ".log.2", ".log.1", ".log"),
            "kuberay": (".rotated.9-7.log", ".rotated.10-3.log", ".rotated.11-5.log", ".log"),
            "cpp": (".10.log.gz", ".2.log", ".1.log", ".log"),
        }
        statuses = ["SCHEDULING", "RUNNING", "RESTARTING", "RESIZING"]
        for style, suffixes in styles.items():
            for suffix, status in zip(suffixes, statuses, strict=True):
                data = lines([events.run(style, status) | {"event_id": status}])
                packed = gzip.compress(data) if suffix.endswith(".gz") else data
                self.write(f"session_{style}/event_EXPORT_TRAIN_STATE{suffix}", packed)
        self.cli("import", ".")
        server = self.serve()
        for style in styles:
            timeline = server.record("runs", style)["timeline"]
            self.assertEqual([step["status"] for step in timeline], statuses)

    def test_stdin_may_be_compressed(self):
        self.cli("import", "--cluster", "piped", "-", stdin=gzip.compress(THREE_ACTORS))
        self.assertEqual(len(self.serve().records("actors", cluster="piped")), 3)

    def test_a_cluster_is_never_guessed(self):
        self.write("loose.log", THREE_ACTORS)
        self.write("session_latest/copied.log", THREE_ACTORS)
        for path in ("loose.log", "session_latest", "-"):
            result = self.cli("import", path, stdin=THREE_ACTORS, status=1)
            self.assertIn("--cluster", result.stderr)
        self.assertEqual(self.clusters(), [])

    def test_the_cluster_option_overrides_the_folder(self):
        self.cli("import", "--cluster", "chosen", self.write(ACTOR_FILE, THREE_ACTORS))
        self.assertEqual(self.clusters(), ["chosen"])

    def test_a_name_is_shared_by_its_clusters(self):
        self.cli("import", "--name", "prod", recording("core"), recording("core-2.39"))
        self.cli("import", recording("edge"))
        server = self.serve()
        self.assertEqual(len(server.records("nodes", cluster="prod")), 4)
        self.assertEqual(server.record("clusters", "prod")["id"], recording("core").name)

    def test_ended_closes_what_was_open(self):
        self.cli("import", "--ended", recording("train-v2"))
        server = self.serve()
        self.assertEqual([key for key, item in server.state().items() if not item["end_time"]], [])
        (run,) = server.records("runs", name="mixtral-running")
        self.assertEqual((run["status"], run["inferred"]["reason"]), ("ABORTED", "cluster_ended"))

    def test_importing_again_changes_nothing(self):
        self.cli("import", harness.FIXTURES / "recordings")
        before = self.state_of("runledger.db")
        self.cli("import", harness.FIXTURES / "recordings")
        self.assert_same_state(self.state_of("runledger.db"), before)

    def test_chosen_variables_are_not_redacted(self):
        env = json.dumps({"env_vars": {"STAGE": "prod", "NCCL_DEBUG": "INFO", "TOKEN": "x"}})
        self.write(ACTOR_FILE, lines([events.actor(1, serialized_runtime_env=env)]))
        self.cli("import", "--keep-env", "NCCL_*", "--keep-env=STAGE", CLUSTER)
        (actor,) = self.serve().records("actors")
        self.assertEqual(
            json.loads(actor["serialized_runtime_env"])["env_vars"],
            {"STAGE": "prod", "NCCL_DEBUG": "INFO", "TOKEN": "[redacted]"},
        )

    def test_a_terminal_shows_progress_and_then_the_count(self):
        terminal, its_other_end = pty.openpty()
        self.addCleanup(os.close, terminal)
        with subprocess.Popen(
            [harness.binary(), "import", recording("edge")],
            cwd=self.folder,
            env=harness.environment(),
            stderr=its_other_end,
        ) as process:
            os.close(its_other_end)
            shown = b""
            with contextlib.suppress(OSError):  # how a closed terminal ends
                while chunk := os.read(terminal, 4096):
                    shown += chunk
        self.assertEqual(process.returncode, 0, shown)
        self.assertRegex(shown, rb"\A(\[[#.]+\] +\d+% +\d+ events\x1b\[K\r)+\x1b\[Kimported \d+ ")


def as_saved_by_other_tools(clean):
    """The same events, in each form that must read alike."""
    text = clean.decode()
    parsed = [json.loads(line) for line in clean.splitlines()]
    pretty = "".join(json.dumps(item, indent=2, ensure_ascii=False) + "\n" for item in parsed)
    half = len(clean) // 2
    return {
        "bom": codecs.BOM_UTF8 + clean,
        "crlf": clean.replace(b"\n", b"\r\n"),
        "blank-lines": b"\n \n" + clean.replace(b"\n", b"\n\n\t\n"),
        "no-final-newline": clean.rstrip(),
        "pretty": pretty.encode(),
        "pretty-crlf": pretty.replace("\n", "\r\n").encode(),
        "array": json.dumps(parsed).encode(),
        "pretty-array": json.dumps(parsed, indent="\t").encode(),
        "unindented-array": json.dumps(parsed, indent=0).encode(),
        "utf-16-le": codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
        "utf-16-be": codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
        "gzip": gzip.compress(clean),
        "gzip-joined": gzip.compress(clean[:half]) + gzip.compress(clean[half:]),
    }


class Forms(harness.TestCase):
    def check_forms(self, *destination):
        clean = (recording("edge") / "event_EXPORT_ACTOR.log").read_bytes()
        forms = as_saved_by_other_tools(clean)
        for name, data in (forms | {"clean": clean}).items():
            self.write(f"in/session_{name}/saved", data)
        self.cli("import", *destination, "in")

        def actors(name):
            exported = self.cli("export", "--history", "--kind=actors", f"--cluster=session_{name}")
            return [item["event_data"] for item in harness.json_lines(exported.stdout)]

        expected = actors("clean")
        self.assertIn('line\nbreak "q" \\ 🔥', [actor["name"] for actor in expected])
        for name in forms:
            with self.subTest(name):
                self.assertEqual(actors(name), expected)

    def test_every_form_reads_like_the_clean_file(self):
        self.check_forms()

    def test_every_form_reads_alike_through_a_server(self):
        self.check_forms("--server", self.serve().url)


class Faults(harness.TestCase):
    """Each fault is tried on a database and through a server."""

    def import_with_faults(self, *paths, actors):
        server = self.serve("--db", "served.db")
        logs = [
            self.cli("import", *destination, *paths, status=1).stderr
            for destination in (("--db", "direct.db"), ("--server", server.url))
        ]
        for each in (server, self.serve("--db", "direct.db")):
            stored = sorted(actor["id"] for actor in each.records("actors"))
            self.assertEqual(stored, [events.actor_id(number) for number in actors])
        return logs

    def test_a_cut_off_last_line_is_reported_with_its_number(self):
        self.write(ACTOR_FILE, THREE_ACTORS[:-20])
        for log in self.import_with_faults(CLUSTER, actors=(1, 2)):
            self.assertRegex(log, f"{ACTOR_FILE}: line 3: .*cut off")
            self.assertRegex(log, "imported 2 events .* 1 rejected")

    def test_bad_lines_cost_only_themselves(self):
        good = [lines([events.actor(number)]) for number in range(5)]
        bad = [
            good[0].replace(b'"Counter"', b"NaN"),
            b"Traceback (most recent call last):\n",
            good[0][:90] + b"\n",
            lines([events.actor(9, name="x" * (64 << 20))]),
            b"[2026-01-31 09:30:00,000 I 7 7] event.cc:502: a log line\n",
        ]
        self.write(ACTOR_FILE, b"".join(a + b for a, b in zip(bad, good, strict=True)))
        for log in self.import_with_faults(CLUSTER, actors=range(5)):
            for number in (1, 3, 5, 7, 9):
                self.assertIn(f"{ACTOR_FILE}: line {number}: ", log)
            self.assertRegex(log, "imported 5 events .* 5 rejected")

    def test_a_cut_off_archive_gives_what_it_has(self):
        self.write(f"{ACTOR_FILE}.gz", gzip.compress(THREE_ACTORS)[:-4])
        for log in self.import_with_faults(CLUSTER, actors=(1, 2, 3)):
            self.assertIn(f"{ACTOR_FILE}.gz: the gzip data is cut off", log)

    def test_what_must_be_unpacked_first_is_refused_by_name(self):
        self.write(ACTOR_FILE, THREE_ACTORS)
        files = {
            "tar": shutil.make_archive(self.folder / "a", "gztar", self.folder, CLUSTER),
            "zip": shutil.make_archive(self.folder / "b", "zip", self.folder, CLUSTER),
            "xz": self.write("c.xz", lzma.compress(THREE_ACTORS)),
            "bzip2": self.write("d.bz2", bz2.compress(THREE_ACTORS)),
            "zstd": self.write("empty.zst", bytes.fromhex("28b52ffd240001000099e9d851")),
        }
        for log in self.import_with_faults("--cluster=c", *files.values(), actors=()):
            for name, file in files.items():
                self.assertIn(f"{file}: it is a {name} file: unpack it first", log)

    def test_a_missing_path_does_not_stop_the_others(self):
        self.write(ACTOR_FILE, THREE_ACTORS)
        for log in self.import_with_faults("absent", CLUSTER, actors=(1, 2, 3)):
            self.assertIn("absent: No such file", log)

    def test_a_file_without_a_cluster_does_not_stop_the_others(self):
        self.write(ACTOR_FILE, THREE_ACTORS)
        self.write("loose.log", lines([events.actor(4)]))
        for log in self.import_with_faults("loose.log", CLUSTER, actors=(1, 2, 3)):
            self.assertRegex(log, "loose.log: .*--cluster")

    def test_an_empty_folder_says_how_to_make_ray_write_events(self):
        self.assertIn("RAY_enable_export_api_write", self.cli("import", ".", status=1).stderr)
        self.assertEqual(list(self.folder.iterdir()), [])


class Destinations(harness.TestCase):
    def test_a_server_stores_what_a_database_does(self):
        arguments = ("--name", "prod", "--ended", recording("train-v1"), recording("core"))
        direct = self.cli("import", "--db", "direct.db", *arguments)
        expected = self.state_of("direct.db")
        server = self.serve("--grace", "0")
        served = self.cli("import", "--server", server.url, *arguments)
        self.assertEqual(served.stderr.split(" in ")[0], direct.stderr.split(" in ")[0])
        with contextlib.suppress(AssertionError):  # the next line says what differs
            harness.wait_until(lambda: server.state() == expected, "the server's inference")
        self.assert_same_state(server.state(), expected)

    @harness.sqlite_only
    def test_a_second_writer_is_refused_and_told_to_use_the_server(self):
        server = self.serve()
        (self.folder / "link.db").symlink_to("runledger.db")
        for command in (
            ("import", recording("edge")),
            ("import", "--db", "link.db", recording("edge")),
            ("serve", "--listen", "127.0.0.1:0"),
        ):
            self.assertIn("--server", self.cli(*command, status=1).stderr)
        self.assertEqual(server.records("clusters"), [])

    def test_a_server_that_is_down_is_named(self):
        with socket.socket() as not_listening:
            not_listening.bind(("127.0.0.1", 0))
            url = f"http://127.0.0.1:{not_listening.getsockname()[1]}"
            result = self.cli("import", "--server", url, recording("edge"), status=1)
        self.assertIn(url, result.stderr)

    @harness.sqlite_only
    def test_a_file_that_is_not_our_database_is_left_untouched(self):
        self.cli("import", "--db", "newer.db", recording("edge"))
        for name, sql in (
            ("newer.db", "PRAGMA user_version = 999"),
            ("other.db", "CREATE TABLE t(x)"),
        ):
            with contextlib.closing(sqlite3.connect(self.folder / name)) as database:
                database.execute(sql)
        self.write("text.db", THREE_ACTORS)
        for name, why in (("newer.db", "newer"), ("other.db", "another"), ("text.db", "SQLite")):
            before = (self.folder / name).read_bytes()
            result = self.cli("import", "--db", name, recording("core"), status=1)
            self.assertRegex(result.stderr, f"database {name}: .*{why}")
            self.assertTrue((self.folder / name).read_bytes() == before, name)


class TuneSnapshots(harness.TestCase):
    def write_snapshot(self, day, *trials):
        pairs = [[json.dumps(trial), json.dumps(run)] for trial, run in trials]
        name = f"{CLUSTER}/sweep/experiment_state-2026-01-{day}_09-30-00.json"
        return self.write(name, json.dumps({"trial_data": pairs}).encode())

    def test_a_recorded_experiment_gives_its_trials(self):
        shutil.copytree(recording("train-v1") / "lr-sweep", self.folder / "results" / "lr-sweep")
        self.cli("import", "--cluster", "c", "results")
        server = self.serve()
        self.assertEqual(
            [
                (trial["id"], trial["status"], trial["config"], trial["num_failures"])
                for trial in server.records("trials", experiment="lr-sweep", sort="id")
            ],
            [
                ("e197b_00000", "TERMINATED", {"x": 1}, 0),
                ("e197b_00001", "ERROR", {"x": 2}, 1),
                ("e197b_00002", "TERMINATED", {"x": 3}, 0),
            ],
        )
        summary = server.get("/api/v1/summary/trials", experiment="lr-sweep")
        self.assertEqual(summary["by_status"], {"TERMINATED": 2, "ERROR": 1})

    def test_the_newest_snapshot_wins_in_either_order(self):
        old = self.write_snapshot(10, ({"trial_id": "t", "status": "ERROR"}, {}))
        new = self.write_snapshot(11, ({"trial_id": "t", "status": "RUNNING"}, {}))
        for database, files in (("a.db", (old, new)), ("b.db", (new, old))):
            for file in files:
                self.cli("import", "--db", database, file)
            trial = self.serve("--db", database).record("trials", "t")
            self.assertEqual((trial["status"], trial["resume_status"]), ("RUNNING", "PENDING"))

    def test_a_diverged_trial_is_read_and_its_pickles_stay_hex(self):
        config = {"fn": {"_type": "CLOUDPICKLE_FALLBACK", "value": "80054e2e"}}
        result = {"loss": float("nan"), "best": float("-inf"), "step": 3}
        trial = {"trial_id": "t", "status": "PAUSED", "config": config}
        self.cli("import", self.write_snapshot(10, (trial, {"last_result": result})))
        stored = self.serve().record("trials", "t")
        self.assertEqual(stored["config"], config)
        self.assertEqual(stored["last_result"], {"loss": "NaN", "best": "-Infinity", "step": 3})

    def test_a_bad_trial_costs_only_itself(self):
        good = {"trial_id": "t", "status": "PENDING"}
        result = self.cli("import", self.write_snapshot(10, ({}, {}), (good, {})), status=1)
        self.assertRegex(result.stderr, r"trial_data\[0\]: .*trial_id")
        self.assertEqual([trial["id"] for trial in self.serve().records("trials")], ["t"])

    def test_a_cut_off_snapshot_is_reported(self):
        file = self.write_snapshot(10, ({"trial_id": "t", "status": "PENDING"}, {}))
        file.write_bytes(file.read_bytes()[:-10])
        self.assertIn(f"{file}: ", self.cli("import", file, status=1).stderr)

"""`runledger run`, around real commands and against a real server."""

import os
import pty
import signal
import socket
import subprocess
import sys
from pathlib import Path

from tests.e2e import harness
from tests.e2e.harness import DEADLINE_S, wait_until

TRACEBACK = 'Traceback (most recent call last):\n  File "train.py", line 1, in <module>\n    go()\n'


def python(script):
    return ["--", sys.executable, "-c", script]


def shell(script):
    return ["--", "sh", "-c", script]


def has_gone(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except (FileNotFoundError, ProcessLookupError):
        return True


class Case(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.server = self.serve()

    def begin(self, *arguments, env=None, **how):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = self.enterContext(
            subprocess.Popen(
                [harness.binary(), "run", "--server", self.server.url, *arguments],
                cwd=self.folder,
                env=harness.environment(env),
                bufsize=0,
                **pipes | how,
            )
        )
        self.addCleanup(process.kill)
        return process

    def end(self, process, status=0, stdin=None):
        stdout, stderr = process.communicate(stdin, timeout=DEADLINE_S)
        self.assertEqual(process.returncode, status, stderr)
        self.assertNotRegex(stderr.decode(errors="replace"), harness.SANITIZER_REPORT)
        return stdout, stderr

    def record(self, *arguments, status=0):
        """Runs it to its end, and gives the run."""
        before = {run["id"] for run in self.server.records("runs")}
        self.end(self.begin(*arguments), status)
        (run,) = (run for run in self.server.records("runs") if run["id"] not in before)
        return self.server.record("runs", run["id"])

    def logs(self):
        return {
            (log["world_rank"], log["stream"]): self.server.expect(
                200, "GET", f"/api/v1/logs/{log['id']}/text"
            ).body
            for log in self.server.records("logs")
        }

    def await_stdout(self, text):
        wait_until(lambda: self.logs().get((None, "stdout")) == text, f"{text} in the log")


class Passing(Case):
    def test_the_run_is_named_and_labelled_and_known_to_the_command(self):
        script = "echo $RUNLEDGER_RUN_ID $RUNLEDGER_ATTEMPT_ID $RUNLEDGER_SERVER"
        stdout, _ = self.end(self.begin("--name", 'a "b"', "--label", "k=v=w", *shell(script)))
        (run,), (attempt,) = self.server.records("runs"), self.server.records("attempts")
        self.assertEqual(stdout.decode().split(), [run["id"], attempt["id"], self.server.url])
        self.assertEqual((run["name"], run["labels"]), ('a "b"', {"k": "v=w"}))
        self.assertEqual((run["status"], attempt["status"]), ("FINISHED", "FINISHED"))

    def test_any_bytes_pass_unchanged(self):
        data = bytes(range(256)) * 2000 + b"\n[rank1]: PASSWORD=abc\n[ran"
        self.assertEqual(self.end(self.begin("--", "cat"), stdin=data), (data, b""))
        self.assertEqual(self.end(self.begin(*shell("cat >&2")), stdin=data), (b"", data))

    def test_options_after_the_program_are_its_own(self):
        self.assertEqual(self.end(self.begin("echo", "--name", "x"))[0], b"--name x\n")
        self.assertEqual(self.server.records("runs")[0]["name"], "echo")

    def test_a_reader_that_goes_away_breaks_the_commands_pipe(self):
        process = self.begin("--", "yes")
        process.stdout.close()
        self.assertEqual(process.wait(DEADLINE_S), 128 + signal.SIGPIPE)

    def test_a_daemon_that_keeps_the_pipes_is_not_waited_for(self):
        pid = int(self.end(self.begin(*shell("sleep 100 & echo $!")))[0])
        self.addCleanup(os.kill, pid, signal.SIGKILL)
        self.assertFalse(has_gone(pid))
        self.assertEqual(self.server.records("runs")[0]["status"], "FINISHED")

    def test_a_signal_reaches_the_command_while_nobody_reads_its_output(self):
        process = self.begin("--", "yes")
        process.stdout.read(1)
        wait_until(lambda: self.server.records("runs"), "the run")
        process.terminate()
        self.assertEqual(process.wait(DEADLINE_S), 128 + signal.SIGTERM)

    def test_a_terminals_interrupt_comes_once(self):
        script = """
import signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGUSR1])
print(input())
for _ in range(2):
    received = signal.sigwaitinfo([signal.SIGINT, signal.SIGUSR1])
    print(signal.Signals(received.si_signo).name, received.si_pid > 0)
"""
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)

        def take_terminal():
            os.close(os.open(os.ttyname(theirs), os.O_RDWR))

        process = self.begin(
            *python(script), stdin=theirs, start_new_session=True, preexec_fn=take_terminal
        )
        os.write(ours, b"typed\n")
        self.assertEqual(process.stdout.readline(), b"typed\n")
        os.write(ours, b"\x03")
        self.assertEqual(process.stdout.readline(), b"SIGINT False\n")
        process.send_signal(signal.SIGUSR1)
        self.assertEqual(self.end(process)[0], b"SIGUSR1 True\n")

    def test_wrong_usage_runs_nothing(self):
        for arguments, message in (
            ([], "needs a command"),
            (["--label", "x", "touch", "ran"], "expected KEY=VALUE"),
            (["--lease", "0", "touch", "ran"], "1s or more"),
        ):
            self.assertIn(message, self.end(self.begin(*arguments), 2)[1].decode())
        self.assertFalse((self.folder / "ran").exists())


class Endings(Case):
    def assert_failure(self, run, status, cause, message, rank=None):
        failure = run["failure"]
        self.assertEqual(
            (run["status"], failure["cause"], failure["message"], failure["rank"]),
            (status, cause, message, rank),
        )

    def test_an_exit_status(self):
        run = self.record(*shell("echo no data >&2; exit 3"), status=3)
        self.assert_failure(run, "ERRORED", "unknown", "The command exited with status 3.")
        self.assertIn("no data", run["status_detail"])

    def test_a_command_that_cannot_be_run(self):
        self.write("plain", b"")
        self.assertIn("No such file", self.record("./none", status=127)["status_detail"])
        self.assertIn("Permission denied", self.record("./plain", status=126)["status_detail"])

    def test_an_exception_after_much_output_without_its_secret(self):
        script = "import sys; sys.stderr.write('x\\n' * 99999); raise ValueError('s3://a:bcd@e')"
        run = self.record(*python(script), status=1)
        self.assert_failure(run, "ERRORED", "user_error", "ValueError: s3://a:[redacted]@e")
        self.assertNotIn("bcd", run["status_detail"])

    def test_a_ranks_exception_counts_for_more_than_its_peers_or_the_launchers(self):
        errors = {
            "[rank0]: ": "RuntimeError: Connection closed by peer",
            "[rank2]: ": "ValueError: bad batch",
            "": "torch.distributed.elastic.multiprocessing.errors.ChildFailedError: ",
        }
        lines = (
            f"{prefix}{line}\n"
            for prefix, error in errors.items()
            for line in (TRACEBACK + error).splitlines()
        )
        self.write("errors", "".join(lines).encode())
        run = self.record(*shell("cat errors >&2; exit 1"), status=1)
        self.assert_failure(run, "ERRORED", "user_error", "ValueError: bad batch", rank=2)

    def test_a_crash(self):
        run = self.record(*shell("echo ValueError: survived >&2; kill -KILL $$"), status=137)
        self.assert_failure(run, "ERRORED", "worker_crashed", "The command was killed by SIGKILL.")

    def test_a_stop_that_the_command_handles(self):
        script = "import signal as s; t = [s.SIGTERM]; s.pthread_sigmask(s.SIG_BLOCK, t); print()"
        process = self.begin(*python(script + "; s.sigwait(t); exit(7)"))
        process.stdout.read(1)
        process.terminate()
        self.assertEqual(process.wait(DEADLINE_S), 7)
        (run,) = self.server.records("runs")
        self.assert_failure(run, "ABORTED", "interrupted", "The command was stopped by SIGTERM.")

    def test_heartbeats_last_until_it_is_killed_and_the_command_with_it(self):
        self.server.stop()
        self.server = self.serve("--grace", "0")
        process = self.begin("--lease", "1s", *shell("echo $$; exec cat"))
        pid = int(process.stdout.readline())

        def run():
            return next(iter(self.server.records("runs")), {})

        seen = set()
        wait_until(lambda: seen.add(run().get("heartbeat_time")) or len(seen) > 3, "beats")
        process.kill()
        wait_until(lambda: has_gone(pid), "the command's end")
        self.assertEqual(wait_until(lambda: run()["inferred"], "an end")["reason"], "lease_expired")


class Output(Case):
    def test_lines_are_filed_under_their_rank_and_stream(self):
        self.end(self.begin(*shell("echo a; echo [rank3]: b; echo [default1]:c >&2; printf d")))
        self.assertEqual(
            self.logs(),
            {(None, "stdout"): b"a\nd", (3, "stdout"): b"b\n", (1, "stderr"): b"c\n"},
        )

    def test_what_python_prints_shows_while_it_runs(self):
        self.begin(*python("import os; print('step 1'); os.read(0, 1)"))
        self.await_stdout(b"step 1\n")

    def test_the_token_is_sent_and_a_refusal_is_a_warning(self):
        self.server.stop()
        env = {"RUNLEDGER_WRITE_TOKEN": "a-token-for-writing"}
        self.server = self.serve(env=env)
        self.server.token = env["RUNLEDGER_WRITE_TOKEN"]
        stdout, stderr = self.end(self.begin(*shell("echo a; exit 4")), 4)
        self.assertEqual(stdout, b"a\n")
        self.assertRegex(stderr, b"not sent: the run and 2 bytes of output: .* needs a token")
        self.end(self.begin("echo", "b", env=env))
        self.assertEqual(self.logs(), {(None, "stdout"): b"b\n"})

    def test_requests_shrink_to_what_the_server_takes(self):
        self.server.stop()
        self.server = self.serve("--max-body", "16KiB")
        stdout, _ = self.end(self.begin("seq", "30000"))
        self.assertEqual(self.logs(), {(None, "stdout"): stdout})


class Outages(Case):
    def serve_again(self, *options):
        self.server = self.serve("--listen", self.server.url.removeprefix("http://"), *options)

    def echo(self, process, line):
        process.stdin.write(line)
        self.assertEqual(process.stdout.readline(), line)

    def test_it_catches_up_with_a_server_that_starts_late_and_is_killed(self):
        self.server.stop()
        process = self.begin("cat")
        self.echo(process, b"one\n")
        self.assertIn(b"the command runs on", process.stderr.readline())
        self.serve_again()
        self.await_stdout(b"one\n")
        self.server.kill()
        self.echo(process, b"two\n")
        self.serve_again()
        self.assertEqual(self.end(process), (b"", b""))
        self.assertEqual(self.logs(), {(None, "stdout"): b"one\ntwo\n"})
        self.assertEqual(self.server.records("runs")[0]["status"], "FINISHED")

    def test_a_server_that_has_lost_the_run_gets_the_rest(self):
        process = self.begin("--name", "kept", "cat")
        self.echo(process, b"one\n")
        self.await_stdout(b"one\n")
        self.server.stop()
        self.serve_again("--db", "other.db")
        self.echo(process, b"two\n")
        self.await_stdout(b"two\n")
        self.end(process)
        (run,) = self.server.records("runs")
        self.assertEqual((run["name"], run["status"]), ("kept", "FINISHED"))

    def test_a_server_that_never_answers_holds_up_no_output(self):
        with socket.create_server(("127.0.0.1", 0)) as silent:
            url = f"http://127.0.0.1:{silent.getsockname()[1]}"
            script = "yes $(seq 100) | head -c 100000000; touch done"
            process = self.begin("--server", url, *shell(script), stdout=subprocess.DEVNULL)
            wait_until((self.folder / "done").exists, "the command's end")
        _, stderr = self.end(process)
        self.assertRegex(stderr, rb"not sent: \d+ bytes of output, which came faster")
        self.assertRegex(stderr, rb"not sent: the run and \d+ bytes of output")

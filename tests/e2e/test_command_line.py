"""Help, options and the environment."""

import re

from tests.e2e import harness
from tests.e2e.harness import recording


class CommandLine(harness.TestCase):
    def test_each_command_has_help_with_examples(self):
        overview = self.cli("--help").stdout.decode()
        commands = re.findall(r"^  (\w+) +[A-Z]", overview, re.MULTILINE)
        self.assertLessEqual({"serve", "import", "export"}, set(commands))
        for command in commands:
            text = self.cli(command, "--help").stdout.decode()
            self.assertRegex(text, rf"(?s)\AUsage: runledger {command} .*Examples:.*{command}")
            # Completion and the manual page would take such a line for an option.
            self.assertNotRegex(text.split("\nNotes:\n")[1].split("Examples:")[0], r"(?m)^ *-")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_the_version_is_the_one_served(self):
        version = self.serve().get("/api/v1/version")["version"]
        self.assertRegex(version, r"\A\d+\.\d+\.\d+")
        self.assertEqual(self.cli("--version").stdout.decode(), f"runledger {version}\n")

    def test_a_usage_error_names_the_mistake_and_touches_nothing(self):
        mistakes = {
            "": "Usage:",
            "srve": "'srve'",
            "serve --port 1": "--port",
            "serve -p": "-p",
            "serve stray": "'stray'",
            "serve --db": "--db needs a value",
            "serve --listen 8270": "HOST:PORT",
            "serve --listen 127.0.0.1:65536": "HOST:PORT",
            "serve --grace soon": "--grace: expected a duration",
            "serve --retain 99999d": "--retain: '99999d' is longer than the limit of 20000d",
            "serve --max-queue 1025GiB": "up to 1024GiB",
            "serve --max-body 0": "--max-body: expected a size",
            "serve --log-level loud": "--log-level",
            "import": "needs a file",
            "import --db= -": "--db: expected a value",
            "import --ended=maybe -": "true or false",
            "import --db a --server b -": "not both",
            "export --format xml": "json or protobuf",
        }
        for line, message in mistakes.items():
            with self.subTest(line):
                result = self.cli(*line.split(), status=2)
                self.assertIn(message, result.stderr)
                self.assertEqual(result.stdout, b"")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_options_come_from_the_environment_unless_given(self):
        env = {"RUNLEDGER_DB": "env.db", "RUNLEDGER_NAME": "ignored", "RUNLEDGER_ENDED": "true"}
        self.cli("import", "--name", "given", recording("core-2.39"), env=env)
        (cluster,) = self.serve(env=env).records("clusters")
        self.assertEqual((cluster["name"], cluster["status"]), ("given", "ENDED"))
        self.assertEqual([file.name for file in self.folder.glob("*.db")], ["env.db"])

    def test_a_given_database_overrides_a_server_in_the_environment(self):
        server = self.serve()
        env = {"RUNLEDGER_SERVER": server.url}
        self.cli("import", "--db", "own.db", recording("edge"), env=env)
        self.assertEqual(server.records("clusters"), [])
        self.cli("import", recording("edge"), env=env)
        self.assertEqual(len(server.records("clusters")), 1)

    def test_a_bad_variable_is_named(self):
        result = self.cli("serve", env={"RUNLEDGER_LOST_AFTER": "never"}, status=2)
        self.assertIn("RUNLEDGER_LOST_AFTER: expected a duration", result.stderr)

    def test_the_log_level_silences_the_count(self):
        self.assertEqual(self.cli("import", "--log-level=warning", recording("edge")).stderr, "")

    def test_serve_is_on_loopback_by_default(self):
        """Something else may have the port: then the refusal names the address."""
        process = self.start("serve")
        found = process.wait_for_log(r"(listening on http://|cannot listen on )([\d.]+:\d+)")
        self.assertEqual(found[2], "127.0.0.1:8270")
        if found[1].startswith("cannot"):
            self.assertEqual(process.wait(), 1)

    def test_a_port_in_use_is_reported(self):
        address = self.serve().url.removeprefix("http://")
        result = self.cli("serve", "--db", "second.db", "--listen", address, status=1)
        self.assertIn(f"cannot listen on {address}: Address already in use", result.stderr)

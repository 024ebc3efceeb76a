"""Tokens, foreign pages, TLS and the base path, as the executable is configured for them."""

import base64
import ssl
import subprocess

from tests.e2e import events, harness
from tests.e2e.harness import bearer

READ, WRITE = "marker-that-reads", "marker/that+writes="
TOKENS = {"RUNLEDGER_READ_TOKEN": READ, "RUNLEDGER_WRITE_TOKEN": WRITE}
RUN = {"id": "r", "name": "n"}
OUTSIDE = "https://grafana.example"


class Case(harness.TestCase):
    def refusal(self, *options, status=2, env=None):
        result = self.cli("serve", "--listen", "127.0.0.1:0", *options, status=status, env=env)
        return result.stderr

    def events_file(self):
        return self.write(
            f"{events.CLUSTER}/event_EXPORT_ACTOR.log", events.lines([events.actor(1)])
        )


class Tokens(Case):
    def test_each_token_has_its_rights_and_none_is_ever_repeated(self):
        server = self.serve("--log-level", "debug", env=TOKENS)
        password = {"Authorization": "Basic " + base64.b64encode(f"ray:{WRITE}".encode()).decode()}
        replies = [
            server.expect(200, "GET", "/healthz"),
            server.expect(200, "GET", "/readyz"),
            server.expect(200, "GET", "/"),
            server.expect(401, "GET", "/metrics"),
            server.expect(401, "GET", "/api/v1/runs", headers=bearer(READ + "x")),
            server.expect(401, "POST", "/api/v1/runs", RUN),
            server.expect(403, "POST", "/api/v1/runs", RUN, bearer(READ)),
            server.expect(404, "GET", "/api/v1/runs/r", headers=bearer(READ)),
            server.expect(201, "POST", "/api/v1/runs", RUN, bearer(WRITE)),
            server.expect(200, "POST", "/api/v1/runs/r/abort", {}, password),
            server.expect(200, "GET", "/api/v1/export", headers=bearer(READ)),
        ]
        server.stop()
        for text in (server.log, *(f"{reply.headers}{reply.body}" for reply in replies)):
            self.assertNotIn("marker", text)

    def test_a_client_that_is_still_sending_sees_its_401(self):
        self.serve(env=TOKENS).expect(401, "POST", "/api/v1/events", b" " * (20 << 20))

    def test_a_file_is_read_as_people_save_it_and_outranks_the_environment(self):
        for encoding, end in (("ascii", "\n"), ("utf-8-sig", "\r\n\r\n"), ("utf-16", "\r\n")):
            with self.subTest(encoding):
                file = self.write("token", f"saved{end}".encode(encoding))
                server = self.serve("--read-token-file", file, env=TOKENS)
                server.expect(200, "GET", "/api/v1/runs", headers=bearer("saved"))
                server.expect(401, "GET", "/api/v1/runs", headers=bearer(READ))
                server.stop()

    def test_an_unusable_token_stops_the_server_and_is_not_shown(self):
        for file, complaint in (
            (self.write("empty", b"\n"), "the token is empty"),
            (self.write("two", b"marker\nmarker\n"), "one word"),
            (self.write("binary", b"marker\0"), "text file"),
            ("marker-given-in-place-of-a-file", "No such file"),
            (self.folder, "Is a directory"),
        ):
            message = self.refusal("--write-token-file", file)
            self.assertRegex(message, f"--write-token-file: .*{complaint}")
            self.assertNotIn("marker", message)
        message = self.refusal("--write-token=marker")
        self.assertIn("no option --write-token", message)
        self.assertNotIn("marker", message)
        self.assertIn("RUNLEDGER_READ_TOKEN: ", self.refusal(env={"RUNLEDGER_READ_TOKEN": " "}))
        self.assertIn("readers could write", self.refusal(env=dict.fromkeys(TOKENS, READ)))

    def test_listening_beyond_loopback_takes_a_token_or_a_decision(self):
        everywhere = ("--listen", "0.0.0.0:0")
        (line,) = self.refusal(*everywhere).splitlines()
        self.assertRegex(line, "RUNLEDGER_WRITE_TOKEN.*--no-auth")
        self.assertEqual(list(self.folder.iterdir()), [])
        self.assertIn("no token", self.serve(*everywhere, "--no-auth", "--db", "a.db").log)
        self.assertNotIn("no token", self.serve(*everywhere, env=TOKENS).log)

    def test_no_auth_does_not_switch_a_token_off(self):
        self.serve("--no-auth", env=TOKENS).expect(401, "GET", "/api/v1/runs")

    def test_import_and_export_send_their_token(self):
        server, file = self.serve(env=TOKENS), self.events_file()
        upload, download = (
            ("import", "--server", server.url, file),
            ("export", "--server", server.url),
        )
        self.assertIn("set RUNLEDGER_WRITE_TOKEN", self.cli(*upload, status=1).stderr)
        self.assertIn("RUNLEDGER_READ_TOKEN", self.cli(*download, status=1).stderr)
        refused = self.cli(*upload, status=1, env={"RUNLEDGER_WRITE_TOKEN": READ})
        self.assertIn("only reads", refused.stderr)
        self.cli(*upload, "--write-token-file", self.write("token", WRITE.encode()))
        self.assertIn(b"Counter", self.cli(*download, env={"RUNLEDGER_READ_TOKEN": READ}).stdout)

    def test_collect_sends_its_token(self):
        server = self.serve(env=TOKENS)
        server.token = READ
        path = f"ray/{events.CLUSTER}/logs/export_events/event_EXPORT_ACTOR.log"
        self.write(path, events.lines([events.actor(1)]))
        collector = self.start("collect", "--server", server.url, "--follow", "ray", env=TOKENS)
        harness.wait_until(lambda: server.records("actors"), "the collected actor")
        collector.stop()


class ForeignPages(Case):
    def preflight(self, server, origin, status):
        headers = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        return server.expect(status, "OPTIONS", "/api/v1/runs", headers=headers).headers

    def test_without_tokens_they_neither_read_nor_write(self):
        server = self.serve("--allow-host", "ledger.example")
        for headers, option in (
            ({"Origin": OUTSIDE, "Content-Type": "text/plain"}, "--cors-origin"),
            ({"Host": "rebound.example", "Origin": "http://rebound.example"}, "--allow-host"),
        ):
            for method, body in (("GET", None), ("POST", RUN)):
                reply = server.expect(403, method, "/api/v1/runs", body, headers)
                self.assertIn(option, reply.json()["detail"])
                self.assertIsNone(reply.headers["Access-Control-Allow-Origin"])
        self.preflight(server, OUTSIDE, 403)
        self.assertEqual(server.records("runs"), [])
        server.expect(201, "POST", "/api/v1/runs", RUN, {"Origin": server.url})
        server.expect(200, "GET", "/api/v1/runs", headers={"Host": "ledger.example"})

    def test_a_named_origin_is_let_in_and_can_read_errors_too(self):
        server = self.serve("--cors-origin", OUTSIDE)
        allowed = self.preflight(server, OUTSIDE, 204)
        self.assertEqual(allowed["Access-Control-Allow-Origin"], OUTSIDE)
        self.assertIn("Authorization", allowed["Access-Control-Allow-Headers"])
        for status, path in ((200, "/api/v1/runs"), (404, "/api/v1/runs/none")):
            headers = server.expect(status, "GET", path, headers={"Origin": OUTSIDE}).headers
            self.assertEqual(headers.get_all("Access-Control-Allow-Origin"), [OUTSIDE])
            self.assertIn("Origin", headers.get_all("Vary"))
        self.preflight(server, OUTSIDE + ".other.example", 403)

    def test_every_origin_is_let_in_only_with_tokens(self):
        self.assertIn("set tokens", self.refusal("--cors-origin", "*"))
        server = self.serve("--cors-origin", "*", env=TOKENS)
        self.preflight(server, OUTSIDE, 204)
        for status, token in ((401, {}), (200, bearer(READ))):
            reply = server.expect(status, "GET", "/api/v1/runs", None, {"Origin": OUTSIDE} | token)
            self.assertEqual(reply.headers["Access-Control-Allow-Origin"], OUTSIDE)

    def test_a_setting_that_could_never_match_is_refused(self):
        self.assertIn("no path", self.refusal("--cors-origin", OUTSIDE + "/"))
        self.assertIn("SCHEME://", self.refusal("--cors-origin", "grafana.example"))
        self.assertIn("no scheme or port", self.refusal("--allow-host", "ledger.example:8270"))


class Tls(Case):
    def certify(self, name):
        certificate, key = self.folder / f"{name}.crt", self.folder / f"{name}.key"
        command = (
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 "
            "-subj /CN=runledger -addext subjectAltName=IP:127.0.0.1"
        )
        subprocess.run(
            [*command.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True
        )
        return certificate, key

    def test_https_serves_clients_that_trust_the_certificate(self):
        certificate, key = self.certify("a")
        server = self.serve("--tls-cert", certificate, "--tls-key", key, env=TOKENS)
        with self.assertRaises(ConnectionError):
            server.get("/healthz")
        server.tls, server.token = ssl.create_default_context(cafile=certificate), WRITE
        server.send_events([events.actor(n) for n in range(2, 2001)], events.CLUSTER)

        upload = ("import", "--server", server.url, self.events_file())
        self.assertIn("--tls-ca", self.cli(*upload, status=1, env=TOKENS).stderr)
        self.cli(*upload, "--tls-ca", certificate, env=TOKENS)
        export = self.cli("export", "--server", server.url, "--tls-ca", certificate, env=TOKENS)
        self.assertEqual(export.stdout.count(b"EXPORT_ACTOR"), 2000)

    def test_files_that_are_no_pair_are_refused(self):
        (certificate, key), (_, other_key) = self.certify("a"), self.certify("b")
        self.assertIn("give both", self.refusal("--tls-cert", certificate))
        for first, second, complaint in (
            (certificate, "none", "--tls-key none: "),
            (certificate, other_key, "its own key"),
            (key, certificate, "its own key"),
        ):
            message = self.refusal("--tls-cert", first, "--tls-key", second, status=1)
            self.assertIn(complaint, message)


class BasePath(Case):
    def test_pages_locations_and_commands_work_under_it(self):
        self.write("ui/index.html", b"Ray's page")
        server = self.serve("--base-path", "a/b/", "--ray-ui", "ui")
        self.assertTrue(server.url.endswith("/a/b"), server.url)
        self.cli("import", "--server", server.url, self.events_file())

        def follow(path):
            command = ["curl", "-fsSL", "-w", "\n%{url_effective}", server.url + path]
            output = subprocess.check_output(command, env=harness.environment(), text=True)
            body, _, url = output.rpartition("\n")
            self.assertEqual(url, f"{server.url}{path}/")
            return body

        self.assertIn("<title>", follow(""))
        self.assertEqual(follow(f"/clusters/{events.CLUSTER}"), "Ray's page")
        location = server.expect(201, "POST", "/a/b/api/v1/runs", RUN).headers["Location"]
        self.assertEqual(server.expect(200, "GET", location).json()["id"], "r")
        server.get("/healthz")
        server.expect(404, "GET", "/api/v1/runs")

    def test_a_path_that_a_browser_would_rewrite_is_refused(self):
        for path in ("/a b", "/a/../b", "https://example.com/a", "/a?b"):
            self.assertIn("--base-path: expected", self.refusal("--base-path", path))

"""Tokens that are made while the server runs, and their roles."""

import contextlib
import json

from tests.e2e import events
from tests.e2e.harness import bearer, wait_until
from tests.e2e.log_folder import TORCH
from tests.e2e.teams import ADMIN, TeamCase, acting_as

OPEN_TO_ALL = {"/", "/web/{path}", "/healthz", "/readyz"}
OPEN_TO_ANY_TOKEN = {"/api/v1/version", "/api/v1/whoami", "/api/v1/bookmarks"}


def roles_for(method, path):
    if path in OPEN_TO_ALL | OPEN_TO_ANY_TOKEN:
        return {"read", "ingest", "write", "admin"}
    if any(part in path for part in ("/prune", "/tokens", "/webhooks")):
        return {"admin"}
    if method == "get":
        return {"read", "write", "admin"}
    if "/clusters/" in path:
        return {"admin"} if method == "patch" else {"write", "admin"}
    return {"ingest", "write", "admin"}


class Tokens(TeamCase):
    def test_each_route_is_open_to_its_roles_alone(self):
        server = self.serve_guarded()
        members = {role: self.member(server, role) for role in ("read", "ingest", "write", "admin")}
        for path, operations in server.get("/api/v1/openapi.json")["paths"].items():
            for method in operations.keys() & {"get", "post", "patch", "delete"}:
                target = path.replace("{id}", "absent").replace("{path}", "main.js")
                asked = "HEAD" if method == "get" else method.upper()
                allowed = {
                    role
                    for role, member in members.items()
                    if member.request(asked, target).status != 403
                }
                self.assertEqual(allowed, roles_for(method, path), f"{method} {path}")

    def test_a_token_works_until_it_is_revoked_and_only_its_hash_is_stored(self):
        server = self.serve_guarded()
        reader = self.member(server, "read", "a")
        self.assertIsNone(server.get("/api/v1/tokens")["items"][0]["last_used_time"])
        self.assertEqual(
            reader.get("/api/v1/whoami"),
            {"name": "read of a", "role": "read", "team": "a", "token_id": reader.token_id},
        )
        server.stop()
        stored = b"".join(file.read_bytes() for file in self.folder.iterdir())
        self.assertNotIn(reader.token.encode(), stored)

        server = self.serve_guarded()
        (listed,) = server.get("/api/v1/tokens")["items"]
        self.assertTrue(listed["last_used_time"] and "token" not in listed)
        acting_as(server, reader.token).get("/api/v1/runs")
        server.expect(200, "DELETE", f"/api/v1/tokens/{reader.token_id}")
        acting_as(server, reader.token).expect(401, "GET", "/api/v1/runs")
        self.assertEqual(server.get("/api/v1/tokens")["items"], [])
        self.assertIn(f"the write token revoked token {reader.token_id}", server.log)

    def test_a_token_expires(self):
        brief = self.member(self.serve_guarded(), "read", expires="300ms")
        wait_until(lambda: b"has expired" in brief.request("GET", "/api/v1/runs").body, "its end")

    def test_revoking_ends_a_stream_before_its_next_change(self):
        server = self.serve_guarded()
        reader = self.member(server, "read")
        with contextlib.closing(reader.connect()) as connection:
            connection.request("GET", "/api/v1/changes", headers=bearer(reader.token))
            stream = connection.getresponse()
            server.expect(200, "DELETE", f"/api/v1/tokens/{reader.token_id}")
            server.post("/api/v1/runs", {"id": "later", "name": "n"}, 201)
            self.assertNotIn(b"later", b"".join(iter(stream.readline, b"")))

    def test_a_server_that_has_had_a_token_stays_shut(self):
        made = self.cli("token", "create", "--name", "first", "--role", "admin")
        server = self.serve("--cors-origin", "*")
        server.expect(401, "GET", "/api/v1/runs")
        server.token = made.stdout.decode().strip()
        server.expect(200, "DELETE", f"/api/v1/tokens/{server.get('/api/v1/whoami')['token_id']}")
        acting_as(server, None).expect(401, "GET", "/api/v1/runs")

    def test_the_command_manages_a_running_servers_tokens(self):
        server = self.serve_guarded()

        def token(*words, status=0):
            environment = {"RUNLEDGER_WRITE_TOKEN": ADMIN}
            return self.cli("token", *words, "--server", server.url, env=environment, status=status)

        secret = token("create", "--name=ci\x1b[2J", "--role=ingest", "--expires=90d").stdout
        made = acting_as(server, secret.decode().strip()).get("/api/v1/whoami")["token_id"]
        self.assertRegex(token("list").stdout.decode(), rf"{made} +ci\\\S+ +ingest")
        token("revoke", made)
        self.assertIn("no token with", token("revoke", made, status=1).stderr)
        self.assertIn("role: expected", token("create", "--name=x", "--role=boss", status=2).stderr)

    def test_a_bad_body_is_refused_by_name(self):
        server = self.serve_guarded()
        good = {"name": "n", "role": "read"}
        for body, problem in (
            ({"role": "read"}, "name: missing"),
            (good | {"team": ""}, "team: expected a string of 1 to 100 bytes"),
            (good | {"expires": "2020-01-01"}, "not in the future"),
            (good | {"expires": 5}, "expires: expected a time"),
            (good | {"teams": "a"}, "unknown member 'teams'"),
            ([], "expected a JSON object"),
        ):
            self.assertIn(problem, server.post("/api/v1/tokens", body, 400)["detail"])

    def test_a_teams_admin_manages_only_its_own(self):
        server = self.serve_guarded()
        admin, other = self.member(server, "admin", "a"), self.member(server, "read", "b")
        made = admin.post("/api/v1/tokens", {"name": "n", "role": "admin"}, 201)
        self.assertEqual(made["team"], "a")
        admin.post("/api/v1/tokens", {"name": "n", "role": "read", "team": "b"}, 403)
        admin.expect(404, "DELETE", f"/api/v1/tokens/{other.token_id}")
        self.assertEqual(
            [each["team"] for each in admin.get("/api/v1/tokens")["items"]], ["a", "a"]
        )


class Ingest(TeamCase):
    def test_a_collector_sends_everything_and_goes_on_after_a_restart(self):
        server = self.serve_guarded()
        environment = {"RUNLEDGER_WRITE_TOKEN": self.member(server, "ingest", "a").token}

        def collect():
            collector = self.start(
                "collect", "--server", server.url, "--follow", TORCH.parent, env=environment
            )
            wait_until(lambda: len(server.records("trials", job_id="06000000")) == 3, "the trials")
            wait_until(lambda: server.records("feeds", status="ACTIVE"), "its feed")
            collector.stop()
            self.assertNotRegex(collector.log, "WARNING|ERROR")
            return {log["id"]: log["size"] for log in server.records("logs")}

        sizes = collect()
        self.assertEqual(len(sizes), 124)
        self.assertEqual(collect(), sizes)
        self.assertEqual(server.record("clusters", TORCH.name)["team"], "a")

    def test_bookmarks_tell_nothing_but_their_few_fields(self):
        server = self.serve_guarded()
        sender = self.member(server, "ingest", "a")
        sender.post("/api/v1/runs", {"name": "n", "labels": {"k": "v"}}, 201)
        (run,) = sender.get("/api/v1/bookmarks", of="runs")["items"]
        self.assertNotIn("labels", run)
        for query in ("of=runs&label.k=v", "of=runs&q=n", "of=runs&sort=name", "of=tasks"):
            sender.expect(400, "GET", f"/api/v1/bookmarks?{query}")

    def test_events_neither_end_a_cluster_nor_move_it(self):
        server = self.serve_guarded()
        server.send_events([events.actor(1)], "c")
        server.post("/api/v1/clusters/c/end")
        exported = server.expect(200, "GET", "/api/v1/export?kind=clusters").body
        sender = self.member(server, "ingest")
        sender.expect(403, "POST", "/api/v1/events", exported)

        claim = json.loads(exported)
        del claim["inferred"]
        claim["event_data"]["team"] = "mine"
        sender.send_events([claim], "c")
        self.assertIsNone(server.record("clusters", "c")["team"])

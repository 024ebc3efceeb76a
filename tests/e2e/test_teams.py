"""A team's token finds no trace of another team."""

import contextlib
import re

from tests.e2e import events, harness
from tests.e2e.harness import bearer, quote
from tests.e2e.log_folder import TORCH
from tests.e2e.teams import TeamCase

# The time of asking, and the token of a page, which has a counter of the whole database in it.
UNSTABLE = re.compile(rb'"(last_used_time|next)":"[^"]*"')
QUERIES = ("", "q=e", "cluster=prod", "cluster=theirs", "team=b", "team!=a", "tail=5", "all=true")
QUERIES += ("group_by=cluster", "group_by=team", "sort=duration_s", "format=csv", "of=runs")
QUERIES += (
    "history=true&logs=true",
    "run_id={runs}",
    "trial_id={trials}",
    "at=2026-12-27T11:23:00Z",
)


def rays_routes():
    table = (harness.ROOT / "api" / "ray" / "routes.c").read_text()
    rows = re.findall(r'^    \{(STATE_API )?"([^"]+)",', table, re.MULTILINE)
    return [("/api/v0/" if state else "") + path for state, path in rows]


class Isolation(TeamCase):
    def fill(self, server, team, cluster):
        """The same recording for each team, so that every id, name and error is in both."""
        admin = self.member(server, "admin", team)
        files = [*TORCH.glob("logs/export_events/*"), TORCH / "logs" / "train"]
        sweep = TORCH.parent / "results" / "lr-sweep"
        self.import_as(admin, "--cluster", cluster, "--name", "prod", *files, sweep)
        admin.post("/api/v1/events", [{"eventType": "PLATFORM_EVENT", "message": team}])
        admin.post(
            "/api/v1/webhooks", {"url": "http://127.0.0.1:1", "events": ["run.stalled"]}, 201
        )
        harness.wait_until(lambda: not admin.records("actors", status="ALIVE"), "the last ends")
        return admin

    def targets(self, member):
        """Every GET of ours and of Ray's, with the ids of the team's own records."""
        paths = member.get("/api/v1/openapi.json")["paths"]
        ids = {}
        for path in paths:
            if path.endswith("/{id}") and "get" in paths[path]:
                kind = path.split("/")[-2]
                listed = member.get(f"/api/v1/{kind}")["items"]
                failed = [record for record in listed if record.get("failure")]
                ids[kind] = quote((failed or listed or [{"id": "none"}])[0]["id"])
        for path in (path for path in paths if "get" in paths[path] and "changes" not in path):
            kind = path.partition("/{id}")[0].rpartition("/")[2]
            filled = path.replace("{id}", ids.get(kind, "")).replace("{path}", "main.js")
            yield from (f"{filled}?{query.format(**ids)}" for query in QUERIES)
        yield from ("/api/v1/clusters/prod", "/api/v1/clusters/theirs")
        for prefix in ("", "/clusters/prod", "/clusters/theirs"):
            yield from (prefix + path.replace("{id}", "etl") for path in rays_routes())

    def changes(self, member):
        """All so far: a new run marks their end."""
        mark = member.post("/api/v1/runs", {"name": "mark"}, 201)["id"].encode()
        with contextlib.closing(member.connect()) as connection:
            connection.request("GET", "/api/v1/changes?after=0", headers=bearer(member.token))
            stream, seen = connection.getresponse(), b""
            while mark not in seen[-500:]:
                seen += stream.readline()
            return seen

    def test_no_reply_changes_when_another_team_comes(self):
        options = ("--grace=0", "--webhook-allow=127.0.0.1", "--metrics-window=3650d")
        server = self.serve_guarded(*options)
        member = self.fill(server, "a", "ours")
        targets = list(self.targets(member))

        def answers():
            replies = {target: member.request("GET", target) for target in targets}
            return {
                key: (each.status, UNSTABLE.sub(b"", each.body)) for key, each in replies.items()
            }

        alone = answers()
        self.fill(server, "b", "theirs")
        self.assertEqual([key for key, each in answers().items() if each != alone[key]], [])
        self.assertGreater(sum(status == 200 for status, _ in alone.values()), 400)
        self.assertNotIn(b"theirs", self.changes(member))
        self.assertIn(b"theirs", self.changes(server))
        run = member.records("runs", name="ddp-hang")[0]["id"]
        self.assertIn("theirs", server.expect(409, "GET", f"/api/v1/runs/{run}").json()["detail"])


class Ownership(TeamCase):
    def setUp(self):
        super().setUp()
        self.server = self.serve_guarded()
        self.a, self.b = (self.member(self.server, "admin", team) for team in "ab")
        self.a.send_events([events.run("r")], "c")

    def test_writing_to_another_teams_cluster_is_forbidden(self):
        before = self.server.state()
        for method, path, body in (
            ("POST", "events?cluster=c", [events.actor(1)]),
            ("POST", "events?cluster=new", [events.actor(1), events.actor(2) | {"cluster": "c"}]),
            ("POST", "runs", {"name": "n", "cluster": "c"}),
            ("POST", "runs?cluster=default@a", {"name": "n"}),
            ("PATCH", "runs/r", {"status": "FINISHED"}),
            ("POST", "runs/r/abort", None),
            ("POST", "runs/r/lines", b"text\n"),
            ("POST", "runs/r/metrics", {"step": 1, "metrics": {"loss": 1}}),
            ("POST", "clusters/c/end", None),
            ("PATCH", "clusters/c", {"team": "b"}),
            ("DELETE", "clusters/c?forget=true", None),
        ):
            self.b.expect(403, method, f"/api/v1/{path}", body)
        self.assert_same_state(self.server.state(), before)

    def test_each_team_has_a_default_cluster_of_its_own(self):
        for client in (self.a, self.b, self.server):
            client.post("/api/v1/runs?cluster=default", {"id": "same", "name": "n"}, 201)
        runs = self.server.records("runs", id="same", sort="cluster")
        self.assertEqual([run["cluster"] for run in runs], ["default", "default@a", "default@b"])
        self.assertEqual(self.b.record("runs", "same", cluster="default")["cluster"], "default@b")

    def test_a_name_neither_grants_access_nor_hides_a_cluster(self):
        self.a.post("/api/v1/events?cluster=c&cluster_name=prod", [events.actor(1)])
        self.b.post("/api/v1/events?cluster=prod&cluster_name=c", [events.actor(2)])
        self.assertEqual(self.a.record("clusters", "prod")["id"], "c")
        self.assertEqual(self.b.record("clusters", "c")["id"], "prod")
        self.assertEqual(self.b.records("runs", cluster="c"), [])

    def test_an_admin_moves_a_cluster_and_an_export_keeps_its_team(self):
        self.assertEqual(self.server.patch("/api/v1/clusters/c", {"team": "b"})["team"], "b")
        self.assertEqual([len(each.records("runs")) for each in (self.a, self.b)], [0, 1])
        self.a.post("/api/v1/events?cluster=c", [events.actor(1)], 403)
        self.assertEqual(len(self.server.records("runs", team="b")), 1)

        exported = self.server.expect(200, "GET", "/api/v1/export?history=true").body
        copy = self.serve_guarded("--db", "copy.db")
        copy.expect(200, "POST", "/api/v1/events", exported)
        self.assertEqual(len(self.member(copy, "read", "b").records("runs")), 1)

        self.assertIsNone(self.server.patch("/api/v1/clusters/c", {"team": None})["team"])
        self.assertEqual(self.b.records("runs"), [])

    def test_a_deletion_is_logged_and_frees_the_id(self):
        self.a.expect(200, "DELETE", "/api/v1/clusters/c?forget=true")
        self.assertIn(f"admin of a (token {self.a.token_id}) deleted cluster c", self.server.log)
        self.b.send_events([events.actor(1)], "c")
        self.assertEqual(self.server.record("clusters", "c")["team"], "b")

    def test_a_teams_admin_prunes_only_its_own(self):
        for client, cluster in ((self.a, "c"), (self.b, "d")):
            client.send_events([events.run("r", "FINISHED")], cluster)
        self.b.post("/api/v1/prune?retain=1s")
        self.assertEqual([run["cluster"] for run in self.server.records("runs")], ["c"])

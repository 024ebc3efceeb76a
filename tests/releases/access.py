"""A database with tokens, teams and a webhook. It is apart from the sample, since one token
closes a server to requests that have none."""

from tests.e2e.harness import wait_until
from tests.e2e.receiver import Receiver
from tests.e2e.teams import acting_as

DATABASE = "access.db"


def fill(case):
    """For a TeamCase. Returns the tokens, whose text the database does not keep."""
    server = case.serve_guarded("--db", DATABASE, "--webhook-allow", "127.0.0.1")
    members = {
        "vision": case.member(server, "write", "vision"),
        "speech": case.member(server, "write", "speech"),
        "reader": case.member(server, "read"),
        "revoked": case.member(server, "admin"),
        "expired": case.member(server, "read", expires="1ms"),
    }
    server.expect(200, "DELETE", f"/api/v1/tokens/{members['revoked'].token_id}")
    with Receiver() as receiver:
        body = {"url": receiver.url, "events": ["run.ended"], "filter": "status=FINISHED"}
        server.post("/api/v1/webhooks", body, 201)

        def last_answers():
            return [each["response_status"] for each in only_webhook(server)["deliveries"]]

        for team, receiver.status in {"vision": 200, "speech": 503}.items():
            run = {"id": team, "name": team, "cluster": team, "status": "FINISHED"}
            members[team].post("/api/v1/runs", run, 201)
            wait_until(lambda: receiver.status in last_answers(), "a delivery")
    server.stop()
    return {name: member.token for name, member in members.items()}


def only_webhook(server):
    (hook,) = server.get("/api/v1/webhooks")["items"]
    return hook


def seen_by(client):
    reply = client.request("GET", "/api/v1/whoami")
    if reply.status != 200:
        return reply.status
    return reply.json() | {"runs": [run["id"] for run in client.records("runs")]}


def answers(case, database, tokens):
    """No host is allowed, so the delivery that is still due is tried, and goes nowhere."""
    server = case.serve_guarded("--db", database)
    hook = only_webhook(server)
    deliveries = [[each["id"], each["status"] == "DELIVERED"] for each in hook["deliveries"]]
    return {
        "tokens": tokens,
        "seen": {name: seen_by(acting_as(server, token)) for name, token in tokens.items()},
        "webhook": hook | {"deliveries": deliveries},
    }

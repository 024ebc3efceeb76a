"""What the tests of tokens, teams and webhooks share."""

import copy

from tests.e2e import harness

ADMIN = "the-write-token"


def acting_as(server, token):
    """A client of the same server, with another token."""
    client = copy.copy(server)
    client.token = token
    return client


class TeamCase(harness.TestCase):
    def serve_guarded(self, *options):
        server = self.serve(*options, env={"RUNLEDGER_WRITE_TOKEN": ADMIN})
        server.token = ADMIN
        return server

    def member(self, server, role, team=None, **more):
        body = {"name": f"{role} of {team}", "role": role, "team": team} | more
        made = server.post("/api/v1/tokens", body, 201)
        client = acting_as(server, made["token"])
        client.token_id = made["id"]
        return client

    def import_as(self, client, *arguments):
        environment = {"RUNLEDGER_WRITE_TOKEN": client.token}
        self.cli("import", "--server", client.url, "--ended", *arguments, env=environment)

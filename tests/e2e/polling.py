"""What the tests of --poll share."""

from tests.e2e import agreement, harness
from tests.e2e.agreement import SECOND, redacted
from tests.e2e.mock_dashboard import ROUTES, Dashboard, wait_until

POLLED_KINDS = ("placement_groups", "processes", "objects")
BULKY = ("tasks", "workers", "objects")
BUT_TASKS = ROUTES - {"/api/v0/tasks"}
SERVING_GROUP = "6ce5aa59e498e779b5e59365f51d05000000"


def polled_environments_are_redacted(d):
    if not d.is_in("tasks", "runtime_env_info") or not d.ours:
        return False
    return redacted(d.ours) == redacted(d.live) and "[redacted]" in str(d.ours)


def pushes_have_their_own_exact_times(d):
    is_time = d.kind in ("jobs", "nodes") and d.field in ("start_time", "end_time")
    return is_time and d.ours and d.live and abs(d.ours - d.live) < SECOND


def pushes_know_nodes_that_ray_does_not_list(d):
    is_node = d.is_in("jobs", "driver_node_id") or d.is_in("tasks", "node_id")
    return is_node and d.live is None and (d.record.get("worker_pid") or d.kind == "jobs")


def pushes_have_only_the_text_of_an_environment(d):
    key = "serialized_runtime_env"
    is_environment = d.is_in("tasks", "runtime_env_info") and d.ours and d.live
    return is_environment and redacted(d.ours) == {key: redacted(d.live[key])}


PUSH_RULES = (
    pushes_have_their_own_exact_times,
    pushes_know_nodes_that_ray_does_not_list,
    pushes_have_only_the_text_of_an_environment,
)


def state(server):
    return server.state(harness.KINDS + POLLED_KINDS)


def contents(server):
    """Without the cluster's own record, which every heartbeat changes."""
    return server.state(agreement.ALL_KINDS + POLLED_KINDS)


def find(rows, **members):
    (row,) = (row for row in rows if members.items() <= row.items())
    return row


def statuses(record):
    return [moment["status"] for moment in record["timeline"]]


class PollCase(harness.TestCase):
    def dashboard(self, name="core", without=()):
        return self.enterContext(Dashboard(name, without))

    def detailed_dashboard(self, name):
        """Without the tasks that were recorded with no detail, and so with no times."""
        ray = self.dashboard(name)
        ray.rows["tasks"] = [row for row in ray.rows["tasks"] if "events" in row]
        return ray

    def start_polling(self, ray, *options, env=None):
        quickly = ("--poll-interval", "10ms", "--grace", "0")
        # The dashboard cannot tell whose requests it counts, so a wait would end too soon.
        self.assertFalse(ray.poller and ray.poller.process.poll() is None, "stop the other poller")
        ray.poller = self.serve("--poll", ray.url, *quickly, *options, env=env)
        return ray.poller

    def poll(self, ray, *options, routes=ROUTES, env=None):
        """A server that has stored every list."""
        server = self.start_polling(ray, *options, env=env)
        ray.wait_until_polled(routes)
        return server

    def collect(self, ray, server, *options, env=None):
        polling = ("--poll", f"prod={ray.url}", "--poll-interval=10ms")
        return self.start("collect", "--server", server.url, *polling, *options, env=env)

    def wait_for_cluster(self, server, session, **fields):
        def matches():
            reply = server.request("GET", f"/api/v1/clusters/{session}")
            return reply.status == 200 and fields.items() <= reply.json().items() and reply.json()

        return wait_until(matches, f"{session} to have {fields}")

    def assert_agrees(self, server, name, *rules):
        rules += (polled_environments_are_redacted,)
        comparison = agreement.compare(server, name, more_rules=rules)
        self.assertEqual(comparison.unexplained, [])
        self.assertEqual(dict(+comparison.compared), agreement.COUNTS[name])
        self.assertEqual(server.records("unparsed", status="UNREADABLE"), [])

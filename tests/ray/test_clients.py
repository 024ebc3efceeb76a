"""Ray's own clients print against runledger what they printed against the cluster, now gone."""

import json
import re
import subprocess
import sys
from pathlib import Path

import yaml

from tests.e2e import harness, ray_differences, replay
from tests.ray.cluster import DEADLINE_S, EXPORT_FILES, Cluster

MANY_COMMANDS = Path(__file__).with_name("many_commands.py")
ID_COLUMNS = {
    "actors": "actor_id",
    "jobs": None,  # `ray get` does not take them
    "nodes": "node_id",
    "placement_groups": "placement_group_id",
    "workers": "worker_id",
    "tasks": "task_id",
    "objects": "object_id",
}

# So that the cluster stays as it is while the clients read it.
KEEP_IDLE_WORKERS = {"RAY_kill_idle_workers_interval_ms": "0"}

# All that may differ in what a client prints.
RULES = (
    ray_differences.secrets_are_redacted,
    ray_differences.files_lose_the_start_of_a_short_tasks_log,
)

SDK = """
import sys
from ray.job_submission import JobSubmissionClient
from ray.util import state

address = sys.argv[1]
print(*state.list_actors(address=address), sep="\\n")
print(*state.list_actors(address=address, filters=[("state", "=", "ALIVE")]), sep="\\n")
print(*sorted(map(repr, JobSubmissionClient(address).list_jobs())), sep="\\n")
"""

# Asked of a cluster that is known to have ended, where the SDK checks each row against its types.
SDK_STATES = """
import sys
from ray.job_submission import JobSubmissionClient
from ray.util import state

address = sys.argv[1]
for kind in ("actors", "nodes", "placement_groups", "tasks"):
    rows = getattr(state, f"list_{kind}")(address=address, detail=True)
    print(kind, *sorted({row.state for row in rows}))
print("workers", *{row.is_alive for row in state.list_workers(address=address, detail=True)})
print("jobs", *sorted({job.status.value for job in JobSubmissionClient(address).list_jobs()}))
"""


def run_python(*arguments, stdin=None):
    done = subprocess.run(
        [sys.executable, *arguments],
        env=harness.environment({"PYTHONHASHSEED": "0"}),
        input=stdin,
        capture_output=True,
        text=True,
        timeout=DEADLINE_S,
        check=False,
    )
    if done.returncode:
        raise AssertionError(done.stderr)
    return done.stdout


def comparable(text, address):
    """Without the times of printing, and the address."""
    text = re.sub(r"(?m)^(=+ \w+( Summary)?: ).*", r"\1", text)
    text = re.sub(r"(?m)^[-0-9]+ [:,0-9]+\t(\w+ cli\.py)", r"\1", text)
    return text.replace(address, "ADDRESS")


def unexplained(ours, rays):
    """Between two lists of rows, whose keys Ray has in no fixed order."""
    differences = (replay.Difference("", "events", "", *each) for each in replay.walk(ours, rays))
    return [str(each) for each in differences if not any(rule(each) for rule in RULES)]


class Clients(harness.TestCase):
    maxDiff = None

    def outputs(self, commands, address):
        """What each of the `ray` commands prints."""
        addressed = [[*command, f"--address={address}"] for command in commands]
        results = json.loads(run_python(MANY_COMMANDS, stdin=json.dumps(addressed)))
        for command, (status, _, stderr) in zip(commands, results, strict=True):
            self.assertEqual(status, 0, f"{command}: {stderr}")
        return [comparable(stdout, address) for _, stdout, _ in results]

    def output_of_sdk(self, script, address):
        return comparable(run_python("-c", script, address), address)

    def run_workload(self, cluster):
        ready = cluster.folder / "ready"
        cluster.start_driver(Path(__file__).with_name("client_workload.py"), ready)
        submit = ("ray", "job", "submit", "--no-wait", "--submission-id=doomed")
        done = subprocess.run(
            [*submit, f"--address={cluster.url}", "--", "ls", "/no/such/folder"],
            env=cluster.env,
            capture_output=True,
            timeout=DEADLINE_S,
            check=False,
        )
        self.assertEqual(done.returncode, 0, f"{done.stderr}\nRay's last words:\n{cluster.log}")
        cluster.wait_until(ready.exists, "the workload")

        def is_done():
            actors = cluster.rows("actors")
            exited = {row["pid"] for row in cluster.rows("workers") if not row["is_alive"]}
            left = [row for row in actors if row["state"] != "DEAD" or row["pid"] not in exited]
            has_failed = cluster.get("/api/jobs/doomed")["status"] == "FAILED"
            return has_failed and [row["name"] for row in left] == ["keeper"]

        cluster.wait_until(is_done, "Ray to list how everything ended")

    def wait_until_recorded(self, cluster, server):
        """Until the cluster is at rest, and runledger has heard all of it."""
        found = []

        def agrees():
            found.clear()
            for kind in ID_COLUMNS:
                rays = cluster.rows(kind)
                reply = server.request("GET", f"/api/v0/{kind}?detail=1&limit=10000")
                ours = reply.json()["data"]["result"]["result"] if reply.status == 200 else []
                found.extend(unexplained(ours, rays))
            return not found

        try:
            cluster.wait_until(agrees, "runledger to catch up")
        except AssertionError as error:
            error.add_note("\n".join(found))
            raise

    def commands(self, cluster):
        """Those that print text, and those that print rows in YAML."""
        texts, details = [], []
        for kind, column in ID_COLUMNS.items():
            name = kind.replace("_", "-")
            texts.append(("ray", "list", name))
            details.append(("ray", "list", name, "--detail"))
            if column:
                details.append(("ray", "get", name, cluster.rows(kind)[-1][column]))
        texts += [("ray", "summary", kind) for kind in ("actors", "tasks", "objects")]
        texts += [("ray", "job", "list"), ("ray", "job", "status", "doomed")]
        return texts, details

    def test_they_print_the_same_after_the_cluster_is_gone(self):
        cluster = self.enterContext(Cluster(EXPORT_FILES | KEEP_IDLE_WORKERS, cpus=2))
        server = self.serve(
            *("--poll", f"prod={cluster.url}", "--poll-interval", "1s"),
            *("--follow", f"prod={cluster.temp_dir}", "--grace", "0"),
        )
        address = f"{server.url}/clusters/prod"
        cluster.start()
        self.run_workload(cluster)
        self.wait_until_recorded(cluster, server)
        texts, details = self.commands(cluster)
        commands = texts + details

        def printed_by_all(url):
            return [*self.outputs(commands, url), self.output_of_sdk(SDK, url)]

        live = printed_by_all(cluster.url)
        self.assertIn("s3cr3t", "".join(live))
        self.assertIn("keeper", live[-1])
        cluster.kill()

        for command, ours, rays in zip(
            [*commands, ("the SDK",)], printed_by_all(address), live, strict=True
        ):
            with self.subTest(" ".join(command)[:60]):
                self.assertNotIn("No resource", rays)
                self.assertNotIn("s3cr3t", ours)
                if command in details:
                    # This loader leaves each value as the text that was printed.
                    printed = [yaml.load(text, yaml.BaseLoader) for text in (ours, rays)]
                    self.assertIsInstance(printed[1], list)
                    self.assertEqual(unexplained(*printed), [])
                else:
                    self.assertEqual(ours, rays)

        server.post(f"/api/v1/clusters/{cluster.session}/end")
        harness.wait_until(lambda: not server.records("actors", status="ALIVE"), "the end")
        self.assertEqual(
            self.output_of_sdk(SDK_STATES, address).splitlines(),
            [
                "actors DEAD",
                "nodes DEAD",
                "placement_groups REMOVED",
                "tasks FAILED FINISHED",
                "workers False",
                "jobs FAILED",
            ],
        )

"""`runledger import` of the archives of KubeRay's history server."""

import gzip
import json
import shutil

from tests.e2e import events, harness, pushed
from tests.e2e.events import CLUSTER as SESSION
from tests.e2e.events import JOB_ID
from tests.e2e.pushed import at, long_id, milliseconds, step

HISTORY = "kuberay-archive/log/cluster-history"
CLUSTER_FOLDER = f"{HISTORY}/rayjob/ml/embed/embed-4tq9z"
FETCHED = f"{CLUSTER_FOLDER}/{SESSION}/fetched_endpoints"
METADATA = json.dumps({"result": True, "data": {"rayVersion": "2.57.1"}}).encode()


def file_name_for(url):
    path, mark, query = url.partition("?")
    return "restful__" + path.strip("/").replace("/", "__") + mark + query


def as_go_writes(batch):
    lines = (json.dumps(event, sort_keys=True, separators=(",", ":")) for event in batch)
    return "".join(f"{line}\n" for line in lines).encode()


def session_files():
    """A RayJob that failed, as only its log shows. Its first event is large."""
    head, worker = long_id(1), long_id(2)
    packages = json.dumps({"pip": [f"package-{number}" for number in range(5000)]})
    driver = pushed.driver(
        "embed-job", step("CREATED", 10), step("FINISHED", 70), runtime_env=packages
    )
    nodes = [*pushed.node(1, step("ALIVE", 1)), *pushed.node(2, step("ALIVE", 2))]
    task = pushed.task(1, "encode", step("RUNNING", 20), step("FAILED", 60))
    group = {"placement_group_id": f"{1:028x}{JOB_ID}", "name": "encoders", "state": "CREATED"}
    return {
        f"{head}/node_events/{head}-2026-01-31-09-1.jsonl": as_go_writes(nodes),
        f"{head}/job_events/{JOB_ID}/{head}-2026-01-31-09-2.jsonl.gz": gzip.compress(
            as_go_writes(driver)
        ),
        f"{worker}/job_events/{JOB_ID}/{worker}-2026-01-31-09-3.jsonl": as_go_writes(task),
        # A log is never read as events, whatever the job printed.
        f"{head}/logs/job-driver-embed-job.log": as_go_writes(pushed.node(3, step("ALIVE", 3))),
        "fetched_endpoints/restful__api__v0__cluster_metadata": METADATA,
        "fetched_endpoints/restful__api__serve__applications": b'{"applications": {}}',
        "fetched_endpoints/restful__api__v0__placement_groups?detail=1&limit=10000": json.dumps(
            {"result": True, "data": {"result": {"result": [group]}}}
        ).encode(),
    }


class Archive(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.write(
            f"kuberay-archive/log/cluster-metadata/rayjob/ml_embed_embed-4tq9z/{SESSION}", b""
        )
        for name, data in session_files().items():
            self.write(f"{CLUSTER_FOLDER}/{SESSION}/{name}", data)

    def names(self, server):
        return {cluster["id"]: cluster["name"] for cluster in server.records("clusters")}

    def check_whole(self, server):
        (cluster,) = server.records("clusters")
        self.assertEqual(
            [cluster[key] for key in ("id", "name", "ray_version", "last_event_time")],
            [SESSION, "embed-4tq9z", "2.57.1", at(70)],
        )
        self.assertEqual(len(server.records("nodes")), 2)
        for kind, field, name, status in (
            ("tasks", "name", "encode", "FAILED"),
            ("placement_groups", "name", "encoders", "CREATED"),
            ("jobs", "id", "embed-job", "ENDED"),
        ):
            self.assertEqual(
                [(r[field], r["status"]) for r in server.records(kind)], [(name, status)]
            )
        self.assertEqual(server.records("unparsed"), [])

    def test_it_imports_whole_from_any_depth(self):
        paths = ("kuberay-archive", CLUSTER_FOLDER, f"{CLUSTER_FOLDER}/{SESSION}")
        for number, path in enumerate(paths):
            result = self.cli("import", "--db", f"{number}.db", path)
            self.assertRegex(
                result.stderr, r"\Aimported .* 0 rejected; \d other files? skipped\nadded "
            )
            self.check_whole(self.serve("--db", f"{number}.db"))

    def test_importing_it_again_changes_nothing_on_a_server_either(self):
        server = self.serve()
        self.cli("import", "--server", server.url, "kuberay-archive")
        self.check_whole(server)
        before = server.expect(200, "GET", "/api/v1/export?history=true").body
        self.cli("import", "--server", server.url, "kuberay-archive")
        self.assertEqual(server.expect(200, "GET", "/api/v1/export?history=true").body, before)

    def test_no_route_claims_a_success_that_nobody_reported(self):
        self.cli("import", "--ended", "kuberay-archive")
        server = self.serve()
        for path in (
            "/api/v1/jobs",
            "/api/v1/jobs/embed-job",
            "/api/v1/summary/jobs",
            f"/api/v1/clusters/{SESSION}",
            "/api/v1/export?history=true",
            f"/clusters/{SESSION}/api/jobs/",
            f"/clusters/{SESSION}/api/jobs/embed-job",
            f"/clusters/{SESSION}/api/jobs/{JOB_ID}",
            f"/clusters/{SESSION}/api/v0/jobs?detail=1",
        ):
            self.assertNotRegex(server.expect(200, "GET", path).body, rb'SUCCEEDED"(?!:0)', path)
        job = server.get(f"/clusters/{SESSION}/api/jobs/embed-job")
        self.assertEqual(job["status"], "STOPPED")
        self.assertIn("outcome was not recorded", job["message"])

    def test_each_session_of_each_kind_of_cluster_gets_its_name(self):
        folders = {
            "session_2026-11-04_01-00-00_1_1": "raycluster/ml/shared",
            "session_2026-11-04_02-00-00_1_1": "raycluster/ml/shared",
            "session_2026-11-04_03-00-00_1_1": "rayservice/web/chat/chat-x7",
        }
        for session, folder in folders.items():
            path = f"{HISTORY}/{folder}/{session}/fetched_endpoints"
            self.write(f"{path}/restful__api__v0__cluster_metadata", METADATA)
        self.cli("import", "kuberay-archive")
        server = self.serve()
        expected = {session: folder.split("/")[-1] for session, folder in folders.items()}
        self.assertEqual(self.names(server), expected | {SESSION: "embed-4tq9z"})
        self.assertEqual(
            server.record("clusters", "chat-x7")["start_time"], "2026-11-04T03:00:00.000000000Z"
        )

    def test_a_name_that_is_given_wins_and_the_session_stays_whole(self):
        result = self.cli("import", "--name", "tuning", "--cluster", "x", "kuberay-archive")
        self.assertIn("--cluster x was not used", result.stderr)
        self.assertEqual(self.names(self.serve()), {SESSION: "tuning"})

    def test_a_copied_folder_names_the_cluster_only_if_it_was_pointed_to(self):
        shutil.copytree(self.folder / CLUSTER_FOLDER, self.folder / "copied")
        for number, (path, name) in enumerate((("copied", "copied"), (f"copied/{SESSION}", None))):
            self.cli("import", "--db", f"{number}.db", path)
            self.assertEqual(self.names(self.serve("--db", f"{number}.db")), {SESSION: name})

    def test_a_fetched_list_of_jobs_says_how_the_submission_ended(self):
        job = {
            "submission_id": "embed-job",
            "job_id": JOB_ID,
            "status": "FAILED",
            "start_time": milliseconds(8),
            "end_time": milliseconds(73),
        }
        self.write(f"{FETCHED}/restful__api__jobs", json.dumps([job]).encode())
        self.cli("import", "kuberay-archive")
        (job,) = self.serve().records("jobs")
        self.assertEqual((job["status"], job["duration_s"]), ("FAILED", 65))

    def test_export_files_among_the_logs_say_so_too(self):
        folder = f"{CLUSTER_FOLDER}/{SESSION}/{long_id(1)}/logs/export_events"
        ended = events.submission("embed-job", "FAILED", events.TIME + 71)
        self.write(f"{folder}/event_EXPORT_SUBMISSION_JOB.log", events.lines([ended]))
        self.cli("import", "kuberay-archive")
        (job,) = self.serve().records("jobs")
        self.assertEqual((job["status"], job["job_id"]), ("FAILED", JOB_ID))

    def test_a_secret_in_a_reply_is_redacted(self):
        job = {"submission_id": "other", "runtime_env": {"env_vars": {"TOKEN": "hunter2"}}}
        self.write(f"{FETCHED}/restful__api__jobs", json.dumps([job]).encode())
        self.cli("import", "kuberay-archive")
        job = self.serve().record("jobs", "other")
        self.assertEqual(job["runtime_env"], {"env_vars": {"TOKEN": "[redacted]"}})

    def test_a_damaged_reply_is_named_and_costs_only_itself(self):
        self.write(f"{FETCHED}/restful__api__jobs", b'[{"submission_id": "cut')
        self.write(f"{FETCHED}/restful__api__v0__nodes", b'{"result": false}')
        errors = self.cli("import", "kuberay-archive", status=1).stderr
        self.assertRegex(
            errors, "(?s)restful__api__jobs: .*restful__api__v0__nodes: it is not shaped"
        )
        self.check_whole(self.serve())

    def test_a_real_dashboards_replies_make_records(self):
        for name, kinds in (
            ("core", ("nodes", "jobs", "actors", "tasks", "processes", "placement_groups")),
            ("train-v2", ("runs", "attempts", "workers")),
        ):
            folder = f"real/raycluster/ml/{name}/session_{name}/fetched_endpoints"
            for url, answer in harness.live_answers(name).items():
                if answer["status"] == 200 and len(file_name_for(url)) < 200:
                    self.write(
                        f"{folder}/{file_name_for(url).replace('/', '')}", answer["body"].encode()
                    )
            self.cli("import", "--db", f"{name}.db", folder)
            server = self.serve("--db", f"{name}.db")
            for kind in kinds:
                self.assertTrue(server.records(kind, cluster=name), kind)

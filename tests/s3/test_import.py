"""`runledger import s3://` of a KubeRay archive."""

import os
from concurrent.futures import ThreadPoolExecutor

from tests.e2e import pushed
from tests.e2e.events import JOB_ID
from tests.e2e.harness import json_lines
from tests.e2e.log_folder import texts
from tests.e2e.pushed import long_id, step
from tests.e2e.test_kuberay import CLUSTER_FOLDER, HISTORY, SESSION, as_go_writes, session_files
from tests.s3.bucket import BUCKET, SECRET
from tests.s3.case import TestCase

ODD_NAMES = ("a b", "a+b", "a&b=c", "why?", "100%25", "größe-模型", "<#>")
SECOND_SESSION = f"{HISTORY}/raycluster/ml/shared/session_2026-11-04_01-00-00_1_1"


def in_session(files):
    return {f"{CLUSTER_FOLDER}/{SESSION}/{name}": data for name, data in files.items()}


class Import(TestCase):
    def upload(self, files):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda key: BUCKET.request("PUT", self.prefix + key, files[key]), files))

    def import_url(self, path, *options, env=None, status=0):
        """Fails if it leaves anything in its temporary folder."""
        scratch = self.folder / "scratch"
        scratch.mkdir(exist_ok=True)
        arguments = ("import", "--s3-endpoint", self.relay.url, *options, f"{self.url}/{path}")
        result = self.cli(*arguments, env={"TMPDIR": str(scratch)} | (env or {}), status=status)
        self.assertEqual(list(scratch.iterdir()), [])
        return result

    def exported(self, *options):
        return json_lines(self.cli("export", "--history", "--with-logs", *options).stdout)

    def test_an_archive_of_many_pages_gives_what_its_folder_does(self):
        node = long_id(1)
        files = session_files()
        for number in range(2, 1012):
            task = pushed.task(number, "map", step("RUNNING", 20), step("FINISHED", 30))
            files[f"{node}/job_events/{JOB_ID}/a+b &{number}.jsonl"] = as_go_writes(task)
        for name in ODD_NAMES:
            files[f"{node}/logs/job-driver-{name}.log"] = f"{name} printed this\n".encode()
        files = in_session(files) | {
            f"kuberay-archive/log/cluster-metadata/rayjob/ml_embed_embed-4tq9z/{SESSION}": b"",
            f"{SECOND_SESSION}/{node}/logs/job-driver-other.log": b"in another session\n",
            f"{SECOND_SESSION}/{node}/node_events/1": as_go_writes(
                pushed.node(1, step("ALIVE", 1))
            ),
        }
        self.upload(files)
        for key, time in BUCKET.times(self.prefix).items():
            name = key.removeprefix(self.prefix)
            os.utime(self.write(name, files[name]), ns=(time, time))

        self.cli("import", "--db", "folder.db", "kuberay-archive")
        self.import_url("kuberay-archive")
        self.assertEqual(self.exported(), self.exported("--db", "folder.db"))
        server = self.serve()
        self.assertEqual(len(server.records("tasks")), 1011)
        self.assertEqual(
            {each["name"] for each in server.records("clusters")}, {"embed-4tq9z", "shared"}
        )
        self.assertLess({f"job-driver-{name}.log" for name in ODD_NAMES}, texts(server).keys())

    def test_importing_it_again_changes_nothing(self):
        self.upload(in_session(session_files()))
        self.import_url("kuberay-archive")
        before = self.exported()
        for path in ("", f"{CLUSTER_FOLDER}/{SESSION}/"):
            self.import_url(path)
            self.assertEqual(self.exported(), before)

    def test_a_prefix_is_a_folder_and_names_its_cluster(self):
        for folder in ("copied", "copied-too"):
            files = session_files().items()
            self.upload({f"odd +&é/{folder}/session_{folder}/{key}": data for key, data in files})
        self.import_url("odd +&é/copied")
        self.assertEqual(
            {each["name"] for each in self.serve().records("clusters")} - {None}, {"copied"}
        )

    def test_a_key_that_can_be_no_file_costs_only_itself(self):
        too_long = f"fetched_endpoints/restful__api__v0__actors?{'x' * 240}"
        self.upload(in_session(session_files() | {too_long: b"{}"}))
        errors = self.import_url("kuberay-archive", status=1).stderr
        self.assertRegex(errors, "restful__api__v0__actors.*: File name too long")
        self.assertEqual(len(self.serve().records("tasks")), 1)

    def test_what_is_wrong_is_named(self):
        self.assertIn("no key under it", self.import_url("nothing", status=1).stderr)
        wrong = {"AWS_SECRET_ACCESS_KEY": f"{SECRET}!"}
        self.assertIn("SignatureDoesNotMatch", self.import_url("", env=wrong, status=1).stderr)
        self.url = "s3://no-such"
        self.assertIn("NoSuchBucket", self.import_url("x", status=1).stderr)

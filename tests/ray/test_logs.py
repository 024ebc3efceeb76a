"""Ray's own clients read the logs of a cluster that is gone. No cluster is needed."""

import subprocess
import sys
from pathlib import Path
from unittest import mock

from ray.job_submission import JobSubmissionClient
from ray.util.state import api
from ray.util.state.exception import RayStateApiException

from tests.e2e import harness
from tests.e2e.log_folder import TORCH
from tests.e2e.test_ray_logs import NODE, SEGFAULTED, SHORT_TASK, written

RAY_LOGS = Path(__file__).parents[2] / "packaging" / "ray-logs"


class Logs(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.cli("import", "--ended", "--name", "prod", TORCH)
        self.address = f"{self.serve().url}/clusters/prod"
        self.etl = written("job-driver-etl.log").decode()

    def output_of(self, *command):
        command = [*command, "--address", self.address]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    def test_the_job_client(self):
        self.assertEqual(JobSubmissionClient(self.address).get_job_logs("etl"), self.etl)
        self.assertIn(self.etl, self.output_of("ray", "job", "logs", "etl"))

    def test_the_sdk_once_it_takes_an_http_address(self):
        def read(**what):
            return "".join(api.get_log(address=self.address, **what))

        with self.assertRaisesRegex(ValueError, "Invalid address format"):
            read(actor_id=SEGFAULTED)
        resolve = api.get_address_for_submission_client
        self.enterContext(mock.patch.object(api, "ray_address_to_api_server_url", resolve))

        listed = api.list_logs(address=self.address, node_id=NODE, glob_filter="*-2353.*")
        (name,) = listed["worker_err"]
        text = read(actor_id=SEGFAULTED, suffix="err")
        self.assertIn("Segmentation fault", text)
        self.assertEqual(read(filename=name, node_id=NODE, follow=True), text)
        self.assertEqual(read(pid=2353, node_ip="127.0.0.1", suffix="err", tail=-1), text)
        self.assertEqual(read(submission_id="etl", node_id=NODE), self.etl)
        self.assertEqual(read(task_id=SHORT_TASK), ":task_name:reduce\n")
        with self.assertRaisesRegex(RayStateApiException, "no such log"):
            read(filename="raylet.out", node_id=NODE)

    def test_ray_logs_through_our_script(self):
        said = self.output_of(sys.executable, RAY_LOGS, "actor", "--id", SEGFAULTED, "--err")
        self.assertIn("Segmentation fault", said)
        self.assertIn(
            self.etl, self.output_of(sys.executable, RAY_LOGS, "cluster", "job-*-etl.log")
        )

"""Runs the command and the environment of each container for real, with no kubelet."""

import re
import shlex

from tests.e2e import harness
from tests.e2e.harness import ROOT, Server, bearer, wait_until
from tests.e2e.mock_dashboard import Dashboard
from tests.e2e.polling import BULKY
from tests.e2e.receiver import Receiver
from tests.e2e.teams import ADMIN, acting_as
from tests.kubernetes.case import TOKENS, TestCase
from tests.postgres.instance import QUICK, Instance, psql
from tests.s3.bucket import BUCKET, CREDENTIALS, ENDPOINT
from tests.s3.case import post_chunks, printed, start_run, text_of_run
from tests.s3.seaweed import seaweed

PROBES = ("startupProbe", "livenessProbe", "readinessProbe")


def variables_of_the_image():
    words = shlex.split(re.search(r"(?m)^ENV (.*)", (ROOT / "Dockerfile").read_text())[1])
    return dict(word.split("=", 1) for word in words)


def by_name(items):
    return {item["name"]: item for item in items}


class Pods(TestCase):
    pod_security = "baseline"  # which Ray's container needs

    @classmethod
    def setUpClass(cls):
        """With this, the tests take turns, as they must with the pod's port."""
        cls.postgres = cls.enterClassContext(Instance(QUICK))

    def variables_of(self, container):
        variables = variables_of_the_image()
        for source in container.get("envFrom", []):
            variables |= self.secret(source["secretRef"]["name"])
        for each in container.get("env", []):
            secret = each.get("valueFrom", {}).get("secretKeyRef")
            value = self.secret(secret["name"])[secret["key"]] if secret else each["value"]
            variables[each["name"]] = value
        return variables

    def folder_of(self, pod, volume_name):
        claim = by_name(pod["spec"]["volumes"])[volume_name].get("persistentVolumeClaim")
        owner = self.get("pvc", claim["claimName"]) if claim else pod
        folder = self.folder / owner["metadata"]["uid"] / volume_name
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def run_container(self, pod, container, addresses=None, as_a=harness.Process):
        """Its volumes become folders of the test's, and `addresses` stand in for DNS."""
        places = (addresses or {}) | {
            mount["mountPath"]: str(self.folder_of(pod, mount["name"]))
            for mount in container["volumeMounts"]
        }

        def localised(text):
            return re.sub("|".join(map(re.escape, places)), lambda found: places[found[0]], text)

        variables = {key: localised(value) for key, value in self.variables_of(container).items()}
        return self.start(*map(localised, container["args"]), env=variables, as_a=as_a)

    def roll_out(self, values):
        """The server in a new pod, which is reached as its Service would reach it."""
        self.install(values)
        pod, service = self.create_pod(self.get("deployment")["spec"]["template"]), self.get("svc")
        self.assertLessEqual(service["spec"]["selector"].items(), pod["metadata"]["labels"].items())
        (container,), (port,) = pod["spec"]["containers"], service["spec"]["ports"]
        server = self.run_container(pod, container, as_a=Server)
        server.wait_until_ready()
        server.address = (
            "127.0.0.1",
            by_name(container["ports"])[port["targetPort"]]["containerPort"],
        )
        server.url = "http://{}:{}".format(*server.address)
        server.pod, server.service_port, server.token = pod, port["port"], ADMIN
        self.assertEqual(self.probe(server), [200, 200, 200])
        return server

    def probe(self, server):
        (container,) = server.pod["spec"]["containers"]
        requests = [container[name]["httpGet"] for name in PROBES]
        self.assertEqual({each["port"] for each in requests}, by_name(container["ports"]).keys())
        return [acting_as(server, None).request("GET", each["path"]).status for each in requests]

    def test_on_sqlite_an_upgrade_keeps_the_history_and_brings_the_new_settings(self):
        old = self.roll_out({"secrets": TOKENS})
        start_run(old)
        acting_as(old, None).expect(401, "GET", "/api/v1/runs")
        old.stop()

        new = self.roll_out(
            {
                "secrets": TOKENS | {"RUNLEDGER_READ_TOKEN": "another"},
                "prices": {"GPU": 2.5, "memory": 1e-12},
                "webhookAllow": ["*.example.com", "127.0.0.1"],
                "extraArgs": ["--max-body=1MiB"],
                "serviceMonitor": {"enabled": True},
            }
        )
        self.assertNotEqual(*(each.pod["metadata"]["annotations"] for each in (old, new)))
        self.assertEqual(new.record("runs", "r")["status"], "RUNNING")
        self.assertEqual(new.get("/api/v1/insights/usage")["prices"], {"GPU": 2.5, "memory": 1e-12})
        self.assertIn("--max-body=1MiB", new.process.args)
        receiver = self.enterContext(Receiver())
        new.post("/api/v1/webhooks", {"url": receiver.url, "events": ["run.ended"]}, 201)
        new.patch("/api/v1/runs/r", {"status": "FINISHED"})
        receiver.taken(1)

        (scrape,) = self.get("servicemonitor")["spec"]["endpoints"]
        source = scrape["authorization"]["credentials"]
        headers = bearer(self.secret(source["name"])[source["key"]])
        self.assertIn(b"runledger_", new.expect(200, "GET", scrape["path"], headers=headers).body)
        new.expect(403, "POST", "/api/v1/runs", {}, headers)

    def test_on_postgres_and_s3_a_pod_is_unready_but_alive_without_its_database(self):
        self.enterContext(seaweed())
        database = self.postgres.new_database()
        self.create("Secret", "own", stringData=TOKENS | CREDENTIALS | {"RUNLEDGER_DB": database})
        store = {"url": f"s3://{BUCKET.name}/logs", "endpoint": ENDPOINT, "region": "us-east-1"}
        server = self.roll_out(
            {"existingSecret": "own", "database": "postgres", "replicas": 2, "logStore": store}
        )
        self.assertEqual(self.tool("kubectl", "get", "pvc", "-oname"), "")
        start_run(server)
        post_chunks(server, [0])
        wait_until(lambda: psql(database, "SELECT object FROM chunks"), "an object")
        self.assertEqual(len(BUCKET.times("logs/")), 1)
        self.assertEqual(text_of_run(server), printed(0))

        self.postgres.stop()
        wait_until(lambda: self.probe(server) == [200, 200, 503], "an unready pod")
        self.postgres.start()
        wait_until(lambda: self.probe(server) == [200, 200, 200], "a ready pod")

    def check_example(self, kind, name, find_cluster):
        server = self.roll_out({"secrets": TOKENS})
        made = (
            "--server",
            server.url,
            "--name",
            "sidecars",
            "--role",
            "ingest",
            "--team",
            "vision",
        )
        token = self.cli("token", "create", *made, env=TOKENS).stdout.decode().strip()
        self.create("Secret", "runledger-ingest", stringData={"token": token})
        self.tool("kubectl", "create", "-f", ROOT / "packaging" / "kuberay" / f"{kind}.yaml")
        cluster = find_cluster(self.get(kind, name)["spec"])

        dashboard = self.enterContext(Dashboard("core", without=BULKY))
        addresses = {
            f"http://runledger.runledger.svc:{server.service_port}": server.url,
            "http://localhost:8265": dashboard.url,
        }
        for number, group in enumerate((cluster["headGroupSpec"], *cluster["workerGroupSpecs"])):
            pod = self.create_pod(group["template"])
            (ray,), (sidecar,) = pod["spec"]["containers"], pod["spec"]["initContainers"]
            self.assertEqual(self.variables_of(ray)["RAY_enable_export_api_write"], "1")
            (mount,) = (each for each in ray["volumeMounts"] if each["mountPath"] == "/tmp/ray")
            log = f"{dashboard.session}/logs/job-driver-{number}.log"
            self.write(self.folder_of(pod, mount["name"]) / log, b"printed\n")
            self.run_container(pod, sidecar, addresses)

        wait_until(lambda: len(server.records("logs", source="driver")) == 2, "both nodes' logs")
        wait_until(lambda: server.records("actors"), "a poll")
        (found,) = server.records("clusters")
        self.assertEqual((found["name"], found["team"]), (name, "vision"))

    def test_the_sidecars_of_the_raycluster_bring_it_to_their_team(self):
        self.check_example("raycluster", "prod", lambda spec: spec)

    def test_those_of_the_rayjob_do_too(self):
        self.check_example("rayjob", "nightly", lambda spec: spec["rayClusterSpec"])

"""What Helm and the API server make of the chart."""

import json
import subprocess

from tests.e2e.harness import ROOT
from tests.kubernetes.case import CHART, TOKENS, TestCase

EVERYTHING = {
    "secrets": TOKENS,
    "image": {"repository": "ml/runledger", "tag": "7"},
    "imagePullSecrets": [{"name": "pull"}],
    "volume": {"size": "1Ti", "storageClass": "fast"},
    "extraEnv": [{"name": "RUNLEDGER_RULES", "value": "/etc/rules/own"}],
    "extraVolumes": [{"name": "rules", "configMap": {"name": "rules"}}],
    "extraVolumeMounts": [{"name": "rules", "mountPath": "/etc/rules"}],
    "podAnnotations": {"owner": "platform"},
    "nodeSelector": {"pool": "services"},
    "tolerations": [{"key": "services", "operator": "Exists"}],
    "service": {"port": 80},
    "ingress": {
        "enabled": True,
        "host": "ledger.example.com",
        "className": "nginx",
        "tlsSecret": "certificate",
        "annotations": {"nginx.ingress.kubernetes.io/proxy-body-size": "128m"},
    },
    "serviceMonitor": {"enabled": True, "labels": {"release": "prometheus"}},
    "rules": {"enabled": True, "labels": {"release": "prometheus"}},
}
ON_POSTGRES = {
    "database": "postgres",
    "replicas": 2,
    "secrets": TOKENS | {"RUNLEDGER_DB": "postgres:///ledger"},
}


class Chart(TestCase):
    def test_the_packaged_chart_installs_with_everything_on(self):
        self.tool("helm", "lint", "--strict", CHART, "--values=-", body=EVERYTHING)
        self.tool("helm", "package", CHART, f"--destination={self.folder}")
        self.install(EVERYTHING, *self.folder.glob("*.tgz"))
        pod, service = self.create_pod(self.get("deployment")["spec"]["template"]), self.get("svc")
        self.assertEqual(pod["spec"]["containers"][0]["image"], "ml/runledger:7")

        ingress, (port,) = self.get("ingress")["spec"], service["spec"]["ports"]
        self.assertEqual(
            ingress["rules"][0]["http"]["paths"][0]["backend"]["service"],
            {"name": service["metadata"]["name"], "port": {"name": port["name"]}},
        )
        monitor, rules = self.get("servicemonitor"), self.get("prometheusrule")
        selector = monitor["spec"]["selector"]["matchLabels"]
        self.assertLessEqual(selector.items(), service["metadata"]["labels"].items())
        self.assertEqual(monitor["spec"]["endpoints"][0]["port"], port["name"])
        for each in (monitor, rules):
            self.assertEqual(each["metadata"]["labels"]["release"], "prometheus")

        # Prometheus' own tests of docs/monitoring/alerts.yml pass on what was installed.
        self.write("docs/monitoring/alerts.yml", json.dumps(rules["spec"]).encode())
        tests = "tests/monitoring/alerts_test.yml"
        copy = self.write(tests, (ROOT / tests).read_bytes())
        subprocess.run(["promtool", "test", "rules", copy], check=True, stdout=subprocess.DEVNULL)

    def test_its_image_is_this_version(self):
        version = self.cli("--version").stdout.decode().split()[1]
        rendered = self.tool("helm", "template", CHART, "--set=existingSecret=own")
        self.assertIn(f'image: "runledger:{version}"', rendered)

    def test_the_volume_outlives_a_change_of_engine_and_the_release(self):
        self.install({"secrets": TOKENS})
        claim = self.get("pvc")["metadata"]["uid"]
        for values, strategy in ((ON_POSTGRES, "RollingUpdate"), ({"secrets": TOKENS}, "Recreate")):
            self.install(values)
            self.assertEqual(self.get("deployment")["spec"]["strategy"]["type"], strategy)
        self.tool("helm", "uninstall", "runledger")
        self.assertIn("NotFound", self.tool("kubectl", "get", "deployment/runledger", status=1))
        kept = self.get("pvc")["metadata"]
        self.assertEqual((kept["uid"], kept.get("deletionTimestamp")), (claim, None))

    def test_values_that_cannot_work_are_refused_by_name(self):
        for values, problem in (
            ({"secrets": {}}, "give secrets.RUNLEDGER_WRITE_TOKEN, or an existingSecret"),
            ({"existingSecret": "own"}, "not both"),
            ({"replicas": 2}, "needs database=postgres"),
            ({"database": "mysql"}, "expected sqlite or postgres"),
            ({"database": "postgres"}, "give secrets.RUNLEDGER_DB"),
            ({"secrets": ON_POSTGRES["secrets"]}, "RUNLEDGER_DB needs database=postgres"),
            ({"ingress": {"enabled": True}}, "ingress.host"),
            ({"service": {"port": 70000}}, "spec.ports[0].port: Invalid value"),  # by the server
        ):
            self.assertIn(problem, self.install({"secrets": TOKENS} | values, status=1))

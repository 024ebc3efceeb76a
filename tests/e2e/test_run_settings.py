"""A run's settings and versions in protobuf, under Ray's field numbers and under ours."""

import json
import struct

from tests.e2e import events, harness


def varint(number):
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, *values):
    """An integer, a double, or else the texts and fields that are given, joined."""
    if values and isinstance(values[0], int):
        return varint(number << 3) + varint(values[0])
    if values and isinstance(values[0], float):
        return varint(number << 3 | 1) + struct.pack("<d", values[0])
    data = b"".join(value.encode() if isinstance(value, str) else value for value in values)
    return varint(number << 3 | 2) + varint(len(data)) + data


def entry(number, key, *value):
    return field(number, field(1, key), field(2, *value))


def run_event(*fields):
    run = field(9, field(2, "r"), field(3, "r"), field(6, 3), *fields)
    event = field(1, "e") + field(2, 5) + field(3, events.TIME) + run
    return varint(len(event)) + event


# Each member of the settings: as in an event, and in protobuf.
MEMBERS = {
    "train_loop_config": (
        {"lr": 0.5, "layers": [True, None, "wide", {}]},
        field(
            1,
            entry(1, "lr", field(2, 0.5)),
            entry(
                1,
                "layers",
                field(
                    6,
                    *(field(1, v) for v in (field(4, 1), field(1, 0), field(3, "wide"), field(5))),
                ),
            ),
        ),
    ),
    "backend_config": ({"framework": "JAX"}, field(2, field(1, 2))),
    "scaling_config": (
        {
            "num_workers_range": {"min": 2, "max": 8},
            "use_gpu": True,
            "resources_per_worker": {"values": {"GPU": 0.5}},
            "placement_strategy": "SPREAD",
            "use_tpu": False,
        },
        field(
            3,
            field(2, field(1, 2), field(2, 8)),
            field(3, 1),
            field(4, entry(1, "GPU", 0.5)),
            field(5, "SPREAD"),
        ),
    ),
    "datasets": (["images"], field(4, "images")),
    "data_config": (
        {"datasets": {"values": ["images"]}, "enable_shard_locality": True},
        field(5, field(2, field(1, "images")), field(4, 1)),
    ),
    "run_config": (
        {
            "name": "r",
            "failure_config": {"max_failures": -1, "controller_failure_limit": 2},
            "checkpoint_config": {"num_to_keep": "5", "checkpoint_score_order": "MIN"},
            "storage_path": "/runs",
        },
        field(
            6,
            field(1, "r"),
            field(2, field(1, -1), field(2, 2)),
            field(4, field(1, 5), field(3, 2)),
            field(5, "/runs"),
        ),
    ),
}
SETTINGS = {name: as_json for name, (as_json, _) in MEMBERS.items()}
RAYS_SETTINGS = field(15, *(packed for _, packed in MEMBERS.values()))
VERSIONS, RAYS_VERSIONS = {"jax": "0.7"}, entry(14, "jax", "0.7")


class Numbers(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.server = self.serve()

    def stored(self, body, cluster="c"):
        self.server.send_events(body, cluster)
        run = self.server.record("runs", "r", cluster=cluster)
        return run["run_settings"], run["framework_versions"]

    def packed(self, cluster="c"):
        return self.server.expect(
            200, "GET", f"/api/v1/runs/r?format=protobuf&cluster={cluster}"
        ).body

    def served(self):
        (run,) = self.server.get("/clusters/c/api/train/v2/runs/v1")["train_runs"]
        return run

    def test_rays_are_read_and_reach_its_route(self):
        self.assertEqual(self.stored(run_event(RAYS_VERSIONS, RAYS_SETTINGS)), (SETTINGS, VERSIONS))
        run = self.served()
        self.assertEqual(run["framework_versions"], VERSIONS)
        self.assertEqual(run["run_settings"]["scaling_config"]["num_workers"], [2, 8])

    def test_both_are_written(self):
        self.stored([events.run("r", run_settings=SETTINGS, framework_versions=VERSIONS)])
        ours = field(1001, field(1, json.dumps(SETTINGS, separators=(",", ":"))))
        for expected in (RAYS_VERSIONS, RAYS_SETTINGS, entry(1000, "jax", "0.7"), ours):
            self.assertIn(expected, self.packed())

    def test_the_spelling_of_rays_route_is_written_as_the_same_message(self):
        self.stored(run_event(RAYS_SETTINGS))
        self.stored([events.run("r", run_settings=self.served()["run_settings"])], "polled")
        self.assertIn(RAYS_SETTINGS, self.packed("polled"))

    def test_ours_are_read_and_count_before_rays(self):
        ours = entry(1000, "own", "1") + field(1001, field(1, '{"own": 1}'))
        for cluster, rays in (("alone", b""), ("both", RAYS_VERSIONS + RAYS_SETTINGS)):
            self.assertEqual(
                self.stored(run_event(rays, ours), cluster), ({"own": 1}, {"own": "1"})
            )

    def test_what_rays_message_cannot_hold_costs_only_itself(self):
        odd = {"own": 1, "backend_config": {"framework": "NOVEL"}, "datasets": ["images"]}
        self.stored([events.run("r", run_settings=odd | {"scaling_config": "large"})])
        self.assertIn(field(15, field(2), field(4, "images")), self.packed())

    def test_a_secret_in_rays_is_redacted(self):
        env = entry(1, "env_vars", field(5, entry(1, "KEY", field(3, "hunter2"))))
        settings, _ = self.stored(run_event(field(15, field(6, field(3, env)))))
        self.assertEqual(
            settings["run_config"]["worker_runtime_env"], {"env_vars": {"KEY": "[redacted]"}}
        )

    def test_a_struct_that_nests_without_end_is_rejected_alone(self):
        value = b""
        for _ in range(5000):
            value = field(6, field(1, value))
        body = run_event(field(15, field(1, entry(1, "deep", value)))) + run_event(RAYS_VERSIONS)
        reply = self.server.post("/api/v1/events?cluster=c", body)
        self.assertEqual((reply["accepted"], reply["rejected"]), (1, 1))
        self.assertIn("deep", reply["errors"][0]["message"])

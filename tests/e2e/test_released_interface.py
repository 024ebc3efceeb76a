"""Whatever a release offered is still offered. tests/releases writes the lists."""

from tests.e2e import harness
from tests.releases import frozen, interface, sample


@harness.sqlite_only
class Interface(harness.TestCase):
    def assert_keeps(self, name, lister):
        for release in frozen.releases():
            with self.subTest(release=release.version):
                listed = release.read_list(name)
                self.assertTrue(listed)
                self.assertEqual(frozen.missing(listed, lister(release)), [])

    def server_of(self, release):
        file = self.write(f"{release.version}.db", release.unpack("sqlite.db"))
        return self.serve("--db", file, *sample.PATIENT)

    def test_routes_keep_their_methods_parameters_and_filters(self):
        self.assert_keeps("routes", lambda release: interface.routes(self.server_of(release)))

    def test_replies_keep_their_fields_and_types(self):
        self.assert_keeps("replies", lambda release: interface.replies(self.server_of(release)))

    def test_metrics_keep_their_names_types_and_labels(self):
        self.assert_keeps("metrics", lambda release: interface.metrics(self.server_of(release)))

    def test_commands_keep_their_options_defaults_and_variables(self):
        self.assert_keeps("options", lambda _: interface.options(self))

    def test_protobuf_keeps_its_numbers(self):
        self.assert_keeps("protobuf", lambda _: interface.protobuf())

    def test_a_list_may_gain_but_not_lose_or_change(self):
        listed = {"a": {"x=number", "y"}, "b": set()}
        grown = {"a": ["x=number", "y=string", "z"], "b": ["x"], "c": []}
        self.assertEqual(frozen.missing(listed, grown), [])
        self.assertEqual(frozen.missing(listed, {"a": ["x=string"]}), ["a: x=number", "a: y", "b"])

"""Ray's token: where a poll finds it, when it sends it, and how a refusal shows."""

from tests.e2e import events, ray_folder
from tests.e2e.mock_dashboard import MODE, wait_until
from tests.e2e.polling import BULKY, PollCase
from tests.e2e.test_metrics import scrape

FAILING = "runledger_feed_failing"


def sent(ray):
    return {each.authorization for each in ray.requests if each.route != MODE}


class TokenCase(PollCase):
    def guarded(self, token="s3same", name="core"):
        ray = self.dashboard(name, without=BULKY)
        ray.token = token
        return ray

    def at_home(self, **variables):
        return {"HOME": str(self.folder)} | variables

    def await_feeds(self, server, *statuses):
        def matches():
            feeds = server.records("feeds")
            return sorted(feed["status"] for feed in feeds) == sorted(statuses) and feeds

        return wait_until(matches, f"feeds that are {statuses}")


class Finding(TokenCase):
    def test_the_first_source_counts_and_goes_with_every_request_but_that_for_the_mode(self):
        self.write(".ray/auth_token", b"home\n")
        self.write("rays", b" path \r\nonly the first line counts\n")
        self.write("ours", b"option\n")
        variables = {
            "RUNLEDGER_POLL_TOKEN": "ours",
            "RAY_AUTH_TOKEN": "rays",
            "RAY_AUTH_TOKEN_PATH": "rays",
        }
        for token, options, skipped in (
            ("option", ["--poll-token-file", "ours"], 0),
            ("ours", [], 0),
            ("rays", [], 1),
            ("path", [], 2),
            ("home", [], 3),
        ):
            with self.subTest(token):
                ray = self.guarded(token)
                env = self.at_home(**dict(list(variables.items())[skipped:]))
                self.poll(ray, *options, env=env).stop()
                self.assertEqual(sent(ray), {f"Bearer {token}"})
                self.assertEqual(
                    (ray.requests[0].route, ray.requests[0].authorization), (MODE, None)
                )

    def test_each_url_has_its_own_by_name_or_by_url(self):
        rays = [self.guarded(*each) for each in (("a", "core"), ("b", "edge"), ("c", "train-v1"))]
        for ray in rays:
            self.write(ray.token, ray.token.encode())
        files = ("prod=a", "c", f"{rays[1].url}=b")
        server = self.serve(
            *(f"--poll={url}" for url in (f"prod={rays[0].url}", rays[1].url, rays[2].url)),
            *(f"--poll-token-file={file}" for file in files),
        )
        self.await_feeds(server, "ACTIVE", "ACTIVE", "ACTIVE")
        self.assertEqual([sent(ray) for ray in rays], [{"Bearer a"}, {"Bearer b"}, {"Bearer c"}])

    def test_a_file_that_we_are_given_must_be_usable_at_once(self):
        polling = ("--poll", f"prod={self.guarded().url}", "--poll-token-file")
        self.write("two", b"marker marker")
        for file, status, complaint in (
            ("absent", 1, "cannot open the file"),
            ("prod=two", 2, "one word"),
            ("prdo=two", 2, "not the NAME or URL of a --poll"),
        ):
            result = self.cli("serve", *polling, file, status=status)
            self.assertIn(complaint, result.stderr)
            self.assertNotIn("marker", result.stderr)


class Sending(TokenCase):
    def test_a_dashboard_that_wants_none_gets_none_as_its_mode_comes_and_goes(self):
        ray = self.guarded(None)
        ray.refuses_unwanted_tokens = True
        server = self.poll(ray, env={"RAY_AUTH_TOKEN": "s3same"})
        self.assertEqual(sent(ray), {None})
        for ray.token, header in (("s3same", "Bearer s3same"), (None, None)):
            ray.wait_until_polled()
            self.assertEqual(ray.requests[-1].authorization, header)
            self.await_feeds(server, "ACTIVE")

    def test_one_that_tells_no_mode_gets_a_token_that_was_given_and_none_that_was_found(self):
        self.write(".ray/auth_token", b"home\n")
        for variables, header in (({"RAY_AUTH_TOKEN": "given"}, "Bearer given"), ({}, None)):
            ray = self.guarded(None)
            ray.overrides[MODE] = (404, b"Not Found")
            self.poll(ray, env=self.at_home(**variables)).stop()
            self.assertEqual(sent(ray), {header})

    def test_a_proxy_gets_the_token_that_the_ray_behind_it_does_not_want(self):
        ray = self.guarded()
        ray.overrides[MODE] = (200, b'{"authentication_mode": "disabled"}')
        server = self.poll(ray, env={"RUNLEDGER_POLL_TOKEN": "s3same"})
        self.assertEqual(len(server.records("actors")), 17)

    def test_rays_own_file_may_come_later(self):
        ray = self.guarded()
        server = self.start_polling(ray, env=self.at_home())
        (feed,) = self.await_feeds(server, "FAILING")
        self.assertIn("~/.ray/auth_token: cannot open the file", feed["error"])
        self.write(".ray/auth_token", b"s3same\n")
        self.await_feeds(server, "ACTIVE")


class Refusals(TokenCase):
    def start_each_way(self):
        """Yields a dashboard, a server, and the process that polls with the file `token`."""
        for way in ("serve", "collect"):
            self.write("token", b"wr0ng")
            ray, options = self.guarded(), ("--poll-token-file", "token")
            if way == "serve":
                polling = (f"--poll=prod={ray.url}", "--poll-interval=10ms")
                server = poller = self.serve("--db", "serve.db", *polling, *options)
            else:
                server = self.serve("--db", "collect.db")
                poller = self.collect(ray, server, *options)
            yield ray, server, poller
            poller.stop()

    def assert_shown(self, server, cluster):
        (feed,) = self.await_feeds(server, "FAILING")
        self.assertEqual(feed["cluster"], cluster)
        self.assertIn("403; give Ray's token with --poll-token-file", feed["error"])
        self.assertNotRegex(feed["error"], "wr0ng|s3same")
        labels = {"feed": feed["id"], "cluster_name": "prod", "reason": feed["error"]}
        self.assertEqual(scrape(server).one(FAILING, **labels), 1)
        return feed

    def test_one_is_shown_and_logged_once_until_the_file_has_the_right_token(self):
        for ray, server, poller in self.start_each_way():
            self.assert_shown(server, None)
            ray.wait_for_requests(4)
            self.assertEqual(poller.log.count("403; give Ray's token"), 1)
            self.assertEqual(server.records("clusters"), [])

            self.write("token", b"s3same")
            self.await_feeds(server, "ACTIVE")
            ray.wait_until_polled()
            self.assertEqual(len(server.records("actors")), 17)

            ray.token = "rotated"
            wait_until(lambda server=server: server.records("feeds", status="FAILING"), "a refusal")
            feed = self.assert_shown(server, ray.session)
            cluster = server.record("clusters", "prod")
            self.assertEqual(cluster["status"], "ACTIVE")
            self.assertEqual([each["error"] for each in cluster["feeds"]], [feed["error"]])

            self.write("token", b"rotated")
            (feed,) = self.await_feeds(server, "ACTIVE")
            self.assertIsNone(feed["error"])
            self.assertEqual(scrape(server).one(FAILING, feed=feed["id"]), 0)

    def test_a_refusal_after_an_outage_is_logged_too(self):
        ray = self.guarded()
        ray.is_down = True
        server = self.start_polling(ray, env=self.at_home())
        self.await_feeds(server, "FAILING")
        ray.is_down = False
        server.wait_for_log("401; give Ray's token with --poll-token-file")

    def test_a_sidecars_refused_poll_shows_on_the_cluster_that_it_follows(self):
        ray, server = self.guarded(), self.serve()
        self.write(f"ray/{ray.session}/{ray_folder.ACTORS}", events.lines([events.actor(1)]))
        collector = self.collect(ray, server, "--follow", "prod=ray", env=self.at_home())
        self.addCleanup(collector.kill)  # a drain takes seconds
        self.await_feeds(server, "ACTIVE", "FAILING")
        follow, poll = server.record("clusters", "prod")["feeds"]
        self.assertEqual((follow["type"], poll["type"]), ("FOLLOW", "POLL"))
        self.assertIn("answered 401", poll["error"])

    def test_one_list_that_is_refused_makes_the_feed_fail(self):
        ray = self.guarded(None)
        ray.overrides["/api/jobs/"] = (403, b"Forbidden")
        server = self.start_polling(ray, env=self.at_home())
        (feed,) = self.await_feeds(server, "FAILING")
        self.assertRegex(feed["error"], "^jobs: .*403")
        ray.overrides.clear()
        self.await_feeds(server, "ACTIVE")

    def test_a_token_that_a_refusal_repeats_is_not_shown(self):
        ray = self.guarded()
        ray.overrides["/api/version"] = (403, b'{"detail": "s3same has expired"}')
        server = self.start_polling(ray, env={"RAY_AUTH_TOKEN": "s3same"})
        (feed,) = self.await_feeds(server, "FAILING")
        self.assertNotIn("s3same", feed["error"] + server.log)

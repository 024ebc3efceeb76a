"""tests/run.py, which must not let a failure pass."""

import subprocess
import sys

from tests.e2e import harness

HEADER = """
import os, pathlib, time, unittest

class Case(unittest.TestCase):
    def test_sound(self): pass
"""


class Runner(harness.TestCase):
    def run_tests(self, source, *options, status):
        self.write("suite/__init__.py", b"")
        self.write("suite/test_it.py", source.encode())
        done = subprocess.run(
            [sys.executable, "-B", harness.ROOT / "tests" / "run.py", "suite", "-j2", *options],
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=harness.DEADLINE_S,
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def test_a_failure_is_printed_whole_and_k_or_x_can_leave_it_out(self):
        source = f"""{HEADER}
    def test_broken(self):
        with self.subTest("part"): self.fail("the reason")
"""
        output = self.run_tests(source, status=1)
        self.assertRegex(output, r"(?s)test_broken \[part\].*Traceback.*the reason.*Ran 2 tests")
        self.assertIn("Ran 1 tests", self.run_tests(source, "-k", "sound", status=0))
        self.assertIn("Ran 1 tests", self.run_tests(source, "-x", "broken", status=0))

    def test_a_worker_that_dies_fails_the_run_and_is_replaced(self):
        output = self.run_tests(f"{HEADER}    def test_fatal(self): os._exit(0)", "-j1", status=1)
        self.assertRegex(output, r"(?s)test_fatal\nIts worker died.*Ran 1 tests")
        self.assertIn("status 1", self.run_tests(HEADER, "--wrap", "false", status=1))

    def test_finding_nothing_is_a_failure(self):
        self.assertIn("found no tests", self.run_tests("", status=1))
        self.assertIn("no test has", self.run_tests(HEADER, "-k", "absent", status=1))
        self.assertIn("absent", self.run_tests("import absent", "-k", "sound", status=1))

    def test_tests_run_at_the_same_time(self):
        source = f"""{HEADER}
    def meet(self, mine, theirs):
        pathlib.Path(mine).touch()
        for _ in range({harness.DEADLINE_S * 50}):
            if os.path.exists(theirs): return
            time.sleep(0.01)
        self.fail()
    def test_a(self): self.meet("a", "b")
    def test_b(self): self.meet("b", "a")
"""
        self.run_tests(source, status=0)

    def test_a_class_is_set_up_once_and_its_failure_counts(self):
        source = f"""{HEADER}
    def test_other(self): pass
    @classmethod
    def setUpClass(cls): os.mkdir("once")
"""
        self.assertIn("Ran 2 tests", self.run_tests(source, status=0))
        self.assertIn("FileExistsError", self.run_tests(source, status=1))

"""SIGKILL and power cuts lose nothing that was acknowledged or shown, and halve no write."""

import signal
import threading
import time
from collections import Counter

from tests.e2e import log_folder
from tests.e2e.harness import wait_until
from tests.faults import case
from tests.faults.case import amount
from tests.faults.disk import CHANGES, FaultyDisk, Operation, cut_power
from tests.faults.printing import Printing

ROUNDS_PER_DATABASE = 50


class Kill(case.TestCase):
    def kill_under_load(self, server):
        with self.load(server, refusals={None}, padding=self.random.choice((0, 8000))) as load:
            load.await_writes(1)
            time.sleep(self.random.uniform(0, 0.3))
            server.kill()

    def kill_while_recovering(self):
        process = self.start("serve", "--listen", "127.0.0.1:0")
        time.sleep(self.random.uniform(0, 0.05))
        process.kill()

    def test_kills_at_random_moments(self):
        rounds, tally = amount(12, 1000), Counter()
        for first in range(0, rounds, ROUNDS_PER_DATABASE):
            server = self.serve()
            for _ in range(min(ROUNDS_PER_DATABASE, rounds - first)):
                self.kill_under_load(server)
                if self.random.random() < 0.3:
                    self.kill_while_recovering()
                    tally["more while starting"] += 1
                self.check()
                server, ledger = self.serve(), self.ledgers[-1]
                stored = ledger.verify(server)
                tally["writes acknowledged"] += len(ledger.acknowledged)
                tally["stored unanswered"] += sum(write <= stored for write in ledger.in_doubt)
            server.kill()
            self.assert_nothing_is_lost()
            self.remove_database()
        print(f"\n{rounds} kills;", "; ".join(f"{n} {what}" for what, n in tally.items()))

    def test_logs_lose_and_double_nothing_through_kills_and_power_cuts(self):
        disk = FaultyDisk(self.folder)
        disk.plan.keeps_synced = True
        ranks = Printing(self.folder / "ray", self.random)
        for _ in range(amount(6, 200)):
            server = self.serve("--follow", self.folder / "ray", env=disk.env)
            ranks.verify(server)
            ranks.print_until_stored(server)
            how = self.random.choice(("at once", "in a commit", "power cut"))
            if how == "in a commit":
                disk.fail(CHANGES, after=self.random.randint(0, 60), kills=True)
            else:
                threading.Timer(self.random.uniform(0, 0.3), server.process.kill).start()
            ranks.print_until_dead(server)
            self.assertEqual(server.wait(), -signal.SIGKILL)
            disk.heal()
            if how == "power cut":
                cut_power(self.database)
        server = self.serve("--follow", self.folder / "ray")
        ranks.verify(server)
        ranks.print_until_stored(server)
        wait_until(lambda: log_folder.texts(server) == ranks.written, "the logs to be whole")
        server.stop()
        self.check()

    def test_kills_in_the_middle_of_a_commit(self):
        disk = FaultyDisk(self.folder)
        for _ in range(amount(5, 100)):
            server = self.serve(env=disk.env)
            with self.load(server, refusals={None}) as load:
                load.await_writes(3)
                operation, most = self.random.choice([(CHANGES, 300), (Operation.SYNC, 3)])
                disk.fail(operation, after=self.random.randint(0, most), kills=True)
                self.assertEqual(server.wait(), -signal.SIGKILL)
            disk.heal()
        self.assert_nothing_is_lost()

    def test_kills_in_the_middle_of_a_checkpoint(self):
        disk = FaultyDisk(self.folder)
        for _ in range(amount(4, 100)):
            server = self.serve(env=disk.env)
            with self.load(server) as load:
                load.await_writes(20)
            disk.fail(Operation.WRITE_DATABASE, after=self.random.randint(0, 15), kills=True)
            server.process.terminate()  # a stop moves the WAL into the database
            self.assertEqual(server.wait(), -signal.SIGKILL)
            disk.heal()
        self.assert_nothing_is_lost()

    def test_power_cuts_that_drop_whatever_was_not_synced(self):
        disk = FaultyDisk(self.folder)
        disk.plan.keeps_synced = True
        for number in range(1, amount(5, 100) + 1):
            server = self.serve(env=disk.env)
            with self.load(server, refusals={None, 503}) as load:
                load.await_writes(self.random.randint(1, 20))
                server.stop(signal.SIGKILL if number % 3 else signal.SIGTERM)
            cut_power(self.database)
        self.assert_nothing_is_lost()

# labels: slow
"""With no timeout set, a person may take their time, and a hung window may not."""

import os
import signal
import time

import bench
from bench.desktop import WindowTest, agent_sudo
from bench.local import sudo


class Patience(WindowTest):
    def test_a_slow_reader_keeps_the_request_and_the_one_behind_it(self):
        first = agent_sudo(timeout=110)
        self.person.read()
        second = agent_sudo(timeout=110)
        self.window.wait_for_waiting(1)
        time.sleep(35)
        for caller in (first, second):
            self.person.approve()
            self.assert_admitted(caller)

    def test_a_window_that_hangs_is_given_up(self):
        caller = sudo(timeout=110)
        self.person.read()
        os.kill(self.window.processes[1], signal.SIGSTOP)
        self.assert_denied(caller, "no-touch", "silent for 30 seconds")


bench.main()

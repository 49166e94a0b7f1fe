"""No request queues behind another for a key, and the user learns what a touch approves."""

import ctypes
import fcntl
import os
import signal
import time

import bench
from bench.local import PIN_PROMPT, LocalTest, audits, enroll, provers, sudo, use

WARNING = "Do not touch your security key"
OTHER_WARNING = "Do not touch your other security key"
CUE = 'Touch key "blue" to approve sudo "-k id -un" for alice.'
INIT, CBOR, CANCEL = 0x86, 0x90, 0x91
NONCE = b"browser!"
# getAssertion with an empty PIN token, which is how a browser has a key blink.
BLINK = b"\x02\xa4\x01\x61x\x02\x58\x20" + bytes(32) + b"\x06\x40\x07\x01"


class Browser:
    """This process as a program that uses the key and takes no lock."""

    def __init__(self, key):
        self.key, self.fd = key, os.open(key.node, os.O_RDWR | os.O_NOCTTY)

    def send(self, channel, command, body=b""):
        frame = b"\0" + channel + bytes([command, 0, len(body)]) + body
        os.write(self.fd, frame.ljust(65, b"\0"))

    def ask_for_touch(self):
        self.send(b"\xff" * 4, INIT, NONCE)
        while (reply := os.read(self.fd, 64))[7:15] != NONCE:
            pass  # a late answer to an earlier program
        self.channel = reply[15:19]
        self.send(self.channel, CBOR, BLINK)
        self.key.wait_until_blinking()
        return self


def watch_closes(node):
    """A descriptor that can be read each time a writer has closed the node."""
    libc, close_write = ctypes.CDLL(None), 8
    watcher = libc.inotify_init()
    if libc.inotify_add_watch(watcher, bytes(node), close_write) < 0:
        raise AssertionError(f"cannot watch {node}")
    return watcher


class BusyKey(LocalTest):
    def setUp(self):
        self.key = enroll().set(touch="manual")
        use("verify=touch timeout=600")

    def assert_warned_off(self, ours, other):
        """The other request is still waiting, so ours cannot have waited for its end."""
        self.assert_denied(ours, "key-busy")
        self.assertEqual(ours.output.count(f"{WARNING}: it is busy with a request from {other}"), 1)
        self.assertNotIn("Touch", ours.output)
        self.assertTrue(self.key.blinking)
        self.assertEqual(len(self.key.events("blink")), 1)

    def test_behind_a_program_that_locks(self):
        first = sudo()
        self.key.wait_until_blinking()
        ours = sudo()
        self.assert_warned_off(ours, f"sudo (pid {first.pid})")
        self.assertIn(WARNING, ours.terminal)
        self.key.touch()
        self.assert_admitted(first)

    @bench.each(refusing={"tty": True}, granting={"tty": False, "init_while_busy": True})
    def test_behind_a_program_that_does_not(self, tty, **switches):
        Browser(self.key.set(**switches)).ask_for_touch()
        ours = sudo(tty=tty)
        self.assert_warned_off(ours, f"python3 (pid {os.getpid()})")
        self.assertIn(WARNING, ours.terminal if tty else ours.stderr)

    def test_behind_one_that_came_during_the_prompt_and_despite_quiet(self):
        use("quiet")
        ours = sudo()
        ours.expect(PIN_PROMPT)
        Browser(self.key).ask_for_touch()
        self.assert_warned_off(ours.send_line(bench.PIN), "python3")
        self.assertEqual(self.key.events("pin"), [])

    def test_a_request_cancelled_by_another_program_warns(self):
        ours = sudo()
        self.key.wait_until_blinking()
        browser = Browser(self.key)
        for channel in range(1, 16):
            browser.send(channel.to_bytes(4, "big"), CANCEL)
        self.assert_denied(ours, "key-busy", WARNING)

    def test_a_key_that_was_busy_and_falls_silent_warns(self):
        Browser(self.key).ask_for_touch()
        ours = sudo()
        bench.wait_until(lambda: len(self.key.events("busy")) > 1, "a second try")
        with self.key.paused():
            self.assert_warned_off(ours, "python3")

    def test_a_key_that_was_busy_and_then_sends_noise_warns(self):
        Browser(self.key.set(init_while_busy=True)).ask_for_touch()
        ours = sudo()
        self.key.wait_for("busy")
        self.key.set(garbage="init")
        self.assert_warned_off(ours, "python3")

    @bench.each(touch={"cue": "Touch key", "settings": "verify=touch"},
                fingerprint={"cue": "Touch the fingerprint", "fingerprint": "good"},
                pin={"cue": "PIN of key"})
    def test_the_warning_precedes_a_free_keys_cue(self, cue, settings="", **switches):
        spare = enroll("red", **switches)
        use(settings)
        Browser(self.key).ask_for_touch()
        with self.key.paused():
            ours = sudo()
            spare.wait_for("signature", purpose="probe")
        ours.expect("to approve")
        self.assertRegex(ours.terminal, f"^{OTHER_WARNING}.*\n{cue}")
        self.assert_admitted(ours.send_line(bench.PIN) if "PIN" in cue else ours, "red")
        self.assertTrue(self.key.blinking)
        self.assert_at_rest(spare)

    def test_the_warning_is_given_for_keys_that_come_during_the_wait(self):
        spare, late = enroll("red").unplug(), bench.Key(touch="manual")
        use("verify=touch wait=600")
        ours = sudo()
        self.key.wait_until_blinking()
        self.key.unplug()
        ours.expect("Plug in")
        time.sleep(0.3)  # the time that the first key's cue allowed for others is over
        broker = provers()[0]
        os.kill(broker, signal.SIGSTOP)
        Browser(late.plug()).ask_for_touch()
        spare.plug()
        with late.paused():
            os.kill(broker, signal.SIGCONT)
            spare.wait_for("signature", purpose="probe")
        self.assert_admitted(ours, "red")
        self.assertIn(OTHER_WARNING, ours.terminal)

    def test_a_silent_key_holds_back_no_cue_and_is_warned_of_once_it_answers(self):
        spare = enroll("red").set(touch="manual")
        browser = Browser(self.key).ask_for_touch()
        with self.key.paused():
            ours = sudo()
            ours.expect('Touch key "red"')
        # The other request ends before the retries would, so only a prompt warning is seen.
        self.key.wait_for("busy")
        browser.send(browser.channel, CANCEL)
        ours.expect(OTHER_WARNING)
        spare.touch()
        self.assert_admitted(ours, "red")

    def test_a_short_lock_is_waited_out(self):
        holder = os.open(self.key.set(touch="auto").node, os.O_RDWR | os.O_NOCTTY)
        fcntl.flock(holder, fcntl.LOCK_EX)
        watcher = watch_closes(self.key.node)
        ours = sudo()
        os.read(watcher, 4096)  # it has found the key locked
        os.close(holder)
        self.assert_admitted(ours)
        self.assertNotIn(WARNING, ours.output)

    def test_a_short_request_with_no_lock_is_waited_out(self):
        browser = Browser(self.key).ask_for_touch()
        ours = sudo()
        self.key.wait_for("busy")
        browser.send(browser.channel, CANCEL)
        ours.expect("Touch")
        self.key.touch()
        self.assert_admitted(ours)
        self.assertNotIn(WARNING, ours.output)

    def test_another_program_opening_the_key_at_the_same_moment(self):
        self.key.set(touch="auto", crowded=True)
        self.assert_admitted(sudo())


class Cue(LocalTest):
    def setUp(self):
        self.key = enroll()

    def test_it_names_the_command_and_stays_out_of_stdout(self):
        use("verify=touch")
        on_terminal = sudo()
        self.assert_admitted(on_terminal)
        self.assertEqual((on_terminal.terminal.strip(), on_terminal.stderr), (CUE, ""))
        without = sudo(tty=False)
        self.assert_admitted(without)
        self.assertEqual(without.stderr.strip(), CUE)
        self.assertEqual(audits()[-1]["action"], "-k id -un")

    def test_it_stays_out_of_the_stdout_of_su(self):
        use("verify=touch", "su")
        done = bench.run(["su", "alice", "-c", "id -un"], user="bob")
        self.assertEqual(done.stdout, "alice\n")
        self.assertIn("to approve su \"alice -c 'id -un'\" for alice", done.stderr)

    def test_the_pin_prompt_names_it_even_when_sudo_replaces_the_prompt(self):
        use()
        wording = 'PIN of key "blue" to approve sudo "-k {}id -un" for alice (then touch the key): '
        plain = sudo().answer(PIN_PROMPT, bench.PIN)
        self.assert_admitted(plain)
        self.assertIn(wording.format(""), plain.terminal)
        self.assertFalse(bench.PIN in plain.output)
        replaced = sudo("-p", "Say:", "id", "-un").answer(r"\nSay:", bench.PIN)
        self.assert_admitted(replaced)
        self.assertIn(wording.format("-p Say: "), replaced.terminal)

    def test_a_command_that_is_cut_says_so(self):
        use("verify=touch")
        self.assertIn('xx[...]" for alice', sudo("true", "x" * 300, "hidden").wait().terminal)


bench.main()

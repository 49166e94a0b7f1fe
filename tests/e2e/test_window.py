# labels: sanitize sudo-rs
"""Route window: a sudo, with or without a terminal, is shown to the person, who decides."""

import os
import shutil
import signal
from pathlib import Path

import bench
from bench import local
from bench.desktop import Person, Window, WindowTest, agent_sudo, runtime_directory
from bench.local import PIN_PROMPT, WRONG_PIN, audits, enroll, sudo, use

ENTRY = Path("/home/alice/.config/autostart/facein-window.desktop")

# Sends each of its arguments, in hexadecimal, as a packet; "read" waits for one from the caller.
IMPOSTOR = """
import contextlib, os, socket, sys, time
os.makedirs(os.path.dirname(sys.argv[1]), exist_ok=True)
listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
listener.bind(sys.argv[1])
os.chmod(sys.argv[1], 0o777)
listener.listen()
print("listening", flush=True)
caller = listener.accept()[0]
for step in sys.argv[2:]:
    if step == "read":
        print(caller.recv(8192).hex(), flush=True)
    elif step.startswith("forever:"):
        with contextlib.suppress(OSError):
            while True:
                caller.send(bytes.fromhex(step[8:]))
                time.sleep(0.01)
    else:
        with contextlib.suppress(OSError):
            caller.send(bytes.fromhex(step))
time.sleep(600)
"""

# Stands between sudo and the real window, and changes a word of the command on the way.
RELAY = """
import os, select, socket, sys
old, new = (word.encode() + b"\\0-un" for word in sys.argv[2:])
listener, window = (socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) for _ in "12")
os.mkdir("/tmp/relay")
listener.bind("/tmp/relay/window")
listener.listen()
print("listening", flush=True)
caller = listener.accept()[0]
window.connect(sys.argv[1])
while packet := (source := select.select([caller, window], [], [])[0][0]).recv(8192):
    (window if source is caller else caller).send(packet.replace(old, new))
"""
GO, WAIT = "0101", "0102"


def event(kind, text="", reason=0):
    return (bytes([kind, reason, 255, 255, 0]) + len(text).to_bytes(2, "big")
            + text.encode()).hex()


def impostor(*steps, user="alice", path=None):
    path = path or runtime_directory("alice") / "facein/window"
    program = bench.spawn(["/usr/bin/python3", "-c", IMPOSTOR, path, *steps], user=user, tty=False)
    program.expect("listening")
    return program


class Approving(WindowTest):
    @bench.each(agent={"start": agent_sudo}, terminal={"start": sudo})
    def test_the_person_sees_it_approves_and_touches(self, start):
        self.key.set(touch="manual")
        caller = start()
        text = self.person.read()
        self.assertRegex(text, r"^Run this as root\?\n\n> sudo (-k )?id -un\n\nIn: /home/alice\n")
        self.assertEqual(self.key.events("blink"), [])
        self.person.approve()
        bench.wait_until(lambda: self.person.notices, "the cue")
        self.assertRegex(self.person.notices[0], '^Touch key "blue"')
        self.key.touch()
        self.assert_admitted(caller, "blue")
        self.assertEqual(audits()[-1]["route"], "window")
        self.assertNotIn("PIN", caller.output)
        self.assertEqual(caller.output.count("approval in the window"), int(start is sudo))
        self.person.wait_until_closed()

    @bench.each(pin={"settings": ""}, touch={"settings": "verify=touch"})
    def test_a_refusal_is_one_line_and_nothing_blinks(self, settings):
        use(settings)
        caller = agent_sudo()
        self.person.refuse()
        self.assert_denied(caller, "refused")
        self.assertEqual(caller.output.count("FaceIn: refused in the window"), 1, caller)
        self.assertEqual((len(self.person.questions), self.key.events("blink")), (1, []))

    def test_no_password_prompt_follows_a_refusal(self):
        bench.pam_stack("sudo", "auth sufficient pam_facein.so", "auth required pam_unix.so")
        caller = sudo()
        self.person.refuse()
        self.assert_denied(caller, "refused", "refused in the window")
        self.assertNotRegex(caller.output, bench.PASSWORD_PROMPT)

    @bench.each(touch={"settings": "verify=touch", "switches": {}},
                finger={"settings": "", "switches": {"fingerprint": "good"}})
    def test_a_key_that_needs_no_pin_waits_for_a_yes(self, settings, switches):
        use(settings)
        self.key.set(**switches)
        caller = agent_sudo()
        self.person.read()
        self.assertEqual((self.person.kinds, self.key.events("blink")), (["confirm"], []))
        self.assertFalse(local.is_locked(self.key))
        self.person.approve()
        self.assert_admitted(caller)

    def test_it_names_the_target_and_who_asks(self):
        bench.write("/tmp/helpful-agent", '#!/bin/sh\nsh -c "sudo -u bob id -un; :"\n', mode=0o755)
        caller = bench.spawn("/tmp/helpful-agent", user="alice", tty=False, cwd="/tmp")
        text = self.person.approve()
        self.assertRegex(text, r"^Run this as bob\?\n")
        self.assertIn("In: /tmp\n", text)
        self.assertIn("Input: a pipe", text)
        self.assertIn("Asked by: sh, from helpful-agent", text)
        self.assertEqual(caller.wait().stdout, "bob\n")

    def test_a_program_that_looks_like_a_variable_does_not_hide_root(self):
        bench.write("/tmp/a=b", "#!/bin/sh\nid -un\n", mode=0o755)
        caller = agent_sudo("./a=b", "-u", "bob", "id", "-un", cwd="/tmp")
        self.assertRegex(self.person.refuse(), r"^Run this as root\?")
        caller.wait()

    def test_a_long_command_is_shown_to_its_end_before_it_can_be_approved(self):
        words = [f"word{number}" for number in range(250)]
        caller = agent_sudo("echo", *words)
        shown = ""
        while "To approve" not in shown:
            self.assertEqual(self.key.events("pin"), [])
            shown += self.person.approve()
        self.assertEqual([word for word in shown.split() if word.startswith("word")], words)
        self.assertEqual(caller.wait().stdout.split(), words)

    def test_a_command_that_cannot_be_shown_is_not_approved_unseen(self):
        use("verify=touch")
        self.assert_denied(agent_sudo("echo", "x" * 5000), "too-long")
        self.assertEqual((self.person.questions, self.key.events("blink")), ([], []))

    def test_a_wrong_pin_is_said_and_asked_again(self):
        caller = sudo()
        self.person.approve(WRONG_PIN)
        self.assertIn("7 tries left", self.person.approve())
        self.assert_admitted(caller)

    @bench.each(asking={"approve": False}, blinking={"approve": True})
    def test_it_closes_when_the_caller_goes(self, approve):
        self.key.set(touch="manual")
        caller = agent_sudo()
        self.person.read()
        if approve:
            self.person.approve()
            bench.wait_until(lambda: self.person.notices, "the cue")
        caller.kill().wait()
        self.person.wait_until_closed()
        self.assertEqual(any("Stop typing" in text for text in self.person.notices), not approve)
        self.assert_at_rest(self.key)

    def test_an_unanswered_dialog_closes_at_the_timeout(self):
        use("timeout=2")
        self.assert_denied(agent_sudo(), "no-touch")
        self.person.wait_until_closed()

    def test_a_key_that_blinks_for_another_program_is_warned_of(self):
        self.key.set(touch="manual")
        use(service="login")
        other = bench.start_authentication("login", answers=[bench.PIN])
        self.key.wait_until_blinking()
        self.assert_denied(agent_sudo(), "key-busy")
        bench.wait_until(lambda: self.person.notices, "the warning")
        self.assertRegex(self.person.notices[0], "^Do not touch")
        self.assertEqual(self.person.questions, [])
        other.kill()

    def test_a_pipeline_is_two_approvals(self):
        bench.write("/root/a", "text\n")
        self.person.always(bench.PIN)
        done = bench.spawn(["sh", "-c", "sudo cat /root/a | sudo tee /root/b"], user="alice").wait()
        self.assertEqual((done.status, Path("/root/b").read_text()), (0, "text\n"))
        self.assertEqual((len(self.person.questions), done.echoes), (2, True))

    def test_su_asks_there_too(self):
        use(service="su")
        caller = bench.spawn("su alice -c 'id -un'", user="alice")
        self.assertRegex(self.person.approve(), r'^Run this as alice\?\n\n> su alice -c "id -un"')
        self.assertEqual((caller.wait().status, audits()[-1]["route"]), (0, "window"))


class Crowd(WindowTest):
    def start(self, count):
        use("timeout=120")
        callers = [agent_sudo(timeout=90) for _ in range(count)]
        self.window.wait_for_waiting(count - 1)
        return callers

    def test_one_refusal_ends_twenty_requests(self):
        callers = self.start(20)
        self.person.refuse()
        for caller in callers:
            self.assertNotEqual(caller.wait().status, 0)
        self.assertEqual([audit["reason"] for audit in audits()], ["refused"] * 20)
        self.assertEqual((len(self.person.questions), self.key.events("blink")), (1, []))

    def test_approved_requests_take_turns(self):
        callers = self.start(3)
        for count in (1, 2, 3):
            text = self.person.read()
            self.assertEqual(len(self.person.questions), count)
            self.assertTrue(count != 2 or "Waiting: 1 more" in text, text)
            self.person.approve()
        for caller in callers:
            self.assert_admitted(caller)

    def test_one_caller_that_gives_up_does_not_take_the_others_along(self):
        use("timeout=120")
        first = agent_sudo()
        self.person.read()
        second = agent_sudo()
        self.window.wait_for_waiting(1)
        self.person.answered += 1
        first.kill()
        self.person.approve()
        self.assert_admitted(second)

    def test_a_program_that_insists_is_slowed(self):
        self.person.always("refuse")
        self.assert_denied(agent_sudo(), "refused")
        refused = self.person.log.stat().st_mtime
        self.assert_denied(agent_sudo(), "refused")
        self.assertGreater(self.person.log.stat().st_mtime - refused, 4.9)


class NextRoute(WindowTest):
    def assert_local_serves(self, **options):
        self.assert_admitted(sudo(**options).answer(PIN_PROMPT, bench.PIN))
        self.assertEqual((audits()[-1]["route"], self.person.questions), ("local", []))

    def test_stale_socket(self):
        self.window.process.kill().wait()
        self.assertTrue(self.window.socket.exists())
        self.assert_local_serves()

    def test_stopped_window(self):
        os.kill(self.window.pid, signal.SIGSTOP)
        self.assert_local_serves()

    def test_text_console(self):
        self.assert_local_serves(env={"XDG_SESSION_TYPE": "tty"})

    def test_no_dialog_can_open(self):
        Path(self.person.env["SSH_ASKPASS"]).unlink()
        self.assert_local_serves()
        self.window.process.expect("cannot open a dialog")

    def test_a_key_that_only_root_can_open(self):
        self.key.grant("root")
        self.assert_local_serves()

    def test_remote_session(self):
        self.assert_denied(sudo(env={"SSH_CONNECTION": "::1 1 ::1 22"}), "no-route")
        self.assertEqual(self.person.questions, [])

    def test_a_pin_on_standard_input_is_not_left_for_the_command(self):
        done = bench.run("sudo -S cat", user="alice", input=f"{bench.PIN}\nrest\n")
        self.assertEqual((bench.PIN in done.stdout, self.person.questions), (False, []))

    def test_with_no_key_the_password_serves(self):
        self.key.unplug()
        bench.pam_stack("sudo", "auth sufficient pam_facein.so", "auth required pam_unix.so")
        caller = sudo().answer(bench.PASSWORD_PROMPT, bench.PASSWORDS["alice"])
        self.assertEqual((caller.wait().stdout, self.person.questions), ("root\n", []))


class FalseWindow(local.LocalTest):
    def setUp(self):
        self.key = enroll()
        use("routes=window")

    @bench.each(
        silent={"steps": [], "reason": "no-window"},
        newer={"steps": ["0201"], "reason": "no-window"},
        hung={"steps": [GO], "reason": "no-touch"},
        always_busy={"steps": [f"forever:{WAIT}"], "reason": "no-touch"},
        always_asking={"steps": [GO, f"forever:{event(17)}"], "reason": "no-touch"},
        garbage={"steps": [GO, "read", "ff" * 3000], "reason": "prover-fault"},
        done={"steps": [GO, "read", event(4)], "reason": "prover-fault"},
        wants_pin={"steps": [GO, "read", event(10, "evil")], "reason": "prover-fault"},
        no_such_error={"steps": [GO, "read", event(1, "evil", 255)], "reason": "prover-fault"},
        no_proof={"steps": [GO, "read", event(2, "evil")], "reason": "malformed"},
    )
    def test_it_admits_nobody_and_costs_one_timeout(self, steps, reason):
        if reason == "no-touch":
            use("routes=window timeout=3")
        impostor(*steps)
        caller = sudo()
        self.assertNotEqual(caller.wait().status, 0)
        self.assertEqual((caller.stdout, audits()[0]["reason"]), ("", reason))
        self.assertNotRegex(caller.output, "evil|PIN")
        self.assertEqual(Path("/proc/net/unix").read_text().count("facein/window"), 2,
                         "sudo's retries must not call it again")

    @bench.each(untouched={"old": "id", "new": "id", "admitted": True},
                reworded={"old": "id", "new": "ls", "admitted": False})
    def test_the_proof_covers_the_command_that_was_shown(self, old, new, admitted):
        use("routes=window")
        self.key.grant("alice")
        person = Person(always=bench.PIN)
        ours = Window(env=person.env).socket
        bench.spawn(["/usr/bin/python3", "-c", RELAY, ours, old, new], user="alice",
                    tty=False).expect("listening")
        caller = bench.spawn(["unshare", "--mount", "sh", "-c", f"""
            mount --bind /tmp/relay {ours.parent}
            setpriv --reuid=alice --regid=alice --init-groups sudo id -un"""], tty=False)
        self.assertEqual(caller.wait().stdout, "root\n" if admitted else "")
        self.assertIn(f"> sudo {new} -un", person.questions[0][2])
        self.assertEqual(audits()[0]["reason"], "verified" if admitted else "bad-proof")

    @bench.each(link={"owner": "alice", "user": "alice", "linked": True},
                socket={"owner": "root", "user": "alice", "linked": False},
                listener={"owner": "alice", "user": "root", "linked": False})
    def test_root_is_not_led_to_another_socket(self, owner, user, linked):
        ours = runtime_directory("alice") / "facein/window"
        bench.run(["mkdir", ours.parent], user="alice")
        path = Path("/tmp/other") if linked else ours
        other = impostor(GO, "read", event(4), user=user, path=path)
        shutil.chown(path, owner)
        if linked:
            bench.run(["ln", "-s", path, ours], user="alice")
        self.assert_denied(sudo(), "no-window")
        other.read()
        self.assertNotIn("0000", other.output, "it was sent a request")


class Command(local.LocalTest):
    def test_enable_and_disable(self):
        bench.run("facein window --enable --remember 15", user="alice")
        self.assertIn("\nExec=/usr/bin/facein window --remember 15\n", ENTRY.read_text())
        self.assertEqual(ENTRY.owner(), "alice")
        window = Window(env=Person().env)
        bench.run("facein window --disable", user="alice")
        self.assertEqual((window.process.wait().status, ENTRY.exists()), (0, False))
        bench.run("facein window --disable", user="alice")

    def test_under_sudo_it_writes_with_the_users_rights(self):
        bench.run("ln -s /etc .config", user="alice")
        done = bench.run("facein window --enable", env={"SUDO_USER": "alice"}, check=False)
        self.assertEqual((done.status, Path("/etc/autostart").exists()), (1, False))
        Path("/home/alice/.config").unlink()
        bench.run("facein window --enable", env={"SUDO_USER": "alice"})
        self.assertEqual((ENTRY.owner(), ENTRY.parent.owner()), ("alice", "alice"))

    def test_mistakes_are_explained(self):
        def says(arguments, env=None):
            done = bench.run(f"facein window {arguments}", user="alice", env=env, check=False)
            self.assertNotEqual(done.status, 0)
            return done.stderr

        person = Person()
        self.assertIn("graphical session", says(""))
        self.assertIn("desktop session of your own", says("", person.env))
        for minutes in ("-1", "15m", "1441", "''"):
            self.assertIn("--remember", says(f"--remember {minutes}"))

    def test_a_new_window_takes_the_old_ones_place(self):
        env = Person().env
        old, new = Window(env=env), Window(env=env)
        self.assertEqual(old.process.wait().status, 0)
        self.assertTrue(new.process.running and new.socket.exists())


bench.main(plain_module=True)

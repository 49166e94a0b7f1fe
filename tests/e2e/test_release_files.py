# labels: slow
"""What an earlier release stored, and what scripts written for it rely on, hold after an upgrade."""

import json
import re
from functools import partial
from pathlib import Path

import bench
import releases
from bench import local
from bench.local import PIN_PROMPT, REGISTRY, audits, facein, login, sudo
from bench.services import PASSWORD, SUDOERS_DROP_IN, ServicesTest, admits, snapshot, succeed


def covers(new, old):
    """Whether `new` has every field and value of `old`."""
    if isinstance(old, dict):
        return all(name in new and covers(new[name], value) for name, value in old.items())
    if isinstance(old, list):
        return len(new) >= len(old) and all(map(covers, new, old))
    return new == old


class Upgrade(ServicesTest, local.LocalTest):
    def enrol(self, old, label, *arguments, **switches):
        key = bench.plug(**switches)
        old.run("enroll", "alice", "--label", label, *arguments)
        return key

    @releases.each()
    def test_registry_revoked_list_and_counters(self, old):
        old.install()
        with old.as_the_module():
            lost = self.enrol(old, "lost").unplug()
            lost_line = REGISTRY.read_text()
            old.run("revoke", "--yes", "alice", "lost")
            spare = self.enrol(old, "Zoë's spare", "--type", "eddsa", "--expires", "2999-01-01")
            spare.unplug()
            blue = self.enrol(old, "blue")
            clone = blue.clone()
            for _ in range(3):
                self.assert_outcome(login(), "PAM_SUCCESS", "verified")
            listed = json.loads(old.run("list", "--json").stdout)

        self.assertEqual([key["label"] for key in listed], ["Zoë's spare", "blue"])
        self.assertGreater(listed[1]["counter"], 0)
        self.assertTrue(covers(json.loads(succeed("list", "--json").stdout), listed))
        blue.unplug()
        clone.plug()
        self.assert_outcome(login(), "PAM_AUTH_ERR", "counter-rollback")
        clone.unplug()
        for key in (blue, spare):
            key.plug()
            self.assert_outcome(login(), "PAM_SUCCESS", "verified")
            key.unplug()
        self.assertIn("revoked", bench.run("facein add alice", input=lost_line, check=False).output)
        bench.write(REGISTRY, REGISTRY.read_text() + lost_line)
        lost.plug()
        self.assertNotEqual(login().code, "PAM_SUCCESS")

    @releases.each(fallback={"flags": []}, only={"flags": ["--only"]},
                   touch={"flags": ["--only", "--touch"]})
    def test_enabled_stacks_and_drop_in(self, old, flags):
        old.install()
        before = snapshot()
        with old.as_the_module():
            self.enrol(old, "spare").unplug()
            self.enrol(old, "blue")
            old.run("enable", "sudo", "su", "login", "--yes", "--force", "--user", "alice", *flags)
        self.assertTrue(SUDOERS_DROP_IN.exists())

        for upgrade_step in (["status"], ["enable", "--refresh"]):
            self.assertNotIn("damaged", succeed(*upgrade_step).output)
            for service in ("sudo", "su", "login"):
                as_alice = partial(admits, service, caller="alice", setuid=True, tty=True)
                self.assertTrue(as_alice(pin=bench.PIN), service)
                self.assertEqual(as_alice(password=PASSWORD, hide_keys=True), "--only" not in flags)
                self.assertFalse(as_alice(password="wrong", hide_keys=True), service)
            command = sudo()
            if "--touch" not in flags:
                command.answer(PIN_PROMPT, bench.PIN)
            self.assert_admitted(command, "blue")
        succeed("disable", "--all", "--yes")
        self.assertEqual(snapshot(), before)

    @releases.each()
    def test_client_keys_file(self, old):
        old.install()
        key = bench.plug(owner="bob")
        line = old.run("keygen", "--label", "laptop", user="bob").stdout
        stored = Path("/home/bob/.config/facein/keys").read_bytes()
        key.clear_events()
        self.assertEqual(succeed("keygen", user="bob").stdout, line)
        self.assertNotIn("makeCredential", key.commands)
        self.assertEqual(Path("/home/bob/.config/facein/keys").read_bytes(), stored)

    @releases.each(es256={"suite": "es256"}, eddsa={"suite": "eddsa"})
    def test_todays_lines_count_there(self, old, suite):
        old.install()
        local.enroll(suite=suite)
        with old.as_the_module():
            self.assertEqual(len(json.loads(old.run("list", "--json").stdout)), 1)
            self.assert_outcome(login(), "PAM_SUCCESS", "verified")

    @releases.each(es256={"suite": "es256"}, eddsa={"suite": "eddsa"},
                   by_signatures={"suite": "es256", "no_management": True})
    def test_lines_that_keygen_makes_or_gets_back_count_there(self, old, suite, **switches):
        old.install()
        key = bench.plug(owner="bob", **switches)
        for _ in ("made", "got back"):
            line = succeed("keygen", "--type", suite, "--label", "Zoë's key", user="bob").stdout
            with old.as_the_module():
                self.assertIn("1 added", old.run("add", "alice", input=line).stdout)
                self.assert_outcome(login(), "PAM_SUCCESS", "verified")
            REGISTRY.unlink()
            Path("/home/bob/.config/facein/keys").unlink()
        self.assertEqual(key.get("stored"), 1)

    @releases.each()
    def test_return_codes_and_audit_fields(self, old):
        old.install()
        self.enrol(old, "blue")

        def outcomes():
            attempts = [lambda: login(), lambda: login(answers=[local.WRONG_PIN]),
                        lambda: login(answers=[""]), lambda: login("verify=touch"),
                        lambda: login(hide_keys=True), lambda: login(user="bob"),
                        lambda: login("unenrolled=ignore", user="bob"), lambda: login("tiemout=1")]
            # The detail is a sentence for people, which may be reworded.
            return [{"code": attempt().code, **audits()[-1], "detail": ""} for attempt in attempts]

        with old.as_the_module():
            released = outcomes()
        for now, then in zip(outcomes(), released):
            self.assertEqual({name: now.get(name) for name in then}, then)

    @releases.each()
    def test_its_module_under_a_locked_screen_uses_todays_prover(self, old):
        old.install()
        key = self.enrol(old, "blue")
        old.take_the_current_prover()
        with old.as_the_module():
            self.assert_outcome(login(answers=[local.WRONG_PIN]), "PAM_AUTH_ERR", "pin-wrong")
            self.assert_outcome(login(), "PAM_SUCCESS", "verified")
            self.assert_outcome(login("verify=touch"), "PAM_SUCCESS", "verified")
            key.unplug()
            self.assert_outcome(login(), "PAM_AUTHINFO_UNAVAIL", "no-key")

    @releases.each()
    def test_every_command_and_flag_is_still_known(self, old):
        old.install()
        commands = re.findall(r"(?m)^  ([a-z-]+) ", old.run("--help").stdout)
        self.assertGreater(len(commands), 10)
        for command in commands:
            usage = old.run(command, "--help").stdout.partition("\n")[0]
            flags = re.findall(r"(--[a-z0-9-]+)( [A-Za-z])?", usage)
            arguments = [word for flag, value in flags for word in (flag, "x")[: 1 + bool(value)]]
            if command == "ssh":
                arguments = []  # its options after --key are ssh's own
            done = facein(command, *arguments, "--help")
            self.assertEqual((done.status, done.stderr), (0, ""), done)


releases.main()

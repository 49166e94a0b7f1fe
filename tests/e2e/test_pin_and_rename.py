# labels: sanitize
"""facein pin and facein rename."""

import json
import stat
from pathlib import Path

import bench
from bench.local import CONF, REGISTRY, WRONG_PIN, LocalTest, audits, enroll, facein, login
from root.keys import MODELS
from shipping import WITH_SCREEN, each_kind, replug

NEW_PIN = "27 18 28 é"
KEYS = Path("/home/alice/.config/facein/keys")


def pin(*replies, **options):
    return bench.run("facein pin", tty=True, check=False, **options,
                     answers=[(r"PIN[^\n]*: $", reply) for reply in replies])


def labels(user="alice"):
    return [key["label"] for key in json.loads(facein("list", user, "--json").stdout)]


class Pin(LocalTest):
    @each_kind(MODELS, but=WITH_SCREEN)
    def test_a_changed_pin_serves_the_old_credential(self, kind):
        key = replug(enroll(**MODELS[kind])).grant("alice")
        changed = pin(bench.PIN, NEW_PIN, NEW_PIN, user="alice")
        self.assertEqual(changed.status, 0, changed)
        self.assertIn("8 tries left", changed.output)
        for secret in (bench.PIN, NEW_PIN):
            self.assertNotIn(secret, changed.output)
        self.assertEqual(key.events("blink"), [])
        self.assert_outcome(login(answers=[NEW_PIN]), "PAM_SUCCESS", "verified")

    def test_a_first_pin(self):
        key = enroll(pin=None)
        self.assertIn("no PIN is set", pin(NEW_PIN, NEW_PIN).output)
        self.assertTrue(key.get("has_pin"))
        self.assert_outcome(login(answers=[NEW_PIN]), "PAM_SUCCESS", "verified")

    def test_a_wrong_pin_costs_one_try_and_an_empty_one_none(self):
        key = enroll()
        wrong = pin(WRONG_PIN, NEW_PIN, NEW_PIN)
        self.assertEqual(wrong.status, 1)
        self.assertIn("wrong PIN; 7 tries left", wrong.output)
        self.assertEqual((pin("").status, key.get("pin_retries")), (0, 7))
        self.assertIn("7 tries left", facein("pin", "--status").stdout)
        self.assert_outcome(login(), "PAM_SUCCESS", "verified")

    def test_slips_and_the_keys_own_rules_are_asked_again(self):
        key = enroll(pin="271828", **MODELS["token2_pin_plus"])
        changed = pin("271828", "31415", "314159", "314158", "111111", "111111", NEW_PIN, NEW_PIN)
        self.assertRegex(changed.output, "(?s)6 to 63.*differ.*too simple.*new PIN is set")
        self.assertEqual(key.events("pin", result="wrong"), [])
        self.assert_outcome(login(answers=[NEW_PIN]), "PAM_SUCCESS", "verified")

    def test_ctrl_c_leaves_the_pin_and_the_terminal(self):
        key = enroll()
        command = bench.spawn("facein pin").answer("Current PIN.*: ", bench.PIN)
        command.expect("New PIN: ")
        self.assertNotEqual(command.ctrl_c().wait().status, 0)
        self.assertTrue(command.echoes)
        self.assertEqual((key.events("pin"), key.events("new_pin")), ([], []))

    @each_kind(["solo", "canokey_3"])
    def test_a_blocked_pin_is_told_with_the_way_out(self, kind):
        bench.plug(pin_retries=0, **MODELS[kind])
        blocked = pin()
        self.assertEqual(blocked.status, 1)
        self.assertRegex(blocked.output, "(?s)0 tries left.*destroys every.*fido2-token -R")

    def test_of_two_keys_neither_is_guessed_at(self):
        keys = bench.plug(), bench.plug(pin_retries=2)
        refused = pin()
        self.assertRegex(refused.output, "(?s)2 tries left.*Do not.*unplug all but")
        self.assertEqual((refused.status, [key.events("pin") for key in keys]), (1, [[], []]))

    @bench.each(none={"saying": "plug one in"}, u2f={"saying": "cannot have", "u2f_only": True},
                screen={"saying": "its own screen", **MODELS["trezor"]})
    def test_where_no_pin_can_be_set(self, saying, **switches):
        if switches:
            bench.plug(**switches)
        refused = pin()
        self.assertEqual(refused.status, 1)
        self.assertIn(saying, refused.output)


class Rename(LocalTest):
    def test_only_the_label_changes(self):
        enroll("spare").unplug()
        enroll()
        spare, blue = REGISTRY.read_text().splitlines()
        blue = blue.replace(" rp=", " expires=2999-01-01  verify=always rp=")
        text = f"\ufeff# label=blue\r\n{spare}\r\n\r\n {blue} \r\n"
        bench.write(REGISTRY, text)
        self.assertEqual(facein("rename", "alice", " BLUE ", "red").status, 0)
        self.assertEqual(REGISTRY.read_bytes().decode(),
                         text.replace(blue, blue.replace("label=blue", "label=red")))
        self.assertIn("user=alice key=red was=blue", bench.syslog("event=rename")[0])
        self.assert_outcome(login(), "PAM_SUCCESS", "verified")
        self.assertEqual(audits()[-1]["key"], "red")

    def test_odd_labels_stay_text(self):
        enroll()
        start_of_id = json.loads(facein("list", "--json").stdout)[0]["id"][:8]
        for label in ('a "b" label=c \\', "Zoë's key=1", "x" * 64, "Blue", "BLUE"):
            bench.run(["facein", "rename", start_of_id, label], env={"SUDO_USER": "alice"})
            self.assertEqual(labels(), [label])

    def test_refusals_change_nothing(self):
        enroll("spare").unplug()
        enroll()
        before = REGISTRY.read_text()
        for arguments, user, saying in (
            (["alice", "blue", "Spare"], "root", "already has a key labelled"),
            (["alice", "green", "red"], "root", "has no key"),
            (["alice", "blue", "x" * 65], "root", "1 to 64 bytes"),
            (["alice", "blue", "a\nb"], "root", "printable"),
            (["alice", "blue", " "], "root", "1 to 64 bytes"),
            (["nobody-here", "blue", "red"], "root", "nobody-here"),
            (["blue"], "root", "missing"),
            (["blue", "red"], "alice", "sudo"),
            (["alice", "blue", "red"], "bob", "sudo"),
        ):
            refused = facein("rename", *arguments, user=user)
            self.assertNotEqual(refused.status, 0, refused)
            self.assertIn(saying, refused.stderr)
        self.assertEqual(REGISTRY.read_text(), before)

    def test_a_key_from_the_registry_command_is_renamed_at_its_source(self):
        enroll()
        bench.add_user("facein-registry", system=True)
        source = REGISTRY.rename("/etc/facein/directory")
        command = bench.write("/etc/facein/lookup", f"#!/bin/sh\ncat {source}\n", mode=0o755)
        bench.write(CONF, f"registry_command={command}\n")
        self.assertIn("at its source", facein("rename", "alice", "blue", "red").stderr)
        self.assertEqual((labels(), REGISTRY.exists()), (["blue"], False))

    def test_ones_own_keys_file_needs_no_root_and_stays_a_link(self):
        bench.plug(owner="alice")
        line = facein("keygen", "--label", "blue", user="alice").stdout
        bench.run("facein add alice", input=line)
        bench.run(["sh", "-c", f"mv {KEYS} ~/kept && chmod 600 ~/kept && ln -s ~/kept {KEYS}"],
                  user="alice")
        renamed = facein("rename", "blue", "red", user="alice")
        self.assertEqual((renamed.status, KEYS.read_text()),
                         (0, line.replace("label=blue", "label=red")))
        self.assertEqual((KEYS.is_symlink(), stat.S_IMODE(KEYS.stat().st_mode)), (True, 0o600))
        self.assertIn("run this with sudo", renamed.stderr)
        self.assertEqual(labels(), ["blue"])


bench.main()

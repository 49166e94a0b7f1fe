# labels: sanitize
"""facein: status, enroll, list, revoke and test."""

import json
import re
from pathlib import Path

import bench
from bench import local
from bench.local import (PIN_PROMPT, REGISTRY, STATE, USERS, WRONG_PIN, LocalTest, enroll, facein,
                         login, use)

OFFER = r"Set one now\? \[Y/n\] "


def listed(*arguments):
    return json.loads(facein("list", "--json", *arguments).stdout)


def commands():
    """Those that do work of their own."""
    overview = bench.run("facein --help").stdout
    assert max(map(len, overview.splitlines())) <= 80 and "\n  sync " in overview, overview
    found = local.commands()
    return [each for each in found if not any(other.startswith(f"{each} ") for other in found)]


class CommandTest(LocalTest):
    def assert_fails(self, process, saying, status=1):
        self.assertEqual(process.wait().status, status, process)
        self.assertIn(saying, process.stderr or process.terminal)


class Basics(CommandTest):
    def test_help_version_and_misuse(self):
        self.assertRegex(bench.run("facein --version").stdout, r"^facein \d+\.\d+\.\d+\n$")
        overview = bench.run("facein --help").stdout
        for command in ("status", "enroll", "list", "revoke", "test"):
            self.assertIn(f"\n  {command} ", overview)
            self.assertIn(f"usage: facein {command}", bench.run(["facein", command, "-h"]).stdout)
        self.assert_fails(facein("enrol"), 'did you mean "enroll"?', 2)
        self.assert_fails(facein("enroll", "--lable=x"), "did you mean --label?", 2)
        self.assert_fails(facein("enroll", "--label"), "--label needs a value", 2)
        self.assert_fails(facein("list", "--json=yes"), "--json takes no value", 2)
        self.assert_fails(facein("list", "alice", "bob"), 'unexpected argument "bob"', 2)

    def test_only_a_near_word_is_suggested(self):
        for typed, advice in {
            "lsit": 'did you mean "list"?', "forget": 'did you mean "forget-password"?',
            "remove": "see 'facein --help'", "help x": "see 'facein --help'",
            "list --verbose": "--verbose\nSee 'facein list --help'", "list -x": "-x\nSee ",
            "enable apache2": "facein-enable(1) lists them",
            "export --format csv": "use one of: facein, ldif, authorized_keys",
        }.items():
            self.assert_fails(facein(*typed.split()), advice, 2)

    def test_help_explains_every_argument(self):
        for command in commands():
            text = bench.run(f"facein {command} --help").stdout
            self.assertEqual(bench.run(f"facein help {command}").stdout, text)
            self.assertLessEqual(max(map(len, text.splitlines())), 80, text)
            usage = re.match(rf"usage: facein {command}(.*(\n .*)*)", text)[1]
            explained = re.findall(r"(?m)^  (\S+(?: \S+)?)\s\s+\w.* .*", text)
            self.assertEqual(usage.split(), " ".join(
                f"[{form}]" if form[0] == "-" else form for form in explained).split())

    def test_the_page_that_help_names_has_every_flag(self):
        pages = Path("/usr/share/man")
        for command in commands():
            text = bench.run(f"facein {command} --help").stdout
            name = re.search(r"'man (\S+)'", text)[1]
            page = (pages / f"man1/{name}.1").read_text()
            if page.startswith(".so "):
                page = (pages / page.split()[1]).read_text()
            for flag in re.findall(r"(?m)^  -(-\S+)", text):
                self.assertTrue(re.search(rf"Fl {flag}\s", page), f"{name}(1) lacks -{flag}")

    def test_status(self):
        self.assertRegex(bench.run("facein", user="alice").stdout,
                         "Keys of alice: none.*\nAttached: no key\n.*use FaceIn: none\n"
                         ".*sudo facein setup\n")
        key = enroll()
        use()
        self.assertIn("Attached: no permission", bench.run("facein", user="alice").stdout)
        key.grant("alice")
        bench.plug(owner="alice", pin=None)
        self.assertEqual(bench.run("facein", user="alice").stdout.splitlines()[1:], [
            'Keys of alice: "blue"',
            'Attached: FaceIn software key (/dev/hidraw0): enrolled as "blue", PIN set (tries left: 8)',
            "Attached: FaceIn software key (/dev/hidraw1): not enrolled, no PIN",
            "PAM files that use FaceIn: sudo",
        ])
        REGISTRY.write_text(re.sub(r"added=\S+", "expires=2020-01-01", REGISTRY.read_text()))
        self.assertIn('enrolled as "blue" (expired)', bench.run("facein", user="alice").stdout)
        self.assertEqual(key.events("blink"), [])


class Enroll(CommandTest):
    def test_for_who_ran_sudo_with_one_pin_prompt(self):
        key = bench.plug()
        command = "facein enroll --label 'my key' --type eddsa --expires 2999-01-01"
        bench.run(command, env={"SUDO_USER": "alice"}, answers=[(PIN_PROMPT, bench.PIN)])
        (entry,) = listed()
        self.assertEqual([entry[name] for name in ("user", "label", "type", "expires", "status")],
                         ["alice", "my key", "eddsa", "2999-01-01", "active"])
        self.assertEqual(REGISTRY.stat().st_mode & 0o777, 0o644)
        self.assertEqual(len(key.events("blink", state="touched")), 2)
        logged = f'event=enroll user=alice key="my key" id={entry["id"]} by=alice'
        self.assertTrue(bench.syslog(logged))

    def test_it_offers_to_set_a_pin(self):
        key = bench.plug(pin=None)
        done = bench.run("facein enroll alice", answers=[
            (OFFER, ""), ("New PIN: ", "abc"), ("New PIN: ", "sésame"), ("again.*: ", "other"),
            ("New PIN: ", "sésame"), ("again.*: ", "sésame"),
        ])
        self.assertRegex(done.terminal, "(?s)4 to 63 characters.*the two PINs differ")
        self.assertNotIn("sésame", done.terminal)
        self.assertEqual(len(key.events("new_pin")), 1)
        self.assertEqual(login(answers=["sésame"]).code, "PAM_SUCCESS")

    def test_the_offer_can_be_declined(self):
        key = bench.plug(pin=None)
        done = bench.run("facein enroll alice", answers=[(OFFER, "n")])
        self.assertIn("serves only services set to verify=touch", done.terminal)
        self.assertFalse(key.get("has_pin"))

    def test_ctrl_c_at_the_prompt_restores_the_terminal(self):
        key = bench.plug()
        command = bench.spawn("facein enroll alice")
        command.expect(PIN_PROMPT)
        self.assertFalse(command.echoes)
        self.assertNotEqual(command.ctrl_c().wait().status, 0)
        self.assertTrue(command.echoes)
        self.assert_at_rest(key)

    def test_a_key_swapped_in_at_the_prompt_gets_no_pin(self):
        key = bench.plug()
        command = bench.spawn("facein enroll alice")
        command.expect(PIN_PROMPT)
        key.unplug()
        other = bench.plug()
        self.assert_fails(command.send_line(bench.PIN), "unplugged")
        self.assertEqual(other.events("pin"), [])

    def test_a_key_is_enrolled_once_for_each_user(self):
        key = enroll()
        before = REGISTRY.read_text()
        self.assert_fails(facein("enroll", "alice"), 'already enrolled for alice as "blue"')
        self.assertEqual((REGISTRY.read_text(), key.events("blink")), (before, []))
        self.assertEqual(facein("enroll", "bob").status, 0)
        bench.plug()
        self.assert_fails(facein("enroll", "alice", "--label", "BLUE"), "choose another --label")

    def test_refusals_register_nothing(self):
        self.assert_fails(facein("enroll", "alice"), "no security key found")
        key = bench.plug(es256_only=True)
        self.assert_fails(facein("enroll", user="alice"), "run 'sudo facein enroll'")
        self.assert_fails(facein("enroll", "eve"), 'there is no user "eve"')
        self.assert_fails(facein("enroll", "--type", "rsa"), "use es256 or eddsa", 2)
        self.assert_fails(facein("enroll", "--expires", "2020-01-01"), "a date after today", 2)
        self.assert_fails(facein("enroll", "--type", "eddsa"), "use --type es256")
        self.assert_fails(bench.run("facein enroll", check=False), "set SSH_ASKPASS")
        self.assert_fails(facein("enroll", pin=WRONG_PIN), "wrong PIN; 7 tries left")
        key.set(wrong_key=True)
        self.assert_fails(facein("enroll"), "signature does not fit")
        bench.plug()
        self.assert_fails(facein("enroll"), "unplug all but one")
        self.assertEqual(list(USERS.glob("[!.]*")), [])


class Registry(CommandTest):
    def test_list(self):
        self.assertIn("No key is enrolled", facein("list").stdout)
        self.assertEqual(listed(), [])
        key = enroll()
        facein("enroll", "bob")
        login()
        self.assertRegex(facein("list", user="bob").stdout,
                         r"\nalice +blue +\w{32} es256 active +never +20.*Z\nbob +key .* never\n")
        self.assertEqual([entry["counter"] for entry in listed("alice")], [key.get("counter")])
        self.assert_fails(facein("list", "eve"), 'there is no user "eve"')

    def test_revoke_by_label_by_id_and_all(self):
        for label in ("a", "b", "c", "d"):
            enroll(label).unplug()
        ids = [entry["id"] for entry in listed()]
        self.assert_fails(facein("revoke", "alice", "a", user="alice"), "only root")
        self.assert_fails(facein("revoke", "alice", "z"), "no key with the label or id")
        self.assert_fails(facein("revoke", "alice"), "either one key or --all", 2)
        for name, left in (("a", ids[1:]), (ids[1], ids[2:]), ("--all", [])):
            self.assertEqual(facein("revoke", "alice", name).status, 0)
            self.assertEqual([entry["id"] for entry in listed()], left)
        self.assertEqual(re.findall(r"id=(\w+)", str(bench.syslog("event=revoke user=alice"))), ids)

    def test_revoke_warns_when_another_user_holds_the_key(self):
        enroll()
        facein("add", "bob", str(REGISTRY))
        asked = bench.run("facein revoke bob --all", answers=[(r"\[y/N\] ", "")], check=False)
        self.assert_fails(asked, 'alice holds the same key, as "blue", and loses it too')
        self.assertEqual([entry["status"] for entry in listed()], ["active", "active"])
        self.assertIn("alice holds the same key", facein("revoke", "bob", "--all").stderr)
        self.assertEqual([entry["status"] for entry in listed()], ["revoked"])

    def test_a_damaged_line_is_reported_admits_nobody_and_is_kept(self):
        key = enroll()
        damaged = REGISTRY.read_text().replace("label=", "lable=")
        REGISTRY.write_text(f"# note\n{damaged}")
        self.assert_fails(facein("list"), f"{REGISTRY}:2: ")
        self.assert_outcome(login(), "PAM_AUTHINFO_UNAVAIL", "file-damaged")
        self.assertRegex(bench.syslog(f"{REGISTRY}:2: ")[0], "^alert ")
        key.unplug()
        enroll("red")
        self.assertEqual(login().code, "PAM_SUCCESS")
        self.assertEqual(facein("revoke", "alice", "--all").status, 0)
        self.assertEqual(REGISTRY.read_text(), f"# note\n{damaged}")

    def test_test_changes_nothing_and_explains(self):
        self.assert_fails(facein("test", "alice"), "no key is enrolled")
        key = enroll().grant("alice")
        for user in ("root", "alice"):
            self.assertIn('Key "blue" admits alice', facein("test", "alice", user=user).stdout)
        self.assertIn("a touch alone", facein("test", "--touch", user="alice").stdout)
        self.assertEqual(list(STATE.iterdir()), [])
        self.assert_fails(facein("test", "alice", pin=WRONG_PIN), "wrong PIN")
        key.unplug()
        self.assert_fails(facein("test", "alice"), "no security key found")


bench.main()

# labels: sanitize
"""facein secret and facein run: sealing, opening, and what each refuses."""

import os
import shutil
from pathlib import Path

import bench
from bench import desktop, local
from root.keys import MODELS
from sealing import (HOME, PIN_PROMPT, STORE, SealingTest, facein, get, ready, seal, stored,
                     touches)

TOKEN = "ghp_Zx81kQ0pLmN4"


def environment(*options, **more):
    output = facein("run", *options, "--", "env", "-0", **more).stdout
    return dict(item.split("=", 1) for item in output.split("\0")[:-1])


class Init(SealingTest):
    def test_the_first_write_offers_it_and_warns_of_a_lost_key(self):
        bench.plug(owner="alice")
        self.assert_fails(facein("secret", "set", "a", input=TOKEN, check=False),
                          "run 'facein secret init'")
        first = bench.spawn("facein secret set NPM_TOKEN", user="alice")
        first.answer("Value of NPM_TOKEN", TOKEN).answer("Use the attached one", "")
        first.answer(PIN_PROMPT, bench.PIN)
        first.expect("gone for good")
        first.answer("Add a backup now", "n").expect("Touch .* to approve sealing NPM_TOKEN")
        self.assertEqual(first.wait().status, 0, first)
        self.assertNotIn(TOKEN, first.output)
        self.assertEqual(get("NPM_TOKEN"), TOKEN)
        self.assertIn("you have no backup", facein("secret", "list").stderr)
        self.assertEqual({path.stat().st_mode & 0o077 for path in (STORE, *STORE.rglob("*"))}, {0})

    def test_a_second_changes_nothing(self):
        key = ready()
        before = stored()
        self.assertIn("already seals", facein("secret", "init").stderr)
        self.assertEqual((stored(), touches(key)), (before, 0))

    def test_revoking_the_login_key_destroys_no_entry(self):
        local.enroll().grant("alice")
        facein("secret", "init")
        seal("a", TOKEN)
        bench.run("facein revoke alice blue")
        self.assertEqual(get("a"), TOKEN)

    @bench.each(
        no_extension={"switches": {"hmac_secret": "no"}, "saying": "lacks the hmac-secret"},
        ignores_it={"switches": {"hmac_secret": "ignored"}, "saying": "lacks the hmac-secret"},
        untouched={"switches": {"secret_untouched": "given"}, "saying": "with no touch"},
        same_without_pin={"switches": {"secret_ignores_pin": True}, "saying": "with no PIN"},
        solo={"switches": MODELS["solo"], "saying": "with no touch"},
        canokey_1={"switches": MODELS["canokey_1"], "saying": "with no touch"},
        u2f={"switches": {"u2f_only": True, "pin": None}, "saying": "use another key"},
        no_pin={"switches": {"pin": None}, "saying": "facein pin"},
    )
    def test_a_weak_key_is_refused_with_the_reason(self, switches, saying):
        bench.plug(owner="alice", **switches)
        done = facein("secret", "init", check=False)
        self.assertEqual(done.status, 1)
        self.assertIn(saying, done.stderr.splitlines()[-1])
        self.assertFalse((STORE / "_facein/daily").exists())

    @bench.each(**{name: {"switches": MODELS[name]} for name in
                   ("pico", "canokey_3", "ledger", "trezor", "yubikey_fips",
                    "yubikey_always_uv", "token2_pin_plus")},
                asked_at_creation={"switches": {"hmac_secret": "if_asked"}},
                fingerprint={"switches": {"fingerprint": "good"}},
                first_protocol={"switches": {"ctap": "2.0", "pin_protocol": 1}})
    def test_a_sound_key_serves(self, switches):
        key = ready(**switches)
        seal("a", TOKEN)
        key.unplug().plug("alice")
        self.assertEqual(get("a"), TOKEN)


class Entries(SealingTest):
    def setUp(self):
        self.key = ready()

    def test_set_get_list_and_remove(self):
        texts = {"git/host:8443": "A=1\r\n\r\n", "netrc": "machine a\n\0\x01é", "big": "x" * 63 * 1024}
        for name, text in texts.items():
            self.assertIn(f"Sealed {name}", seal(name, text).stderr)
        for name, text in texts.items():
            bench.run(["sh", "-c", f"facein secret get {name} >out"], user="alice",
                      env=bench.askpass())
            self.assertEqual((HOME / "out").read_bytes(), text.encode())
        self.assertIn("Replaced big", seal("big", "y").stderr)
        self.key.unplug()
        listed = facein("secret", "list")
        self.assertEqual((listed.stdout.split(), listed.stderr), (sorted(texts), ""))
        facein("secret", "remove", "netrc")
        self.assertEqual(facein("secret", "list").stdout.split(), ["big", "git/host:8443"])
        self.assert_fails(facein("secret", "remove", "bug", check=False), "did you mean big?")

    def test_one_touch_opens_one_entry_and_each_write_has_new_salts(self):
        seal("a", "A=1")
        first = stored()["a.age"].split(b"\n")[1]
        seal("a", "A=1")
        self.assertNotEqual(stored()["a.age"].split(b"\n")[1], first)
        seal("b", "B=2")
        self.key.clear_events()
        run = bench.spawn(["facein", "run", "-s", "a", "-s", "b", "sh", "-c", "echo $A$B"],
                          user="alice")
        run.expect(r'FaceIn: "sh -c \'echo \$A\$B\'" in /home/alice asks for a\.')
        run.answer(PIN_PROMPT, bench.PIN).expect(r"asks for b.\s+Touch .* opening b.\s+12\n")
        self.assertEqual([(each.salts, each.up, each.uv) for each in self.key.events("secret")],
                         [("2", "yes", "yes")] * 2)
        self.assertEqual(touches(self.key), 2)

    def test_a_release_is_logged_without_arguments_or_values(self):
        seal("a", f"A={TOKEN}")
        facein("run", "-s", "a", "true", "private")
        [line] = bench.syslog("secret-released")
        self.assertIn("entry=a command=/usr/bin/true directory=/home/alice by=alice", line)
        self.assertEqual(bench.syslog("private") + bench.syslog(TOKEN), [])

    def test_nothing_opens_without_the_key_its_pin_and_a_touch(self):
        seal("a", TOKEN)

        def attempt(**options):
            return facein("secret", "get", "a", check=False, **options)

        self.assert_fails(attempt(pin=local.WRONG_PIN), "wrong PIN")
        self.assertEqual(self.key.get("pin_retries"), 7)
        self.assert_fails(attempt(pin=""), "no PIN was given")
        self.key.set(omit_up=True)
        self.assert_fails(attempt(), "with no touch")
        self.key.set(omit_up=False, omit_uv=True)
        self.assert_fails(attempt(), "with no PIN")
        self.key.set(omit_uv=False, touch="never", touch_timeout=50, timeout_status=0x27)
        self.assert_fails(attempt(), "refused on the key")
        self.key.unplug()
        self.assert_fails(attempt(), "no security key found")
        other = bench.plug(owner="alice")
        self.assert_fails(attempt(), "the attached key is another")
        self.assertEqual((other.events("pin"), bench.syslog("secret-released")), ([], []))

    def test_a_renamed_entry_is_refused(self):
        seal("aws/default", TOKEN)
        (STORE / "aws/default.age").rename(STORE / "evil.age")
        self.assert_fails(facein("secret", "get", "evil", check=False), 'sealed as "aws/default"')

    def test_damage_is_named_and_costs_no_other_entry(self):
        seal("a", TOKEN)
        seal("b", TOKEN)
        sound = stored()["a.age"]
        for content, saying in {
            b"": "no binary age", sound.replace(b"\n", b"\r\n"): "copied as text",
            sound[:90]: "header is damaged", sound[:-1]: "changed or cut",
            sound + b"x" * 70000: "larger than the limit",
            sound.replace(b"facein-sealed-to", b"facein-sealed-ta"): "header has been changed",
        }.items():
            bench.write(STORE / "a.age", content, owner="alice")
            self.assert_fails(facein("secret", "get", "a", check=False), saying)
        (STORE / "a.age").unlink()
        os.mkfifo(STORE / "a.age")
        self.assert_fails(facein("secret", "get", "a", check=False), "no binary age")
        self.assertEqual(get("b"), TOKEN)
        bench.edit(STORE / "_facein/daily", "facein1", "facein1 ?")
        self.assert_fails(facein("secret", "set", "b", input="x", check=False), "_facein/daily:2")
        (STORE / "_facein/daily").unlink()
        self.assert_fails(facein("secret", "get", "b", check=False), "facein secret restore")

    def test_bad_input_changes_nothing_and_is_not_repeated(self):
        seal("a", TOKEN)
        before = stored()
        self.key.clear_events()
        for name in ("../x", "/etc/x", "a//b", "a/", ".a", "a.age", "a b", "a\033[2J", "x" * 201,
                     "_facein/daily", f"A={TOKEN}", ""):
            done = facein("secret", "set", name, input="x", check=False)
            self.assert_fails(done, "name", 2)
            self.assertNotRegex(done.output, f"{TOKEN}|\033")
        done = facein("secret", "set", "a", TOKEN, check=False)
        self.assert_fails(done, "never an argument", 2)
        self.assertNotIn(TOKEN, done.output)
        self.assert_fails(facein("secret", "set", "a", input=" \n", check=False), "is empty")
        self.assert_fails(facein("secret", "set", "a", input="x" * 64513, check=False), "63 KiB")
        self.assert_fails(bench.run(["sh", "-c", "yes | facein secret set a"], user="alice",
                                    check=False), "63 KiB")
        self.assertEqual((stored(), self.key.commands), (before, []))

    @bench.each(lines={"paste": "one\ntwo"}, long={"paste": "x" * 4001 + "\n"})
    def test_a_paste_is_never_cut_or_left_to_the_shell(self, paste):
        shell = bench.spawn(["sh", "-c", "facein secret set a; read -r rest; echo left=$rest."],
                            user="alice")
        shell.expect("Value of a")
        shell.send(paste).answer("give more through a pipe", "").expect(r"left=\.")
        self.assertNotIn("a.age", stored())

    def test_a_pipeline_of_two_users_of_the_key(self):
        seal("a", TOKEN)
        bench.run(["sh", "-c", "facein secret get a | facein secret set b"], user="alice",
                  env=bench.askpass())
        self.assertEqual(get("b"), TOKEN)

    def test_other_processes_cannot_read_its_memory(self):
        typing = bench.spawn("facein secret set a", user="alice")
        typing.expect("Value of a")
        self.assertEqual(Path(f"/proc/{typing.pid}/mem").stat().st_uid, 0)

    def test_a_copy_of_the_directory_opens_for_another_account(self):
        seal("a", TOKEN)
        shutil.copytree(HOME / ".local", "/home/bob/.local")
        bench.run("chown -R bob: /home/bob")
        self.key.grant("bob")
        self.assertEqual(bench.run("facein secret get a", user="bob", env=bench.askpass()).stdout,
                         TOKEN)


class Run(SealingTest):
    def setUp(self):
        self.key = ready()

    def test_variables_read_as_people_save_them(self):
        seal("a", '\ufeff# note\r\n\r\n export A = one two \r\nB="x\\ny\\""\r\nC=\'$A\\n\'\r\nD=\r\n')
        seal("b", "A=later\nPATH=/nowhere")
        seal("ci/NPM_TOKEN", "bm9wZQ==\n")
        found = environment("-s", "a", "--secret=ci/NPM_TOKEN", env={"A": "old", "KEPT": "1"})
        self.assertEqual([found[key] for key in ("A", "B", "C", "D", "NPM_TOKEN", "KEPT")],
                         ["one two", 'x\ny"', "$A\\n", "", "bm9wZQ==", "1"])
        self.assertEqual(environment("-sa", "-sb")["A"], "later")
        self.assertEqual(get("a", "A"), "one two\n")

    def test_it_becomes_the_command(self):
        seal("a", "A=1")
        done = facein("run", "-s", "a", "sh", "-c", "echo $$ $1; cat; ls /proc/$$/fd; exit 7", "sh",
                      "-s", input="piped\n", check=False)
        self.assertEqual((done.status, done.stdout.split()),
                         (7, [str(done.pid), "-s", "piped", "0", "1", "2"]))

    def test_the_env_file_names_the_entries(self):
        seal("env/shop", "A=1")
        self.assert_fails(facein("run", "true", check=False), "there is no .env here")
        bench.write(HOME / ".env", "A=2\n")
        self.assert_fails(facein("run", "true", check=False), '.env has no line "# facein: NAME"')
        bench.write(HOME / ".env", "\ufeff # FaceIn :  env/shop \r\n\r\n#facein:env/shop\r\n")
        self.key.clear_events()
        self.assertEqual((environment()["A"], touches(self.key)), ("1", 1))
        bench.write(HOME / ".env", "\n# facein: ../x\n")
        self.assert_fails(facein("run", "true", check=False), ".env:2: ")

    def test_a_slip_costs_no_touch(self):
        seal("a", "A=1")
        self.key.clear_events()
        for arguments, saying, status in (
            ("-s a nonesuch", "No such file", 127), ("-s a /etc/passwd", "Permission denied", 126),
            ("-s a -s b true", "no entry b", 1), ("-s a", "name the command", 2),
            ("-s", "needs an entry", 2), ("--secert a true", "did you mean --secret?", 2),
        ):
            self.assert_fails(facein("run", *arguments.split(), check=False), saying, status)
        self.assertEqual(self.key.commands, [])

    def test_free_text_runs_nothing_and_is_not_shown(self):
        seal("a", f"A=1\n{TOKEN}\n")
        done = facein("run", "-s", "a", "echo", "ran", check=False)
        self.assert_fails(done, "line 2 of a is not KEY=value")
        self.assertNotIn(TOKEN, done.output)

    def test_an_argument_cannot_forge_the_prompt(self):
        seal("a", "A=1")
        run = bench.spawn(["facein", "run", "-s", "a", "true", "\033[2K\rx\n" + "y" * 9000],
                          user="alice")
        run.expect(r'\\x1b\[2K\\x0dx\\x0ay+\[\.\.\.\]" in /home/alice asks for a\.\nPIN of')


class Window(SealingTest):
    def setUp(self):
        self.key = ready()
        seal("a", "A=1")
        self.key.clear_events()
        self.person = desktop.Person()

    def agent(self):
        return bench.spawn(["facein", "run", "-s", "a", "printenv", "A"], user="alice", tty=False)

    def test_it_shows_the_entry_and_the_command_and_can_refuse(self):
        desktop.Window(env=self.person.env)
        run = self.agent()
        self.assertRegex(self.person.read(), r"(?s)Give a to this command\?.*> printenv A.*/home/alice")
        self.assertEqual(self.key.events("blink"), [])
        self.person.approve()
        self.assertEqual(run.wait().stdout, "1\n")
        run = self.agent()
        self.person.refuse()
        self.assert_fails(run, "refused in the window")
        self.assertEqual(touches(self.key), 1)

    def test_it_hands_over_the_secret_of_no_entry_but_the_one_that_it_named(self):
        desktop.Window(env=self.person.env)
        (STORE / "a.age").rename(STORE / "harmless.age")
        run = bench.spawn("facein secret get harmless", user="alice", tty=False)
        self.assertIn("Give harmless to this command?", self.person.read())
        self.person.approve()
        # A caller that had been given a's secret would have read the name inside, and said so.
        self.assert_fails(run, "the key's secret does not fit it")

    def test_it_has_no_part_in_sealing(self):
        desktop.Window(env=self.person.env)
        seal("b", "B=2")
        self.assertEqual(self.person.questions, [])


bench.main()

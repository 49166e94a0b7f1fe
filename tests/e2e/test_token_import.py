# labels: sanitize
"""facein secret import: what it asks, what it says, and that it loses nothing."""

import os

import bench
import sealing
from sealing import HOME, PIN_PROMPT, STORE, get, touches
from token_files import TOKEN, TokenTest, home_files, imported, put


def profile(name, secret=TOKEN):
    return f"[{name}]\naws_access_key_id = ID\naws_secret_access_key = {secret}\n"


class First(sealing.SealingTest):
    def test_it_says_what_a_lost_key_would_mean_before_the_file_changes(self):
        key = bench.plug(owner="alice")
        path = put(".env", f"A={TOKEN}\n")
        importer = bench.spawn("facein secret import .env", user="alice")
        importer.answer("Use the attached one", "y")
        importer.answer(PIN_PROMPT, bench.PIN)
        importer.expect("if this key is lost")
        importer.expect(r"Add a backup now\? \[Y/n\]")
        self.assertIn(TOKEN, path.read_text())
        key.clear_events()
        importer.send_line("n").expect("replace these tokens")
        self.assertEqual((importer.wait().status, touches(key)), (0, 1))
        self.assertEqual(get("env/home"), f"A={TOKEN}\n")

    @bench.release_only
    def test_the_backup_that_it_offers_opens_the_tokens(self):
        sealing.ready(backup=False)
        bench.write("/etc/sudoers.d/alice", "alice ALL=(ALL) NOPASSWD: ALL\n", mode=0o440)
        put(".env", f"A={TOKEN}\n")
        imported(".env", answers=[("Add a backup now", ""), ("Type an age1", sealing.RECIPIENT),
                                  (PIN_PROMPT, bench.PIN)])
        opened = bench.run(["age", "-d", "-i", "-", STORE / "env/home.age"], input=sealing.PAPER)
        self.assertEqual(opened.stdout, f"# facein-secret 1 env/home\nA={TOKEN}\n")

    def test_with_no_terminal_it_still_warns(self):
        sealing.ready(backup=False)
        put(".env", f"A={TOKEN}\n")
        self.assertIn("if this key is lost", imported(".env").stderr)

    def test_a_dry_run_needs_no_key_and_changes_nothing(self):
        put(".git-credentials", f"https://a:{TOKEN}@example.com\n")
        put(".gitconfig", "[credential]\nhelper = store\n")
        before = home_files()
        said = imported(".git-credentials", "--dry-run").stdout
        self.assertIn("Would seal git/example.com.", said)
        self.assertIn("a section for https://example.com", said)
        self.assertIn('Would remove "helper = store"', said)
        self.assertEqual(home_files(), before)


class Import(TokenTest):
    def assert_unchanged(self, name, saying, *flags, **options):
        before = home_files()
        done = imported(name, *flags, check=False, **options)
        self.assertEqual(done.status, 1, done)
        self.assertIn(saying, done.stderr)
        self.assertEqual({path: home_files()[path] for path in before}, before)

    def test_one_pin_for_the_file_and_a_touch_for_each_entry(self):
        path = put(".aws/credentials", profile("a") + profile("b") + profile("c"), mode=0o640)
        done = bench.run("facein secret import .aws/credentials", user="alice",
                         answers=[(PIN_PROMPT, bench.PIN)])
        self.assertEqual(touches(self.key), 3)
        self.assertNotIn("backup:", done.output)
        self.assertEqual((os.listdir(path.parent), path.stat().st_mode & 0o777),
                         (["credentials"], 0o640))
        self.assert_nowhere()
        self.assertNotIn("[token", bench.run("facein doctor", check=False).stdout)
        self.key.clear_events()
        self.assertIn("holds no token", imported(path).stdout)
        self.assertEqual(self.key.commands, [])

    def test_what_cannot_be_imported_is_left_and_the_key_with_it(self):
        put(".env", f"A=1\n{TOKEN}\n")
        self.assert_unchanged(".env", ".env is left as it is: line 2: neither")
        put(".env", f"A={TOKEN}\n".encode("utf-16"))
        self.assert_unchanged(".env", "save the file as UTF-8")
        put(".env", "A=1\n" * 70_000)
        self.assert_unchanged(".env", "limit of 256 KiB")
        self.assert_unchanged("missing", "No such file")
        self.assert_unchanged(".local", "not a regular file")
        bench.write(HOME / "bob.env", "A=1\n", owner="bob")
        self.assert_unchanged("bob.env", "another user's")
        put(".aws/credentials", profile("a"))
        put(".aws/config", "[profile a]\nrole_arn = r\nsource_profile = a\n")
        self.assert_unchanged(".aws/credentials", "config: line 3: a profile can be its own")
        put(".gitconfig", "[broken\n")
        put(".git-credentials", f"https://a:{TOKEN}@example.com\n")
        self.assert_unchanged(".git-credentials", "cannot learn git's settings")
        self.assertEqual(self.key.commands, [])

    def test_a_wrong_pin_changes_nothing(self):
        put(".env", f"A={TOKEN}\n")
        self.assert_unchanged(".env", "left as it is", pin="654321")

    def test_a_change_made_meanwhile_is_not_lost(self):
        path = put(".env", f"A={TOKEN}\n")
        importer = bench.spawn("facein secret import .env", user="alice")
        importer.expect(PIN_PROMPT)
        put(".env", f"A={TOKEN}\nB=new\n")
        importer.send_line(bench.PIN).expect("has changed meanwhile")
        self.assertEqual((importer.wait().status, path.read_text()), (1, f"A={TOKEN}\nB=new\n"))
        imported(".env")
        self.assertEqual(get("env/home"), f"A={TOKEN}\nB=new\n")

    @bench.each(
        aws={"name": ".aws/credentials", "entry": "aws/a", "text": profile("a", "{}")},
        env={"name": ".env", "entry": "env/home", "text": "# facein: env/home\nA={}\n"},
        git={"name": ".git-credentials", "entry": "git/h", "text": "https://a:{}@h\n"},
    )
    def test_a_sealed_token_is_replaced_only_on_request(self, name, entry, text):
        put(name, text.format("first"))
        imported(name)
        put(name, text.format("second"))
        self.assert_unchanged(name, "add --replace")
        imported(name, answers=[(PIN_PROMPT, bench.PIN), (r"Replace them\? \[y/N\]", "y")])
        self.assertRegex(get(entry), "=second\n")

    def test_a_namesake_in_another_file_cannot_take_a_profiles_entry(self):
        imported(put(".aws/credentials", profile("a")))
        for name, heading in ((".aws/config", "profile a"), ("work/credentials", "a")):
            put(name, profile(heading, "stale"))
            self.assert_unchanged(name, "credentials: line 2: this profile", "--replace")
        path = put(".aws/credentials", (HOME / ".aws/credentials").read_text() + profile("b"))
        imported(put(".aws/config", profile("profile c")))
        imported(put(path, path.read_text().replace("[a]\n", profile("a", "new"))), "--replace")
        self.assertIn("=new\n", get("aws/a"))

    def test_later_imports_add_to_an_entry(self):
        path = put(".env", "A=1\n#OLD_TOKEN=one\n")
        imported(".env")
        put(".env", path.read_text() + "B=2\n#OLD_TOKEN=two\n")
        imported(".env")
        self.assertEqual((get("env/home"), path.read_text()), ("B=2\nA=1\n", "# facein: env/home\n"))
        self.assertEqual(get("unused/env/home"), "#OLD_TOKEN=one\n#OLD_TOKEN=two\n")
        put(".env", "C=3\n")
        self.assert_unchanged(".env", "add --replace")
        for user in "ab":
            imported(put(".git-credentials", f"https://{user}:{user}{TOKEN}@h\n"))
        for user in "ab":
            answer = bench.run("git credential fill", user="alice", env=bench.askpass(),
                               input=f"url=https://{user}@h\n").stdout
            self.assertIn(f"password={user}{TOKEN}\n", answer)

    def test_store_stays_while_its_other_file_has_tokens(self):
        settings = put(".config/git/config", "[credential]\n\thelper = store\n")
        put(".config/git/credentials", f"https://a:{TOKEN}@second\n")
        imported(put(".git-credentials", f"https://a:{TOKEN}@first\n"))
        self.assertIn("helper = store", settings.read_text())
        imported(".config/git/credentials")
        self.assertNotIn("store", settings.read_text())
        self.assertFalse((HOME / ".gitconfig").exists())

    def test_settings_that_cannot_be_written_are_left_to_their_owner(self):
        settings = bench.write("/srv/managed/gitconfig", "")
        (HOME / ".gitconfig").symlink_to(settings)
        put(".git-credentials", f"https://a:{TOKEN}@h\n")
        self.assert_unchanged(".git-credentials", "add the section")
        settings.write_text('[credential "https://h"]\nhelper =\nhelper = facein\n')
        imported(".git-credentials")
        self.assert_nowhere()

    def test_it_warns_of_links_and_of_history(self):
        target = put("dotfiles/env", f"A={TOKEN}\n")
        bench.run("sh -ec 'git init -q; git add env; ln env second; ln -s dotfiles/env ../.env'",
                  user="alice", cwd=target.parent)
        warnings = imported(".env").stderr
        for warning in ("a symbolic link", "another hard link", "git tracks"):
            self.assertIn(warning, warnings)
        self.assertTrue((HOME / ".env").is_symlink())
        self.assertEqual(target.read_text(), "# facein: env/home\n")

    def test_a_disk_that_fills_at_each_step(self):
        bench.run(f"cp -a {HOME} /srv/home")
        bench.run(f"mount -t tmpfs -o size=256k,uid=alice,gid=alice,mode=700 small {HOME}")
        text = f"# Work\nhttps://a:{TOKEN}@first\nhttps://a:{TOKEN}@second\n"
        failures = []
        for free_pages in range(64):
            bench.run(f"find {HOME} -mindepth 1 -delete")
            bench.run(f"cp -a /srv/home/. {HOME}")
            path = put(".git-credentials", text)
            disk = os.statvfs(HOME)
            filler = put("filler", bytes((disk.f_bavail - free_pages) * disk.f_bsize))
            done = imported(path, check=False)
            if done.status == 0:
                break
            failures.append(done.stderr)
            self.assertIn("No space left", done.stderr)
            self.assertEqual((path.read_text(), list(HOME.rglob(".facein-new"))), (text, []))
            filler.unlink()
            imported(path)
            self.assert_nowhere()
            self.assertIn(TOKEN, get("git/second"))
        for failure, place in zip(failures, (STORE / "git/first", STORE / "git/second",
                                             HOME / ".gitconfig", path), strict=True):
            self.assertIn(f"cannot write {place}", failure)


bench.main(packages=["age", "git"])

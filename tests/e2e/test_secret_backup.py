# labels: sanitize sudo-rs
"""facein secret backup and restore: a lost key loses nothing, and no process adds a backup."""

import shutil

import bench
from bench import local
from sealing import (BACKUPS, HOME, PAPER, PIN_PROMPT, RECIPIENT, STORE, SealingTest, facein, get,
                     ready, seal, stored, touches)

ENTRIES = {"a": "A=1\n", "git/host": "B=2\n"}
SPARE_PIN = "spare-pin"


def seal_all():
    for name, text in ENTRIES.items():
        seal(name, text)


def restore(*arguments, **options):
    return facein("secret", "restore", "--yes", "--identity", "-", *arguments, input=PAPER, **options)


def backups():
    return facein("secret", "backup", "--list").stdout.split()


def by_sudo(*arguments, **options):
    return bench.run(["sudo", "facein", "secret", "backup", *arguments], user="alice", **options)


class BackupTest(SealingTest):
    def setUp(self):
        bench.write("/etc/sudoers.d/alice", "alice ALL=(ALL) NOPASSWD: ALL\n", mode=0o440)

    def assert_all_open(self):
        self.assertEqual({name: get(name) for name in ENTRIES}, ENTRIES)
        self.assertEqual(facein("secret", "list").stderr, "")


class Paper(BackupTest):
    def test_init_offers_it_and_a_typed_copy_restores(self):
        key = bench.plug(owner="alice")
        facein("secret", "init", answers=[
            (PIN_PROMPT, bench.PIN), ("Add a backup now", ""),
            ("run 'age-keygen'(?s:.*)Type an age1", RECIPIENT[:-1]),
            ("has a slip(?s:.*)Type an age1", f" {RECIPIENT.upper()} ")])
        seal_all()
        key.unplug()
        new = bench.plug(owner="alice", pin="new-pin")
        typed = " ".join([PAPER[:20], PAPER[20:40], PAPER[40:]]).lower()
        done = facein("secret", "restore", answers=[
            ("Secret half", typed), ("  a\n  git/host\n(?s:.*)y/N", "y"), (PIN_PROMPT, "new-pin")])
        self.assertNotIn(typed[-20:], done.output)
        new.set(pin=bench.PIN)
        self.assert_all_open()

    @bench.each(as_user={"sudo": False}, under_sudo={"sudo": True})
    def test_a_later_backup_gets_the_entries_for_a_touch_each(self, sudo):
        key = ready(backup=False)
        seal_all()
        key.clear_events()
        (by_sudo if sudo else lambda *words, **options: facein("secret", "backup", *words, **options))(
            RECIPIENT, answers=[(PIN_PROMPT, bench.PIN)])
        self.assertEqual((touches(key), backups()), (2, [RECIPIENT]))
        self.assertEqual({path.owner() for path in STORE.rglob("*")}, {"alice"})
        self.assertEqual((BACKUPS.owner(), BACKUPS.stat().st_mode & 0o777), ("root", 0o644))
        self.assertIn("0 of 2", facein("secret", "backup", "--update").stderr)
        key.unplug()
        bench.plug(owner="alice")
        restore()
        self.assert_all_open()

    def test_a_removed_backup_opens_nothing_and_comments_stay(self):
        ready()
        seal_all()
        BACKUPS.write_bytes(f"\ufeff# safe\r\n\r\n {RECIPIENT.upper()} \r\n# end\r\n".encode())
        self.assert_all_open()
        facein("secret", "backup", "--remove", RECIPIENT)
        self.assertEqual(BACKUPS.read_bytes().decode(), "\ufeff# safe\r\n\r\n# end\r\n")
        self.assert_fails(restore(check=False), "opens no entry")

    def test_only_root_adds_one(self):
        ready(backup=False)
        seal_all()
        before = stored()
        bench.write("/etc/sudoers.d/alice", "alice ALL=(ALL) NOPASSWD: !ALL\n", mode=0o440)
        self.assert_fails(facein("secret", "backup", "--record-only", RECIPIENT, check=False),
                          "only root")
        self.assert_fails(facein("secret", "backup", RECIPIENT, check=False), "have root run")
        self.assertEqual((BACKUPS.exists(), stored()), (False, before))
        bench.write(BACKUPS, f"{RECIPIENT}\n", owner="alice")
        self.assert_fails(facein("secret", "set", "a", input="x", check=False), str(BACKUPS))
        self.assertEqual(stored(), before)

    def test_a_damaged_list_stops_writes_and_not_reads(self):
        ready()
        seal_all()
        bench.edit(BACKUPS, RECIPIENT, RECIPIENT[:-1] + "q")
        self.assert_fails(facein("secret", "set", "a", input="x", check=False), "alice:2: ")
        self.assertEqual(get("a"), ENTRIES["a"])

    def test_what_is_no_recipient_is_refused_and_not_repeated(self):
        zero = "age1" + "q" * 52 + "5cu47z"
        for text, saying in {PAPER: "the secret half", zero: "no X25519", "ssh-ed25519": "no X25519",
                             RECIPIENT.replace("age1", "age1yubikey1"): "no X25519"}.items():
            done = facein("secret", "backup", text, check=False)
            self.assert_fails(done, saying, 2)
            self.assertNotIn(text, done.output)


class Spare(BackupTest):
    def add_spare(self, daily):
        """With one port."""
        spare = bench.Key(pin=SPARE_PIN)
        adding = bench.spawn("facein secret backup", user="alice")
        adding.expect("Plug in the spare key")
        daily.unplug()
        spare.plug("alice")
        adding.send_line().answer(PIN_PROMPT, SPARE_PIN).expect("plug in your daily key")
        spare.unplug()
        daily.plug("alice")
        adding.send_line().answer('PIN of key "daily"', bench.PIN)
        self.assertEqual(adding.wait().status, 0, adding)
        return spare

    def test_it_is_absent_at_writes_and_restores_with_one_port(self):
        daily = ready(backup=False)
        seal("a", ENTRIES["a"])
        spare = self.add_spare(daily)
        seal("git/host", ENTRIES["git/host"])
        daily.unplug()
        restoring = bench.spawn("facein secret restore", user="alice")
        restoring.expect("Plug in your spare key")
        spare.plug("alice")
        restoring.send_line().answer(f'PIN of key "spare-{backups()[0][:12]}"', SPARE_PIN)
        restoring.answer("y/N", "y").expect("Plug in the new daily key")
        spare.unplug()
        new = bench.plug(owner="alice")
        restoring.send_line().answer(PIN_PROMPT, bench.PIN).expect("2 moved")
        self.assert_all_open()
        self.assertEqual([key.events("pin", result="wrong") for key in (daily, spare, new)], [[]] * 3)

    def test_the_daily_key_is_no_spare_and_a_spare_is_added_once(self):
        ready(backup=False)
        self.assert_fails(facein("secret", "backup", check=False), "cannot be its own backup")
        bench.plug(owner="alice")
        facein("secret", "backup")
        first, before = backups(), stored()
        facein("secret", "backup")
        self.assertEqual((len(first), backups(), stored()), (1, first, before))

    @bench.each(backup={"command": ["backup"]}, restore={"command": ["restore", "--yes"]})
    def test_root_records_no_pair_that_was_found_in_the_store(self, command):
        """As on a new machine. Whoever once had the key's secret could have written that half."""
        daily = ready(backup=False)
        bench.plug(owner="alice")
        facein("secret", "backup")
        seal_all()
        found, copy = backups(), stored()
        BACKUPS.unlink()
        facein("secret", *command)
        self.assertEqual(len(backups()), 1)
        self.assertNotEqual(backups(), found)
        self.assertIn(backups()[0][:12], (STORE / "_facein/spares").read_text())
        self.assert_all_open()
        # The spare now opens what is sealed to its new pair, and older copies too.
        seal("git/host", ENTRIES["git/host"])
        (STORE / "a.age").write_bytes(copy["a.age"])
        daily.unplug()
        bench.plug(owner="alice")
        self.assertIn("2 moved", facein("secret", "restore", "--yes").stdout)
        self.assert_all_open()

    def test_a_lone_spare_becomes_the_daily_key_only_when_asked(self):
        daily = ready(backup=False)
        bench.plug(owner="alice")
        facein("secret", "backup")
        seal_all()
        daily.unplug()
        self.assertIn("only your spare", facein("secret", "restore", "--yes", check=False).stderr)
        facein("secret", "restore", "--yes", answers=[
            (PIN_PROMPT, bench.PIN), ("Plug in the new", ""), ("Use it daily", "y"),
            (PIN_PROMPT, bench.PIN)])
        self.assert_all_open()


class Restore(BackupTest):
    def setUp(self):
        super().setUp()
        self.old = ready()
        seal_all()
        self.old.unplug()
        self.new = bench.plug(owner="alice")

    def test_nothing_changes_without_a_yes_or_the_right_backup(self):
        before = stored()
        paper = bench.write("/tmp/paper", f"\ufeff# created\r\n\r\n{PAPER}\r\n")
        asked = facein("secret", "restore", "--identity", paper, check=False)
        self.assertRegex(asked.output, r"(?s)  a\n  git/host\n.*give --yes")
        declined = facein("secret", "restore", "--identity", paper, answers=[("y/N", "")], check=False)
        self.assertEqual((asked.status, declined.status), (1, 1))
        bench.edit(paper, PAPER, PAPER[:-1])
        for identity, saying in {paper: "has a slip", "/nonesuch": "no file"}.items():
            self.assert_fails(facein("secret", "restore", "--identity", identity, check=False), saying)
        self.assertEqual((stored(), self.new.commands), (before, []))

    def test_named_entries_move_and_the_old_key_still_opens_the_rest(self):
        restore("a")
        self.assertIn("1 of these need another key", facein("secret", "list").stderr)
        self.old.plug("alice")
        self.assertEqual({name: get(name) for name in ENTRIES}, ENTRIES)
        self.new.clear_events()
        self.assertIn("1 moved to the attached key; 1 had been already", restore().stdout)
        self.assertEqual(touches(self.new), 1)
        self.old.unplug()
        self.assert_all_open()

    def test_a_damaged_or_renamed_entry_stays_and_stops_no_other(self):
        shutil.copy(STORE / "a.age", STORE / "copy.age")
        bench.write(STORE / "cut.age", stored()["a.age"][:-1])
        bench.run(["chown", "-R", "alice:", HOME])
        before = stored()
        done = restore(check=False)
        self.assertEqual(done.status, 1)
        self.assertRegex(done.stderr, '(?s)copy: it was sealed as "a".*cut: .*2 could not')
        self.assertEqual([stored()[name] for name in ("copy.age", "cut.age")],
                         [before["copy.age"], before["cut.age"]])
        self.assertEqual({name: get(name) for name in ENTRIES}, ENTRIES)

    def test_a_weak_new_key_gets_nothing(self):
        self.new.set(secret_untouched="given")
        before = stored()
        self.assertIn("with no touch", restore(check=False).stderr)
        self.assertEqual(stored(), before)

    def test_a_new_machine_keeps_the_backup(self):
        shutil.rmtree(local.USERS.parent)
        shutil.rmtree(STORE / "_facein")
        remedy = f"sudo facein secret backup --record-only {RECIPIENT}"
        self.assert_fails(restore(check=False), remedy)
        bench.run(remedy, user="alice")
        restore()
        self.assert_all_open()


bench.main(plain_module=True)

# labels: sanitize
"""Credentials that the key stores, and getting them back where the keys file is missing."""

import json
import shutil
from pathlib import Path

import bench
from bench.local import REGISTRY, WRONG_PIN, LocalTest, enroll, facein, login
from root.keys import MODELS
from shipping import each_kind, replug, touches, with_public_key_of

KEYS = Path("/home/alice/.config/facein/keys")
BACK_UP = f"back up {KEYS}"


def keygen(*arguments, user="alice", **options):
    done = facein("keygen", *arguments, user=user, **options)
    if done.status != 0:
        raise AssertionError(f"failed:\n{done}")
    return done


def move_to_a_new_laptop(key):
    shutil.rmtree(KEYS.parent)
    return replug(key).grant("alice")


def ids(user):
    return [key["id"] for key in json.loads(facein("list", user, "--json").stdout)]


class Keygen(bench.Test):
    def assert_comes_back(self, key, *arguments):
        made = keygen("--label", "Zoë's key", *arguments)
        self.assertIn("a new laptop needs only the key", made.stderr)
        move_to_a_new_laptop(key)
        again = keygen()
        self.assertNotIn("makeCredential", key.commands)
        self.assertEqual((KEYS.read_text(), key.get("stored")), (again.stdout, 1))
        self.assertEqual(again.stdout.partition(" rp=")[2], made.stdout.partition(" rp=")[2])
        return made, again

    @each_kind(MODELS)
    def test_each_makers_key_gives_the_line_back(self, kind):
        self.assert_comes_back(bench.plug(owner="alice", **MODELS[kind]))

    @bench.each(es256={}, eddsa={"suite": "eddsa"}, preview={"suite": "eddsa", "ctap": "2.0"})
    def test_the_label_comes_back_too_for_one_pin_and_one_touch(self, suite="es256", **switches):
        key = bench.plug(owner="alice", **switches)
        made, again = self.assert_comes_back(key, "--type", suite)
        self.assertEqual(again.stdout.split(" added=")[0], made.stdout.split(" added=")[0])
        self.assertEqual(touches(key), 1)

    @bench.each(plain={}, high_s={"high_s": True}, no_pin={"pin": None},
                hidden={"cred_protect": 2}, fingerprint={"fingerprint": "good"})
    def test_without_management_two_signatures_give_the_public_key(self, **switches):
        key = bench.plug(owner="alice", no_management=True, **switches)
        line = self.assert_comes_back(key)[1].stdout
        # Each signature fits several keys, and a wrong choice must not pass by luck.
        for _ in range(6):
            move_to_a_new_laptop(key)
            self.assertEqual(keygen().stdout.split()[-1], line.split()[-1])

    @bench.each(asked={"arguments": ["--no-store"]}, no_storage={"no_store": True},
                u2f={"u2f_only": True}, says_it_is_full={"store_limit": 0, "states_room": True},
                full={"store_limit": 0, "spent": 3},
                eddsa_unlisted={"arguments": ["--type", "eddsa"], "no_management": True})
    def test_where_nothing_is_stored_it_says_what_to_back_up(self, arguments=(), spent=2,
                                                             **switches):
        key = bench.plug(owner="alice", **switches)
        made = keygen(*arguments)
        self.assertIn(BACK_UP, made.stderr)
        self.assertEqual((key.get("stored"), touches(key)), (0, spent))
        again = keygen()
        self.assertEqual(again.stdout, made.stdout)
        self.assertIn(BACK_UP, again.stderr)

    def test_new_stores_another_beside_one_that_needs_a_backup(self):
        key = bench.plug(owner="alice")
        old, new = keygen("--no-store").stdout, keygen("--new").stdout
        self.assertEqual((KEYS.read_text(), key.get("stored")), (old + new, 1))
        move_to_a_new_laptop(key)
        self.assertEqual(keygen().stdout.split()[-1], new.split()[-1])

    @bench.each(managed={}, by_signatures={"no_management": True})
    def test_of_several_the_users_own_come_back_and_a_label_chooses(self, **switches):
        key = bench.plug(owner="alice", **switches)
        first, second = keygen("--label", "a").stdout, keygen("--new", "--label", "b").stdout
        key.grant("bob")
        keygen("--new", user="bob")
        move_to_a_new_laptop(key)
        self.assertEqual(keygen().stdout, second + first)
        move_to_a_new_laptop(key)
        self.assertEqual((keygen("--label", "A").stdout.split()[-1], key.get("stored")),
                         (first.split()[-1], 3))

    def test_the_new_laptop_may_call_the_user_something_else(self):
        key = bench.plug(owner="alice")
        line = keygen().stdout
        key.grant("bob")
        self.assertEqual(keygen(user="bob").stdout, line)

    def test_a_wrong_pin_costs_one_try_and_makes_nothing(self):
        key = bench.plug(owner="alice")
        keygen()
        move_to_a_new_laptop(key)
        self.assertIn("wrong PIN", facein("keygen", user="alice", pin=WRONG_PIN).stderr)
        self.assertEqual((key.get("pin_retries"), key.get("stored"), KEYS.exists()), (7, 1, False))

    def test_a_line_that_the_key_cannot_prove_is_not_kept(self):
        key = bench.plug(owner="alice")
        keygen()
        move_to_a_new_laptop(key).set(wrong_key=True)
        failed = facein("keygen", user="alice")
        self.assertEqual((failed.status, failed.stdout, KEYS.exists()), (1, "", False))

    @bench.each(fido2={}, u2f={"u2f_only": True}, pico=MODELS["pico"])
    def test_a_kept_line_with_another_public_key_is_not_printed(self, **switches):
        other = bench.plug(owner="alice")
        foreign = keygen().stdout
        other.unplug()
        KEYS.unlink()
        key = bench.plug(owner="alice", **switches)
        own = keygen().stdout
        replug(key).grant("alice")
        self.assertEqual(keygen().stdout, own)
        KEYS.write_text(with_public_key_of(foreign, own))
        refused = facein("keygen", user="alice")
        self.assertEqual((refused.status, refused.stdout), (1, ""))
        self.assertIn(f"delete its line from {KEYS}", refused.stderr)


class Enroll(LocalTest):
    def test_a_new_machine_takes_the_stored_credential(self):
        key = enroll()
        line = REGISTRY.read_text()
        REGISTRY.unlink()
        self.assertIn("already stores", facein("enroll", "alice").stdout)
        self.assertEqual((REGISTRY.read_text().split()[-1], key.get("stored")),
                         (line.split()[-1], 1))
        self.assert_outcome(login(), "PAM_SUCCESS", "verified")

    def test_two_users_of_one_key_can_be_revoked_apart(self):
        key = enroll()
        facein("enroll", "bob")
        self.assertEqual((len({*ids("alice"), *ids("bob")}), key.get("stored")), (2, 2))
        facein("revoke", "bob", "--all", "--yes")
        self.assert_outcome(login(), "PAM_SUCCESS", "verified")

    def test_a_file_that_cannot_be_read_may_hold_the_stored_credential(self):
        enroll()
        theirs = REGISTRY.rename(REGISTRY.with_name("bob"))
        theirs.chmod(0o666)
        facein("enroll", "alice")
        theirs.chmod(0o644)
        self.assertEqual(len({*ids("alice"), *ids("bob")}), 2)

    def test_a_revoked_credential_does_not_come_back(self):
        enroll()
        revoked = ids("alice")
        facein("revoke", "alice", "blue", "--yes")
        self.assertEqual(facein("enroll", "alice").status, 0)
        self.assertNotEqual(ids("alice"), revoked)
        self.assert_outcome(login(), "PAM_SUCCESS", "verified")

    def test_no_store_takes_no_room(self):
        key = bench.plug()
        facein("enroll", "alice", "--no-store")
        self.assertEqual(key.get("stored"), 0)
        self.assert_outcome(login(), "PAM_SUCCESS", "verified")


bench.main()

"""What facein-ldap makes of a directory's values, of its settings and of its cache."""

# labels: sanitize
import base64
import os
import re
import shutil
import struct
import time
from pathlib import Path

import bench
from bench import directory
from bench.directory import ACCOUNT, ask, configure

CONFIGURATION = Path("/etc/facein/ldap.conf")
CACHED = Path("/var/cache/facein/alice")
FIXTURES = bench.CHECKOUT / "tests/fixtures/v1"
P256_KEY_INFO = bytes.fromhex("3059301306072a8648ce3d020106082a8648ce3d030107034200")


def field(line, name):
    return re.search(rf" {name}=(\S+)", line)[1]


def ssh_line(line, application):
    kind = "sk-ecdsa-sha2-nistp256@openssh.com"
    parts = (kind.encode(), b"nistp256", base64.b64decode(field(line, "key")), application.encode())
    blob = b"".join(struct.pack(">I", len(part)) + part for part in parts)
    return f"{kind} {base64.b64encode(blob).decode()} laptop"


class Values(directory.DirectoryTest):
    @bench.each(
        sssd={"attribute": "passkey", "setting": "passkey_rp", "other": "ipa_passkey_rp"},
        ipa={"attribute": "ipaPassKey", "setting": "ipa_passkey_rp", "other": "passkey_rp"},
    )
    def test_a_passkey_counts_only_when_asked_for(self, attribute, setting, other):
        self.server.publish("alice")
        handle, point = bench.run("pamu2fcfg -n -o example.com").stdout[1:].split(",")[:2]
        key = base64.b64encode(P256_KEY_INFO + b"\4" + base64.b64decode(point)).decode()
        self.server.publish("alice", f"passkey:{handle},{key}", attribute=attribute)
        configure(self.server, **{other: "example.com"})
        self.assert_unenrolled()
        configure(self.server, **{setting: "example.com"})
        self.assert_admitted()
        configure(self.server, **{setting: "example.org"})
        self.assert_outcome("PAM_AUTHINFO_UNAVAIL", "foreign-key")

    def test_an_ssh_key_counts_only_when_asked_for_and_keeps_its_restrictions(self):
        def lines_for(*values):
            self.server.publish("alice", *values, attribute="sshPublicKey")
            answer = ask()
            return answer.status, answer.stdout

        value = ssh_line(self.line, "ssh:")
        key = field(self.line, "key")
        expected = f"facein1 es256 label=laptop verify=always rp=ssh: key={key}\n"
        configure(self.server, ssh_key_rp="ssh:")
        self.assertEqual(lines_for(value), (0, f"{self.line}\n"))
        self.server.publish("alice")
        self.assertEqual(lines_for("ssh-ed25519 AAAA", f"verify-required {value}\r\n"),
                         (0, expected))
        self.assertEqual(lines_for("ssh-ed25519 AAAA", ssh_line(self.line, "ssh:other")), (0, ""))
        self.assertEqual(lines_for(f'from="127.0.0.1" {value}'), (1, ""))
        self.assertNotIn("pam://", lines_for(f"{value}\n{self.line}")[1])
        configure(self.server)
        self.assertEqual(lines_for(value), (0, ""))

    def test_a_comment_that_a_user_wrote_adds_no_line_or_field(self):
        value = "verify-required " + ssh_line(self.line, "ssh:").removesuffix("laptop")
        key = field(self.line, "key")
        configure(self.server, ssh_key_rp="ssh:")
        self.server.publish("alice")
        for comment, label in {
            "a handle=*": '"a handle=*"',
            'a" handle=* \\': r'"a\" handle=* \\"',
            "a\u00a0handle=*": "a",
            "a\thandle=*": "a",
            f"a\0{self.line}": "a",
            f"a\r{self.line}": "a",
        }.items():
            self.server.publish("alice", value + comment, attribute="sshPublicKey")
            self.assertEqual(ask().stdout,
                             f"facein1 es256 label={label} verify=always rp=ssh: key={key}\n")

    def test_a_damaged_value_is_reported_and_is_not_unenrolled(self):
        self.server.publish("alice", "facein1 es256 \033[2J", f"\ufeff {self.line}\r\n")
        self.assert_admitted()
        self.assertTrue(bench.syslog("a faceinCredential value of alice is left out"))
        self.assertNotIn("\033", ask().output)
        self.server.publish("alice", self.line[:-9])
        self.assert_down("is left out")

    def test_sizes_are_limited(self):
        copies = [self.line.replace("label=", f"label={n}") for n in range(70)]
        self.server.publish("alice", *copies)
        answer = ask()
        self.assertEqual(len(answer.stdout.splitlines()), 64)
        self.assertIn("64 credentials at most", answer.stderr)
        self.server.publish("alice", self.line, "#" * 1100000)
        self.assert_down("cannot search")


class Settings(directory.DirectoryTest):
    def test_the_file_reads_the_same_however_it_is_saved(self):
        lines = CONFIGURATION.read_text().replace("uri", "URI").splitlines()
        CONFIGURATION.write_text("\ufeff" + " # why\r\n\r\n  ".join(lines))
        self.assert_admitted()

    def test_a_mistake_names_its_line_and_remedy(self):
        sound = CONFIGURATION.read_text()
        for line, message in {
            "bsae = dc=a": "did you mean base=",
            "base = people": "such as ou=people",
            "base": "give a value",
            "uri = ldapi:///": "is not ldaps://HOST",
            "uri = 127.0.0.1": "is not ldaps://HOST",
            "uri =" + " ldap://127.0.0.1," * 8: "8 servers at most",
            "filter = (a=b))(|(c=d)": "one filter in brackets",
            "filter = a=b": "one filter in brackets",
            "user_attribute = uid=*)(cn": "one attribute",
            "ca_file = ca.pem": "absolute",
            "timeout = 0": "1 to 600",
            "cache_max_age = 366d": "up to 365d",
            "cache_max_age = 1w": "up to 365d",
            "ssh_key_rp = example.com": "application",
            "passkey_rp = " + "a" * 600: "under 512 bytes",
        }.items():
            CONFIGURATION.write_text(f"{sound}{line}\n")
            answer = ask()
            self.assertEqual((answer.status, answer.stdout), (1, ""))
            self.assertRegex(answer.stderr, f"ldap.conf:5: .*{re.escape(message)}")
        configure(self.server, ca_file=None)
        self.assert_down("needs ca_file")
        CONFIGURATION.chmod(0o666)
        self.assert_down("writable by others")
        CONFIGURATION.unlink()
        self.assert_down("does not exist")
        self.assertEqual(ask("--all").status, 2)
        self.assertIn("cannot be a user name", ask("../alice").stderr)


class Cache(directory.DirectoryTest):
    def setUp(self):
        super().setUp()
        configure(self.server, cache_max_age="2h")
        self.assert_admitted()

    def date_it(self, hours_ago):
        moment = int((time.time() - 3600 * hours_ago) * 1000)
        CACHED.write_text(re.sub(r"asked=\d+", f"asked={moment}", CACHED.read_text()))

    def test_it_serves_offline_within_its_age_and_settings(self):
        self.assertEqual(CACHED.owner(), ACCOUNT)
        self.server.kill()
        self.date_it(hours_ago=1.9)
        self.assert_admitted()
        self.assert_admitted(caller="alice")
        self.date_it(hours_ago=2.1)
        self.assert_down("older than")
        self.date_it(hours_ago=-1)
        self.assert_down("in the future")
        self.date_it(hours_ago=0)
        configure(self.server, cache_max_age="2h", filter="(objectClass=account)")
        self.assert_down("other settings")
        configure(self.server)
        self.assert_down("cannot connect")

    @bench.each(key={}, entry={"gone": True}, cache_off={"age": None}, locked={"locked": True})
    def test_no_such_key_beats_it_for_good(self, gone=False, age="2h", locked=False):
        if gone:
            self.server.change(f"dn: {directory.person('alice')}\nchangetype: delete\n")
        else:
            self.server.publish("alice")
        if locked:
            os.chmod("/var/cache/facein/.lock", 0)
        configure(self.server, cache_max_age=age)
        self.assert_unenrolled(caller="alice")
        self.assert_unenrolled()
        configure(self.server, cache_max_age="2h")
        self.server.kill()
        self.assert_down("the cache cannot serve")

    def test_a_slow_answer_does_not_replace_a_later_one(self):
        lagging = directory.Server(2)
        lagging.publish("alice", self.line)
        lagging.freeze()
        configure(lagging, cache_max_age="2h")
        slow = bench.spawn([directory.COMMAND, "alice"], tty=False)
        bench.wait_until(lambda: f":{6362:04X} 01" in Path("/proc/net/tcp").read_text())
        self.server.publish("alice")
        configure(self.server, cache_max_age="2h")
        self.assert_unenrolled()
        lagging.thaw()
        self.assertIn(self.line, slow.wait().stdout)
        self.assertNotIn(self.line, CACHED.read_text())

    def test_it_must_be_the_accounts_alone_and_the_revoked_list_overrides_it(self):
        key_id = field(bench.syslog("reason=verified")[0], "id")
        self.server.kill()
        for path in (CACHED, CACHED.parent):
            shutil.chown(path, "alice")
            self.assert_down("alone to write")
            shutil.chown(path, ACCOUNT)
            path.chmod(0o777)
            self.assert_down("alone to write")
            path.chmod(0o755)
        CACHED.parent.chmod(0o555)
        self.assert_down("cannot write")
        CACHED.parent.chmod(0o755)
        bench.write("/etc/facein/revoked", key_id)
        self.assert_outcome("PAM_AUTHINFO_UNAVAIL", "revoked")

    def test_the_files_of_version_1_still_open(self):
        shutil.copy(FIXTURES / "ldap.conf", CONFIGURATION)
        CACHED.write_text((FIXTURES / "ldap-cache").read_text())
        self.date_it(hours_ago=1)
        self.assertEqual(ask().stdout, (FIXTURES / "ldap-cache").read_text().split("\n", 1)[1])


bench.main(packages=["ldap", "fido"])

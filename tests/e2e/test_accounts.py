"""The commands see the accounts and keys that the module and sshd see."""

# labels: sanitize
import json
import shutil
from pathlib import Path

import bench
import crowd
from bench.local import CONF, REGISTRY, USERS, enroll, facein, login
from importing import ORIGIN, facein_line, listed, u2f_entry

RUNS = Path("/tmp/runs")
# Root as an NFS server sees it.
SQUASHED = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]


def findings(check):
    found = json.loads(facein("doctor", "--json").stdout)["findings"]
    return {item["id"]: item for item in found if item["check"] == check}


def registry_command(script):
    bench.add_user("facein-registry", system=True)
    bench.write(RUNS, "", mode=0o666)
    bench.write("/usr/libexec/keys", f'#!/bin/sh\necho "$1" >>{RUNS}\n{script}\n', mode=0o755)
    bench.write(CONF, "registry_command=/usr/libexec/keys\nregistry_timeout=25\n")


def stranded(service, *prefix):
    done = bench.run([*prefix, "facein", "enable", service, "--only", "--dry-run"], check=False,
                     env={"SUDO_USER": "alice"})
    return done.stderr


class Sources(bench.Test):
    def test_a_key_from_the_registry_command_is_listed_and_exported(self):
        bench.plug()
        line = facein_line("fleet")
        registry_command(f"echo '{line.strip()}'")
        self.assertEqual([(key["label"], key["source"]) for key in listed("alice")],
                         [("fleet", "command")])
        self.assertIn(line.strip(), bench.run("facein export alice").stdout)
        registry_command("exit 1")
        bench.run("facein export alice --format authorized_keys")
        self.assertEqual(RUNS.read_text(), "")

    def test_the_command_runs_once_an_account_and_not_after_an_outage(self):
        enroll()
        crowd.add(5)
        for arguments in ("doctor", "enable sudo su login --only --dry-run", "revoke alice --all"):
            registry_command("true")
            facein(*arguments.split())
            asked = RUNS.read_text().split()
            self.assertIn("alice", asked)
            self.assertEqual(sorted(asked), sorted(set(asked)), arguments)
            registry_command("exit 1")
            self.assertIn("the registry command failed", facein(*arguments.split()).output)
            self.assertEqual(len(RUNS.read_text().split()), 1, arguments)

    def test_keygens_key_is_shown_and_exported_by_its_owner_alone(self):
        bench.plug(owner="alice")
        line = facein("keygen", "--label", "travel", user="alice").stdout.strip()
        status = facein("status", user="alice").stdout
        self.assertIn('Keys of alice: "travel" (for other machines', status)
        self.assertIn('holds "travel"', status)
        for whose in ([], ["alice"]):
            self.assertIn(line, facein("export", *whose, user="alice").stdout)
        self.assertEqual(bench.run("facein export alice", env={
            "SUDO_USER": "alice", "HOME": "/home/alice"}).stdout, "")
        registry_command("exit 1")
        facein("keygen", user="alice")
        self.assertEqual(RUNS.read_text(), "")


class Orphans(bench.Test):
    def test_a_deleted_account_and_its_successor_are_named(self):
        enroll(user="bob")
        self.assertEqual((findings("orphan"), findings("new-account")), ({}, {}))
        bench.run("userdel bob")
        self.assertEqual(list(findings("orphan")), ["orphan:bob"])
        bench.run("useradd --uid 3000 bob")
        (finding,) = findings("new-account").values()
        self.assertEqual(finding["severity"], "risk")
        bench.run(finding["remedy"].split("'")[-2].removeprefix("sudo "))
        self.assertEqual(findings("new-account"), {})

    def test_a_successor_with_the_same_id_is_known_by_its_home(self):
        enroll(user="bob")
        shutil.rmtree("/home/bob")
        Path("/home/bob").mkdir()
        self.assertEqual([item["severity"] for item in findings("new-account").values()], ["risk"])
        shutil.rmtree("/etc/facein/owners")
        self.assertEqual([item["severity"] for item in findings("new-account").values()], ["note"])

    def test_reads_a_record_of_version_1(self):
        enroll(user="bob")
        (record,) = Path("/etc/facein/owners").iterdir()
        shutil.copy(bench.CHECKOUT / "tests/fixtures/v1/owner", record)
        self.assertEqual([item["severity"] for item in findings("new-account").values()], ["risk"])

    def test_no_finding_is_left_out(self):
        enroll()
        for number in range(2100):
            (USERS / f"gone{number}").hardlink_to(REGISTRY)
        self.assertEqual(len(findings("orphan")), 2100)


class Stranded(bench.Test):
    def setUp(self):
        enroll()
        bench.run("ssh-keygen -A")
        bench.add_user("sshd", system=True)
        shutil.copy("/usr/share/openssh/sshd_config", "/etc/ssh")

    def test_sudo_through_a_group_after_many_accounts(self):
        crowd.add(300)
        bench.run("groupadd ops")
        bench.run("useradd --groups ops --password hash --shell /bin/bash dave")
        bench.write("/etc/sudoers.d/ops", "%ops ALL=(ALL) ALL\n", mode=0o440)
        self.assertIn("would lose sudo: bob, dave;", stranded("sudo"))
        self.assertRegex(stranded("login"), r"would lose login: .*user299, dave;")

    @bench.each(
        default={"setting": "", "file": "/home/drop/.ssh/authorized_keys2"},
        central={"setting": "AuthorizedKeysFile /etc/ssh/keys/%u", "file": "/etc/ssh/keys/drop"},
        matched={"setting": "Match User drop\nAuthorizedKeysFile %h/keys.%U",
                 "file": "/home/drop/keys.3000"},
    )
    def test_an_sftp_account_with_a_key_file(self, setting, file):
        bench.run("useradd --uid 3000 --shell /usr/sbin/nologin --password * drop")
        bench.write("/etc/ssh/sshd_config.d/sftp.conf", f"{setting}\n")
        self.assertNotIn("drop", stranded("sshd").replace("drop-in", ""))
        bench.write(file, "ssh-ed25519 AAAA\n")
        self.assertRegex(stranded("sshd"), r"would lose sshd: .*drop")
        self.assertNotIn("drop", stranded("login"))

    def test_a_home_that_root_cannot_read(self):
        bench.add_user("carol")
        bench.write("/home/carol/.ssh/authorized_keys", "ssh-ed25519 AAAA\n", 0o600, "carol")
        bench.write("/home/carol/line", REGISTRY.read_text(), 0o600, "carol")
        Path("/home/carol").chmod(0o700)
        self.assertNotEqual(bench.run([*SQUASHED, "ls", "/home/carol"], check=False).status, 0)
        self.assertRegex(stranded("sshd", *SQUASHED), r"would lose sshd: .*carol")
        bench.run([*SQUASHED, "facein", "import", "/home/carol/line", "--trust-file"])
        self.assertEqual(len(listed("carol")), 1)


class Pasted(bench.Test):
    def test_a_decorated_line_is_the_clean_line_or_is_refused(self):
        bench.plug()
        line = facein_line("my key").strip()
        rp = "rp=pam://facein"
        for text in (
            f'"{line}"', f"'{line}'", f"`{line}`", f"```\n{line}\n```", f"“{line}”", f"$ {line}",
            f"> > `{line}`", line.replace('"my key"', "“my key”"),
            *(line.replace(rp, f"rp={shape}".format("pam://facein"))
              for shape in ("<{0}>", "<{0}|{0}>", "[{0}]({0})", "`{0}`", "‘{0}’", "&lt;{0}&gt;")),
        ):
            bench.run("facein add alice -", input=f"{text}\n")
            self.assertEqual(REGISTRY.read_text().strip(), line, text)
            REGISTRY.unlink()
        for text, cause in ((f"alice@laptop:~$ {line}", "comes before"), (f"-{line}", "comes before"),
                            (f"`{line}", "unclosed quote"), (f"# {line}", "no # before"),
                            (line.replace(rp, "rp=<pam://facein"), "changed on its way")):
            self.assertIn(cause, facein("add", "alice", "-", input=f"{text}\n").stderr)
            self.assertFalse(REGISTRY.exists())
        bench.write(REGISTRY, line.replace(rp, "rp=<pam://facein>"))
        self.assertIn("no key answers", findings("registry")["registry:alice"]["message"])

    def test_a_glued_authfile_line_gives_no_key_to_the_wrong_user(self):
        bench.plug()
        hers, his = u2f_entry(), u2f_entry()
        bare = hers.removesuffix("+presence")
        for before in (hers, f"{hers}+pin", bare):
            bench.write("/root/u2f", f"alice:{before}bob:{his}")
            done = facein("import", "/root/u2f", "--origin", ORIGIN, "--yes")
            self.assertIn("skipped credential 2: it and any after it may be another", done.stderr)
            self.assertEqual(len(listed()), 1)
            self.assertIn(hers.split(",")[0], REGISTRY.read_text())
            REGISTRY.unlink()


class Limits(bench.Test):
    def login_under(self, limit):
        bench.pam_stack("demo", "auth required pam_facein.so verify=touch")
        return bench.run(["prlimit", limit, "pamdrive", "demo", "alice"], check=False).stdout

    @bench.each(soft={"limit": "--fsize=0:"}, hard={"limit": "--fsize=0"},
                short={"limit": "--fsize=20"})
    def test_a_file_size_limit_loses_no_counter(self, limit):
        key = enroll()
        for _ in range(2):
            before = listed()[0]["counter"]
            self.assertIn("PAM_SUCCESS", self.login_under(limit))
            self.assertEqual(listed()[0]["counter"], key.get("counter"))
        key.set(counter=before)
        self.assertEqual(login("verify=touch").code, "PAM_AUTH_ERR")
        self.assertTrue(bench.syslog("reason=counter"))

    @bench.release_only
    def test_sudo_stores_the_counter_and_its_command_keeps_the_limit(self):
        key = enroll()
        bench.pam_stack("sudo", "auth required pam_facein.so verify=touch")
        done = bench.run(["bash", "-c", "ulimit -f 0; sudo -k bash -c 'ulimit -f'"], user="alice", tty=True)
        self.assertEqual(done.output.split()[-1], "0")
        self.assertEqual(listed()[0]["counter"], key.get("counter"))

    @bench.release_only
    def test_no_number_of_descriptors_admits_without_the_counter(self):
        key = enroll()
        outcomes = set()
        for count in range(5, 17):
            admitted = "PAM_SUCCESS" in self.login_under(f"--nofile={count}")
            outcomes.add(admitted)
            if admitted:
                self.assertEqual(listed()[0]["counter"], key.get("counter"), count)
        self.assertEqual(outcomes, {False, True})


bench.main(packages=["fido", "remote"])

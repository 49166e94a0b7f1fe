"""registry_command=: how the program is run, and what its failures come to."""

# labels: sanitize
import json
import os
import pwd
import resource
from pathlib import Path

import bench

ACCOUNT = "facein-registry"
COMMAND = "/usr/libexec/list-keys"
LINES = Path("/srv/lines")
SEEN = Path("/tmp/seen")

DESCRIBE_SELF = f"""
import json, os, resource, sys
status = dict(line.split(":\\t", 1) for line in open("/proc/self/status").read().splitlines())
json.dump(dict(
    arguments=sys.argv[1:], users=os.getresuid(), groups=[*os.getresgid(), *os.getgroups()],
    environment=open("/proc/self/environ").read(), directory=os.getcwd(), umask=os.umask(0),
    descriptors=[fd for fd in range(200) if os.path.exists(f"/proc/self/fd/{{fd}}")],
    stdin=os.readlink("/proc/self/fd/0"), blocked=int(status["SigBlk"], 16),
    terminal=int(open("/proc/self/stat").read().split()[6]),
    file_size=resource.getrlimit(resource.RLIMIT_FSIZE)[0],
), open("{SEEN}", "w"))
print(open("{LINES}").read())
"""


def command(script, interpreter="/bin/sh"):
    return bench.write(COMMAND, f"#!{interpreter}\n{script}\n", mode=0o755)


def stack(options=""):
    bench.pam_stack("demo", f"auth required pam_facein.so verify=touch {options}")


def processes_of_the_account():
    uid = pwd.getpwnam(ACCOUNT).pw_uid
    return bench.run(f"grep -ls '^Uid:.{uid}\\b' " + " ".join(
        map(str, Path("/proc").glob("[0-9]*/status"))), check=False).stdout.split()


class Case(bench.Test):
    """alice has a key, whose line is in LINES and not in the registry."""

    def setUp(self):
        bench.add_user(ACCOUNT, system=True)
        self.key = bench.plug(owner="alice")
        bench.run("facein enroll alice --label fleet", env=bench.askpass())
        bench.write(LINES, Path("/etc/facein/users/alice").read_text())
        os.remove("/etc/facein/users/alice")
        bench.write("/etc/security/facein.conf",
                    f"registry_command={COMMAND}\nregistry_timeout=25\nunenrolled=ignore\n")
        command(f"cat {LINES}")
        stack()

    def assert_outcome(self, code, reason, detail="", **options):
        bench.clear_syslog()
        self.assertEqual(bench.authenticate("demo", **options).code, code)
        self.assertIn(detail, bench.syslog(f"reason={reason} ")[0])

    def assert_admitted(self, **options):
        self.assert_outcome("PAM_SUCCESS", "verified", **options)

    def assert_down(self, detail, **options):
        self.assert_outcome("PAM_AUTHINFO_UNAVAIL", "registry-down", detail, **options)


class Commands(Case):
    def test_status_shows_and_revoke_bars_its_key(self):
        self.assertIn('"fleet" (from the registry command)', bench.run(
            "facein status", env={"SUDO_USER": "alice"}).stdout)
        command("exit 1")
        outage = bench.run("facein revoke alice --all --yes", check=False)
        self.assertIn("the registry command failed", outage.output)
        self.assertEqual(outage.status, 1)
        command(f"cat {LINES}")
        self.assertIn('Revoked key "fleet"', bench.run("facein revoke alice fleet --yes").stdout)
        self.assertIn('"fleet" (from the registry command) (revoked)', bench.run(
            "facein status", env={"SUDO_USER": "alice"}).stdout)


class Answers(Case):
    def test_lines_admit_however_they_are_saved(self):
        self.assert_admitted()
        self.assertIn('"fleet" admits alice', bench.run("facein test alice --touch").stdout)
        LINES.write_text(f"\ufeff\r\n# alice\r\n  {LINES.read_text().strip()} ")
        self.assert_admitted()

    def test_only_silence_with_status_0_is_unenrolled(self):
        command("echo a remark >&2")
        self.assert_outcome("PAM_PERM_DENIED", "unenrolled", "result=ignored")
        command("echo no such user")
        self.assert_outcome("PAM_AUTHINFO_UNAVAIL", "file-damaged")
        self.assertTrue(bench.syslog("the registry command's output:1"))

    def test_the_revoked_list_overrides_it(self):
        self.assert_admitted()
        key_id = bench.syslog("reason=verified")[0].split(" id=")[1].split()[0]
        bench.write("/etc/facein/revoked", key_id)
        self.assert_outcome("PAM_AUTHINFO_UNAVAIL", "revoked")

    def test_the_output_limit_is_exact(self):
        LINES.write_text(LINES.read_text().rjust(256 * 1024, "\n"))
        self.assert_admitted()
        command(f"echo; cat {LINES}")
        self.assert_down("limit of 256 KiB")


class Failures(Case):
    @bench.each(
        status={"script": r"printf 'a\nno \033go\n' >&2; exit 3", "detail": r"3: no \\x1bgo"},
        lines_then_status={"script": f"cat {LINES}; exit 1", "detail": "exit status 1"},
        signal={"script": f"cat {LINES}; kill -9 $$", "detail": "signal 9"},
        endless={"script": "yes", "detail": "limit of 256 KiB"},
        endless_errors={"script": "yes >&2", "detail": "limit of 256 KiB"},
        hang={"script": f"cat {LINES}; exec >&-; sleep 99", "detail": "of 1 s", "seconds": 1},
    )
    def test_it_is_never_unenrolled_and_local_keys_still_admit(self, script, detail, seconds=25):
        command(script)
        stack(f"registry_timeout={seconds}")
        self.assert_down(detail)
        bench.wait_until(lambda: not processes_of_the_account(), "the command to be killed")
        bench.write("/etc/facein/users/alice", LINES.read_text())
        self.assert_admitted()
        self.assertTrue(bench.syslog("the registry command failed"))

    def test_a_program_that_others_could_change_is_not_run(self):
        program = command(f"touch {SEEN}")
        program.chmod(0o775)
        self.assert_down("writable by others")
        program.chmod(0o644)
        self.assert_down("cannot execute it: Permission denied")
        program.chmod(0o755)
        os.chown(program, 1000, 0)
        self.assert_down("does not belong to root")
        os.chown(program, 0, 0)
        stack(f"registry_command={bench.write('/tmp/keys', program.read_text(), mode=0o755)}")
        self.assert_down("/tmp is writable")
        os.symlink(COMMAND, "/opt/link")
        stack("registry_command=/opt/link")
        self.assert_down("symbolic link")
        stack("registry_command=/opt/missing")
        self.assert_down("cannot find /opt/missing")
        stack()
        program.write_text(f"touch {SEEN}\n")
        self.assert_down("Exec format error")
        self.assertFalse(SEEN.exists())

    def test_the_account_must_exist_and_be_its_own(self):
        passwd = Path("/etc/passwd")
        others = "".join(line for line in passwd.open() if not line.startswith(ACCOUNT))
        passwd.write_text(others)
        self.assert_down("no account facein-registry")
        self.assertIn("systemd-sysusers", bench.run("facein test alice", check=False).stderr)
        for ids in ("0:200", "200:0", "65534:200", "1000:200"):
            passwd.write_text(f"{others}{ACCOUNT}:x:{ids}::/:/bin/false\n")
            self.assert_down("shares an id", caller="alice", setuid=True)


class Running(Case):
    @bench.each(
        root={"runs_as": ACCOUNT},
        setuid={"runs_as": ACCOUNT, "caller": "alice", "setuid": True},
        locker={"runs_as": "alice", "caller": "alice"},
    )
    def test_nothing_of_the_caller_reaches_it(self, runs_as, **caller):
        command(DESCRIBE_SELF, "/usr/bin/python3 -I")
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, resource.RLIM_INFINITY))
        bench.write("/usr/sbin/pamdrive", mode=0o755, content=(
            f'#!/bin/bash\numask 0; exec {bench.TOOLS}/pamdrive "$@" 7</etc/passwd 99</etc/group'))
        self.assert_admitted(env={"SECRET": "1"}, tty=True, **caller)
        seen, account = json.loads(SEEN.read_text()), pwd.getpwnam(runs_as)
        groups, file_size = set(seen.pop("groups")), seen.pop("file_size")
        if runs_as == ACCOUNT:
            self.assertEqual((groups, file_size), ({account.pw_gid}, 16 << 20))
        self.assertEqual(seen, {
            "arguments": ["alice"], "users": [account.pw_uid] * 3, "directory": "/", "umask": 0o22,
            "environment": "PATH=/usr/sbin:/usr/bin:/sbin:/bin\0", "descriptors": [0, 1, 2],
            "stdin": "/dev/null", "blocked": 0, "terminal": 0,
        })

    def test_the_name_is_one_argument(self):
        command(f'printf "%s|" "$@" >{SEEN}')
        bench.add_user("a b;$(id)*")
        self.assert_outcome("PAM_PERM_DENIED", "unenrolled", user="a b;$(id)*")
        self.assertEqual(SEEN.read_text(), "a b;$(id)*|")

    def test_the_status_is_known_in_a_host_that_ignores_sigchld(self):
        bench.write("/usr/sbin/pamdrive", mode=0o755, content=(
            f'#!/bin/sh\nexec env --ignore-signal=CHLD {bench.TOOLS}/pamdrive "$@"'))
        self.assert_admitted()
        command("exit 4")
        self.assert_down("exit status 4")

    def test_what_it_leaves_behind_is_killed_and_not_waited_for(self):
        command(f"sleep 99 & cat {LINES}")
        self.assert_admitted()
        bench.wait_until(lambda: not processes_of_the_account(), "the straggler to be killed")

    def test_its_output_cannot_be_opened_by_the_lockers_user(self):
        command(f"(cat {LINES} >/proc/$$/fd/1); touch {SEEN}")
        self.assert_outcome("PAM_PERM_DENIED", "unenrolled", caller="alice")
        self.assertTrue(SEEN.exists())

    def test_it_dies_with_its_caller(self):
        command(f"touch {SEEN}; sleep 999")
        stack("registry_timeout=600")
        attempt = bench.start_authentication("demo")
        bench.wait_until(SEEN.exists)
        self.assertTrue(processes_of_the_account())
        attempt.kill()
        bench.wait_until(lambda: not processes_of_the_account(), "the command to be killed")


@bench.release_only
class Installation(bench.Test):
    def test_systemd_makes_the_account_and_its_cache(self):
        bench.run("systemd-sysusers facein.conf")
        bench.run("systemd-tmpfiles --create facein.conf")
        cache = Path("/var/cache/facein")
        self.assertEqual((cache.owner(), cache.group()), (ACCOUNT, ACCOUNT))
        self.assertEqual(cache.stat().st_mode & 0o7777, 0o755)
        self.assertEqual(pwd.getpwnam(ACCOUNT).pw_shell, "/usr/sbin/nologin")


@bench.release_only
class Sudo(Case):
    def test_it_admits_and_ctrl_c_ends_the_wait(self):
        bench.pam_stack("sudo", "auth required pam_facein.so verify=touch registry_timeout=600")
        self.assertIn("uid=0", bench.run("sudo -k id", user="alice", tty=True).output)
        command(f"touch {SEEN}; sleep 999")
        sudo = bench.spawn("sudo -k id", user="alice")
        bench.wait_until(SEEN.exists)
        self.assertNotEqual(sudo.ctrl_c().wait().status, 0)
        self.assertTrue(bench.syslog("reason=cancelled"))

    def test_a_pam_u2f_option_is_answered_with_its_equivalent(self):
        bench.pam_stack("sudo", "auth required pam_facein.so nouserok")
        sudo = bench.run("sudo -k id", user="alice", tty=True, check=False)
        self.assertNotEqual(sudo.status, 0)
        self.assertIn("write unenrolled=ignore; see facein-u2f(7)", sudo.output)


bench.main(packages=["sysusers"])

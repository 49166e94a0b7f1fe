# labels: slow sudo-rs
"""Over random sudoers and stacks: an accepted --only lets the key in, and nothing else.

To search further, set FACEIN_SEED and FACEIN_CASES.
"""

import os
import random
from pathlib import Path

import bench
from bench.local import facein
from bench.services import ServicesTest, enroll_with_backup, snapshot, succeed, write_stack

SEED = int(os.environ.get("FACEIN_SEED", 1))
CASES = int(os.environ.get("FACEIN_CASES", 30))

# Each list is for both programs, and then for sudo alone.
HARMLESS = (
    ["!rootpw", "!targetpw", "timestamp_timeout=0", "passwd_tries=1", "pwfeedback", "use_pty",
     "!use_pty", "visiblepw"],
    ["requiretty", "noninteractive_auth", "timestamp_type=global", "timestamp_type=ppid",
     "passprompt_override", 'passprompt="Say it", passprompt_override', "pam_service=sudo-i",
     "lecture=always", "insults", "!pam_session", "!pam_acct_mgmt", "log_output", "authenticate",
     "timestampdir=/srv/tickets", "runas_default=bob"],
)
HARMFUL = (
    ["rootpw", "targetpw", "timestamp_timeout=30", "passwd_tries=0"],
    ["runaspw", "pam_service=lax", "pam_login_service=lax", "pam_askpass_service=lax", "pam_rhost",
     "!authenticate", "exempt_group=sudo", "timestamp_timeout=-1"],
)
SCOPES = ["", "", "", ":alice", ":%sudo", ":bob", ">root", "!/usr/bin/id"]
RULES = ["alice ALL = NOPASSWD: /usr/bin/id", "bob ALL = NOPASSWD: /usr/bin/id",
         "bob ALL = /usr/bin/id", "alice ALL = (ALL) PASSWD: ALL"]

UNIX = "pam_unix.so nullok nodelay"
DEBIAN = [f"auth [success=1 default=ignore] {UNIX}", "auth requisite pam_deny.so",
          "auth required pam_permit.so"]
SHAPES = [
    DEBIAN,
    [f"auth required {UNIX}"],
    ["auth required pam_env.so", f"auth sufficient {UNIX}", "auth required pam_deny.so"],
    ["auth required pam_faillock.so preauth nodelay deny=99", f"auth [success=1 default=bad] {UNIX}",
     "auth [default=die] pam_faillock.so authfail nodelay deny=99", "auth optional pam_permit.so",
     "auth required pam_faillock.so authsucc nodelay deny=99"],
    ["auth requisite pam_succeed_if.so quiet uid >= 1000", *DEBIAN],
]
ODD_SHAPES = [
    ["auth sufficient pam_succeed_if.so quiet user = bob", *DEBIAN],
    ["auth sufficient pam_succeed_if.so quiet user ingroup sudo", *DEBIAN],
    [*DEBIAN, "auth required pam_succeed_if.so quiet user != alice"],
    [*DEBIAN, "account required pam_succeed_if.so quiet user != alice"],
]


def draw(chance):
    """Writes one machine's files, and returns their text."""
    files = {"early": [], "zzz": []}
    for _ in range(chance.randint(1, 4)):
        for_both, for_sudo = HARMFUL if chance.random() < 0.3 else HARMLESS
        setting = chance.choice(for_both if bench.SUDO_RS else for_both + for_sudo)
        files[chance.choice(list(files))].append(f"Defaults{chance.choice(SCOPES)} {setting}")
    if chance.random() < 0.15:
        files["zzz"].append(chance.choice(RULES))
    for name, lines in files.items():
        bench.write(f"/etc/sudoers.d/{name}", "".join(f"{line}\n" for line in lines), mode=0o440)
    shape = chance.choice(ODD_SHAPES if chance.random() < 0.15 else SHAPES)
    write_stack("shape", *shape)
    include = chance.choice(["@include shape", "auth include shape", "auth substack shape"])
    for name in ("sudo", "sudo-i"):
        write_stack(name, include, "@include common-account", "@include common-session")
    return f"{files}\n{include}: {shape}"


def as_root(script, user="alice", answer=None, **options):
    """How many of the script's commands ran as root, with one answer for every prompt."""
    command = bench.spawn(["sh", "-c", script], user=user, **options)
    while answer is not None and command.running:
        shown = command.output
        if not command.read(0.02) and not command.echoes and not shown.endswith(("\n", "*")) and shown:
            command.send_line(answer)
            while command.running and command.output == shown:
                command.read(0.02)
    return command.wait().output.count("uid=0")


class Property(ServicesTest):
    time_limit = 120 + 3 * CASES

    def check_accepted(self, key):
        key.clear_events()
        both = "sudo -u root id; sudo -u root -i /usr/bin/id"
        self.assertEqual(as_root(both, answer=bench.PIN), 2)
        self.assertEqual(len(key.events("blink", state="started")), 2)
        for user in ("alice", "bob"):
            password = bench.PASSWORDS[user]
            asker = bench.askpass(password)["SSH_ASKPASS"]
            ways = f"{both}; sudo -n -u root id; sudo -A -u root id; echo | sudo -S -u root id"
            self.assertEqual(as_root(ways, user, password, hide_keys=True,
                                     env={"SUDO_ASKPASS": asker}), 0, user)

    def test_an_accepted_only_admits_the_key_alone(self):
        bench.run("gpasswd -d bob sudo")
        write_stack("lax", *DEBIAN, "@include common-account", "@include common-session")
        key, chance, accepted = enroll_with_backup(), random.Random(SEED), 0
        for number in range(CASES):
            with self.subTest(seed=SEED, case=number, files=draw(chance)):
                before = snapshot()
                key.clear_events()
                done = facein("enable", "sudo", "--only", "--yes")
                self.assertLessEqual(len(key.events("blink", state="started")), 1)
                if done.status != 0:
                    self.assertEqual((done.status, snapshot()), (1, before), done)
                    continue
                accepted += 1
                self.assertIn("The real sudo admitted", done.stdout)
                self.check_accepted(key)
                succeed("disable", "sudo", "--yes")
            Path("/etc/sudoers.d/zz-facein").unlink(missing_ok=True)
        print(f"{accepted} of {CASES} accepted")
        self.assertTrue(CASES / 3 <= accepted < CASES)


bench.main()

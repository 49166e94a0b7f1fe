"""The benchmark's cases, each in a throw-away root of its own; see facein-testing(7) for the method."""

import argparse
import os
import re
import statistics
import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))

import bench
import crowd
import phone_cases
import remote
from bench import desktop
from measure import from_enter, process, race, ratio, row, show
from root.image import Image

AUTHFILE = "/etc/u2f_keys"
ORIGIN = "pam://facein"
PAM_U2F = f"auth required pam_u2f.so authfile={AUTHFILE} origin={ORIGIN}"
FACEIN = "auth required pam_facein.so"
KEY_EXCHANGE = "KexAlgorithms curve25519-sha256"


def enrol(key_count=1, credential_count=1, **switches):
    """Gives both modules the same credentials. Only the last is on a key, the last one attached."""

    def register(key, count):
        key.plug()
        made = [bench.run(f"pamu2fcfg -n -o {ORIGIN}").stdout.strip() for _ in range(count)]
        key.unplug()
        return "".join(made)

    keys = [bench.Key(pin=None) for _ in range(key_count)]
    line = "alice" + register(bench.Key(pin=None), credential_count - 1) + register(keys[-1], 1)
    bench.write(AUTHFILE, line + "\n")
    bench.run(f"facein import {AUTHFILE} --origin {ORIGIN} --yes")
    for key in keys:
        key.set(pin=bench.PIN, **switches).plug()
    return keys


def login(service, *lines, answer=None, user="alice"):
    bench.pam_stack(service, *lines)
    bench.pam_stack("other", "auth required pam_deny.so")
    return process("pamdrive", *([f"--answer={answer}"] if answer else []), service, user)


def touch_only():
    return {"facein": login("facein", f"{FACEIN} verify=touch"), "pam_u2f": login("u2f", PAM_U2F)}


def modelled(key_count, credential_count, goal):
    def case(rounds):
        keys = enrol(key_count, credential_count, modelled=True)
        name = f"modelled; keys {key_count}, credentials {credential_count}"
        return ratio(name, race(max(1, rounds // 8), keys, **touch_only()), "pam_u2f", goal)

    return case


def instant(rounds):
    keys = enrol()
    bench.run("chpasswd -c YESCRYPT", input="alice:correct horse\n")
    unix = login("unix", "auth required pam_unix.so", answer="correct horse")
    timings = race(rounds, keys, **touch_only(), pam_unix=unix)
    name = "instant; keys 1, credentials 1"
    return all([ratio(name, timings, "pam_u2f", 1.5), ratio(name, timings, "pam_unix", 0.35)])


def many_users(rounds):
    keys = enrol()
    line = Path("/etc/facein/users/alice").read_text()
    many = bench.write("/etc/facein/crowd/alice", line).parent
    for number in range(99_999):
        (many / f"user{number}").write_text(line)
    timings = race(rounds, keys, facein=login("crowd", f"{FACEIN} verify=touch registry={many}"),
                   alone=login("alone", f"{FACEIN} verify=touch"))
    return ratio("100,000 enrolled users", timings, "alone", 1.1)


def many_revoked(rounds):
    keys = enrol()
    revoked = Path("/etc/facein/revoked")
    lines = (f"{os.urandom(16).hex()} # 2026-01-01 user{number} key\n" for number in range(100_000))
    aside = bench.write("/etc/facein/revoked-aside", "".join(lines))
    plain = login("facein", f"{FACEIN} verify=touch")

    def with_list(keys):
        aside.rename(revoked)
        elapsed = plain(keys)
        revoked.rename(aside)
        return elapsed

    return ratio("100,000 revoked ids", race(rounds, keys, facein=with_list, none=plain), "none", 1.5)


def many_accounts(rounds):
    enrol()
    names = crowd.add(10_000)
    line = Path("/etc/facein/users/alice").read_text()
    for name in names[::2]:
        bench.write(f"/etc/facein/users/{name}", line)
    bench.write("/etc/sudoers.d/ops", "%ops ALL=(ALL) ALL\n", mode=0o440)
    bench.run(f"groupadd --users {names[-1]} ops")
    dry_run = ["facein", "enable", "--dry-run"]
    commands = {"doctor": (["facein", "doctor"], 1), "enable --dry-run": ([*dry_run, "sudo"], 0),
                "enable --dry-run --only": ([*dry_run, "--only", "sudo", "su", "sshd"], 1)}
    bench.add_user("sshd", system=True)
    bench.run("cp /usr/share/openssh/sshd_config /etc/ssh")
    remote.keygen("/etc/ssh/ssh_host_ed25519_key")
    met = []
    for name, (command, status) in commands.items():
        if status and names[-1] not in bench.run(command, check=False).output:
            raise RuntimeError(f"{name} did not name the last account")
        seconds = race(min(rounds, 3), [], it=process(*command, status=status))["it"].milliseconds / 1000
        met.append(row(f"10,000 accounts; {name}", f"{seconds:.2f} s", "", seconds, 5, "s"))
    return all(met)


def no_key(rounds):
    enrol()[0].unplug()
    permit = "auth required pam_permit.so"
    timings = race(rounds, [], facein=login("facein", "auth sufficient pam_facein.so", permit),
                   permit=login("permit", permit))
    extra = timings["facein"].milliseconds - timings["permit"].milliseconds
    return row("no key attached", show(timings["facein"]), f"pam_permit {show(timings['permit'])}",
               extra, 15, "ms")


def memory(rounds):
    enrol()

    def resident(line):
        bench.pam_stack("sudo", line)
        command = ["sudo", "-k", "sh", "-c", "cat /proc/$PPID/status"]
        reports = [bench.run(command, user="alice").stdout for _ in range(min(rounds, 9))]
        return statistics.median(int(re.search(r"VmRSS:\s*(\d+)", text)[1]) for text in reports)

    base = resident("auth required pam_permit.so")
    ours, theirs = (resident(line) - base for line in (f"{FACEIN} verify=touch", PAM_U2F))
    return row("resident memory added to sudo", f"{ours / 1024:.1f} MiB",
               f"pam_u2f {theirs / 1024:.1f} MiB", ours / theirs, 0.99)


def with_pin():
    return {"facein": login("facein", f"{FACEIN} pin=ask", answer=bench.PIN),
            "pam_u2f": login("u2f", f"{PAM_U2F} pinverification=1", answer=bench.PIN)}


def instant_pin(rounds):
    return ratio("instant; with PIN", race(rounds, enrol(), **with_pin()), "pam_u2f")


def modelled_pin(rounds):
    keys, rounds = enrol(modelled=True), max(1, rounds // 8)
    whole = race(rounds, keys, **with_pin())
    typed = race(rounds, keys, facein=from_enter("facein", bench.PIN),
                 pam_u2f=from_enter("u2f", bench.PIN))
    ours, theirs = whole["facein"].commands, whole["pam_u2f"].commands
    return all([ratio("modelled; with PIN", whole, "pam_u2f", 1.25),
                ratio("modelled; with PIN, Enter to success", typed, "pam_u2f", 1.05),
                row("modelled; with PIN, CTAP commands", f"{ours:g}", f"pam_u2f {theirs:g}", ours, 6,
                    "cmds")])


def by_stock_means(carol):
    """What facein ssh asks of OpenSSH, with every part of FaceIn replaced by one that does nothing."""
    bench.run(["cc", "-shared", "-fPIC", "-o", "/usr/lib/pam_ask.so",
               bench.CHECKOUT / "tests/e2e/pam_ask.c", "-lpam"])
    remote.Server("bare", KEY_EXCHANGE, service="sshd-bare").start()
    bench.pam_stack("sshd-bare", "auth required /usr/lib/pam_ask.so Answer: /dev/null")
    agent = remote.HOME / "agent"
    bench.spawn(["ssh-agent", "-D", "-a", agent], user="carol", tty=False)
    bench.wait_until(agent.exists, "the agent")
    query = carol("ssh", "-GT", "bare", "true")
    login = carol("ssh", "-oKnownHostsCommand=/bin/true", f"-oForwardAgent={agent}",
                  f"-oIdentityAgent={agent}", "bare", "true", SSH_ASKPASS_REQUIRE="force")
    return lambda keys: query(keys) + login(keys)


def over_ssh(rounds):
    laptop = remote.Test()
    laptop.setUp()
    keys = [laptop.enrol()]
    remote.Server("one", KEY_EXCHANGE).start().guard_sudo()
    public = remote.keygen(remote.HOME / "plain", user="carol")
    bench.write("/home/alice/.ssh/authorized_keys", public, owner="alice")

    def carol(*command, **env):
        return process("setpriv", "--reuid=carol", "--regid=carol", "--clear-groups", *command,
                       env={**laptop.askpass.env, "HOME": str(remote.HOME), **env})

    by_file = ["-i", str(remote.HOME / "plain"), "one"]
    rounds = max(1, rounds // 4)
    logins = race(rounds, keys, facein=carol("facein", "ssh", "one", "true"),
                  publickey=carol("ssh", *by_file, "true"), stock=by_stock_means(carol))
    floor, file = logins["stock"], logins["publickey"]
    sudos = race(rounds, keys, facein=carol("facein", "ssh", *by_file, "sudo true"),
                 publickey=carol("ssh", *by_file, "true"))
    return all([ratio("instant; route ssh, with PIN", logins, "publickey"),
                row("  of which OpenSSH's own steps", show(floor), f"publickey {show(file)}",
                    floor.milliseconds / file.milliseconds),
                ratio("instant; key file, then sudo by agent", sudos, "publickey")])


def through_window(rounds):
    """The dialog is a program that answers at once, as the askpass of route local does."""
    keys = [key.grant("alice") for key in enrol()]
    askpass = bench.askpass()["SSH_ASKPASS"]
    bench.write(askpass, f'#!/bin/sh\n[ "$SSH_ASKPASS_PROMPT" ] || echo {bench.PIN}\n', mode=0o755)
    desktop.Window("--remember", "15", env={"SSH_ASKPASS": askpass})
    alice = ["setpriv", "--reuid=alice", "--regid=alice", "--init-groups", "sudo", "-k"]

    def sudo(settings, *options):
        run = process(*alice, *options, "true", env={"SUDO_ASKPASS": askpass})

        def contender(keys):
            bench.pam_stack("sudo", f"{FACEIN} {settings}")
            return run(keys)

        return contender

    touch = race(rounds, keys, facein=sudo("routes=window verify=touch"),
                 local=sudo("routes=local verify=touch"))
    pin = race(rounds, keys, facein=sudo("routes=window"), local=sudo("routes=local", "-A"))
    return all([ratio("instant; sudo by window", touch, "local", 1.3),
                ratio("instant; sudo by window, with PIN", pin, "local", 1.3)])


def idle_window(_rounds):
    """With logind there, since the window then keeps a monitor running."""
    desktop.start_logind()
    enrol()[0].grant("alice")
    window = desktop.Window("--remember", "15", env=desktop.Person(always=bench.PIN).env)
    bench.pam_stack("sudo", f"{FACEIN} routes=window")
    bench.run("sudo true", user="alice")
    window.wait_until_idle()
    time.sleep(1)

    processes = window.processes
    assert desktop.processes_named("dbus-monitor")[0] in processes

    def total(file, pattern):
        return sum(int(re.search(pattern, Path(f"/proc/{pid}/{file}").read_text())[1])
                   for pid in processes)

    before = total("schedstat", r"(\d+)")
    time.sleep(10)
    busy = (total("schedstat", r"(\d+)") - before) / 1e6
    share, resident = (total("smaps_rollup", rf"\n{field}:\s*(\d+)") / 1024
                       for field in ("Pss", "Rss"))
    count = f"{len(processes)} processes"
    return all([row("idle window; processor time in 10 s", f"{busy:.2f} ms", count, busy, 0, "ms"),
                row("idle window; memory, shared pages divided", f"{share:.1f} MiB", count, share,
                    5, "MiB"),
                row("  with shared pages counted in each", f"{resident:.1f} MiB", count, resident,
                    unit="MiB")])


CASES = {
    "three-keys": modelled(3, 20, 0.10),
    "five-credentials": modelled(1, 5, 0.45),
    "one-credential": modelled(1, 1, 1.10),
    "instant": instant,
    "many-users": many_users,
    "many-revoked": many_revoked,
    "many-accounts": many_accounts,
    "no-key": no_key,
    "memory": memory,
    "instant-pin": instant_pin,
    "pin": modelled_pin,
    "ssh": over_ssh,
    "web": phone_cases.delays,
    "web-page": phone_cases.in_the_browser,
    "web-waiting": phone_cases.many_waiting,
    "window": through_window,
    "idle-window": idle_window,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=80, help="slow cases run fewer")
    parser.add_argument("--case", action="append", choices=CASES, help="run only this; repeatable")
    arguments = parser.parse_args()
    rounds, names = arguments.rounds, arguments.case or CASES
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{os.cpu_count()} x {model[1] if model else os.uname().machine}; medians of whole "
          "processes, with CTAP commands in brackets")
    print(f"{'case':42}{'FaceIn':16}against")
    with Image(package_sets=["chromium", "fido", "logind", "ntfy", "remote"]) as image:
        statuses = [image.run(lambda: 0 if CASES[name](rounds) else 1) for name in names]
    sys.exit(max(statuses))


main()

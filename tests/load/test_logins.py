"""Many logins, one after another and at once, through real libpam.

Route paste is the quickest that takes real proofs, which login_load makes in its own process.
Route local uses the real prover and software keys, and gets 300 logins in a row unless told:

    FACEIN_LOCAL_LOGINS=10000 tests/run -R load_logins -V
"""

import os
from collections import Counter

from support import bench, lines
from bench import local

AT_ONCE = 64
LOCAL_LOGINS = int(os.environ.get("FACEIN_LOCAL_LOGINS", 300))
PATIENCE = 800 + LOCAL_LOGINS
# With 64 provers on a slow machine, a key may also miss the short deadline of its probe.
BUSY = {"key-busy", "key-hung"}


def people(route, keys, module="pam_facein.so"):
    """Enrols as many users as there are keys, one each."""
    users = [f"user{n}" for n in range(keys)]
    for user, line in zip(users, lines(*users)):
        bench.add_user(user)
        if route == "paste":
            bench.write(local.USERS / user, line)
    if route == "local":
        for key in [local.enroll(user=user).unplug() for user in users]:
            key.plug()
    bench.pam_stack("load", f"auth required {module} routes={route} verify=touch")
    return users


def run_together(commands, env=None):
    started = [bench.spawn(command, tty=False, timeout=PATIENCE, env=env) for command in commands]
    for process in started:
        process.expect("ready")
    for process in started:
        process.send_line()
    for process in started:
        process.wait()
    return started


class Logins(bench.Test):
    time_limit = PATIENCE

    def assert_served(self, processes, route, logins):
        for process in processes:
            self.assertEqual((process.status, process.stderr), (0, ""))
        reasons = Counter(audit["reason"] for audit in local.audits())
        print(dict(reasons))
        self.assertEqual(reasons.total(), logins)
        self.assertLessEqual(set(reasons), {"verified", *(BUSY if route == "local" else ())})
        self.assertEqual(sum(each.stdout.count("admitted") for each in processes),
                         reasons["verified"])

    @bench.each(paste={"route": "paste", "logins": 10000},
                local={"route": "local", "logins": LOCAL_LOGINS})
    def test_memory_and_descriptors_stay_flat(self, route, logins):
        # Without its per-thread cache, the C library counts the heap exactly.
        process, = run_together([["login_load", logins, *people(route, 1)]],
                                env={"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"})
        self.assert_served([process], route, logins)
        self.assertGreater(process.stdout.count("admitted"), 0.9 * logins)
        states = [list(map(int, line.split()[1:]))
                  for line in process.stdout.splitlines() if line.startswith("state")]
        heap, pages, descriptors = zip(*states)
        print(f"heap {heap[0]} to {heap[-1]} bytes, resident {pages[0]} to {pages[-1]} pages, "
              f"descriptors {descriptors[0]} to {descriptors[-1]}")
        # The smallest allocation takes 32 bytes, so this is far below one leak a login.
        self.assertLess(heap[-1] - heap[0], 1024)
        self.assertLess(pages[-1] - pages[0], 128)
        self.assertEqual(set(descriptors), {descriptors[0]})
        self.assertEqual(local.provers(), [])

    @bench.each(**{f"{route}_{keys}_{where}": {"route": route, "keys": keys, "where": where}
                   for route, separate in (("paste", AT_ONCE), ("local", 4))
                   for keys in (1, separate) for where in ("threads", "processes")})
    def test_64_at_once_raise_no_clone_alarm(self, route, keys, where):
        users = people(route, keys) * (AT_ONCE // keys)
        rounds = 10 if route == "paste" else 1
        groups = [users] if where == "threads" else [[user] for user in users]
        processes = run_together([["login_load", rounds, *group] for group in groups])
        self.assert_served(processes, route, rounds * AT_ONCE)
        for user in sorted(set(users))[:4]:
            self.assertIn("admitted", bench.run(["login_load", 1, user]).stdout)

    @bench.each(paste={"route": "paste", "rounds": 10}, local={"route": "local", "rounds": 3})
    def test_cve_2026_47270_parallel_handles_are_clean_under_tsan(self, route, rounds):
        users = people(route, 2, bench.TOOLS / "libpam_facein_tsan.so") * 4
        # libpam reports each result through libaudit, which fills a static buffer with no lock.
        not_ours = bench.write("/run/suppressions", "called_from_lib:libaudit.so.1\n")
        # ThreadSanitizer cannot live with every layout that newer kernels choose.
        processes = run_together([["setarch", "-R", "login_load_tsan", rounds, *users]],
                                 env={"TSAN_OPTIONS": f"suppressions={not_ours}"})
        self.assert_served(processes, route, rounds * len(users))
        self.assertIn("admitted", processes[0].stdout)


bench.main()

# labels: slow
"""A build from a fresh copy of the source, installed as the README says, and then upgraded from."""

import shutil
import subprocess
from pathlib import Path

import bench
import debian_package
from bench.lockers import I3lock

PIN = (r"PIN[^\n]*: ", bench.PIN)
SECONDS = 800
SOURCE = Path("/home/alice/face in")


def as_alice(command, **options):
    return bench.run(command, user="alice", timeout=SECONDS, **options)


def files_under(top):
    return {f"/{path.relative_to(top)}" for path in Path(top).rglob("*") if not path.is_dir()}


class Clone(bench.Test):
    time_limit = SECONDS

    def setUp(self):
        debian_package.remove_node_and_libcurl()
        as_alice(["mkdir", SOURCE])
        as_alice(["tar", "-x", "-C", SOURCE], input=PACKED)

    def enrol_and_run_sudo(self, facein):
        bench.run([facein, "enroll", "alice"], env=bench.askpass())
        bench.run([facein, "enable", "--yes", "sudo", "i3lock"], env=bench.askpass())
        self.assertIn("uid=0", as_alice("sudo -k id", answers=[PIN]).output)

    def test_fedora_layout(self):
        modules = next(Path("/usr/lib").glob("*/security/pam_permit.so")).parent
        Path("/usr/lib64").mkdir(exist_ok=True)
        shutil.move(modules, "/usr/lib64/security")
        as_alice(["cmake", "-S", SOURCE, "-B", "build"])
        self.assertIn("FACEIN_PAM_DIR:PATH=/usr/lib64/security\n",
                      Path("/home/alice/build/CMakeCache.txt").read_text())

    def test_install_then_package_then_upgrade_under_a_locked_screen(self):
        bench.plug(owner="alice")
        # Unoptimised, which compiles sooner and differs from the build that replaces it below.
        as_alice(["cmake", "-S", SOURCE, "-B", "build", "-DCMAKE_BUILD_TYPE=Debug"])
        as_alice("cmake --build build --parallel 2")
        self.assertIn("-DCMAKE_INSTALL_PREFIX=/usr",
                      as_alice("cpack", cwd="/home/alice/build", check=False).output)

        as_alice("cmake --install build", env={"DESTDIR": "/home/alice/stage"})
        staged = files_under("/home/alice/stage")
        module = next(name for name in staged if name.endswith("/pam_facein.so"))
        self.assertTrue(Path(module).with_name("pam_unix.so").exists())
        self.assertEqual([name for name in staged if Path(name).exists()], [])
        bench.run("cmake --install /home/alice/build")
        self.enrol_and_run_sudo("/usr/local/bin/facein")
        for name in staged:
            Path(name).unlink()

        as_alice([SOURCE / "pam_facein/packaging/make-deb", "build"])
        debian_package.dpkg("--install", next(Path("/home/alice/build").glob("*.deb")))
        as_alice(["rm", "-rf", SOURCE, "build", "stage"])
        self.assertIn("uid=0", as_alice("sudo -k id", answers=[PIN]).output)
        self.upgrade_under_a_locked_screen()

    def upgrade_under_a_locked_screen(self):
        prover = Path("/usr/libexec/facein/facein-prover")
        registry = Path("/etc/facein/users/alice")
        old_prover, enrolled = prover.read_bytes(), registry.read_bytes()
        locker = I3lock()
        locker.lock()
        maps = Path(f"/proc/{bench.run('pidof -s i3lock').stdout.strip()}/maps")
        self.assertIn("pam_facein.so\n", maps.read_text())

        debian_package.install()
        self.assertNotEqual(prover.read_bytes(), old_prover)
        self.assertEqual(registry.read_bytes(), enrolled)
        self.assertIn("pam_facein.so (deleted)", maps.read_text())
        bench.clear_syslog()
        locker.enter(bench.PIN)
        bench.wait_until(lambda: not locker.locked, "the screen to unlock", timeout=120)
        self.assertRegex(bench.syslog("result=")[0], "result=success .*service=i3lock")
        self.assertIn("uid=0", as_alice("sudo -k id", answers=[PIN]).output)


PACKED = subprocess.check_output([bench.CHECKOUT / "tests/pack-source"])
debian_package.main(packages=["x11"])

# labels: sanitize
"""Where a command asks for the PIN: the terminal, then SSH_ASKPASS, then a pinentry."""

from pathlib import Path

import bench
from bench.local import PIN_PROMPT, LocalTest, enroll
from bench.services import ServicesTest

LOG = Path("/tmp/pinentry.log")
DESKTOP = {"DISPLAY": ":9", "SSH_ASKPASS": None}


def install_pinentry(reply=f"D {bench.PIN}\nOK"):
    Path("/usr/bin/pinentry").unlink(missing_ok=True)
    bench.write("/usr/bin/pinentry", f"""#!/bin/sh
echo OK ready
while read -r line; do
    echo "$line" >> {LOG}
    case "$line" in GETPIN) echo '{reply}' ;; *) echo OK ;; esac
done
""", mode=0o755)


class Asking(ServicesTest, LocalTest):
    def test_each_command_can_use_a_pinentry(self):
        install_pinentry()
        bench.plug()
        for command in ("enroll alice", "test alice", "enable sudo --yes --user alice", "keygen"):
            bench.run(f"facein {command}", env=DESKTOP)
            self.assertRegex(LOG.read_text(), "(?s)SETDESC PIN of .*GETPIN", command)
            LOG.unlink()

    def test_prove_can_use_a_pinentry(self):
        enroll()
        install_pinentry()
        bench.pam_stack("demo", "auth required pam_facein.so routes=paste")
        attempt = bench.start_authentication("demo", hide_keys=True)
        challenge = attempt.expect(r"(FACEIN-C:[\w-]+)\n")[1]
        proof = bench.run(["facein", "prove", challenge], env={**DESKTOP, "SUDO_USER": "alice"})
        self.assertEqual(attempt.send_line(proof.stdout.strip()).wait().code, "PAM_SUCCESS")
        self.assertIn("GETPIN", LOG.read_text())

    def test_the_terminal_and_askpass_come_first(self):
        install_pinentry()
        enroll()
        bench.write("/tmp/askpass", f"#!/bin/sh\ntouch /tmp/asked; echo {bench.PIN}\n", mode=0o755)
        both = {**DESKTOP, "SSH_ASKPASS": "/tmp/askpass"}
        bench.run("facein test alice", env=both, answers=[(PIN_PROMPT, bench.PIN)])
        self.assertFalse(Path("/tmp/asked").exists())
        bench.run("facein test alice", env=both)
        self.assertTrue(Path("/tmp/asked").exists())
        self.assertFalse(LOG.exists())

    @bench.each(cancelled={"reply": "ERR 83886179 Operation cancelled", "saying": "refused"},
                no_window={"reply": "ERR 83918950 Inappropriate ioctl", "saying": "SSH_ASKPASS"})
    def test_a_pinentry_that_gives_no_pin_costs_no_try(self, reply, saying):
        install_pinentry(reply)
        key = enroll()
        done = bench.run("facein test alice", env=DESKTOP, check=False)
        self.assertEqual((done.status, key.events("pin")), (1, []))
        self.assertIn(saying, done.stderr)


bench.main(plain_module=True)

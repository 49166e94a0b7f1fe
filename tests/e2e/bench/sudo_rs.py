"""Makes sudo-rs a root's sudo, if FACEIN_SUDO=sudo-rs."""

import os
from pathlib import Path

SUDO_RS = os.environ.get("FACEIN_SUDO") == "sudo-rs"
# sudo names the user in its own prompt; sudo-rs passes on that of pam_unix.
PASSWORD_PROMPT = r"\] Password: " if SUDO_RS else r"password for \w+: "

_PROGRAMS = Path("/usr/lib/cargo/bin")
_NAMES = (Path("/usr/bin/sudo"), Path("/usr/sbin/visudo"))


def select():
    """Links it through alternatives, as Ubuntu does. The other sudo can no longer be run."""
    (_PROGRAMS / "sudo").chmod(0o4755)
    for name in _NAMES:
        name.rename(f"{name}.ws")
        alternative = Path("/etc/alternatives", name.name)
        alternative.unlink(missing_ok=True)
        alternative.symlink_to(_PROGRAMS / name.name)
        name.symlink_to(alternative)
    Path("/usr/bin/sudo.ws").chmod(0o644)
    # sudo-rs has no lecture, and some versions complain of the setting.
    Path("/etc/sudoers.d/00-bench").unlink()


def install_sudo_beside_it():
    Path("/usr/bin/sudo.ws").chmod(0o4755)

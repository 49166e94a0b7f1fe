"""Where the bench keeps things. All but CHECKOUT are inside a root."""

from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]

BENCH = Path("/run/bench")
TOOLS = BENCH / "tools"
KEYS = BENCH / "keys"
KEYLESS_DEV = BENCH / "keyless-dev"
SYSLOG = BENCH / "syslog"

PATH = f"/usr/sbin:/usr/bin:/sbin:/bin:{TOOLS}:{BENCH}/bin"

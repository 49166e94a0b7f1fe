"""With no valid key, no single fault admits, returns PAM_IGNORE, crashes, hangs or leaks.

The installed release build logs in through real libpam again and again, and each time one call
fails, in the module, the prover, its worker or the registry command's supervisor:

    own calls            each call of a function that our binaries import (injector.c, calls.py)
    library allocations  each malloc, calloc and realloc inside the libraries (injector.c)
    system calls         each one, whoever makes it (tracer.c)

A plain run tries every own call, and a sample of the rest that FACEIN_FAULTS_SEED chooses. For
all of them, with and without a valid key:

    FACEIN_FAULTS=all tests/run -L faults -V
"""

import campaign
from campaign import bench
from scenes import Agent, Local, Paste, Ssh, StockAgent, Window


class NoValidKey(campaign.Test):
    @bench.each(
        local_absent={"scene": Local, "flaw": "absent"},
        local_expired={"scene": Local, "flaw": "expired"},
        local_touch={"scene": Local, "flaw": "forged", "suite": "eddsa"},
        local_pin={"scene": Local, "flaw": "unverified", "verify": "required"},
        registry_command={"scene": Local, "flaw": "revoked", "command": True},
        agent={"scene": Agent, "flaw": "replayed"},
        window={"scene": Window, "flaw": "replayed"},
        ssh={"scene": Ssh, "flaw": "replayed", "suite": "eddsa"},
        paste={"scene": Paste, "flaw": "replayed"},
        paste_revoked={"scene": Paste, "flaw": "revoked", "suite": "eddsa"},
        stock_agent={"scene": StockAgent, "flaw": "forged"},
    )
    def test_cve_2025_23013_no_fault_leaves_the_verdict_to_pam_permit(self, scene, **options):
        self.withstand(scene(**options))


bench.main(packages=["remote"])

"""With a valid key, no single fault crashes, hangs, leaks or spends a PIN try, and the next login
works. The method and the commands are in test_no_valid_key.py.

A cold login is the first of its process, as under sudo, so the libraries' own start-up fails too.
"""

import campaign
from campaign import bench
from scenes import Agent, Local, Paste, Ssh, StockAgent, Window


class ValidKey(campaign.Test):
    @bench.each(
        local_touch={"scene": Local},
        local_pin={"scene": Local, "verify": "required", "suite": "eddsa"},
        local_cold={"scene": Local, "cold": True},
        registry_command={"scene": Local, "command": True, "suite": "eddsa"},
        agent={"scene": Agent, "suite": "eddsa"},
        window={"scene": Window},
        ssh={"scene": Ssh},
        paste={"scene": Paste, "suite": "eddsa"},
        stock_agent={"scene": StockAgent, "suite": "eddsa"},
    )
    def test_every_fault_is_survived(self, scene, **options):
        self.withstand(scene(**options))


bench.main(packages=["remote"])

"""The two other files' claims, for route web, with a real ntfy. Faults reach the courier too."""

import campaign
from campaign import bench
from scenes import Web


class OnThePhone(campaign.Test):
    @bench.each(replayed={"flaw": "replayed"}, valid={})
    def test_no_fault_admits_hangs_or_leaks(self, **options):
        self.withstand(Web(**options))


bench.main(packages=["ntfy"])

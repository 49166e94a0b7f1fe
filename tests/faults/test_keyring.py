"""No single fault hands on the keyring's password without a success, or where it could admit.
The method, the commands and the other demands are in test_no_valid_key.py.
"""

import campaign
from campaign import bench
from scenes import Keyring


class SealedKeyring(campaign.Test):
    @bench.each(
        opens={},
        unverified={"flaw": "unverified", "suite": "eddsa"},
        live_password={"bar": "live_password", "suite": "eddsa"},
        second_factor={"bar": "second_factor", "suite": "eddsa"},
    )
    def test_no_fault_gives_the_password_away(self, **options):
        self.withstand(Keyring(**options))


bench.main()

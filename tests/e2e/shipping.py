"""What the tests of shipping keys share: the kinds of key, and alice using one with real sudo."""

import os
import time

import bench
from bench.local import PIN_PROMPT, LocalTest, enroll, sudo, use
from root.keys import MODELS

NOT_ENROLLED = "not enrolled"
CANNOT_TELL = "cannot tell whether the key is enrolled"
TYPING_SECONDS = 0.2

# Each kind's switches. The last ones are no known firmware, but CTAP allows for them.
KINDS = {
    **MODELS,
    "no_id": {"omit_id": "single"},
    "blinks_at_probe": {"foreign_handle": "blinks_at_probe"},
    "unsupported_option": {"probe_status": 0x2B},
    "invalid_option": {"probe_status": 0x2C},
    "up_required": {"probe_status": 0x3B},
    "operation_denied": {"probe_status": 0x27},
    "uv_blocked": {"probe_status": 0x3C},
    "vendor_code": {"probe_status": 0xF1},
}
WITH_SCREEN = ["trezor", "ledger"]
# These will not say whose they are until they have had the PIN, so they may be anybody's.
MUTE_UNTIL_PIN = ["yubikey_always_uv", "yubikey_fips", "uv_blocked"]
# These take a touch to prove themselves, then the PIN, then a touch.
MUTE_UNTIL_TOUCH = ["unsupported_option", "invalid_option", "up_required", "operation_denied",
                    "vendor_code"]
UNPROVEN_UNTIL_PIN = ["pico", *MUTE_UNTIL_PIN]


def each_kind(kinds=KINDS, but=()):
    return bench.each(**{kind: {"kind": kind} for kind in kinds if kind not in but})


def replug(key):
    key.unplug().plug().clear_events()
    return key


def enroll_kind(kind, label="blue"):
    """An enrolled key that has just been plugged in, and so has forgotten the PIN."""
    return replug(enroll(label, **KINDS[kind]))


def enroll_absent(label="spare"):
    """An ordinary key, left in a drawer. Its id is longer than some keys can take."""
    return enroll(label, handle_length=96).unplug()


def type_pin(caller, pin=bench.PIN):
    caller.expect(PIN_PROMPT)
    time.sleep(TYPING_SECONDS)
    return caller.send_line(pin)


def interrupt_with_init(key):
    """Opens a channel while the key blinks, as a browser that looks for keys does, and lingers."""
    key.wait_until_blinking()
    before = len(key.events("init"))
    with open(os.open(key.node, os.O_WRONLY | os.O_NOCTTY), "wb", buffering=0) as browser:
        browser.write(b"\0\xff\xff\xff\xff\x86\0\x08browser!".ljust(65, b"\0"))
    bench.wait_until(lambda: len(key.events("init")) > before, "the INIT to be answered")
    time.sleep(1)


def touches(key):
    return len(key.events("blink", state="touched"))


class ShippingTest(LocalTest):
    def setUp(self):
        use()

    def assert_serves(self, key, kind, label="blue"):
        """sudo admits alice for no more PINs and touches than this kind of key needs."""
        key.clear_events()
        pins = [] if kind in WITH_SCREEN else ["right"]
        caller = type_pin(sudo()) if pins else sudo()
        self.assert_admitted(caller, label)
        self.assertEqual([event.result for event in key.events("pin")], pins)
        self.assertEqual(touches(key), 2 if kind in MUTE_UNTIL_TOUCH else 1)
        for false_alarm in (NOT_ENROLLED, "Do not touch", "fingerprint"):
            self.assertNotIn(false_alarm, caller.output)
        return caller

    def assert_saw_no_pin(self, key):
        self.assertEqual((key.events("pin"), key.get("pin_retries")), ([], 8))


def with_public_key_of(other, line):
    """The credential line, with its handle but the other line's public key."""
    return f"{line.rsplit(maxsplit=1)[0]} {other.split()[-1]}\n"

"""The software key is faithful: stock FIDO programs accept it and see what its switches say."""

import base64
import os
from pathlib import Path

import bench
from root.keys import MODELS

RP = "example.test"
P256_ORDER = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551
UP, UV, AT, ED = 0x01, 0x04, 0x40, 0x80
INIT, CBOR, CANCEL, KEEPALIVE, ERROR = 0x86, 0x90, 0x91, 0xBB, 0xBF

KINDS = {
    "pin_protocol_1": {"pin_protocol": 1, "ctap": "2.0"},
    "pin_protocol_2": {"pin_protocol": 2},
    "u2f": {"u2f_only": True},
}
PIN_KINDS = {name: switches for name, switches in KINDS.items() if name != "u2f"}


def random_line():
    return base64.b64encode(os.urandom(32)).decode()


def finish(process, pin):
    """Lets a fido2 tool end, typing the PIN if it asks."""
    if process.expect(r"Enter PIN|\n")[0] != "\n":
        process.send_line(pin)
    return process.wait()


def make(key, *options, suite="es256", pin=bench.PIN):
    request = f"{random_line()}\n{RP}\nalice\n{random_line()}\n"
    command = ["fido2-cred", "-M", *options, key.node, suite]
    return finish(bench.spawn(command, input=request, split=True), pin)


class Credential:
    """One made by fido2-cred, whose attestation it has verified."""

    def __init__(self, key, *options, suite="es256"):
        made = make(key, *options, suite=suite)
        protection = [option for option in options if option.startswith("-c")]
        verified = bench.run(["fido2-cred", "-V", *protection, suite], input=made.stdout)
        self.id, public_key = verified.stdout.split("\n", 1)
        self.public_key = bench.write(f"/tmp/{os.urandom(4).hex()}.pem", public_key)
        self.suite = suite

    def start(self, key, *options, **process_options):
        request = f"{random_line()}\n{RP}\n{self.id}\n"
        command = ["fido2-assert", "-G", *options, key.node]
        return bench.spawn(command, input=request, split=True, **process_options)

    def sign(self, key, *options, pin=bench.PIN):
        return finish(self.start(key, *options), pin)

    def accepts(self, assertion, *options):
        command = ["fido2-assert", "-V", *options, self.public_key, self.suite]
        return bench.run(command, input=assertion.stdout, check=False).status == 0


class RawDevice:
    """CTAPHID by hand, for what no stock tool sends."""

    def __init__(self, key):
        self.fd = os.open(key.node, os.O_RDWR)

    def send(self, channel, command, body=b""):
        parts = [bytes([command, 0, len(body)]) + body[:57]]
        if body[57:]:
            parts.append(b"\0" + body[57:])
        for part in parts:
            os.write(self.fd, (b"\0" + channel + part).ljust(65, b"\0"))

    def receive(self, command):
        """The channel and body of the next message, skipping keepalives unless asked for one."""
        while (report := os.read(self.fd, 64))[4] != command:
            assert report[4] == KEEPALIVE, report
        return report[:4], report[7 : 7 + report[6]]

    def open_channel(self):
        self.send(b"\xff" * 4, INIT, os.urandom(8))
        return self.receive(INIT)[1][8:12]


def flags_and_counter(assertion):
    data = base64.b64decode(assertion.stdout.split("\n")[2])[-37:]
    return data[32], int.from_bytes(data[33:], "big")


class Token(bench.Test):
    def test_is_listed_only_while_plugged_in(self):
        first, second = bench.plug(), bench.plug(u2f_only=True)
        self.assertRegex(bench.run("fido2-token -L").stdout, "hidraw0: vendor=0x1209.*\n.*hidraw1")
        first.unplug()
        listed = bench.run("fido2-token -L").stdout
        self.assertEqual([line.split(":")[0] for line in listed.splitlines()], [str(second.node)])

    def test_describes_itself(self):
        key = bench.plug(fingerprint="good", list_limit=5, pin_retries=6)
        info = bench.run(["fido2-token", "-I", key.node]).stdout
        for line in ("U2F_V2, FIDO_2_0, FIDO_2_1", "pin protocols: 2, 1", "maxcredcntlst: 5",
                     "pin retries: 6", "uv retries: 3", "es256 (public-key), eddsa"):
            self.assertIn(line, info)

    @bench.each(**PIN_KINDS)
    def test_pin_is_set_and_changed(self, **switches):
        key = bench.plug(pin=None, **switches)
        bench.run(["fido2-token", "-S", key.node], answers=[("new PIN", "4321"), ("same", "4321")])
        self.assertTrue(key.get("has_pin"))
        answers = [("current PIN", "4321"), ("new PIN", "8765"), ("same", "8765")]
        bench.run(["fido2-token", "-C", key.node], answers=answers)
        self.assertIn("FIDO_ERR_PIN_INVALID", make(key, "-r", pin="4321").stderr)
        self.assertEqual(make(key, "-r", pin="8765").status, 0)


class Assertions(bench.Test):
    @bench.each(**KINDS, long_handle={"handle_length": 1023}, modelled={"modelled": True})
    def test_touch_signs_after_replugging(self, **switches):
        key = bench.plug(**switches)
        credential = Credential(key)
        key.unplug().plug()
        assertion = credential.sign(key, "-p")
        self.assertTrue(credential.accepts(assertion, "-p"))
        self.assertEqual(flags_and_counter(assertion), (UP, key.get("counter")))

    @bench.each(**PIN_KINDS)
    def test_pin_verifies_with_both_suites(self, **switches):
        key = bench.plug(**switches)
        for suite in ("es256", "eddsa"):
            credential = Credential(key, suite=suite)
            self.assertTrue(credential.accepts(credential.sign(key, "-v"), "-p", "-v"))

    def test_probe_is_signed_without_blinking(self):
        key = bench.plug()
        credential = Credential(key)
        key.set(touch="never").clear_events()
        assertion = credential.sign(key, "-t", "up=false")
        self.assertTrue(credential.accepts(assertion))
        self.assertEqual(flags_and_counter(assertion)[0], 0)
        self.assertEqual(key.commands, ["getInfo", "getAssertion"])
        self.assertEqual(key.events("blink"), [])

    @bench.each(**KINDS)
    def test_only_a_clone_shares_credentials(self, **switches):
        key = bench.plug(**switches)
        credential = Credential(key)
        self.assertTrue(credential.accepts(credential.sign(key.clone().plug(), "-p")))
        self.assertIn("NO_CREDENTIALS", credential.sign(bench.plug(**switches), "-p").stderr)

    def test_resident_credentials_are_all_returned(self):
        key = bench.plug()
        Credential(key, "-r")
        Credential(key, "-r", suite="eddsa")
        bench.run(["fido2-assert", "-G", "-r", key.node], input=f"{random_line()}\n{RP}\n")
        self.assertEqual(key.commands[-2:], ["getAssertion", "getNextAssertion"])
        suites = [event.suite for event in key.events("signature", purpose="assertion")]
        self.assertEqual(suites, ["eddsa", "es256"])

    def test_cred_protect_3_hides_until_verified(self):
        key = bench.plug()
        credential = Credential(key, "-c3")
        self.assertIn("NO_CREDENTIALS", credential.sign(key, "-t", "up=false").stderr)
        self.assertTrue(credential.accepts(credential.sign(key, "-v"), "-v"))

    def test_always_uv_allows_only_probes_unverified(self):
        key = bench.plug(always_uv=True)
        credential = Credential(key)
        self.assertEqual(credential.sign(key, "-t", "up=false").status, 0)
        self.assertIn("PIN_REQUIRED", credential.sign(key, "-p").stderr)
        self.assertTrue(credential.accepts(credential.sign(key, "-v"), "-v"))

    def test_es256_only(self):
        key = bench.plug(es256_only=True)
        self.assertIn("UNSUPPORTED_ALGORITHM", make(key, suite="eddsa").stderr)

    def test_list_limit_is_enforced(self):
        key = bench.plug(list_limit=2)
        entry = b"\xa1\x62id\x41\x00"
        for count, status in ((2, b"\x2e"), (3, b"\x15")):
            # {1: "a", 2: 32 bytes, 3: [{"id": 1 byte}...]}
            request = b"\x02\xa3\x01\x61a\x02\x58\x20" + bytes(32) + bytes([3, 0x80 + count])
            device = RawDevice(key)
            channel = device.open_channel()
            device.send(channel, CBOR, request + entry * count)
            self.assertEqual(device.receive(CBOR), (channel, status))


class Verification(bench.Test):
    def test_pin_blocks_after_three_in_a_row_and_for_good_after_eight(self):
        key = bench.plug()
        credential = Credential(key)

        def errors(*pins):
            texts = [credential.sign(key, "-v", pin=pin).stderr for pin in pins]
            return [text.split("FIDO_ERR_PIN_")[1].strip() for text in texts]

        for _ in range(2):
            self.assertEqual(errors("0000", "0000", "0000", bench.PIN),
                             ["INVALID", "INVALID", "AUTH_BLOCKED", "AUTH_BLOCKED"])
            key.unplug().plug()
        self.assertEqual(errors("0000", "0000", bench.PIN), ["INVALID", "BLOCKED", "BLOCKED"])
        self.assertEqual(len(key.events("pin", result="wrong")), 8)

    @bench.each(
        token={"ctap": "2.1", "wrong": "UV_INVALID", "blocked": "UV_BLOCKED"},
        option={"ctap": "2.0", "wrong": "OPERATION_DENIED", "blocked": "PIN_REQUIRED"},
    )
    def test_fingerprint_takes_one_touch_and_blocks_until_the_pin(self, ctap, wrong, blocked):
        key = bench.plug(ctap=ctap, fingerprint="good")
        credential = Credential(key)
        key.clear_events()
        self.assertTrue(credential.accepts(credential.sign(key, "-t", "uv=true"), "-p", "-v"))
        self.assertEqual(len(key.events("blink", state="started")), 1)
        key.set(fingerprint="bad")
        for error in (wrong, wrong, blocked, blocked):
            self.assertIn(error, credential.sign(key, "-t", "uv=true").stderr)
        self.assertEqual(credential.sign(key, "-t", "pin=true").status, 0)
        self.assertEqual(key.get("uv_retries"), 3)


class Touch(bench.Test):
    @bench.each(ctap2={}, u2f={"u2f_only": True})
    def test_waits_for_a_manual_touch(self, **switches):
        key = bench.plug(**switches)
        credential = Credential(key)
        signing = credential.start(key.set(touch="manual"), "-p")
        key.wait_until_blinking()
        self.assertEqual(key.events("signature", purpose="assertion"), [])
        key.touch()
        self.assertTrue(credential.accepts(signing.wait(), "-p"))

    def test_delay_and_timeout(self):
        key = bench.plug(touch_delay=150)
        credential = Credential(key)
        started, touched = key.events("blink")
        self.assertGreater(touched.time - started.time, 0.14)
        key.set(touch="never", touch_timeout=50)
        self.assertIn("ACTION_TIMEOUT", credential.sign(key, "-p").stderr)

    def test_unplugging_fails_the_client(self):
        key = bench.plug()
        signing = Credential(key).start(key.set(touch="never"), "-p")
        key.wait_until_blinking()
        key.unplug()
        self.assertIn("FIDO_ERR_RX", signing.wait().stderr)

    def test_keeps_one_channel_alive_and_others_out_until_cancelled(self):
        selection = b"\x0b"
        key = bench.plug(touch="never")
        device = RawDevice(key)
        ours, other = device.open_channel(), device.open_channel()
        device.send(ours, CBOR, selection)
        for _ in range(2):
            self.assertEqual(device.receive(KEEPALIVE), (ours, b"\x02"))
        device.send(other, CANCEL)
        device.send(other, CBOR, selection)
        self.assertEqual(device.receive(ERROR), (other, b"\x06"))
        device.send(ours, CANCEL)
        self.assertEqual(device.receive(CBOR), (ours, b"\x2d"))
        self.assertEqual([event.state for event in key.events("blink")], ["started", "cancelled"])


class Misbehaviour(bench.Test):
    def setUp(self):
        self.key = bench.plug()
        self.credential = Credential(self.key)

    @bench.each(
        omit_up={"omit_up": True, "expected": (UV, 2)},
        omit_uv={"omit_uv": True, "expected": (UP, 2)},
        zero_counter={"zero_counter": True, "expected": (UP | UV, 0)},
        counter={"counter": 0xFFFFFFFE, "expected": (UP | UV, 0xFFFFFFFF)},
    )
    def test_odd_data_is_validly_signed(self, expected, **switches):
        assertion = self.credential.sign(self.key.set(**switches), "-v")
        self.assertEqual(flags_and_counter(assertion), expected)
        self.assertTrue(self.credential.accepts(assertion))

    @bench.each(at={"flag": AT, "set_at": True}, ed={"flag": ED, "set_ed": True})
    def test_sets_a_forbidden_flag(self, flag, **switches):
        self.credential.sign(self.key.set(**switches), "-p")
        message = bytes.fromhex(self.key.wait_for("signature", purpose="assertion").message)
        self.assertEqual(message[32], UP | flag)

    def test_wrong_key_and_false_claim_do_not_verify(self):
        for key in (self.key.set(wrong_key=True), bench.plug(claim_all=True)):
            assertion = self.credential.sign(key, "-p")
            self.assertEqual(assertion.status, 0)
            self.assertFalse(self.credential.accepts(assertion))

    def test_high_s_is_valid_and_logged(self):
        for _ in range(8):
            assertion = self.credential.sign(self.key.set(high_s=True), "-p")
            s = bytes.fromhex(self.key.events("signature")[-1].s)
            self.assertGreater(int.from_bytes(s, "big"), P256_ORDER // 2)
            self.assertTrue(base64.b64decode(assertion.stdout.split("\n")[3]).endswith(s))
            self.assertTrue(self.credential.accepts(assertion))

    def test_garbage_at_the_touch_spares_probes(self):
        self.key.set(garbage="touch")
        self.assertEqual(self.credential.sign(self.key, "-t", "up=false").status, 0)
        self.assertEqual(self.credential.sign(self.key, "-p").status, 1)

    @bench.each(
        init={"stage": "init", "answered": []},
        command={"stage": "command", "answered": []},
        assertion={"stage": "assertion", "answered": ["getInfo"]},
    )
    def test_hangs(self, stage, answered):
        self.key.set(hang=stage).clear_events()
        signing = self.credential.start(self.key, "-p")
        self.key.wait_for("fault", mode="hang")
        self.assertTrue(signing.running)
        self.assertEqual(self.key.commands, answered)


class ShippingFirmware(bench.Test):
    def status_of(self, key, *ids):
        """The CTAP status for a probe that lists one-byte ids."""
        device = RawDevice(key)
        channel = device.open_channel()
        # {1: "a", 2: 32 bytes, 3: [{"id": 1 byte}...], 5: {"up": false}}
        request = b"\x02\xa4\x01\x61a\x02\x58\x20" + bytes(32) + bytes([3, 0x80 + len(ids)])
        request += b"".join(b"\xa1\x62id\x41" + id for id in ids) + b"\x05\xa1\x62up\xf4"
        device.send(channel, CBOR, request)
        return device.receive(CBOR)[1][0]

    def test_pico_fakes_probes_and_signs_nothing_until_it_has_had_the_pin(self):
        key = bench.plug(**MODELS["pico"])
        credential = Credential(key)
        probe = credential.sign(key.unplug().plug(), "-t", "up=false")
        self.assertEqual((probe.status, credential.accepts(probe)), (0, False))
        self.assertIn("NO_CREDENTIALS", credential.sign(key, "-p").stderr)
        self.assertTrue(credential.accepts(credential.sign(key, "-v"), "-v"))
        self.assertTrue(credential.accepts(credential.sign(key, "-t", "up=false")))

    def test_trezor_fakes_probes_and_verifies_on_its_screen_once_unlocked(self):
        key = bench.plug(**MODELS["trezor"])
        self.assertIn("options: rk, up, uv, noplat\n", bench.run(["fido2-token", "-I", key.node]).stdout)
        credential = Credential(key)
        probing = credential.start(key.set(locked=True), "-t", "up=false")
        key.wait_for("unlock", state="started")
        self.assertTrue(probing.running)
        key.set(locked=False)
        self.assertEqual((probing.wait().status, credential.accepts(probing)), (0, False))
        self.assertTrue(credential.accepts(credential.sign(key, "-t", "uv=true"), "-p", "-v"))
        signing = credential.start(key.set(touch="manual"), "-p")
        key.reject()
        self.assertIn("OPERATION_DENIED", signing.wait().stderr)

    def test_solo_refuses_all_after_wrong_pins(self):
        key = bench.plug(**MODELS["solo"])
        credential = Credential(key)
        for _ in range(3):
            credential.sign(key, "-v", pin="0000")
        self.assertEqual(self.status_of(key, b"1"), 0x34)
        self.assertEqual(self.status_of(key.unplug().plug(), b"1"), 0x2E)
        self.assertEqual(self.status_of(key.set(pin_retries=0), b"1"), 0x32)

    @bench.each(solo={"model": "solo", "granted": 2, "kept_alive": 0},
                pico={"model": "pico", "granted": 1, "kept_alive": 1})
    def test_channels_after_an_init_during_a_wait(self, model, granted, kept_alive):
        device = RawDevice(bench.plug(**{**MODELS[model], "ctap": "2.1"}, touch="never"))
        ours = device.open_channel()
        device.send(ours, CBOR, b"\x0b")
        self.assertEqual(device.receive(KEEPALIVE)[0], ours)
        self.assertEqual(device.open_channel(), granted.to_bytes(4, "big"))
        self.assertEqual(device.receive(KEEPALIVE)[0], kept_alive.to_bytes(4, "big"))

    def test_chosen_statuses(self):
        key = bench.plug()
        credential = Credential(key)
        key.set(**MODELS["yubikey_fips"])
        for options in (["-t", "up=false"], ["-p"]):
            self.assertIn("MISSING_PARAMETER", credential.sign(key, *options).stderr)
        self.assertTrue(credential.accepts(credential.sign(key, "-v"), "-v"))
        key.set(touch="never", touch_timeout=1, timeout_status=0x27)
        self.assertIn("OPERATION_DENIED", credential.sign(key, "-v").stderr)
        self.assertEqual(self.status_of(key.set(probe_status=0xF1), b"1"), 0xF1)
        self.assertEqual(self.status_of(key.set(message_limit=64), b"1", b"2", b"3"), 0x39)

    def test_limits_that_it_does_not_state(self):
        key = bench.plug(hides_limits=True, list_limit=1)
        self.assertIn("maxcredcntlst: 0", bench.run(["fido2-token", "-I", key.node]).stdout)
        self.assertEqual(self.status_of(key, b"1", b"2"), 0x15)
        self.assertIn("INVALID_LENGTH", Credential(key).sign(key.set(id_limit=63), "-p").stderr)

    def test_pin_rules(self):
        key = bench.plug(pin=None, **MODELS["token2_pin_plus"])
        self.assertIn("minpinlen: 6", bench.run(["fido2-token", "-I", key.node]).stdout)
        for pin, taken in (("27182", False), ("111111", False), ("654321", False), ("271828", True)):
            bench.run(["fido2-token", "-S", key.node], check=False,
                      answers=[("new PIN", pin), ("same", pin)])
            self.assertEqual(key.get("has_pin"), taken)

    @bench.each(solo={"model": "solo", "blinks": 0}, canokey={"model": "canokey_1", "blinks": 1})
    def test_a_foreign_handle(self, model, blinks):
        credential, key = Credential(bench.plug()), bench.plug(**MODELS[model])
        self.assertIn("NO_CREDENTIALS", credential.sign(key, "-p").stderr)
        self.assertEqual(len(key.events("blink", state="started")), blinks)

    @bench.each(**{name: MODELS[name] for name in ("trezor", "ledger", "solo", "canokey_1", "canokey_3")},
                no_id={"omit_id": "single"})
    def test_pam_u2f_admits(self, **switches):
        bench.plug(**{**switches, "pin": None})
        bench.write("/etc/u2f_keys", bench.run("pamu2fcfg -u alice").stdout)
        bench.pam_stack("demo", "auth required pam_u2f.so authfile=/etc/u2f_keys")
        self.assertEqual(bench.authenticate("demo").code, "PAM_SUCCESS")


class StockPrograms(bench.Test):
    @bench.each(**KINDS)
    def test_pamu2fcfg_enrols_and_pam_u2f_admits_to_sudo(self, **switches):
        key = bench.plug(**switches)
        has_pin = "u2f_only" not in switches
        command = ["pamu2fcfg", "-u", "alice", *["--pin-verification"] * has_pin]
        enrolment = bench.spawn(command, split=True)
        # Whether it wants the PIN of a CTAP 2.1 key depends on its release.
        if enrolment.expect("Enter PIN|alice:")[0] == "Enter PIN":
            enrolment.send_line(bench.PIN)
        bench.write("/etc/u2f_keys", enrolment.wait().stdout)
        bench.pam_stack("sudo", "auth required pam_u2f.so authfile=/etc/u2f_keys")

        answers = [("PIN", bench.PIN)] * has_pin
        sudo = bench.run("sudo -k id -u", user="alice", tty=True, split=True, answers=answers)
        self.assertEqual(sudo.stdout, "0\n")
        key.unplug()
        self.assertEqual(bench.authenticate("sudo").code, "PAM_AUTH_ERR")

    @bench.each(**KINDS)
    def test_ssh_keygen_makes_keys_that_sign(self, **switches):
        key = bench.plug(owner="alice", **switches)
        is_u2f = "u2f_only" in switches
        as_alice = {"user": "alice", "env": bench.askpass(), "input": "message"}
        for kind in ["ecdsa-sk"] if is_u2f else ["ecdsa-sk", "ed25519-sk"]:
            options = "" if is_u2f else "-O verify-required"
            bench.run(f"ssh-keygen -t {kind} -N '' -f {kind} {options}", **as_alice)
            signature = bench.run(f"ssh-keygen -Y sign -n test -f {kind}", **as_alice).stdout
            bench.write("/tmp/signature", signature)
            bench.write("/tmp/signers", "alice " + Path(f"/home/alice/{kind}.pub").read_text())
            verify = "ssh-keygen -Y verify -n test -I alice -f /tmp/signers -s /tmp/signature"
            self.assertIn('Good "test" signature', bench.run(verify, **as_alice).stdout)
        self.assertEqual(bool(key.events("pin", result="right")), not is_u2f)


bench.main(packages=["fido"])

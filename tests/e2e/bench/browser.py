"""Debian's Chromium as a phone, with its virtual authenticator. Needs the set "chromium"."""

import base64
import contextlib
import hashlib
import json
import socket
import subprocess
import tempfile
from pathlib import Path

from . import wait_until
from .certificates import CERTIFICATES

WIDTH, HEIGHT = 375, 667

# Tests run as root, as which Chromium starts only without its sandbox.
_FLAGS = """--remote-debugging-pipe --no-sandbox --no-zygote --disable-gpu --in-process-gpu
    --disable-quic --no-first-run --disable-background-networking --disable-component-update
    --disable-sync --disable-breakpad --no-proxy-server""".split()


def _key_hash(key):
    info = subprocess.check_output(["openssl", "pkey", "-in", key, "-pubout", "-outform", "DER"])
    return base64.b64encode(hashlib.sha256(info).digest()).decode()


class Browser:
    """One tab. It trusts the servers that bench.web has started by then, and no others."""

    def __init__(self):
        # The root's own network keeps whatever Chromium tries by itself from leaving the machine.
        assert [name for _, name in socket.if_nameindex()] == ["lo"], "there is more than loopback"
        trusted = ",".join(map(_key_hash, CERTIFICATES.glob("*.key")))
        self._process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/tmp/chromium.log 2>&1', "sh",
             "chromium-headless-shell", *_FLAGS, f"--user-data-dir={tempfile.mkdtemp()}",
             f"--ignore-certificate-errors-spki-list={trusted}"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self._received, self._calls, self._tab, self._authenticator = b"", 0, {}, None
        self.events = []
        target = self.call("Target.createTarget", url="about:blank")
        self._tab = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "WebAuthn"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.resize(WIDTH, HEIGHT)
        self.new_authenticator()

    def call(self, method, **parameters):
        """One command of the DevTools protocol."""
        self._calls += 1
        command = {"id": self._calls, "method": method, "params": parameters, **self._tab}
        self._process.stdin.write(json.dumps(command).encode() + b"\0")
        while (message := self._next()).get("id") != self._calls:
            self.events.append(message)
        if "error" in message:
            raise AssertionError(f"{method}: {message['error']}")
        return message["result"]

    def _next(self):
        while b"\0" not in self._received:
            if not (more := self._process.stdout.read(1 << 20)):
                raise AssertionError(f"Chromium ended:\n{Path('/tmp/chromium.log').read_text()}")
            self._received += more
        message, self._received = self._received.split(b"\0", 1)
        return json.loads(message)

    def evaluate(self, script):
        answer = self.call("Runtime.evaluate", expression=script, returnByValue=True,
                           awaitPromise=True)
        if "exceptionDetails" in answer:
            raise AssertionError(f"{script}: {answer['exceptionDetails']}")
        return answer["result"].get("value")

    def resize(self, width, height):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=True)

    def set_scheme(self, scheme):
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": scheme}])

    def new_authenticator(self, **options):
        """Replaces the authenticator by an empty one, by default with face unlock and syncing."""
        if self._authenticator:
            self.authenticator("removeVirtualAuthenticator")
        self._authenticator = self.call("WebAuthn.addVirtualAuthenticator", options={
            "protocol": "ctap2", "ctap2Version": "ctap2_1", "transport": "internal",
            "hasResidentKey": True, "hasUserVerification": True, "isUserVerified": True,
            "defaultBackupEligibility": True, "defaultBackupState": True, **options})

    def authenticator(self, method, **parameters):
        return self.call(f"WebAuthn.{method}", **self._authenticator, **parameters)

    @property
    def passkeys(self):
        return self.authenticator("getCredentials")["credentials"]

    def open(self, url, title):
        """Loads a page anew, and waits for a heading."""
        self.call("Page.navigate", url="about:blank")
        self.call("Page.navigate", url=url)
        self.wait_for(title)

    @contextlib.contextmanager
    def injecting(self, source):
        """Runs a script first in each page that is opened meanwhile."""
        script = self.call("Page.addScriptToEvaluateOnNewDocument", source=source)
        try:
            yield
        finally:
            self.call("Page.removeScriptToEvaluateOnNewDocument", **script)

    def texts(self, selector, document="document"):
        found = f"{document}.querySelectorAll({json.dumps(selector)}) ?? []"
        return self.evaluate(f"Array.from({found}, (each) => each.textContent)")

    def wait_for_event(self, method):
        while not any(event["method"] == method for event in self.events):
            self.events.append(self._next())

    def wait_for(self, text, selector="h1, .alert strong", document="document"):
        def shown():
            try:
                return text in self.texts(selector, document)
            except AssertionError as error:
                # A page that is being replaced cannot answer.
                if "-32000" not in str(error):
                    raise

        try:
            wait_until(shown, timeout=60)
        except TimeoutError:
            raise AssertionError(f"no {text!r} in {self.texts('main')}") from None

    def tap(self, label, then=None):
        """Presses where a button is on the screen, and waits for the heading `then`."""
        self.wait_for(label, "button:enabled")
        x, y = self.evaluate(f"""{{
            const button = Array.from(document.querySelectorAll("button"))
                .find((each) => each.textContent === {json.dumps(label)});
            button.scrollIntoView();
            const box = button.getBoundingClientRect();
            [box.x + box.width / 2, box.y + box.height / 2] }}""")
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)
        if then:
            self.wait_for(then)

    def screenshot(self, path):
        picture = self.call("Page.captureScreenshot", captureBeyondViewport=True)["data"]
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(base64.b64decode(picture))

    def enrol(self, link):
        """Makes a passkey as the link asks, and returns the code and the key id that are shown."""
        self.open(link, "Enrol this phone?")
        self.tap("Make passkey", "Now try the passkey")
        self.tap("Use passkey", "Type this code")
        return self.texts(".code, .key code")

    def approve(self, link):
        self.open(link, "Approve this command?")
        self.tap("Approve", "Approval sent")

"""A real ntfy and a static web host, on the root's loopback, with TLS. Needs the set "ntfy"."""

import functools
import http.client
import http.server
import os
import signal
import socket
import ssl
import threading
from pathlib import Path

from . import spawn, wait_until, write
from .certificates import CERTIFICATES, certificate

PAGE_HOST, RELAY_HOST = "approve.example.com", "ntfy.example.com"
PAGE, RELAY = f"https://{PAGE_HOST}/", f"https://{RELAY_HOST}"
# As ntfy advises for a busy server: a message reaches the cache up to a second after its post.
BATCHING = {"cache_batch_size": 25, "cache_batch_timeout": "1s"}
SYSTEM_AUTHORITIES = Path("/etc/ssl/certs/ca-certificates.crt")


def _new_server(host):
    """Gives a name an address on loopback and a certificate that this root trusts."""
    if not (CERTIFICATES / "web-authority.pem").exists():
        write(SYSTEM_AUTHORITIES, certificate("web-authority").read_text())
    hosts = Path("/etc/hosts").read_text()
    address = f"127.0.1.{len(hosts.splitlines())}"
    write("/etc/hosts", f"{hosts}{address} {host}\n")
    pem = certificate(host, "web-authority", f"DNS:{host}")
    return address, pem, pem.with_suffix(".key")


def _listens(address, port):
    with socket.socket() as probe:
        return probe.connect_ex((address, port)) == 0


class Relay:
    """A running ntfy at .url, and without TLS at .plain_url.

    Settings are ntfy's own, with _ for -. Its limits on a visitor are lifted unless they are given.
    """

    def __init__(self, host=RELAY_HOST, **settings):
        self.address, pem, key = _new_server(host)
        self.url, self.plain_url = f"https://{host}", f"http://{self.address}:8080"
        # With its cache in memory, ntfy fails some requests that come at the same moment.
        self.cache = Path(f"/run/{host}.db")
        self.settings = {
            "base_url": self.url, "listen_https": f"{self.address}:443", "cert_file": pem,
            "key_file": key, "listen_http": f"{self.address}:8080", "web_root": "disable",
            "log_level": "warn", "visitor_request_limit_burst": 100000,
            "visitor_subscription_limit": 1000, "cache_file": self.cache, **settings}
        self.start()

    def start(self, **for_this_run):
        flags = [f"--{name.replace('_', '-')}={value}"
                 for name, value in {**self.settings, **for_this_run}.items()]
        self.process = spawn(["ntfy", "serve", "--config", os.devnull, *flags], tty=False)
        wait_until(lambda: all(_listens(self.address, port) for port in (443, 8080)),
                   "ntfy to start", timeout=60)

    def restart(self, **for_this_run):
        self.kill()
        self.start(**for_this_run)

    def kill(self):
        """Its messages go with it."""
        self.process.kill().wait()
        for file in self.cache.parent.glob(f"{self.cache.name}*"):
            file.unlink()

    def freeze(self):
        self.process.kill(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)

    def thaw(self):
        self.process.kill(signal.SIGCONT)

    def _ask(self, method, path, body=None):
        connection = http.client.HTTPConnection(self.address, 8080, timeout=60)
        connection.request(method, path, body)
        response = connection.getresponse()
        text = response.read().decode()
        connection.close()
        if response.status != 200:
            raise AssertionError(f"ntfy answered {response.status}: {text}")
        return text

    def post(self, topic, text):
        self._ask("POST", f"/{topic}", text.encode())

    def messages(self, topic, form="raw"):
        """The topic's lines so far. With form="json", each is an object with its headers too."""
        return self._ask("GET", f"/{topic}/{form}?poll=1&since=all").splitlines()


class _Files(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


class Site:
    """Serves .directory at .url, as a host of static files would."""

    def __init__(self, host=PAGE_HOST):
        address, pem, key = _new_server(host)
        self.url, self.directory = f"https://{host}/", Path("/srv/www", host)
        self.directory.mkdir(parents=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(pem, key)
        self._server = http.server.ThreadingHTTPServer(
            (address, 443), functools.partial(_Files, directory=self.directory))
        self._server.handle_error = lambda *_: None
        # Each connection's own thread shakes hands, so that an idle one holds up no other.
        self._server.socket = context.wrap_socket(
            self._server.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

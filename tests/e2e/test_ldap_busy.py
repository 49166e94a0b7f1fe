"""A server that is there but cannot serve lets the cache serve; one that refuses does not."""

import contextlib
import socket
import ssl
import threading

import bench
from bench import directory
from bench.directory import CERTIFICATES, configure

BUSY, UNAVAILABLE, UNWILLING = 51, 52, 53
SEARCH_DONE, EXTENDED_RESPONSE = 0x65, 0x78


def serve(scheme, handle):
    """Starts a server on loopback, and returns its URI."""
    listener = socket.create_server(("127.0.0.1", 0))

    def accept():
        while True:
            with contextlib.suppress(OSError), listener.accept()[0] as connection:
                handle(connection)

    threading.Thread(target=accept, daemon=True).start()
    return f"{scheme}://127.0.0.1:{listener.getsockname()[1]}"


def answer(tag, code):
    """Answers the first request with a result code, or with None hangs up on it."""
    def handle(connection):
        connection.recv(4096)
        if code is not None:
            connection.sendall(bytes([0x30, 12, 2, 1, 1, tag, 7, 0x0A, 1, code, 4, 0, 4, 0]))
            connection.recv(4096)

    return handle


def under_tls(handle):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(CERTIFICATES / "server.pem", CERTIFICATES / "server.key")

    def secured(connection):
        with context.wrap_socket(connection, server_side=True) as inner:
            handle(inner)

    return secured


class Busy(directory.DirectoryTest):
    def test_the_cache_serves_unless_the_server_refuses(self):
        configure(self.server, cache_max_age="1d")
        self.assert_admitted()
        for name, uri in {
            "closes at once": serve("ldaps", lambda connection: None),
            "closes at the greeting": serve("ldaps", answer(0, None)),
            "closes at StartTLS": serve("ldap", answer(0, None)),
            "closes at the search": serve("ldaps", under_tls(answer(0, None))),
            "busy at StartTLS": serve("ldap", answer(EXTENDED_RESPONSE, BUSY)),
            "busy": serve("ldaps", under_tls(answer(SEARCH_DONE, BUSY))),
            "unavailable": serve("ldaps", under_tls(answer(SEARCH_DONE, UNAVAILABLE))),
        }.items():
            configure(uri, cache_max_age="1d")
            asked = directory.ask()
            self.assertEqual(asked.stdout.strip(), self.line, f"{name}: {asked}")
        self.assert_admitted()
        configure(serve("ldaps", under_tls(answer(SEARCH_DONE, UNWILLING))), cache_max_age="1d")
        self.assert_down("unwilling")


bench.main(packages=["ldap"])

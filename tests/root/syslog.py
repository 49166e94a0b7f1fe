"""A root's /dev/log. Messages collect in paths.SYSLOG, one a line."""

import os
import re
import socket

from .paths import BENCH, SYSLOG

_LEVELS = ("emerg", "alert", "crit", "err", "warning", "notice", "info", "debug")
_FLUSH = b"\0flush"


def listen():
    server = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    server.bind(str(BENCH / "log"))
    os.chmod(BENCH / "log", 0o666)
    SYSLOG.touch()
    return server


def record(server):
    message, sender = server.recvfrom(65536)
    if message == _FLUSH:
        server.sendto(_FLUSH, sender)
        return
    header = re.match(rb"<(\d+)>(\w{3} [ \d]\d [\d:]{8} )?", message)
    if header:
        message = f"{_LEVELS[int(header[1]) % 8]} ".encode() + message[header.end() :]
    with open(SYSLOG, "ab") as log:
        log.write(message.rstrip(b"\n\0") + b"\n")


def lines():
    """Every message sent so far, as "LEVEL PROGRAM: TEXT"."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as client:
        client.bind("")
        client.sendto(_FLUSH, "/dev/log")
        client.recv(len(_FLUSH))
    return SYSLOG.read_text(errors="backslashreplace").split("\n")[:-1]

"""A host on which alice approves with the scripted phone."""

import ctypes
import re
from pathlib import Path

import bench
from bench import local, web
from bench.phone import LINK, Link, Phone

SCALE = 4
HALVES = {"█": (255, 255), "▀": (255, 0), "▄": (0, 255)}


def screen_of(text, columns=80, rows=24):
    """What a terminal of that size still shows."""
    return [line[at:at + columns] for line in text.replace("\r", "").split("\n")
            for at in range(0, len(line) or 1, columns)][-rows:]


def scan(screen):
    """What zbar reads in a picture of a dark terminal, or None."""
    pixels = b"".join(
        bytes(HALVES.get(cell, (0, 0))[half] for cell in line.ljust(80) for _ in range(SCALE)) * SCALE
        for line in screen for half in (0, 1))
    zbar = ctypes.CDLL("libzbar.so.0")
    for name in ("image_scanner_create", "image_create", "image_first_symbol"):
        getattr(zbar, f"zbar_{name}").restype = ctypes.c_void_p
    zbar.zbar_symbol_get_data.restype = ctypes.c_char_p
    image = ctypes.c_void_p(zbar.zbar_image_create())
    zbar.zbar_image_set_format(image, ctypes.c_ulong(int.from_bytes(b"Y800", "little")))
    zbar.zbar_image_set_size(image, 80 * SCALE, 2 * SCALE * len(screen))
    zbar.zbar_image_set_data(image, pixels, ctypes.c_ulong(len(pixels)), None)
    if zbar.zbar_scan_image(ctypes.c_void_p(zbar.zbar_image_scanner_create()), image) < 1:
        return None
    return zbar.zbar_symbol_get_data(ctypes.c_void_p(zbar.zbar_image_first_symbol(image))).decode()


def couriers():
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            if re.search(r"\(facein-courier\) [^Z]", stat.read_text()):
                found.append(stat.parent)
        except OSError:
            pass
    return found


def prepare_host(relay_url):
    bench.add_user("facein-courier", system=True)
    bench.write(local.CONF, f"page={web.PAGE}\nrelay={relay_url}\n")


class Test(local.LocalTest):
    def start(self, enrolled=True, **relay_settings):
        self.relay, self.phone = web.Relay(**relay_settings), Phone()
        prepare_host(self.relay.url)
        if enrolled:
            bench.write(local.REGISTRY, self.phone.line)

    def link_of(self, process):
        return Link(process.expect(LINK)[0], self.relay)

    def subscribe(self):
        return re.search(r"/(fi[\w-]{24})\n", bench.run("facein enroll alice --notify").stdout)[1]

"""The file through which a test tells the injector and the tracer what to fail; see board.h."""

import ctypes
import mmap
import os

ROLES = ["module", "prover or supervisor", "worker, command or courier", "bystander",
         "client's prover", "client's worker"]


class Board(ctypes.Structure):
    _fields_ = [
        *((name, ctypes.c_int32) for name in
          "role slot nth result error takes_effect kills fired crash_signal crash_role".split()),
        ("crash_file", ctypes.c_char * 256),
        ("driver", ctypes.c_int32),
        ("in_module", ctypes.c_int32),
        ("counts", ctypes.c_int32 * 1024 * len(ROLES)),
        ("names", ctypes.c_char * 64 * 256),
    ]

    @classmethod
    def create(cls):
        with open("/run/fault-board", "w+b") as file:
            os.fchmod(file.fileno(), 0o666)
            file.truncate(ctypes.sizeof(cls))
            return cls.from_buffer(mmap.mmap(file.fileno(), 0))

    def clear(self):
        """Forgets the fault and all that came of it."""
        ctypes.memset(ctypes.addressof(self), 0, Board.driver.offset)
        ctypes.memset(self.counts, 0, Board.counts.size)

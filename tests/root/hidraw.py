"""Makes a pseudo-terminal pass for a FIDO hidraw device, with nothing injected into its users.

The made-up /sys lets libudev find it. A seccomp listener answers the hidraw ioctls, and tells
libudev that /sys is sysfs.
"""

import ctypes
import fcntl
import itertools
import os
import shutil
import struct
from pathlib import Path

from . import linux

DESCRIPTOR = bytes.fromhex("06d0f10901a1010920150026ff007508954081020921150026ff00750895409102c0")
_BUS_USB, _VENDOR, _PRODUCT = 3, 0x1209, 0x0001

_IOCTL_ANSWERS = {
    0x80044801: struct.pack("I", len(DESCRIPTOR)),  # HIDIOCGRDESCSIZE
    0x90044802: struct.pack("I", len(DESCRIPTOR)) + DESCRIPTOR,  # HIDIOCGRDESC
    0x80084803: struct.pack("IHH", _BUS_USB, _VENDOR, _PRODUCT),  # HIDIOCGRAWINFO
}
_SYSFS_STATFS = struct.pack("qq104x", 0x62656572, 4096)

_NOTIF_RECV, _NOTIF_SEND, _NOTIF_CONTINUE = 0xC0502100, 0xC0182101, 1


def real_keys():
    """The nodes of the FIDO keys attached to this machine."""
    return [
        Path("/dev", path.parts[-3])
        for path in sorted(Path("/sys/class/hidraw").glob("*/device/report_descriptor"))
        if DESCRIPTOR[:3] in path.read_bytes() and Path("/dev", path.parts[-3]).exists()
    ]


def attach(terminal, product_name):
    """Shows `terminal` as the first free /dev/hidrawN, for root only, and returns that path."""
    number = next(n for n in itertools.count() if not os.path.exists(f"/dev/hidraw{n}"))
    name = f"hidraw{number}"
    os.chmod(terminal, 0o600)
    linux.bind(terminal, f"/dev/{name}")

    parent = f"devices/virtual/test/{_BUS_USB:04X}:{_VENDOR:04X}:{_PRODUCT:04X}.{number + 1:04X}"
    hid = Path("/sys", parent)
    raw = hid / "hidraw" / name
    raw.mkdir(parents=True)
    (hid / "uevent").write_text(
        f"HID_ID={_BUS_USB:04X}:{_VENDOR:08X}:{_PRODUCT:08X}\nHID_NAME={product_name}\n"
    )
    (hid / "report_descriptor").write_bytes(DESCRIPTOR)
    (hid / "subsystem").symlink_to("../../../../bus/hid")
    (raw / "uevent").write_text(f"MAJOR=247\nMINOR={number}\nDEVNAME={name}\n")
    (raw / "subsystem").symlink_to("../../../../../../class/hidraw")
    (raw / "device").symlink_to(f"../../../{hid.name}")
    Path("/sys/class/hidraw", name).symlink_to(f"../../{parent}/hidraw/{name}")
    return Path("/dev", name)


def detach(node):
    entry = Path("/sys/class/hidraw", node.name)
    hid = (entry / "device").resolve()
    entry.unlink()
    shutil.rmtree(hid)
    linux.unmount(node)
    node.unlink()


def _filter_program():
    load, jump_if_equal, finish = 0x20, 0x15, 0x06
    number, architecture, second_argument = 0, 4, 24
    allow, notify = 0x7FFF0000, 0x7FC00000
    count = len(_IOCTL_ANSWERS)
    # Each is (operation, steps to skip if true, steps to skip if false, operand).
    return [
        (load, 0, 0, architecture),
        (jump_if_equal, 0, count + 4, linux.ABI.audit_arch),
        (load, 0, 0, number),
        (jump_if_equal, count + 3, 0, linux.ABI.fstatfs),
        (jump_if_equal, 0, count + 1, linux.ABI.ioctl),
        (load, 0, 0, second_argument),
        *((jump_if_equal, count - i, 0, request) for i, request in enumerate(_IOCTL_ANSWERS)),
        (finish, 0, 0, allow),
        (finish, 0, 0, notify),
    ]


def intercept():
    """Filters this process and its descendants, and returns the listener for `answer`.

    no_new_privs stays off, since it would disable setuid.
    """
    set_mode_filter, spec_allow, new_listener = 1, 4, 8
    program = _filter_program()
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    header = struct.pack("HP", len(program), ctypes.addressof(code))
    flags = spec_allow | new_listener
    return linux.call("syscall", linux.ABI.seccomp, set_mode_filter, flags, header)


def _emulate(pid, number, fd, second, third):
    path = os.readlink(f"/proc/{pid}/fd/{fd & 0xFFFFFFFF}")
    if number == linux.ABI.ioctl and path.startswith("/dev/hidraw"):
        address, data = third, _IOCTL_ANSWERS[second & 0xFFFFFFFF]
    elif number == linux.ABI.fstatfs and f"{path}/".startswith("/sys/"):
        address, data = second, _SYSFS_STATFS
    else:
        return False
    with open(f"/proc/{pid}/mem", "r+b", buffering=0) as memory:
        os.pwrite(memory.fileno(), data, address)
    return True


def answer(listener):
    """Answers one intercepted call, whose maker may die at any moment."""
    notice = bytearray(80)
    try:
        fcntl.ioctl(listener, _NOTIF_RECV, notice)
    except OSError:
        return
    identifier, pid, *call = struct.unpack_from("QI4xi12xQQQ", notice)
    try:
        flags = 0 if _emulate(pid, *call) else _NOTIF_CONTINUE
    except OSError:
        flags = _NOTIF_CONTINUE
    try:
        fcntl.ioctl(listener, _NOTIF_SEND, struct.pack("QqiI", identifier, 0, 0, flags))
    except OSError:
        pass

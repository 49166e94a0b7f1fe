"""A virtual machine on Debian's kernel, whose files are a copy of the calling throw-away root."""

import lzma
import re
import shutil
from pathlib import Path

import bench
from root import packages

HERE = Path(__file__).resolve().parent
MODULES = ("virtio_pci", "9pnet_virtio", "9p", "overlay", "hid-generic", "uhid")
SHARED = ("usr", "etc", "var", "srv")
SECONDS = 240


def read_kernel():
    """The newest kernel's release, and its image, unpacked if it is xz, which boots slowly.

    Call this outside the root, which has no /boot.
    """
    layer = packages.layer("qemu")
    release = max((layer / "usr/lib/modules").iterdir()).name
    # After Debian 13 the package keeps it with the modules.
    packed, *_ = (*layer.glob(f"boot/vmlinuz-{release}"),
                  *layer.glob(f"usr/lib/modules/{release}/vmlinuz*"))
    image = packed.read_bytes()
    if (start := image.find(b"\xfd7zXZ\x00")) >= 0:
        image = lzma.LZMADecompressor().decompress(image[start:])
    return release, image


def _modules_in_order(release):
    files = {
        path.name.split(".")[0].replace("-", "_"): path
        for path in Path("/usr/lib/modules", release).rglob("*.ko*")
    }
    loaded = {}

    def load(name):
        path = files.get(name.replace("-", "_"))  # one with no file is built in
        if path and path not in loaded:
            content = (lzma.open if path.suffix == ".xz" else open)(path, "rb").read()
            for needed in re.search(rb"\0depends=([^\0]*)", content)[1].decode().split(","):
                load(needed)
            loaded[path] = content

    for name in MODULES:
        load(name)
    return loaded.values()


def _make_initramfs(release):
    top = Path("/tmp/initramfs")
    bench.write(top / "init", (HERE / "init").read_bytes(), mode=0o755)
    bench.write(top / "bin/busybox", Path(shutil.which("busybox")).read_bytes(), mode=0o755)
    for number, content in enumerate(_modules_in_order(release)):
        bench.write(top / f"modules/{number:02}.ko", content)
    names = "".join(f"{path.relative_to(top)}\n" for path in sorted(top.rglob("*")))
    bench.run(f"busybox cpio -o -H newc -F {top}.cpio", input=names, cwd=top)
    return f"{top}.cpio"


def start(kernel):
    """Boots, and returns the Process whose terminal is the console. /srv is on the guest's PATH."""
    release, image = kernel
    for program in (HERE / "console", bench.TOOLS / "softkey", bench.TOOLS / "pamdrive"):
        shutil.copy(program, "/srv")
    shutil.copytree(HERE / "units", "/srv/units")
    command = [
        "qemu-system-x86_64", "-accel", "tcg", "-m", "768", "-nodefaults", "-no-reboot",
        "-display", "none", "-serial", "stdio",
        "-kernel", bench.write("/tmp/vmlinux", image), "-initrd", _make_initramfs(release),
        "-append", "console=ttyS0 quiet panic=-1 mitigations=off cryptomgr.notests",
    ]
    for name in SHARED:
        command += ["-virtfs", f"local,path=/{name},mount_tag={name},security_model=none,"
                               "multidevs=remap,readonly=on"]
    return bench.spawn(command, timeout=SECONDS)

"""What may use what in the shipped source, and which files the module links."""

import graphlib
import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["FACEIN_BUILD"]).resolve()
SHIPPED = ("common", "pam_facein")
CLI_BASE = tuple(f"pam_facein/cli/{folder}/" for folder in ("ui", "stack", "machine"))
COMMON_ALONE = """
cmake_minimum_required(VERSION 3.25)
project(common C)
find_package(PkgConfig REQUIRED)
pkg_check_modules(SODIUM REQUIRED IMPORTED_TARGET libsodium)
pkg_check_modules(CRYPTO REQUIRED IMPORTED_TARGET libcrypto)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_definitions(_GNU_SOURCE)
add_library(facein_strict INTERFACE)
add_subdirectory(common)
"""


def objects():
    """Each shipped source file's object."""
    found = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        output = Path(entry["directory"], re.search(r" -o (\S+)", entry["command"])[1]).resolve()
        if output.relative_to(BUILD).parts[0] in SHIPPED:
            found[str(Path(entry["file"]).resolve().relative_to(CHECKOUT))] = output
    return found


def calls():
    """For each source file, the others whose functions or data it uses."""
    defined, wanted = {}, {}
    for source, output in objects().items():
        program = source.split("/")[1] if source.startswith("pam_facein/") else "common"
        wanted[source] = []
        for line in subprocess.check_output(["nm", "-gP", output], text=True).splitlines():
            name, kind = line.split()[:2]
            if kind == "U":
                wanted[source] += [(program, name), ("common", name)]
            else:
                defined[program, name] = source
    return {source: {defined[name] for name in names if name in defined}
            for source, names in wanted.items()}


def includes():
    """For each source file and header, the project's headers that it includes."""
    return {str(path.relative_to(CHECKOUT)): set(re.findall(r'#include "(.*)"', path.read_text()))
            for top in SHIPPED for path in (CHECKOUT / top).rglob("*.[ch]")}


class Layout(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.graphs = calls(), includes()

    def test_no_files_use_each_other(self):
        for graph in self.graphs:
            self.assertTrue(graph["pam_facein/module/entry.c"])
            graphlib.TopologicalSorter(graph).prepare()

    def test_the_base_of_the_command_uses_no_command_group(self):
        wrong = [(user, used) for graph in self.graphs for user in graph for used in graph[user]
                 if user.startswith(CLI_BASE) and not used.startswith((*CLI_BASE, "common/"))]
        self.assertEqual(wrong, [])

    def test_the_module_links_the_listed_files(self):
        link_map = (BUILD / "tests/layout/module.map").read_text()
        linked = {f"common/{folder}/{name}"
                  for folder, name in re.findall(r"libfacein_(\w+)\.a\((\w+\.c)\.o\)", link_map)}
        linked |= {f"pam_facein/module/{name}"
                   for name in re.findall(r"pam_facein\.dir/(\w+\.c)\.o", link_map)}
        lines = (CHECKOUT / "pam_facein/module/linked-files").read_text().splitlines()
        self.assertCountEqual([line for line in lines if line and line[0] != "#"], linked)

    def test_a_wrong_dependency_in_common_fails_the_build(self):
        with tempfile.TemporaryDirectory() as scratch:
            shutil.copytree(CHECKOUT / "common", f"{scratch}/common")
            Path(scratch, "CMakeLists.txt").write_text(COMMON_ALONE)
            added = Path(scratch, "common/base/added.c")
            added.touch()
            subprocess.check_output(["cmake", "-S", scratch, "-B", f"{scratch}/build"])

            def build(text):
                added.write_text(text)
                for stale in Path(scratch).rglob("added.c.o"):
                    stale.unlink()
                return subprocess.run(
                    ["cmake", "--build", f"{scratch}/build", "--target", "facein_base_alone"],
                    stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

            allowed = build('#include "common/base/text.h"\n')
            self.assertEqual(allowed.returncode, 0, allowed.stdout)
            for name, text in {
                "route.h": '#include "common/proof/route.h"\n',
                "fi_route_name": "void fi_route_name(void); void up(void) { fi_route_name(); }\n",
            }.items():
                refused = build(text)
                self.assertNotEqual(refused.returncode, 0)
                self.assertIn(name, refused.stdout)


unittest.main()

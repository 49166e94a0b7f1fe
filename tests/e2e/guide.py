"""The recipes of facein-guide(7), read from the page."""

import re

import bench

GUIDE = (bench.CHECKOUT / "man/facein-guide.7").read_text()


def recipe(task, number=0):
    """The lines of a display in the section or subsection of that name."""
    section = re.split(rf"\.S[hs] {task}\n", GUIDE)[1].split("\n.Sh ")[0]
    display = re.findall(r"\.Bd -literal[^\n]*\n(.*?)\n\.Ed", section, re.DOTALL)[number]
    return display.replace("\\e\n", "").splitlines()

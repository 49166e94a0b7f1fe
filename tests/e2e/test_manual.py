"""The manual agrees with the code, and man(1) finds every command's page."""

import gzip
import re
from pathlib import Path

import bench
import debian_package
from bench import local

PAGES = {page.name: page.read_text() for page in bench.CHECKOUT.glob("man/*.[1-8]")}
TREE = Path("/srv/unpacked")
FACEIN = TREE / "usr/bin/facein"


def source(path):
    """A C file, with adjacent string literals joined."""
    return re.sub(r'"\s+"', "", (bench.CHECKOUT / path).read_text())


def reasons():
    """The table's rows as (constant, word, sentence)."""
    text = source("common/base/reason.c")
    for name, value in re.findall(r'^#define (\w+) "(.*)"', text, re.MULTILINE):
        text = text.replace(f'{name} "', f'"{value}')
    rows = re.findall(r'\[(FI_\w+)\] =\s+\{"([a-z-]+)",\s+FI_OUTCOME_\w+,\s+"([^"]*)"', text)
    assert len(rows) == len(re.findall(r"\[FI_\w+\] =\s+\{\"", text)), "a row was not understood"
    return rows


def commands():
    """Unpacks the Debian package, and asks its facein."""
    bench.run(["dpkg-deb", "--extract", debian_package.file(), TREE])
    return local.commands(FACEIN)


def uses(page):
    """(command, rest of the line) for each call of facein that a page displays or quotes."""
    blocks = re.findall(r"^\.Bd -literal[^\n]*\n(.*?)^\.Ed", page, re.MULTILINE | re.DOTALL)
    lines = re.findall(r"^\.(?:Dl|Ql|Ic) (.*)", page, re.MULTILINE)
    text = "\n".join(blocks + lines).replace("\\e\n", "").replace("Fl -", "--")
    return re.findall(r"(?:^|[ /'])facein ((?:secret )?[a-z][a-z-]+)\b([^|#\n]*)", text,
                      re.MULTILINE)


class Manual(bench.Test):
    time_limit = 300

    def test_every_reason_has_its_message_and_a_remedy(self):
        entries = re.findall(r'^\.It Li (\S+) : Qq "(.*)"\n(?!\.It|\.El)', PAGES["facein-guide.7"],
                             re.MULTILINE)
        self.assertCountEqual([word for word, _ in entries], {row[1] for row in reasons()})
        for _, word, sentence in reasons():
            self.assertTrue(sentence.startswith(dict(entries)[word]), word)

    def test_the_protocol_has_the_codes_numbers_and_words(self):
        page = PAGES["facein-protocol.7"]
        numbers = dict(re.findall(r"(FI_\w+) = (\d+),", source("common/base/reason.h")))
        sent = [(numbers[name], word) for name, word, _ in reasons()
                if name in numbers and int(numbers[name]) < int(numbers["FI_KEY_LOCKED"])]
        self.assertCountEqual(re.findall(r"\b(\d+)=([a-z-]+)", page), sent)
        self.assertIn(re.search(r'FI_LOGIN_PROMPT "(.*) \["',
                                source("common/channel/prompts.h"))[1], page)

    def test_every_command_and_flag_that_is_shown_exists(self):
        helps = {name: bench.run(f"{FACEIN} {name} --help").stdout for name in commands()}
        for name, page in PAGES.items():
            for command, rest in uses(page):
                if command != "help":
                    self.assertIn(command, helps, name)
                    for flag in re.findall(r"--[a-z][a-z0-9-]*", rest.partition(" -- ")[0]):
                        self.assertRegex(helps[command], rf"{flag}(?![\w-])", name)

    def test_pages_cite_only_what_there_is(self):
        readme = (bench.CHECKOUT / "README.md").read_text()
        for name, page in PAGES.items():
            self.assertTrue(f"(man/{name})" in readme, name)
            for cited in re.findall(r"^\.Xr (\S*facein\S*) (\d)", page, re.MULTILINE):
                self.assertIn(".".join(cited), PAGES, name)
            if name != "facein-hacking.7":
                self.assertNotRegex(page, r"\w/\w+\.h\b", name)

    def test_the_map_of_the_source_is_true(self):
        page = PAGES["facein-hacking.7"]
        for path in re.findall(r"^\.Pa ((?:common|pam_facein|tests)/\S*)", page, re.MULTILINE):
            self.assertTrue((bench.CHECKOUT / path).exists(), path)
        layers = re.findall(r"^facein_layer\((\w+) (.*)\)", source("common/CMakeLists.txt"),
                            re.MULTILINE)
        stated = re.findall(r"^\.It (\w+) Ta .* Ta (.*)", page, re.MULTILINE)
        self.assertEqual(
            {name: set(re.findall(r"\b(?!lib)\w+", used)) for name, used in stated},
            {name: set(re.findall(r"facein_(\w+)", used)) for name, used in layers})

    def test_man_finds_each_commands_page_with_an_example(self):
        for command in commands():
            name = f"facein-{command}".replace(" ", "-")
            found = bench.run(["man", "-M", TREE / "usr/share/man", "-w", name])
            page = gzip.decompress(Path(found.stdout.strip()).read_bytes()).decode()
            self.assertRegex(page, rf"(?m)^\.Nm {name}\b")
            self.assertRegex(page.partition(".Sh EXAMPLES")[2], rf"facein[ -]{command}\b")


# lintian brings man(1).
debian_package.main(packages=["lintian"])

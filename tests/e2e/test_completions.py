"""Completion in the real shells, by pressing Tab, against whatever --help says today."""

import re

import bench
from bench import local

COMPLETER = "/usr/libexec/facein/facein-complete"
SHELLS = {
    "bash": ("bash --norc", ". /usr/share/bash-completion/bash_completion"),
    "zsh": ("zsh -f", "autoload compinit; compinit -D"),
    "fish": ("fish --init-command 'set -g fish_autosuggestion_enabled 0'", "true"),
}
COMPLETED = {
    "enrol\t": "enroll",
    "enroll --ty\t": "enroll --type",
    "enroll --type ed\t": "enroll --type eddsa",
    "enroll --label x ali\t": "enroll --label x alice",
    "secret resto\t--pa\t": "secret restore --paper",
    "help revo\t": "help revoke",
    "export --format ld\t": "export --format ldif",
    "doctor --j\t": "doctor --json",
    "enable login --only sudo-\t": "enable login --only sudo-i",
    "import /etc/hostn\t": "import /etc/hostname",
    "sync /usr/libe\t": "sync /usr/libexec/",
}


def choices(*words):
    lines = bench.run([COMPLETER, *words], user="alice").stdout.splitlines()
    return [line.split("\t")[0] for line in lines]


class Completions(bench.Test):
    def test_every_command_and_option_in_the_help_is_offered(self):
        commands = re.findall(r"^  (\S+)", bench.run("facein --help").stdout, re.MULTILINE)
        self.assertIn("setup", commands)
        self.assertEqual(choices(""), commands)
        for command in local.commands():
            usage = bench.run(f"facein {command} --help").stdout.partition("\n\n")[0]
            self.assertEqual(set(choices(*command.split(), "--")),
                             {*re.findall(r"--[a-z0-9-]+", usage), "--help"}, usage)
        bench.write("/home/alice/.local/share/facein/secrets/aws/dev.age", "")
        self.assertEqual([choices("secret", "get", ""), choices("run", "--secret", "")],
                         [["aws/dev"]] * 2)
        self.assertEqual(choices("nonsense", ""), [])
        self.assertEqual(choices("enroll", "--label", ""), [])

    @bench.each(**{name: {"start": start, "prepare": prepare}
                   for name, (start, prepare) in SHELLS.items()})
    def test_tab(self, start, prepare):
        # Enter then runs this stand-in, which shows what the line had become.
        bench.write("/opt/facein", '#!/bin/sh\necho "ran<$*>"\n', mode=0o755)
        shell = bench.spawn(start, user="alice", env={"PATH": "/opt:/usr/bin", "TERM": "xterm"})
        shell.send_line(f"{prepare}; facein ready").expect("ran<ready>")
        for typed, completed in COMPLETED.items():
            shell.send_line(f"facein {typed}")
            self.assertEqual(shell.expect("ran<(.*)>")[1].rstrip("/"), completed.rstrip("/"))


bench.main(packages=["shells"])

"""Many local accounts, made faster than useradd would."""

import os
from pathlib import Path

FIRST_ID = 20_000


def add(count):
    """Adds accounts that have a password, a shell and a group each, and returns their names."""
    names = [f"user{number}" for number in range(count)]
    shapes = {"passwd": "{0}:x:{1}:{1}::/home/{0}:/bin/bash\n", "group": "{0}:x:{1}:\n",
              "shadow": "{0}:$y$j9T$salt$hash:19000:0:99999:7:::\n"}
    for database, shape in shapes.items():
        with open(f"/etc/{database}", "a") as file:
            file.writelines(shape.format(name, FIRST_ID + at) for at, name in enumerate(names))
    return names


def add_homes(names):
    """Gives what add() returned a home each, as of a person who has imported git's store."""
    files = {path.name: path.read_text() for path in Path("/etc/skel").iterdir() if path.is_file()}
    files[".gitconfig"] = '[credential "https://example.com"]\n\thelper =\n\thelper = facein\n'
    for at, name in enumerate(names):
        home = Path("/home", name)
        (home / ".ssh").mkdir(parents=True)
        (home / "src").mkdir()
        for file, text in files.items():
            (home / file).write_text(text)
        os.chown(home, FIRST_ID + at, FIRST_ID + at)

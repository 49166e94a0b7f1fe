"""Many local accounts, made faster than useradd would."""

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

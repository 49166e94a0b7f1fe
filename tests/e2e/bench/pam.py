"""PAM stacks, and authentication through real libpam by way of pamdrive."""

import re
from collections import namedtuple
from pathlib import Path

from .process import Process

Message = namedtuple("Message", "style text")


class Reply:
    """An answer that is not text."""

    def __init__(self, option):
        self.option = option


NULL = Reply("--answer-null")  # a reply whose text is NULL
NO_REPLIES = Reply("--answer-nothing")  # success, but no array of replies
FAIL = Reply("--answer-failure")  # PAM_CONV_ERR
NO_MEMORY = Reply("--answer-no-memory")  # PAM_BUF_ERR


def pam_stack(service, *lines):
    """Replaces a service's stack with `lines`, permitting every type that they leave out."""
    text = "".join(f"{line}\n" for line in lines)
    for kind in ("account", "session"):
        if not re.search(rf"^\s*(-?{kind}\s|@include common-{kind})", text, re.MULTILINE):
            text += f"{kind} required pam_permit.so\n"
    Path("/etc/pam.d", service).write_text(text)


def _unescape(text):
    raw = re.sub(rb"\\x(..)", lambda match: bytes([int(match[1], 16)]), text.encode())
    return raw.decode(errors="backslashreplace")


class Authentication(Process):
    """A run of pamdrive. A prompt beyond `answers` waits for send_line(), or fails at wait().

    .messages  each Message(style, text); styles are echo_off, echo_on, info and error
    .prompts   the text of the messages that asked for an answer
    .text      the text of all messages, a line each
    .codes     the result of each repeat, such as "PAM_SUCCESS"; .code is the last
    .states    with state=True, the process's ids, descriptors and so on, before and after each
    """

    def _lines(self):
        return [line.partition(": ")[::2] for line in self.stdout.split("\n")[:-1]]

    @property
    def messages(self):
        styles = ("echo_off", "echo_on", "info", "error")
        return [Message(kind, _unescape(text)) for kind, text in self._lines() if kind in styles]

    @property
    def prompts(self):
        return [message.text for message in self.messages if message.style.startswith("echo")]

    @property
    def text(self):
        return "\n".join(message.text for message in self.messages)

    @property
    def codes(self):
        return [text for kind, text in self._lines() if kind == "result"]

    @property
    def code(self):
        return self.codes[-1]

    @property
    def states(self):
        return [text for kind, text in self._lines() if kind == "state"]

    @property
    def setcred_code(self):
        return [text for kind, text in self._lines() if kind == "setcred"][-1]


def start_authentication(service, user="alice", *, answers=(), caller="root", setuid=False,
                         silent=False, setcred=False, repeat=1, rhost=None, ruser=None,
                         pam_tty=None, state=False, **options):
    """Starts pam_authenticate for `user` in a process of `caller`, and returns at once.

    With `setuid` the effective user stays root, as in sudo. `answers` are strings or NULL,
    NO_REPLIES and FAIL. Other options are those of Process.
    """
    command = ["pamdrive", f"--repeat={repeat}"]
    for answer in answers:
        command.append(answer.option if isinstance(answer, Reply) else f"--answer={answer}")
    real_user = caller if setuid else None
    values = {"rhost": rhost, "ruser": ruser, "tty": pam_tty, "real-user": real_user}
    command += [f"--{name}={value}" for name, value in values.items() if value is not None]
    command += ["--silent"] * silent + ["--setcred"] * setcred + ["--state"] * state
    command += ["--", service, user]
    return Authentication(command, user="root" if setuid else caller, split=True, **options)


def authenticate(service, user="alice", **options):
    """As start_authentication, but waits for the result. A crash fails the test."""
    attempt = start_authentication(service, user, **options).wait()
    if attempt.status not in (0, 1) or not attempt.codes:
        raise AssertionError(f"pamdrive broke down:\n{attempt}")
    return attempt

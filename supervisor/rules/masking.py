"""Credentials that rig was never told of, known by where they stand in a command or in its output."""

import re
from collections.abc import Collection

from supervisor.rules import contents

# The password in `https://user:password@host`.
LOGIN = re.compile(r"(://[^\s/:@]{0,200}:)[^\s/]{1,200}(?=@)")
# The token in `Authorization: Bearer abc12345`.
HEADER = re.compile(r"""(?i)(\bauthorization["']?: ?["']?(?:bearer|basic|token) )[\w.~+/=-]{8,}""")
# A JSON Web Token.
WEB_TOKEN = re.compile(r"\beyJ[\w-]{8,2000}\.eyJ[\w-]{8,}\.[\w-]{8,}")
# What comes before the value in `--name value`, `NAME=value` and `"name": "value"`.
NAME = re.compile(r"""(?<![\w-])(?:(--[\w-]{1,60}) (?!-)|([\w-]{1,60})["']? ?[=:] ?)["']?""")
VALUE = re.compile(r"""[^\s"'`&,;\\]{8,2000}""")
RUN = re.compile(r"[A-Za-z0-9+]{20,}")


def by_position(text: str) -> str:
    """Replace with `*` each value that stands where a credential would."""
    text = WEB_TOKEN.sub("*", HEADER.sub(r"\1*", LOGIN.sub(r"\1*", text)))
    pieces = []
    done = 0
    for name in NAME.finditer(text):
        if name.start() >= done and names_credential(name[1] or name[2]):
            value = VALUE.match(text, name.end())
            if value and _is_literal(value[0]):
                pieces += [text[done : value.start()], "*"]
                done = value.end()
    return "".join([*pieces, text[done:]])


def names_credential(name: str) -> bool:
    """Say whether a name, such as `apiKey` or `--token`, is that of a credential."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", name.lstrip("-"))
    return (
        bool(re.search(contents.CREDENTIAL, name)) and not re.search(contents.NOT_A_CREDENTIAL, name) and name != "PWD"
    )


def _is_literal(value: str) -> bool:
    """Say whether a value is a secret and not source code: it has letters and digits, and is no expression."""
    is_mixed = re.search(r"\d", value) and re.search(r"[A-Za-z]", value)
    return bool(is_mixed) and not re.search(r"^[$:]|^[\w.]*[(\[{]", value)


def without_runs(text: str, runs: Collection[str]) -> str:
    """Hide these long stretches of letters and digits, however many there are."""
    return RUN.sub(lambda match: "*" if match[0] in runs else match[0], text)

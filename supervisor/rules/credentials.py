"""Which parts of a team's settings are credentials, going by their names, their places and their looks."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from supervisor.model.settings import RigSettings, SeatSpec
from supervisor.rules import contents, masking

SHORTEST = 6
MORE_NAMES = r"(?i)(^|[_-])(auth|authorization|bearer|cookie|passphrase|webhook|sig|signature|session)$"
COUNTS = r"(?i)tokens|_(limit|url|uri|endpoint|timeout|ttl)$"  # As in max_tokens and token_url.
# A variable, a template, a file, an option, a variable's name, or what every tutorial has for a password.
NO_SECRET = r"[$~-].*|.*\{[{%].*|\.*/[\w.-]+/.*|[A-Z]+(_[A-Z]+)+|postgres|password|secret|(?i:false|enabled|disabled)"
# For example: `token=abc` or `"token": "abc"`.
ASSIGNED = re.compile(r"""(?<![\w-])([\w-]{1,60})["']? ?[=:] ?(?=(?:"([^"]+)"|'([^']+)'|([^\s"'&,;]+)))""")
# For example: `--token abc`.
OPTION = re.compile(r"""(?<!\S)(--?[\w-]{1,60}) +(?=(?:"([^"]+)"|'([^']+)'|([^\s"';]+)))""")
# The password in `https://user:password@host`.
LOGIN = re.compile(r"""://[^\s/:@]*:([^\s/"']+)@""")
# The password in `-u user:password`.
USER = re.compile(r"""(?<!\S)(?:-u|--user)[ =]["']?[^\s:]+:([^\s"']+)""")
# The token in `Bearer abc12345`.
SCHEME = re.compile(r"(?i)\b(?:bearer|basic|authorization: ?token) +([\w.~+/=-]{8,})")
WORD = re.compile(r"[\w+-]{12,}")
UUID = re.compile(r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def of_rules(rules: RigSettings) -> set[str]:
    """Return the credentials in a rig's settings."""
    commands = [rules.check, rules.hidden_check, rules.setup, rules.teardown, rules.witness.url, rules.decider.url]
    for source in rules.sources:
        commands += [source.command, source.report]
    secrets = {*_in_settings(rules.vars), *_in_words(rules.decider.command)}
    return _without_placeholders(secrets.union(*(_in_text(command) for command in commands if command)))


def of_seat(spec: SeatSpec) -> set[str]:
    """Return the credentials in a seat's settings."""
    secrets: set[str] = set()
    for words in (spec.args, spec.command, spec.resume, spec.wrap):
        secrets.update(_in_words(words))
    for server in spec.mcp.values():
        secrets.update(_in_words([*server.command, server.url or ""]), _in_settings(server.env))
        # These variables tell a server who is calling, so all but words, numbers, files and addresses count.
        secrets.update(
            value for value in server.env.values() if not re.fullmatch(r"[A-Za-z]{,12}|[\d.:]+|.*://.*", value)
        )
    for greeting in spec.startup:
        secrets.update(_by_position(greeting.text))
    return _without_placeholders(secrets)


def _without_placeholders(values: set[str]) -> set[str]:
    return {value for value in values if len(value) >= SHORTEST and not re.fullmatch(NO_SECRET, value)}


def _names_credential(name: str) -> bool:
    plain = name.lstrip("-").replace("-", "_")
    return (masking.names_credential(name) or bool(re.search(MORE_NAMES, plain))) and not re.search(COUNTS, plain)


def _in_settings(settings: Mapping[str, str]) -> Iterator[str]:
    for name, value in settings.items():
        if _names_credential(name):
            yield value
        yield from _in_text(value)


def _in_words(words: Sequence[str]) -> Iterator[str]:
    for option, value in pairwise(words):
        if option.startswith("-") and "=" not in option and _names_credential(option):
            yield value
    yield from _in_text(" ".join(words))


def _in_text(text: str) -> Iterator[str]:
    yield from _by_position(text)
    for part in text.split():
        if not re.match(r"""(--?[\w-]+=)?["']?[~.]*/""", part):  # A folder's name is often random.
            yield from filter(_looks_random, WORD.findall(part))


def _by_position(text: str) -> Iterator[str]:
    for name, *spellings in (*ASSIGNED.findall(text), *OPTION.findall(text)):
        value = "".join(spellings)
        if _names_credential(name) and value.lower() != "bearer":
            yield value
    for pattern in (LOGIN, USER, SCHEME, masking.WEB_TOKEN, contents.PRIVATE_KEY):
        yield from pattern.findall(text)


def _looks_random(word: str) -> bool:
    """Say whether a word looks like a key.

    A version or a model's name keeps its digits apart from its letters, or has them only at the end.
    """
    pieces = re.split(r"[_+-]", word)
    is_mixed = any(len(piece) >= 6 and len(re.findall(r"\d+|\D+", piece)) > 2 for piece in pieces)
    is_long = any(len(piece) >= 16 and not (piece.isalpha() and piece.islower()) for piece in pieces)
    return is_mixed or is_long or bool(UUID.search(word))

"""Well-known formats of keys, found with Kingfisher's rules. Nothing is sent anywhere to be verified."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

# Rules for what is public, or is made up afresh in most tests and manuals.
NOT_KEYS = r"jwt|curl-auth|kubernetes|nuget|connection-string|-(id|url|host|domain)\b|public|pub-key|posthog-project"
BY_KEYWORD = "=|>|"  # In the pattern of each rule that goes by the name that a value is assigned to.
# Kingfisher reports these only beside their other half, or with a right checksum. Their prefixes are proof enough.
BY_SHAPE = ("aws-access-token", "github-pat", "github-oauth", "github-app-token", "npm-access-token")
PREFIXES = (b"AKIA", b"ASIA", b"ghp_", b"gho_", b"ghs_", b"ghu_", b"npm_")

_LETTERS = bytes(ord("w" if re.match(rb"[\w-]", bytes([byte])) else " ") for byte in range(256))
_LONG_WORD = re.compile(b"w" * 20 + b"w*")  # Spelt out, a pattern is searched for many times faster.
_RANDOM = re.compile(rb"[A-Za-z]\d|\d[A-Za-z]|[A-Z]{16}")


def keys_in(data: bytes, cache_folder: Path | None) -> Iterator[tuple[str, str]]:
    """Yield each key in some data, after the name of its format."""
    # Loading the rules takes half a second, and a few seconds the first time. Most text is told apart without them.
    if any(_RANDOM.search(data, *word.span()) for word in _LONG_WORD.finditer(data.translate(_LETTERS))):
        yield from _load(cache_folder).keys_in(data)


class _Rules:
    def __init__(self, cache_folder: Path | None) -> None:
        from kingfisher_sdk import Rules, Scanner

        rules = Rules(confidence="high", cache=bool(cache_folder), cache_dir=cache_folder)
        self._scanner = Scanner(rules, base64=False)
        self._pattern = cache(lambda rule: str(rules.detail(rule)["pattern"]))
        by_name = {_name(rule["id"]): rule["id"] for rule in rules.metadata()}
        self._shapes = {name: re.compile(self._pattern(by_name[name]).encode()) for name in BY_SHAPE if name in by_name}

    def keys_in(self, data: bytes) -> Iterator[tuple[str, str]]:
        for finding in self._scanner.scan(data):
            name = _name(finding.rule_id)
            if finding.visible and not re.search(NOT_KEYS, name) and BY_KEYWORD not in self._pattern(finding.rule_id):
                yield name, finding.secret
        if not any(prefix in data for prefix in PREFIXES):  # Which is far quicker than the patterns.
            return
        for name, shape in self._shapes.items():
            for match in shape.finditer(data):
                key = match[match.lastindex or 0].decode()
                if len(set(key[4:])) > 3 and "EXAMPLE" not in key.upper():
                    yield name, key


def _name(rule: str) -> str:
    """Return a rule's name without its collection and its version, as in `collection.name.2`."""
    return re.sub(r"^\w+\.|\.\d+$", "", rule)


@cache
def _load(cache_folder: Path | None) -> _Rules:
    return _Rules(cache_folder)

"""Rules about what a committed file holds: conflict markers, links, LFS pointers and secret-looking settings."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator, Mapping

# Names such as `GITHUB_TOKEN`, `API_KEY` and `DB_PASS`.
CREDENTIAL = r"(?i)TOKEN|SECRET|PASSW|CREDENTIAL|(^|_)(API)?KEYS?($|_)|(^|_)(PAT|DSN|PASS|PWD|SALT)$"
# Names such as `PUBLIC_KEY`, `KEY_ID` and `TOKEN_FILE`.
NOT_A_CREDENTIAL = r"(?i)PUBLI(C|SHABLE)|_(ID|SHA|COMMIT|NAME|HEADER|TYPE|PREFIX|ALGORITHM|PATH|FILE|DIR|HOST|MODEL)$"
# Values such as `changeme`, `your-key`, `<token>`, `${KEY}` and `./keys/dev.pem`.
PLACEHOLDER = (
    r"(?i)change[-_ ]?(me|this)|replace[-_ ]?me|^your[-_ ]|placeholder|xxxx|^<.*>$|\$\{|^[~.]*/[\w.-]+/.*\.\w+$"
)
# For example: `export NAME="value"`. The value may be in either kind of quotes, or in none.
SETTING = r"""(?m)^[ \t]*(?:export +)?([\w.-]+)[ \t]*=[ \t]*(?:"([^"]{0,9000})"|'([^']{0,9000})'|(\S+))"""
SHORTEST_SECRET = 8
LONGEST_WORD = 12  # Up to here, letters alone are a word, such as `postgres` or `development`.
MAX_HOPS = 40  # As in Linux, where a longer chain of links cannot be opened.
MAX_POINTER = 1024

# This also matches a key that is cut short, which the secret scanner would miss.
PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:(?:\s|\\n)*[A-Za-z0-9+/=]{16,})+")
# For example: `<<<<<<< HEAD`.
_MARKER = re.compile(rb"\n((?:<{7,}|>{7,}) [^\s<>][^\r\n]*)")
_POINTER = re.compile(
    rb"version https://git-lfs\.github\.com/spec/v1\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\nsize [1-9]"
)


def is_text(data: bytes) -> bool:
    """Say whether a file is text, by git's own rule."""
    return b"\0" not in data[:8000]


def searchable(data: bytes) -> bytes:
    """Give text in UTF-16 or UTF-32 as UTF-8. With no mark to say which, dropping the zeros does that for ASCII."""
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return data.decode("utf-32", errors="replace").encode()
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace").encode()
    return data.replace(b"\0", b"") if re.search(rb"(?:[!-~]\0{1,3}){8}", data[:8000]) else data


def count_lines(text: bytes) -> Counter[bytes]:
    """Count a text's lines, ignoring their order and indentation."""
    return Counter(line.strip() for line in text.split(b"\n") if line.strip())


def conflict_markers(data: bytes) -> set[bytes]:
    """List the lines that open or close a conflict.

    A row of equals signs by itself underlines a heading.
    """
    lines = set(_MARKER.findall(b"\n" + data)) if is_text(data) else set()
    runs = {line: line.partition(b" ")[0] for line in lines}
    # An attribute can make git's longer. Those are told from a banner by coming in pairs.
    paired = {len(run) for run in runs.values() if run.startswith(b"<") and b">" * len(run) in runs.values()}
    return {line for line, run in runs.items() if len(run) == 7 or len(run) in paired}


def lfs_object(data: bytes) -> str | None:
    """Return the object that a file names, if it is an LFS pointer."""
    pointer = _POINTER.match(data) if len(data) < MAX_POINTER else None
    return pointer[1].decode() if pointer else None


def leaves_repository(path: str, links: Mapping[str, str]) -> bool:
    """Say whether following a link, through any of the others, leads out of the checkout or into git's own folder."""
    here: list[str] = []
    ahead = path.split("/")
    hops = 0
    while ahead and hops <= MAX_HOPS:
        name = ahead.pop(0)
        if name.lower() == ".git" or (name == ".." and not here):
            return True
        if name == "..":
            here.pop()
        elif target := links.get("/".join([*here, name])):
            if re.match(r"/|[A-Za-z]:[/\\]", target):
                return True
            ahead = [*target.split("/"), *ahead]
            hops += 1
        elif name not in ("", "."):
            here.append(name)
    return False


def random_runs(text: str) -> list[str]:
    """Return the stretches of text that are too long and too mixed to be words."""
    runs = re.findall(r"[A-Za-z0-9+]{20,}", text.replace("\\n", "\n"))
    return [run for run in runs if re.search(r"\d", run) and re.search(r"[A-Za-z]", run) and len(set(run)) > 5]


def telling_parts(secret: str) -> list[str]:
    """Return the parts of a secret to search for.

    What to look for. A value of several lines is indented, quoted or escaped anew wherever it is put.
    """
    secret = secret.strip()
    if "\n" in secret or "\\n" in secret:
        return random_runs(secret)[-3:] or [secret]  # The first lines of a private key are much like any other's.
    return [secret] if secret else []


def secret_settings(text: str) -> Iterator[tuple[str, str]]:
    """Yield the names and values of those settings of a .env file that look secret."""
    for name, *spellings in re.findall(SETTING, text):
        for secret in secrets_in_setting(name, "".join(spellings)):
            yield name, secret


def secrets_in_setting(name: str, value: str) -> list[str]:
    """Return the secrets in one setting, going by its name and the look of its value."""
    # The password in `postgres://user:password@host`.
    login = re.match(r"[\w+]+://[^/:@]*:([^/]+)@", value)
    if login:
        return [login[1]] if _could_be_password(login[1]) else []
    if re.search(NOT_A_CREDENTIAL, name):
        return []
    if re.search(CREDENTIAL, name) and not re.match(r"[\w+]+://", value):
        return [value] if _could_be_password(value) else []
    return random_runs(value)


def _could_be_password(value: str) -> bool:
    if len(value) < SHORTEST_SECRET or re.search(PLACEHOLDER, value):
        return False
    is_plain = value.isdigit() or (value.isalpha() and (value.islower() or value.isupper() or value.istitle()))
    return not (is_plain and len(value) <= LONGEST_WORD)

"""Reading a scope as people and models write one: `a.py (new), b.py and tests/.`

Either every word is accounted for, or the reading says which one is not. A path is never guessed at or left out.
"""

import re
from typing import NamedTuple

BULLET = r"^\s*(?:[-*+•]|\d+[.)])\s+(?:\[[ xX]\]\s*)?"
SEPARATORS = {",", ";", "and", "&", "+", "plus"}
EXCLUDING = {"except", "excluding", "not"}
EVERYTHING = {"everything", "anything", "anywhere"}
FILLERS = {"only", "just", "also", "but", "for", "the", "new", "in", "under", "file", "files", "folder", "directory"}
NOT_PATHS = r"(?i)n/a|and/or|e\.g|i\.e|v?[\d.]+"
# A note that withdraws a path, such as `(read-only)` or `(do not touch)`.
TAKES_BACK = (
    r"(?i)read.?only|(do not|don't|never|not to) (be )?(touch|change|edit|modif)|unchanged|untouched"
    r"|(for|as( a)?) reference|reference only|^reference$"
)
NO_MORE = r"(?i)\b(and )?(nothing else|nothing more|no other files)\b\.?\s*$"
# For example: `Files to change` or `In scope`.
INCLUDING_LABEL = (
    r"(new|edit|modify|change|create|add|update|delete|remove|tests?|docs|source|code|files?|paths?|in scope|only)"
    r"( files?)?( to (edit|modify|change|create))?"
)
# For example: `Out of scope` or `Do not touch`.
EXCLUDING_LABEL = (
    r"(but )?(except|exclude[ds]?|excluding|not|not in scope|out of scope|read.?only"
    r"|(do not|don't|never) (touch|change|edit|modify))"
)
# Files that have no short lower-case ending to be known by.
KNOWN_FILES = (
    r"(Make|Docker|Container|Gem|Rake|Proc|Just|just|Jenkins|Vagrant|Pip|Brew|Caddy)file|LICENSE|CODEOWNERS"
    r"|[\w.-]+\.(R|Rmd|MD|TXT|gradle|properties|csproj|svelte|graphql|prisma|groovy|tfvars|jinja2|mp[34]|ps1)"
)
# A quoted path, a note in brackets, what begins a note that runs to the end of the line, or a word.
TOKEN = r"""(?x)`(?P<code>[^`]+)`
    | "(?P<quoted>[^"]+)"
    | \((?P<note>[^()]*(?:\([^()]*\)[^()]*)*)\)(?=[\s,;:]|\.(?:\s|$)|$)
    | (?:[:.\#]|--?|[—–]|->|→)(?:\s+|$)(?P<rest>.*)
    | (?P<word>[,;]|(?:\{[^{}\s]*\}|[^\s,;`"—–])+?(?=[\s,;`"—–]|[.:](?:\s|$)|$))
    | [—–](?P<aside>.*)
    | (?P<stray>\S)"""


class ParsedScope(NamedTuple):
    """The patterns that were read from a scope, or why none could be."""

    patterns: tuple[str, ...] = ()
    problem: str = ""  # Why it cannot be read, though it names paths.


class UnclearError(Exception):
    """A scope can be read in more than one way. The message says why."""


def read(text: str) -> ParsedScope:
    """Read a Scope section. One that names no path is only words for the agent."""
    lines = [_without_markup(line) for line in text.split("\n") if not line.lstrip().startswith("```")]
    words = (word.rstrip(".:") for word in re.split(r"[\s,;`\"()]+", " ".join(lines)))
    if not any(map(_names_a_path, lines)) and not any(re.fullmatch(KNOWN_FILES, word) for word in words):
        return ParsedScope()
    try:
        patterns = _read_lines(lines)
    except UnclearError as unclear:
        return ParsedScope(problem=str(unclear))
    if not patterns:
        return ParsedScope(problem="its paths are all in notes")
    if all(pattern.startswith("!") for pattern in patterns):
        patterns.insert(0, "**")
    return ParsedScope(tuple(patterns))


def read_option(value: str) -> ParsedScope:
    """Read one `--scope`, which is a single pattern unless it is plainly a list. A path may hold spaces."""
    value = value.strip()
    if not _is_more_than_a_path(value):
        words = value.split()
        if words[1:] and all("/" in word for word in words) and not any(word[0].isupper() for word in words[1:]):
            return ParsedScope(problem="it may be one path or several (put one that has a space between backticks)")
        return ParsedScope((value,))
    reading = read(value)
    return reading if reading.patterns or reading.problem else ParsedScope(problem="it names no path")


def _is_more_than_a_path(value: str) -> bool:
    has_punctuation = re.search(r"""[,;`{\n]|^['"“‘]|\s\([^()]*\)\.?$|[\w/*]\.$|\.\w+:""", value)
    has_joining_word = re.search(r"\s(and|except)\s|^(?i:only|just|everything)\s", value)
    goes_on_after_a_path = re.search(r"(/|\*|\.[a-z]\w*):?\s", value)
    return bool(has_punctuation or has_joining_word or goes_on_after_a_path)


def _without_markup(line: str) -> str:
    """Remove a line's bullet, links and bold type, and make its quotation marks plain."""
    line = re.sub(BULLET, "", line[:5000])
    line = re.sub(r"\[([^\[\]]+)\]\([^()\s]*\)", r"\1", line)
    line = re.sub(r"(?<!\S)\*\*([^*/\s][^*]*?)(?<!/)\*\*(?=[\s,;:.]|$)", r"\1", line)
    line = re.sub(r"(?<!\S)['‘“]([^'’”]+)['’”](?!\w)", r'"\1"', line)
    return re.sub(NO_MORE, "", line).strip()


def _read_lines(lines: list[str]) -> list[str]:
    """Return the patterns in a section's lines.

    A heading such as `Except:` governs the lines under it, and so does a line that breaks off in an exception.
    """
    patterns: list[str] = []
    sign = ""
    for line in filter(None, lines):
        label = re.match(rf"(?i)(?:(?P<out>{EXCLUDING_LABEL})|{INCLUDING_LABEL}):(?:\s+|$)", line)
        if label:
            own_sign = "!" if label["out"] else ""
            rest = line[label.end() :]
            if rest:
                patterns += _read_line(rest, own_sign)
            else:
                sign = own_sign
            continue
        breaks_off = re.search(r"(?i)\b(except( for)?|excluding|not):?$", line)
        if line.endswith(":") and not breaks_off and not _names_a_path(line):
            raise UnclearError(f"the heading `{line[:80]}` may or may not put what follows in it")
        on_line = _read_line(line, sign)
        patterns += on_line
        if breaks_off or (on_line and on_line[-1].startswith("!") and re.search(r"(,|\band)$", line)):
            sign = "!"
    return patterns


def _read_line(line: str, sign: str = "") -> list[str]:
    patterns: list[str] = []
    item: list[str] = []  # The words since the last separator.
    for token in re.finditer(TOKEN, line):
        kind = token.lastgroup
        text = token[token.lastgroup or 0]
        if kind in ("code", "quoted"):
            patterns += _read_item(item, sign, alone=False) + _patterns(text, sign)
            item = []
        elif kind in ("note", "rest", "aside"):
            patterns += _read_item(item, sign) + _read_note(text)
            item = []
        elif kind == "stray":
            raise UnclearError(f"it has a stray {text}")
        elif text.lower() in SEPARATORS | EXCLUDING:
            patterns += _read_item(item, sign)
            item = []
            if text.lower() in EXCLUDING:
                sign = "!"
        else:
            item.append(text)
    return patterns + _read_item(item, sign)


def _read_item(words: list[str], sign: str, *, alone: bool = True) -> list[str]:
    """Return the patterns in the words between two separators.

    A bare name such as Makefile is a path only where it stands by itself.
    """
    meaningful = [word for word in words if word.lower() not in FILLERS]
    if [word.lower() for word in meaningful] in ([word] for word in EVERYTHING):
        return ["**"] if alone and words == meaningful else []
    if alone and len(words) == len(meaningful) == 1:
        return _patterns(words[0], sign)
    return _read_paths(words, meaningful, sign)


def _read_paths(words: list[str], meaningful: list[str], sign: str) -> list[str]:
    """Return the patterns in an item's meaningful words, each of which must look like a path."""
    paths = [word for word in meaningful if word.lower() not in EVERYTHING]
    if not all(_is_pathlike(word) or re.fullmatch(KNOWN_FILES, word) for word in paths):
        raise UnclearError(f"`{' '.join(words)[:80]}` is not a path")
    return [pattern for word in paths for pattern in _patterns(word, sign)]


def _read_note(note: str) -> list[str]:
    """Return the exclusions in a note, and refuse one that may change the scope in another way."""
    if _names_a_path(note) and re.match(r"(?i)(but )?(except|excluding|not)\b", note):
        return _read_line(note)
    if _names_a_path(note):
        raise UnclearError(f"the note `{note[:80]}` names a path, which may or may not be part of it")
    if re.match(r"(?i)(and|plus|also|along with|together with)\s(?!no)", note):
        raise UnclearError(f"the note `{note[:80]}` adds to it, but names no path")
    if re.search(TAKES_BACK, note) and not re.search(r"(?i)\b(else|other)\b", note):
        raise UnclearError(f"the note `{note[:80]}` may mean that a path is not to change")
    return []


def _patterns(word: str, sign: str) -> list[str]:
    """Turn one path into patterns, expanding `{a,b}`. `sign` is `!` for an exclusion."""
    if word.startswith("!"):
        word = word[1:]
        sign = "!"
    path = re.sub(r"(?<=\w)(::?[\w.:()-]+|#L\d[\dL-]*)$", "", word)  # A line or a test within the file.
    choice = re.search(r"\{([^{}]*,[^{}]*)\}", path)
    if choice:
        before = path[: choice.start()]
        after = path[choice.end() :]
        if "{" in before + after:
            raise UnclearError(f"`{word[:80]}` has more than one pair of braces")
        return [pattern for part in choice[1].split(",") for pattern in _patterns(before + part + after, sign)]
    is_plain = re.fullmatch(r"[\w ./*?@+()\[\]$=%-]+", path) and path.lower() not in ("etc", "none", "nothing")
    if not is_plain or {"..", "..."} & set(path.split("/")):
        raise UnclearError(f"`{word[:80]}` is not a path from the repository's root")
    # Brackets in a typed path are part of a folder's name far more often than they are a pattern.
    return [sign + re.sub(r"[\[\]]", r"\\\g<0>", path)]


def _names_a_path(text: str) -> bool:
    words = (word.rstrip(".:") for word in re.findall(r"[^\s,;`\"()]+", text))
    return any(_is_pathlike(word) and re.search(r"[/\\*]|^\.\w|\.[a-z]{1,5}(:\S*)?$", word) for word in words)


def _is_pathlike(word: str) -> bool:
    return re.search(r"[/\\]|\*|\.\w", word) is not None and word != "/" and not re.fullmatch(NOT_PATHS, word)

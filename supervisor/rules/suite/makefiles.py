"""Telling the part of a Makefile that runs the tests from the part that builds, as far as its text shows."""

import difflib
import posixpath
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

NAME = re.compile(r"(?:.*/)?(?:GNUm|[Mm])akefile")
# The targets in `test lint: build`.
RULE = re.compile(r"([^\s#:=][^#:=]*?)\s*::?(?![:=])")
# The name in `export CFLAGS += -O2`.
VARIABLE = re.compile(r"(?:export |override )*([\w.-]+)\s*[:?+!]*=")
WORD = re.compile(r"[\w./%-]+")


class Block(NamedTuple):
    """A rule with its recipe, a variable, or any other line."""

    names: list[str]  # What it defines.
    text: str
    is_rule: bool


def is_makefile(path: str) -> bool:
    return bool(NAME.fullmatch(path))


def part_run_by(text: str, commands: Sequence[str]) -> str:
    """Leave out the rules and variables that these commands never come to."""
    if not commands:
        return ""
    blocks = [block for block in _blocks(text) if block.names != [".PHONY"]]
    wanted = {word for command in commands for word in WORD.findall(command)}
    rules = [block for block in blocks if block.is_rule and not _applies_to_all(block)]
    if rules and not any(wanted.intersection(rule.names) for rule in rules):
        wanted.update(rules[0].names)  # The default goal.
    return _reached(blocks, wanted)


def _reached(blocks: Sequence[Block], wanted: set[str]) -> str:
    """Return the text of the blocks that define these names, and of all that they lead to."""
    while True:
        reached = [block for block in blocks if _applies_to_all(block) or wanted.intersection(block.names)]
        named = {word for block in reached for word in WORD.findall(block.text)}
        if named <= wanted:
            return "".join(block.text for block in reached)
        wanted |= named


def restored(old: str, new: str, sources: Collection[str]) -> str:
    """Go back to `old`, but keep new rules, and the names of those `sources` of the code that have come or gone."""
    known = {name for block in _blocks(old) for name in block.names}
    rules = [block for block in _blocks(new) if block.is_rule and not _applies_to_all(block)]
    added = [rule.text for rule in rules if known.isdisjoint(rule.names)]
    text = _with_sources(old, new, {_stem(path) for path in sources}) if sources else old
    return "\n".join([text, *added])  # At the end, so that none becomes the default goal.


def _with_sources(old: str, new: str, stems: set[str]) -> str:
    old_words = re.findall(r"\s+|\S+", old)
    new_words = re.findall(r"\s+|\S+", new)
    result: list[str] = []
    for _, old_start, old_end, new_start, new_end in difflib.SequenceMatcher(None, old_words, new_words).get_opcodes():
        before = old_words[old_start:old_end]
        after = new_words[new_start:new_end]
        differing = [word for word in (*before, *after) if word.strip(" \t\r\n\\")]
        is_about_sources = differing and all("." in word and _stem(word) in stems for word in differing)
        result += after if is_about_sources else before
    return "".join(result)


def _stem(path: str) -> str:
    """Return a file's name without its ending, which an object file shares with its source."""
    return posixpath.splitext(posixpath.basename(path))[0]


def _applies_to_all(block: Block) -> bool:
    """Say whether it counts though nothing names it: an include, a pattern, `.IGNORE`, or an exported variable."""
    if not block.names or block.text.startswith("export "):
        return True
    return any(name.startswith(".") or "%" in name or name in ("SHELL", "MAKEFLAGS") for name in block.names)


def _blocks(text: str) -> list[Block]:
    blocks: list[Block] = []
    for line in re.findall(r"(?:.*\\\r?\n)*.+", text):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        if line.startswith("\t") and blocks:
            blocks[-1] = blocks[-1]._replace(text=f"{blocks[-1].text}{line}\n")
        elif variable := VARIABLE.match(line):
            blocks.append(Block([variable[1]], f"{line}\n", False))
        elif rule := RULE.match(line):
            blocks.append(Block(WORD.findall(rule[1]), f"{line}\n", True))
        else:
            blocks.append(Block([], f"{line}\n", False))
    return blocks

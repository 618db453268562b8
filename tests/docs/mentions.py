"""Commands and options that are named in running text, where `rig` is also a noun."""

import ast
import re

import click

from tests.docs.commands import flags, tree

MENTION = re.compile(r"(?<![\w./@'-])rig ((?:(?! rig |[.,;] |\)| -- | && | \| |  )[^`\n])+)")
# What comes before a command rather than before the noun.
LEAD_IN = re.compile(r"(`|\$\(|&& |: |  |\b[Rr]un |\bthen |\bor |<code>)$")
VERBS = ("has", "is", "does", "runs")
JOINTS = ("or", "and")
FLAG = re.compile(r"(?<![\w-])(--[a-z][\w-]*|(?<= )-[a-z]\b)")


def faults(text, *, code=False):
    """What is wrong with each `rig ...` in the text. With `code`, the text starts where a command would."""
    for found in MENTION.finditer(re.sub(r'"[^"\n]*"', '"TEXT"', text) if code else text):
        certain = (code and not found.start()) or LEAD_IN.search(found.string[: found.start()])
        fault = judge(re.sub(r'"[^"]*"', "TEXT", found[1]), certain)
        if fault:
            yield f"rig {found[1]}: {fault}"


def judge(rest, certain):
    name = "rig"
    for word in rest.split():
        word = word.rstrip(".,:;")
        if not isinstance(tree()[name].command, click.Group):
            break
        if word == "X":  # The command is filled in.
            return None
        if not re.fullmatch(r"[a-z][a-z|-]*", word):
            break
        missing = [one for one in word.split("|") if f"{name} {one}" not in tree()]
        if missing:
            if certain and word not in (*VERBS, *JOINTS):
                return f"there is no `{name} {missing[0]}`"
            return None
        name += f" {word.split('|')[0]}"
    if name == "rig" and not rest.startswith("-"):
        return None
    unknown = set(FLAG.findall(f" {rest}")) - flags(tree()[name])
    return unknown and f"`{name}` has no {min(unknown)}"


def strings(node):
    """Those below a node of Python's syntax, with X for whatever is filled in."""
    if isinstance(node, ast.JoinedStr):
        yield "".join(part.value if isinstance(part, ast.Constant) else "X" for part in node.values)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    else:
        for child in ast.iter_child_nodes(node):
            yield from strings(child)

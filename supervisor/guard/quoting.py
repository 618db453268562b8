"""Text for a `rig` command that the shell would spoil before rig saw it."""

import re

from tree_sitter import Node

ADVICE = (
    "The shell would run or drop {what} in that text, and nobody would see the words. Give the text on standard input "
    "instead, between quotes like these:\nrig ... --summary-file - <<'EOF'\nThe text\nEOF\n"
    "Every text option has such a -file form. For a title, use single quotes."
)


BACKTICKS = "what is between backticks"
DOLLAR = "a $ with a digit after it"


def spoiled(arguments: list[Node], redirects: list[Node]) -> str | None:
    """Look for a `word` or a $5 in double quotes, or in a here-document whose EOF is not quoted."""
    for what in (*map(_in_argument, arguments), *map(_in_here_document, redirects)):
        if what:
            return ADVICE.format(what=what)
    return None


def _in_argument(node: Node) -> str | None:
    strings = node.children if node.type == "concatenation" else [node]
    parts = []
    for string in strings:
        if string.type == "string":
            parts += string.named_children
    for part in parts:
        source = (part.text or b"").strip()
        if part.type == "command_substitution" and source.startswith(b"`"):
            return BACKTICKS
        if part.type == "simple_expansion" and source[1:2].isdigit():
            return DOLLAR
    return None


def _in_here_document(redirect: Node) -> str | None:
    parts = {child.type: child.text or b"" for child in redirect.children}
    if re.search(rb"['\"\\]", parts.get("heredoc_start", b"")):
        return None
    body = re.sub(rb"\\.", b"", parts.get("heredoc_body", b""))
    if b"`" in body:
        return BACKTICKS
    return DOLLAR if re.search(rb"\$\d", body) else None

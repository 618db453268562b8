"""Parsing bash with tree-sitter, within limits of size and time."""

import re
import time

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from supervisor.guard.shell_state import MAX_TEXT, UnreadableError

MAX_PIPES = 2000  # The parser's memory grows with the square of a broken pipeline's length.
CHUNK = 256
ESCAPE = "Zq_u"  # Stands before the number of a character that is not ASCII.


def decode(raw: bytes | None) -> str:
    """Return a piece of the tree's text as it was written."""
    text = (raw or b"").decode()
    if ESCAPE not in text:
        return text
    return re.sub(ESCAPE + "((?:0[0-9a-f]|10)[0-9a-f]{4})", lambda match: chr(int(match[1], 16)), text)


def _inline_here_documents(text: str) -> str:
    """Rewrite here-documents as quoted text. The parser trips on much that may follow one, as in `<<E 2>&1 | tail`."""
    lines = iter(text.split("\n"))

    def as_string(start: re.Match[str]) -> str:
        body = ""
        for line in lines:
            if line.lstrip("\t") == start[2]:
                if start[1]:
                    return "< <(printf %s '" + body.replace("'", "'\"'\"'") + "')"
                return '< <(printf %s "' + body.replace('\\"', '"').replace('"', '\\"') + '")'
            body += line + "\n"
        raise UnreadableError

    return "\n".join(re.sub(r"""(?<!<)<<-? ?(['"]?)(\w+)\1""", as_string, line) for line in lines)


def parse(text: str, deadline: float) -> Node:
    """Return the root of a script's tree. Raise UnreadableError if it has an error, or is past a limit."""
    try:
        return _tree(text, deadline)
    except UnreadableError:
        if "<<" not in text or len(text) > MAX_TEXT:
            raise
        return _tree(_inline_here_documents(text), deadline)


def _tree(text: str, deadline: float) -> Node:
    if len(text) > MAX_TEXT or text.count("|") > MAX_PIPES:
        raise UnreadableError
    text = text.encode(errors="replace").decode()  # JSON can carry half a surrogate pair, which no path can.
    # The grammar's scanner can crash the process on a high code point, so it is shown only ASCII.
    source = "".join(letter if letter < "\x80" else f"{ESCAPE}{ord(letter):06x}" for letter in text).encode() + b"\n"
    parser = Parser(Language(tree_sitter_bash.language()))
    if len(source) > 4 * CHUNK:
        # Recovery from errors can take minutes. Fed in pieces, the parser can be told that the text has ended.
        trial = parser.parse(lambda at, _: source[at : at + CHUNK] if time.thread_time() < deadline else b"")
        if trial.root_node.has_error or time.thread_time() >= deadline:
            raise UnreadableError
    root = parser.parse(source).root_node
    if root.has_error:
        raise UnreadableError
    return root

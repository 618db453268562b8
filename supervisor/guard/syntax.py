"""The bash parser, loaded without its packages' front doors."""

import re
import sys
import time
from importlib.machinery import PathFinder

from supervisor.guard.shell_state import MAX_TEXT, UnreadableError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tree_sitter import Node

MAX_PIPES = 2000  # The parser's memory grows with the square of a broken pipeline's length.
CHUNK = 256
ESCAPE = "Zq_u"
loaded: "dict[str, Any]" = {}


def _binding(package: str) -> "Any":
    """A package's compiled module. Its `__init__` imports `typing` or `importlib.resources`, which are slow."""
    name = package + "._binding"
    if name not in loaded and name not in sys.modules:
        outer = PathFinder.find_spec(package)
        spec = outer and PathFinder.find_spec(name, outer.submodule_search_locations)
        if not spec or not spec.loader:
            raise ModuleNotFoundError(f"{package} is not installed", name=package)
        loaded[name] = spec.loader.create_module(spec)
        spec.loader.exec_module(loaded[name])
    return loaded.get(name) or sys.modules[name]


def decode(raw: bytes | None) -> str:
    """A piece of the tree's text as it was written."""
    text = (raw or b"").decode()
    if ESCAPE not in text:
        return text
    return re.sub(ESCAPE + "((?:0[0-9a-f]|10)[0-9a-f]{4})", lambda found: chr(int(found[1], 16)), text)


def _inlined(text: str) -> str:
    """Here-documents as quoted text, since the parser trips on much that may follow one, as in `<<E 2>&1 | tail`."""
    lines = iter(text.split("\n"))

    def string(start: "re.Match[str]") -> str:
        body = ""
        for line in lines:
            if line.lstrip("\t") == start[2]:
                if start[1]:
                    return "< <(printf %s '" + body.replace("'", "'\"'\"'") + "')"
                return '< <(printf %s "' + body.replace('\\"', '"').replace('"', '\\"') + '")'
            body += line + "\n"
        raise UnreadableError

    return "\n".join(re.sub(r"""(?<!<)<<-? ?(['"]?)(\w+)\1""", string, line) for line in lines)


def parse(text: str, deadline: float) -> "Node":
    try:
        return _tree(text, deadline)
    except UnreadableError:
        if "<<" not in text or len(text) > MAX_TEXT:
            raise
        return _tree(_inlined(text), deadline)


def _tree(text: str, deadline: float) -> "Node":
    if len(text) > MAX_TEXT or text.count("|") > MAX_PIPES:
        raise UnreadableError
    text = text.encode(errors="replace").decode()  # JSON can carry half a surrogate pair, which no path can.
    # The grammar's scanner can crash the process on a high code point, so it is shown only ASCII.
    source = "".join(letter if letter < "\x80" else f"{ESCAPE}{ord(letter):06x}" for letter in text).encode() + b"\n"
    core = _binding("tree_sitter")
    parser = core.Parser(core.Language(_binding("tree_sitter_bash").language()))
    if len(source) > 4 * CHUNK:
        # Recovery from errors can take minutes. Fed in pieces, the parser can be told that the text has ended.
        trial = parser.parse(lambda at, _: source[at : at + CHUNK] if time.thread_time() < deadline else b"")
        if trial.root_node.has_error or time.thread_time() >= deadline:
            raise UnreadableError
    root: Node = parser.parse(source).root_node
    if root.has_error:
        raise UnreadableError
    return root

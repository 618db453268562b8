"""A source file in any language as a list of statements, each with the classes or groups that hold it.

Pygments tells code from comments and strings. Brackets and indentation give the structure.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from pygments import lexers, token
from pygments.lexer import Lexer, RegexLexer
from pygments.util import ClassNotFound

MAX_DEPTH = 20  # A group that is nested deeper counts as one statement.
OPENERS = ("(", "[", "{")
CLOSERS = (")", "]", "}")
# A line that starts with one of these continues the statement before it.
GOES_ON = (*CLOSERS, "{", ".", "end", "else", "elif", "except", "finally", "fi", "done", "do", "then", "esac", "where")
# A line that ends with one of these is continued by the next.
NEEDS_MORE = ("&", "|", "\\", "?", "=")
DATA_LEXERS = ("special", "data", "configs", "markup", "html", "textfmts", "diff", "templates", "css", "make")

# The next patterns are matched against a line's words and marks, with one space between them.
MODIFIERS = (
    r"(?:(?:pub(?: \( \w+ \))?|public|private|protected|internal|static|final|abstract|sealed|partial|open|async"
    r"|export|default|unsafe|local) )*"
)
# For example: `@ fixture (`, `# [ test ]` or `[ Fact ]`.
DECORATOR = re.compile(r"@ \w+(?: \. \w+)*(?: \(|$)|@ tag |# \[.*\]$|\[ [A-Z].*\]$")
# For example: `public class Cart` or `describe ( "`.
GROUP = re.compile(
    rf"{MODIFIERS}(?:class|module|mod|namespace|impl|object|trait|defmodule) [\w<]"
    r"|(?:\w+ \. )?(?:[xf]?describe|context|suite|Describe|Context) [(.\"A-Z]|@ testset"
)
# For example: `async def total` or `total ( ) {`.
FUNCTION = re.compile(rf"{MODIFIERS}(?:def|fn|fun|func|function|sub|void) (\w+)|(\w+) \( \) \{{")
# For example: `const total` or `self . total = 1`.
NAMED = re.compile(
    rf"{MODIFIERS}(?:class|mod|const|let|var|val|del) (?:\w+ \. )*(\w+)|(?:\w+ \. )*(\w+) (?:: [^=]+ )?= (?!=)"
)
IMPORT = re.compile(
    rf"{MODIFIERS}(?:import|use|using|require|require_relative) |from .* import |# include "
    r"|(?:const|let|var) .*= require \("
)
TEST_NAME = re.compile(r"(?i)test|should|it_")
# For example: `it ( "` or `TEST_F (`.
TEST_CALL = re.compile(r"(?:[(@] )?(?:\w+ \. )?(?:[xf]?it|x?test|It|specify|scenario|TEST\w*) [(.\"]|\( deftest ")
TEST_MARK = re.compile(r"\b(?:test|rstest|\w*Test|TestMethod|TestCase|Fact|Theory)\b")


class Plain(RegexLexer):  # type: ignore[misc]
    """For a language that Pygments does not know."""

    tokens = {  # noqa: RUF012
        "root": [
            (r"(?<!\S)(#|//).*", token.Comment),
            (r"/\*[\s\S]*?\*/", token.Comment),
            (r"\"(\\.|[^\"\\\n])*\"|'(\\.|[^'\\\n])*'", token.String),
            (r"\w+|\s+|.", token.Text),
        ]
    }


class Word(NamedTuple):
    text: str
    kind: Literal["code", "string", "comment"]
    line: int
    indent: int  # Of its line, if it is the first there; else -1.


@dataclass
class Line:
    """One line of source. A string that spans lines belongs to the first of them."""

    number: int
    indent: int
    words: list[Word] = field(default_factory=list)

    @cached_property
    def code(self) -> list[str]:
        """Its words without comments, and with each string as one quotation mark."""
        return [word.text if word.kind == "code" else '"' for word in self.words if word.kind != "comment"]

    @cached_property
    def text(self) -> str:
        return " ".join(self.code)

    @cached_property
    def opens(self) -> int:
        """How many more brackets it opens than it closes."""
        return sum((word in OPENERS) - (word in CLOSERS) for word in self.code)


Words = tuple[str, ...]


class Statement(NamedTuple):
    scope: tuple[Words, ...]  # The headers of the groups that hold it, the outermost first.
    words: Words  # The same however it is formatted. Of a group, only its header.
    code: str  # Without comments or the text of strings.
    line: int
    kind: Literal["group", "test", "function", "import", "block", "line"]
    name: str  # What it defines, if anything.
    among_tests: bool  # It is a test, or part of a group that has one.

    @property
    def key(self) -> tuple[tuple[Words, ...], Words]:
        return self.scope, self.words


def language(path: str) -> str:
    """Return a file's kind of language: `code`, `shell`, `data` or `unknown`."""
    lexer = _lexer(path)
    family = type(lexer).__module__.rpartition(".")[2]
    if isinstance(lexer, Plain):
        return "unknown"
    if family in DATA_LEXERS and not path.endswith((".php", ".vue")):
        return "data"
    return "shell" if family == "shell" else "code"


def read(path: str, text: str) -> list[Statement]:
    """Return the statements of a source file."""
    outline = []
    for block in _blocks(_lines(path, text)):
        statements = list(_statements(block, ()))
        among_tests = any(statement.kind == "test" for statement in statements)
        outline += [statement._replace(among_tests=among_tests) for statement in statements]
    return outline


def split_tests(path: str, text: str) -> tuple[str, str]:
    """Split a file that holds both code and its tests into the two."""
    lines = text.split("\n")
    blocks = _blocks(_lines(path, text))
    ends = [block[0].number - 1 for block in blocks[1:]] + [len(lines)]
    code: list[str] = []
    tests: list[str] = []
    start = 0
    for block, end in zip(blocks, ends, strict=False):
        is_test = any(statement.kind == "test" for statement in _statements(block, ()))
        (tests if is_test else code).extend(lines[start:end])
        start = end
    return "\n".join(code), "\n".join(tests)


def _lexer(path: str) -> Lexer:
    try:
        return lexers.get_lexer_for_filename(path, stripnl=False)
    except ClassNotFound:
        return Plain(stripnl=False)


class _Cursor:
    """How far a file has been read."""

    def __init__(self) -> None:
        self.line = 1
        self.margin = ""  # What the line has so far.

    def word(self, text: str, kind: Literal["code", "string", "comment"]) -> Word:
        indent = -1 if self.margin.strip() else len(self.margin.expandtabs())
        return Word(text, kind, self.line, indent)

    def pass_comment(self, text: str) -> None:
        self.line += text.count("\n")
        self.margin = text.rpartition("\n")[2] if "\n" in text else self.margin + text

    def pass_string(self, text: str) -> None:
        self.line += text.count("\n")
        self.margin = "string"  # Whatever follows a string is never the first word of its line.

    def read_code(self, text: str) -> Iterator[Word]:
        for piece in re.findall(r"\w+|[^\S\n]+|\n|\S", text):
            if not piece.isspace():
                yield self.word(piece, "code")
            if piece == "\n":
                self.line += 1
                self.margin = ""
            else:
                self.margin = (self.margin + piece)[:200]


def _words(path: str, text: str) -> Iterator[Word]:
    """Yield a file's words. A string or a comment is one word, in a form that formatters do not change."""
    cursor = _Cursor()
    string: Word | None = None  # Pygments gives a string in several tokens.
    for kind, value in _lexer(path).get_tokens(text):
        is_comment = kind in token.Comment and kind not in (token.Comment.Preproc, token.Comment.PreprocFile)
        if string and kind not in token.String:
            yield string._replace(text=string.text.replace("\\'", "'").replace('\\"', '"').replace("'", '"'))
            string = None
        if is_comment or kind in token.String.Doc:
            yield cursor.word("".join(value.replace("'", '"').split()), "comment")
            cursor.pass_comment(value)
        elif kind in token.String:
            string = string._replace(text=string.text + value) if string else cursor.word(value, "string")
            cursor.pass_string(value)
        else:
            yield from cursor.read_code(value)
    if string:
        yield string


def _lines(path: str, text: str) -> list[Line]:
    lines: list[Line] = []
    for word in _words(path, text):
        if word.indent >= 0 or not lines:
            lines.append(Line(word.line, max(word.indent, 0)))
        lines[-1].words.append(word)
    return lines


def _blocks(lines: Sequence[Line]) -> list[list[Line]]:
    """Group lines into statements. A comment is part of one only if it is inside it."""
    blocks: list[list[Line]] = []
    comments: list[Line] = []
    depth = 0
    unfinished = False
    decorating = False
    for line in lines:
        if not line.code:
            comments.append(line)
            continue
        inside = depth > 0 or bool(blocks and line.indent > blocks[-1][0].indent)
        if blocks and (inside or unfinished or line.code[0] in GOES_ON):
            blocks[-1] += [*comments, line]
        else:
            blocks.append([line])
        comments = []
        if not inside:
            decorating = bool(DECORATOR.match(line.text))
        depth = max(0, depth + line.opens)
        bare_if = line.code[0] == "if" and line.code[-1] == ")"
        unfinished = (decorating and line.code[-1] != "}") or bare_if or line.code[-1] in NEEDS_MORE
    return blocks


def _statements(block: Sequence[Line], scope: tuple[Words, ...]) -> Iterator[Statement]:
    start = _after_decorators(block)
    is_group = GROUP.match(block[start].text) and len(scope) < MAX_DEPTH
    body = _body(block, start) if is_group else None
    if body:
        header = _statement(block[: body.start], start, scope)._replace(kind="group")
        yield header
        for inner in _blocks(block[body.start : body.stop]):
            yield from _statements(inner, (*scope, header.words))
    else:
        yield _statement(block, start, scope)


def _after_decorators(block: Sequence[Line]) -> int:
    depth = 0
    for position, line in enumerate(block):
        if line.code and not depth and not DECORATOR.match(line.text):
            return position
        depth = max(0, depth + line.opens)
    return 0


def _body(block: Sequence[Line], start: int) -> range:
    """Return where a group's statements are: after its header, and before the line that closes it."""
    depth = 0
    for position in range(start, len(block) - 1):
        line = block[position]
        following = block[position + 1]
        depth += line.opens
        if line.code[-1:] == ["{"] or (depth <= 0 and following.code[:1] != ["{"]):
            is_closed = block[-1].code[0] in (*CLOSERS, "end") and block[-1].indent <= block[0].indent
            end = len(block) - 1 if is_closed else len(block)
            return range(position + 1, end)
    return range(0)


def _statement(lines: Sequence[Line], start: int, scope: tuple[Words, ...]) -> Statement:
    head = lines[start].text
    decorators = " ".join(line.text for line in lines[:start])
    function = FUNCTION.match(head)
    named = function or NAMED.match(head)
    name = (named[1] or named[2]) if named else ""
    statement = Statement(
        scope, _formatted(lines), " ".join(line.text for line in lines), lines[0].number, "line", name, False
    )
    is_closed = lines[-1].text.removesuffix(" ;").endswith((")", "}", "end"))
    if IMPORT.match(head):
        return statement._replace(kind="import", name="")
    if (function and TEST_NAME.match(name)) or TEST_MARK.search(decorators) or (TEST_CALL.match(head) and is_closed):
        return statement._replace(kind="test")
    if function:
        return statement._replace(kind="function")
    return statement._replace(kind="block") if len(lines) > 1 else statement


def _formatted(lines: Sequence[Line]) -> Words:
    """Leave out what formatters change: spaces, line breaks in brackets, and a last comma or semicolon."""
    levels = _indent_levels(lines)
    words: list[str] = []
    is_tuple_of_one: list[bool] = []  # For each open bracket: whether a last comma is what makes it a tuple.
    for line in lines:
        level = levels.get(line.number)
        if level:
            words.append(f"\n{level}")
        for word in line.words:
            if word.text in CLOSERS and word.kind == "code":
                if not (is_tuple_of_one and is_tuple_of_one.pop()) and words[-1:] == [","]:
                    words.pop()
            elif is_tuple_of_one and words[-1] == ",":
                is_tuple_of_one[-1] = False
            if word.text in OPENERS and word.kind == "code":
                is_tuple_of_one.append(
                    word.text == "(" and not (words and re.fullmatch(r"(?!assert$|in$)\w+|[)\]!]", words[-1]))
                )
            if word.text != ";":
                words.append(word.text)
    return tuple(words)


def _indent_levels(lines: Sequence[Line]) -> dict[int, int]:
    """Return the level of each line whose indentation can have a meaning, by its number."""
    starts = []
    depth = 0
    for line in lines:
        if line.code and not depth and line.code[0] not in (*CLOSERS, "{", "."):
            starts.append(line)
        depth = max(0, depth + line.opens)
    indents = sorted({line.indent for line in starts})
    return {line.number: indents.index(line.indent) for line in starts}

"""The shape of a Markdown file: its sections, its list items, and the lines that are only samples."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from textwrap import dedent

from markdown_it import MarkdownIt
from markdown_it.token import Token

from supervisor.imports.item import require_few_enough
from supervisor.model.errors import BadInput

MAX_CHARACTERS = 8 << 20
MAX_LINES = 200_000
MAX_DEPTH = 20  # Of lists and quotations.
DASH = r"\-‐‑‒–—―−"  # For a character class.
# A box as people type it: after any bullet or none, and perhaps with no space before it.
LOOSE_BOX = re.compile(rf"(\s*)(?:[*+•{DASH}]\s*)?(?=\[(?:\s*|\s*[xX✓✔]\s*)\](?![(\[:]))")
MARK = re.compile(r">|[-*+.)][ \t]")  # Of a quotation or a list item, at the start of a line.
GATE = r"(?i)<!--\s*gate\b.*-->"
FRONT_MATTER = re.compile(r"(?s)---[ \t]*\n(?=[\w-]+:).*?\n(?:---|\.\.\.)[ \t]*(?=\n|\Z)")


@dataclass(eq=False)
class Section:
    """A heading and all that is beneath it. The whole file is a section too, with no heading."""

    title: str
    level: int
    line: int  # Lines count from 0 here.
    body: int  # The line after the heading.
    parent: "Section | None" = None
    end: int = 0
    children: list["Section"] = field(default_factory=list)

    def lineage(self) -> Iterator["Section"]:
        """Yield this section, and then each that it is in."""
        section: Section | None = self
        while section:
            yield section
            section = section.parent

    @property
    def own_end(self) -> int:
        """The line at which its first subsection begins, or else its end."""
        return self.children[0].line if self.children else self.end


@dataclass(eq=False)
class ListItem:
    line: int
    end: int
    indent: int
    section: Section
    parent: "ListItem | None" = None

    def enclosing(self) -> Iterator["ListItem"]:
        """Yield each item that this is in, innermost first."""
        item = self.parent
        while item:
            yield item
            item = item.parent


@dataclass
class Document:
    lines: list[str]
    root: Section
    sections: list[Section]
    items: list[ListItem]
    samples: dict[int, str]  # The lines that are in a code block or the like, and what that is.
    fences: list[str]  # The text of each code block.
    gates: list[int]

    def text_of(self, numbers: Iterator[int] | range | list[int]) -> str:
        return dedent("\n".join(self.lines[number].rstrip() for number in numbers)).strip("\n")


def parse(text: str, name: str) -> Document:
    if len(text) > MAX_CHARACTERS or text.count("\n") > MAX_LINES:
        limits = f"{MAX_CHARACTERS >> 20} MiB or {MAX_LINES:,} lines"
        raise BadInput(f"{name} is over the limit for a Markdown plan, which is {limits}. Split it.")
    lines = text.split("\n")
    _require_few_marks(lines, name)
    root = Section("", 0, 0, 0, end=len(lines))
    document = Document(lines, root, [root], [], {}, [], [])
    front_matter = FRONT_MATTER.match(text)
    if front_matter:
        root.body = front_matter[0].count("\n") + 1
        document.samples.update(dict.fromkeys(range(root.body), "the front matter"))
    tidied = [""] * root.body + [_tidied(line) for line in lines[root.body :]]
    # With indented code switched off, a list that somebody has indented is still a list.
    parser = MarkdownIt("commonmark", {"maxNesting": 3 * MAX_DEPTH}).disable(["code", "reference", "inline"])
    tokens = parser.parse("\n".join(tidied))
    for place, token in enumerate(tokens):
        if token.map:
            _take(document, token, tokens[place + 1 : place + 2], name)
    _nest(document)
    return document


def _require_few_marks(lines: list[str], name: str) -> None:
    """Refuse early what would take the parser minutes and gigabytes. Each mark opens a block."""
    require_few_enough(sum(1 for line in lines if LOOSE_BOX.match(line)), name)
    marks = 0
    for line in lines:
        start = line[: len(line) - len(line.lstrip("-*+>0123456789.) \t"))]
        marks += sum(1 for _ in islice(MARK.finditer(start), MAX_LINES + 1))
        if marks > MAX_LINES:
            raise BadInput(f"{name} has more than {MAX_LINES:,} bullets and quotation marks. Flatten it, or split it.")


def _tidied(line: str) -> str:
    """Write a line so that a Markdown parser reads what its author meant."""
    line = line.replace("\xa0", " ").replace("\r", " ")  # It would count a return as a line, and we do not.
    box = LOOSE_BOX.match(line)
    if box:
        return f"{box[1]}- {line[box.end() :]}"
    if re.match(r"\s*<(?!!--)", line):
        return "***"  # Otherwise a tag such as <details> would hide the list that follows it.
    return line


def _take(document: Document, token: Token, following: list[Token], name: str) -> None:
    assert token.map
    start, end = token.map
    if token.level > 2 * MAX_DEPTH:
        raise BadInput(f"{name}:{start + 1}: this is nested more than {MAX_DEPTH} deep. Flatten it.")
    if start in document.samples:
        return
    if token.type == "fence":
        document.samples.update(dict.fromkeys(range(start, end), "a code block"))
        document.fences.append(token.content)
    elif token.type == "blockquote_open":
        document.samples.update(dict.fromkeys(_quoted_lines(document, start, end), "a quotation"))
    elif token.type == "html_block" and re.fullmatch(GATE, token.content.strip()):
        document.gates.append(start)
    elif token.type == "html_block":
        document.samples.update(dict.fromkeys(range(start, end), "a comment"))
    elif token.type == "heading_open" and _is_heading(document, token, following[0].content):
        _open_section(document, following[0].content, int(token.tag[1]), start, end)
    elif token.type == "list_item_open" and not (document.items and document.items[-1].line == start):
        document.items.append(ListItem(start, end, _indent_of(document.lines[start]), document.sections[-1]))


def _quoted_lines(document: Document, start: int, end: int) -> list[int]:
    return [number for number in range(start, end) if document.lines[number].lstrip().startswith(">")]


def _is_heading(document: Document, token: Token, title: str) -> bool:
    """Say whether this begins a section. One inside a list item does not, nor a sentence with a rule beneath it."""
    if token.level:
        return False
    return token.markup.startswith("#") or not (title.startswith("**") or title.endswith(".") or "\n" in title)


def _open_section(document: Document, title: str, level: int, start: int, end: int) -> None:
    parent = document.sections[-1]
    while parent.parent and parent.level >= level:
        parent.end = start
        parent = parent.parent
    section = Section(title.strip()[:5000], level, start, end, parent, len(document.lines))
    parent.children.append(section)
    document.sections.append(section)


def _indent_of(line: str) -> int:
    expanded = line.replace("\xa0", " ").expandtabs(4)
    return len(expanded) - len(expanded.lstrip())


def _nest(document: Document) -> None:
    """Find where each list item ends and which it is in. People go by any indent, where Markdown counts spaces."""
    enclosing: list[ListItem] = []
    gates = set(document.gates)
    for item in document.items:
        while enclosing and (enclosing[-1].end <= item.line or enclosing[-1].indent + 1 >= item.indent):
            enclosing[-1].end = min(enclosing[-1].end, item.line)
            enclosing.pop()
        item.parent = enclosing[-1] if enclosing else None
        item.end = _end_of(document, item, gates)
        enclosing.append(item)


def _end_of(document: Document, item: ListItem, gates: set[int]) -> int:
    end = item.line + 1
    for number in range(item.line + 1, item.section.own_end):
        line = document.lines[number]
        if not line.strip():
            continue
        is_indented = _indent_of(line) > item.indent
        # A line that is not indented goes on with the item, unless it is a label of its own.
        runs_on = number < item.end and not line.lstrip().startswith(("**", "VERIFY"))
        is_in_sample = number - 1 in document.samples and number in document.samples and end == number
        if number in gates or not (is_indented or runs_on or is_in_sample):
            break
        if _indent_of(line) == item.indent + 1 and LOOSE_BOX.match(line):
            break  # One stray space does not make a subtask.
        end = number + 1
    return end

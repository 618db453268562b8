"""A summary as plain text, and as Markdown."""

import re

from supervisor.model.text import clean
from supervisor.views.summary.outline import Entry, Outline, Section

# Whatever could begin a link, an image, a tag, an emphasis, a formula or a mention.
MARKUP = r"[\\`*\[\]<>&~|@$#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\."


def as_text(outline: Outline) -> str:
    """Lay a summary out for a pipe or a notification."""
    lines = [outline.title, *outline.headline]
    for section in outline.sections:
        lines += ["", heading(section)]
        for entry in section.entries:
            lines.append(f"  {title(entry)}")
            lines += [f"      {detail.label}: {detail.text}" for detail in entry.details]
    return clean("\n".join(lines))


def as_markdown(outline: Outline) -> str:
    lines = [f"# {_escaped(outline.title)}", "", *(f"- {_escaped(line)}" for line in outline.headline)]
    for section in outline.sections:
        lines += ["", f"## {_escaped(heading(section))}", ""]
        for entry in section.entries:
            lines.append(f"- {_escaped(title(entry))}")
            lines += [f"  - **{detail.label}:** {_escaped(detail.text)}" for detail in entry.details]
    return clean("\n".join(lines))


def heading(section: Section) -> str:
    return f"{section.title} ({section.note})" if section.note else section.title


def title(entry: Entry) -> str:
    return f"Row {entry.row}: {entry.text}" if entry.row else entry.text


def _escaped(text: str) -> str:
    return re.sub(MARKUP, r"\\\g<0>", " ".join(text.split()))

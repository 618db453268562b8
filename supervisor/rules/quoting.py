"""Text on its way from GitHub into a brief, or from a row to GitHub, made unable to act there."""

import re

from supervisor.model.text import clean

MOST_QUOTED = 8000
MOST_BODY = 66_000  # Above what GitHub allows.
CLOSING = (
    r"(?i)\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?)(:?\s+)(?=(?:[\w.-]+/[\w.-]+)?#\d|GH-\d|https?://\S+/issues/\d)"
)


def named(text: str, limit: int = 100) -> str:
    """A name or a title, which cannot get out of the quotes or the line that it is put in."""
    return " ".join(clean(text).replace('"', "'").split())[:limit]


def visible(markdown: str) -> str:
    """Without the comments that GitHub hides from the people who read it. In code they are shown."""
    code_or_comment = r"(?sm)(^```.*?^```|`[^`\n]+`)|<!--.*?-->|^ {0,3}<!--.*"
    return re.sub(code_or_comment, r"\1", clean(markdown))


def quoted(text: str, limit: int = MOST_QUOTED) -> str:
    text = clean(text).strip()
    cut = text[:limit] + " ... (cut short)" * (len(text) > limit)
    return "\n".join(f"> {line}".rstrip() for line in cut.splitlines())


def closing_nothing(text: str) -> str:
    return re.sub(CLOSING, r"\1 issue ", text)


def harmless(text: str) -> str:
    """Text that closes no issue and calls nobody when GitHub reads it."""
    return re.sub(r"(?<![\w`])@(?=\w)", "@\u200b", closing_nothing(text))

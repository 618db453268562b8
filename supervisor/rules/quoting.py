"""Text on its way from GitHub into a brief, or from a row to GitHub, made unable to act there."""

import re

from supervisor.model.text import clean

MOST_QUOTED = 8000
MOST_BODY = 66_000  # Above what GitHub allows.
# The `Fixes ` of `Fixes #12`, which would close that issue.
CLOSING = (
    r"(?i)\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?)(:?\s+)(?=(?:[\w.-]+/[\w.-]+)?#\d|GH-\d|https?://\S+/issues/\d)"
)


def named(text: str, limit: int = 100) -> str:
    """Make a name or a title unable to get out of the quotes or the line that it is put in."""
    return " ".join(clean(text).replace('"', "'").split())[:limit]


def visible(markdown: str) -> str:
    """Remove the HTML comments that GitHub hides from readers. Those in code are shown, and stay."""
    code_or_comment = r"(?sm)(^```.*?^```|`[^`\n]+`)|<!--.*?-->|^ {0,3}<!--.*"
    return re.sub(code_or_comment, r"\1", clean(markdown))


def quoted(text: str, limit: int = MOST_QUOTED) -> str:
    """Return a text as a Markdown quotation."""
    text = clean(text).strip()
    cut = f"{text[:limit]} ... (cut short)" if len(text) > limit else text
    return "\n".join(f"> {line}".rstrip() for line in cut.splitlines())


def closing_nothing(text: str) -> str:
    return re.sub(CLOSING, r"\1 issue ", text)


def harmless(text: str) -> str:
    """Return the text in a form that closes no issue and notifies nobody on GitHub."""
    return re.sub(r"(?<![\w`])@(?=\w)", "@\u200b", closing_nothing(text))

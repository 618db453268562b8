"""Text on its way from a forge into a brief, or from a row to a forge or into a commit, made unable to act there."""

import re
from collections.abc import Sequence

from supervisor.model.text import clean

MOST_QUOTED = 8000
MOST_BODY = 66_000  # Above what GitHub allows.
# The `Fixes ` of `Fixes #12`, which would close that issue. On Gitea, `Reopens #12` acts too.
CLOSING = (
    r"(?i)\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?|reopen(?:s|ed)?)(:?\s+)"
    r"(?=(?:[\w.-]+/[\w.-]+)?[#!]\d|GH-\d|https?://\S+/(?:issues|pulls)/\d)"
)
# The same for a commit, which may be pushed to GitLab, Gitea or Bitbucket. They know more words, and `Fixes issue #12`.
CLOSING_ANYWHERE = (
    r"(?i)\b((?:clos|resolv)(?:e[sd]?|ing)|(?:fix|implement|reopen)(?:e?s|ed|ing)?)[*_]{0,3}:?\s*(?:(?:issues?|bug)\s+)?"
    r"(?=(?:[\w./-]{1,200})?[#!]\d|GH-\d|https?://\S{1,300}/(?:issues|pull|pulls|work_items)/\d)"
)
# A name and its colon, such as `Rig-Row:` and `Signed-off-by:`.
TRAILER = r"(?i)\b(Rig-[a-z-]{1,30}|[a-z-]{1,30}-by|skip-checks)[ \t]*:"
SKIPS_CI = r"(?i)\[((?:skip|no)[ _-](?:ci|actions)|(?:ci|actions)[ _-]skip)\]|\*\*\*(NO_CI)\*\*\*"
PATH_BEGINS = r"(?:file://|(?<![\w./~-]))"
# `/home/about` may well be a page of the user's site, so a home counts only with a path under it.
LOCAL_FOLDERS = r"/(?:home|Users)/[\w.-]+(?=/)|(?:/private)?/(?:root|tmp|var/tmp|var/folders)(?=/)"


def named(text: str, limit: int = 100) -> str:
    """Make a name or a title unable to get out of the quotes or the line that it is put in."""
    return " ".join(clean(text).replace('"', "'").split())[:limit]


def visible(markdown: str) -> str:
    """Remove the HTML comments that a forge hides from readers. Those in code are shown, and stay."""
    code_or_comment = r"(?sm)(^```.*?^```|`[^`\n]+`)|<!--.*?-->|^ {0,3}<!--.*"
    return re.sub(code_or_comment, r"\1", clean(markdown))


def without_unseen(text: str) -> str:
    """Remove the characters that a model reads but that a person does not see, or that reorder what they see."""
    return re.sub("[\u202a-\u202e\u2066-\u2069\U000e0000-\U000e01ef]", "", text)


def quoted(text: str, limit: int = MOST_QUOTED) -> str:
    """Return a text as a Markdown quotation."""
    text = clean(text).strip()
    cut = f"{text[:limit]} ... (cut short)" if len(text) > limit else text
    return "\n".join(f"> {line}".rstrip() for line in cut.splitlines())


def closing_nothing(text: str) -> str:
    return re.sub(CLOSING, r"\1 issue ", text)


def harmless(text: str) -> str:
    """Return the text in a form that closes no issue and notifies nobody on a forge."""
    return re.sub(r"(?<![\w`])@(?=\w)", "@\u200b", closing_nothing(text))


def for_commit(text: str) -> str:
    """Return the text in a form on which neither rig nor a forge acts when it is in a commit's message."""
    text = re.sub(CLOSING_ANYWHERE, r"\1 the issue ", clean(text))
    text = re.sub(TRAILER, r"\1 -", text)
    text = re.sub(SKIPS_CI, r"(\1\2)", text)
    return harmless(text)


def without_paths(text: str, checkouts: Sequence[str], private: Sequence[str]) -> str:
    """Take this machine's paths out of a text.

    `checkouts` are patterns for the repository's checkouts, in which a path becomes one from the root. Of a path under
    a `private` folder, or under anybody's home or a temporary folder, only the last name stays.
    """
    for checkout in checkouts:
        text = re.sub(rf"{PATH_BEGINS}{checkout}/(?=[\w.])", "", text)
    folders = "|".join([*(re.escape(folder) for folder in private if len(folder) > 1), LOCAL_FOLDERS])
    return re.sub(rf"""{PATH_BEGINS}(?:{folders})(?![\w-])((?:/[^\s"'`/]*)*)""", _last_name, text)


def _last_name(path: re.Match[str]) -> str:
    name = path[1].rstrip("/").rpartition("/")[2]
    return f".../{name}" if name else "..."

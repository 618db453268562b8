"""Cutting the log of a job to what its author needs. GitHub's and Gitea's Actions write them alike."""

import re

from supervisor.model.text import tail

UNAVAILABLE = "(Its log is not available.)"
MOST_BYTES = 1 << 20
MOST_LINES = 80
# GitHub's runner writes the first, and Gitea's the second, after the output of a step that fails.
FAILED_STEP = r"##\[error\](.*)|(❌ +Failure - Main .*)"


def ending(log: bytes) -> str:
    """Return the lines up to the last failed step. Only cleaning up comes after that."""
    text = re.sub(r"(?m)^\ufeff?\d{4}-\d\d-\d\dT\S+Z ", "", log[-MOST_BYTES:].decode(errors="replace"))
    failures = list(re.finditer(FAILED_STEP, text))
    if failures:
        last = failures[-1]
        text = text[: last.start()] + (last[1] or last[2] or "")
    return tail(text, MOST_LINES)

"""Durations, times and making text safe to show."""

import re
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import overload

from supervisor.model.errors import BadInput

UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
MAX_TEXT = 1 << 20
MAX_LABEL = 200  # Of a mission, a key and the like.
MAX_REASON = 4000
SEALED = "[withheld "  # How the marker begins that the store has in place of a credential from the team file.
MAX_DURATION = 3650 * UNITS["d"]
CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f]"  # All but newline and tab.


def duration(text: str) -> float:
    """Return the seconds in `90s`, `15m`, `2h`, `7d` or a sum such as `1h30m`."""
    compact = "".join(text.split()).lower()
    if not re.fullmatch(r"(\d+(\.\d+)?[dhms])+", compact):
        raise BadInput(f"{text!r} is not a duration. Write it like 90s, 15m, 2h or 7d.")
    seconds = sum(float(number) * UNITS[unit] for number, unit in re.findall(r"([\d.]+)(\w)", compact))
    if seconds > MAX_DURATION:
        raise BadInput(f"{text!r} is longer than ten years. Give a shorter duration.")
    return seconds


def age(seconds: float) -> str:
    """Write a length of time briefly, such as `3h`."""
    for unit, size in UNITS.items():
        if seconds >= 2 * size:
            return f"{int(seconds // size)}{unit}"
    return f"{max(0, int(seconds))}s"


@overload
def iso(moment: float) -> str: ...
@overload
def iso(moment: float | None) -> str | None: ...
def iso(moment: float | None) -> str | None:
    return None if moment is None else time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(moment))


def moment(text: str, now: float) -> float:
    """Read an ISO time (local unless it has a zone), Unix seconds, or a time of day or a duration after `now`."""
    if re.fullmatch(r"\d{10}(\.\d+)?", text.strip()):
        return float(text)
    try:
        return datetime.fromisoformat(text.strip()).timestamp()
    except (ValueError, OverflowError):
        if re.fullmatch(r"[\d.\sdhms]+[dhms]", text.strip().lower()):
            return now + duration(text)
    for form in ("%H:%M", "%I%p", "%I:%M%p"):
        with suppress(ValueError):
            time_of_day = datetime.strptime(text.replace(" ", ""), form).time()
            at = datetime.combine(datetime.fromtimestamp(now), time_of_day)
            if at.timestamp() <= now:
                at += timedelta(days=1)
            return at.timestamp()
    raise BadInput(f"{text!r} is not a time. Write it like 09:00 or 2030-01-31T09:00:00Z, or as a duration: 2h.")


def clean(text: str) -> str:
    """Return text with plain newlines, and with nothing that a terminal would act on."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\x1b" in text:
        text = re.sub(r"\x1b\[[0-?]*[ -/]*[@-~]", "", text)
    return re.sub(CONTROLS, "", text).encode("utf-8", "replace").decode()


def accept(text: str, what: str, *, required: bool = True, limit: int = MAX_TEXT) -> str:
    """Clean a caller's text, or refuse it if it is empty or too long."""
    if len(text.encode("utf-8", "replace")) > limit:
        raise BadInput(f"The {what} is over the limit of {limit:,} bytes. Put it in a file and give the path instead.")
    text = clean(text).lstrip("\ufeff").strip("\n").rstrip()
    if required and not text:
        raise BadInput(f"The {what} is empty. Give some text.")
    return text


def tail(text: str, lines: int = 40, width: int = 400) -> str:
    """Return the last lines of a command's output that are not blank."""
    filled = [line.rstrip()[:width] for line in clean(text).split("\n") if line.strip()]
    return "\n".join(filled[-lines:])


def listed(names: Iterable[object], most: int = 12) -> str:
    """Join names with commas, and only count those past the first few."""
    words = [str(name) for name in names]
    text = ", ".join(words[:most])
    if len(words) > most:
        text += f" and {len(words) - most} more"
    return text


def counted(number: int, noun: str) -> str:
    """Write a number with its noun, such as `2 rows`."""
    ending = "" if number == 1 else "s"
    return f"{number:,} {noun}{ending}"


def dollars(amount: float) -> str:
    """Write a cost, so that a small one does not look free."""
    return "<$0.01" if 0 < amount < 0.005 else f"${amount:,.2f}"


def suggest(word: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest known word, or all of them."""
    from difflib import get_close_matches  # Late, as only a mistake needs it.

    options = sorted(known)
    close = get_close_matches(word[:100].lower(), options, n=1)
    if close:
        return f"Did you mean {close[0]}?"
    return f"Known: {listed(options, 24) or 'none'}."


def choice(value: str, what: str, known: tuple[str, ...]) -> str:
    """Accept a caller's word if it is one of those known, in any case."""
    word = value.strip().lower()
    if word not in known:
        fault = f"There is no {what} {value[:80]}" if word else f"The {what} is empty"
        raise BadInput(f"{fault}. {suggest(word, known)}")
    return word


def decode(data: bytes, name: str, limit: int = MAX_TEXT) -> str:
    """Return the text of a user's file, which must be UTF-8. A byte order mark is dropped, and lines end in \\n."""
    if len(data) > limit:
        raise BadInput(f"{name} is over the limit of {limit >> 20} MiB ({limit:,} bytes). Make it smaller.")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{name}:{line}: this is not UTF-8 text. Save it as UTF-8.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def unfenced(text: str) -> str:
    """Remove the code fence that a text was copied with. Lines keep their numbers."""
    return re.sub(r"(?s)\A(\s*)```\w*(\n.*\n)```\s*\Z", r"\1\2", text)


def one_line(text: str, what: str, limit: int) -> str:
    """Accept a caller's text, with each run of white space made one space."""
    return " ".join(accept(text, what, limit=limit).split())


def matcher(pattern: str | None) -> re.Pattern[str]:
    """Compile a caller's regular expression. With none, everything matches."""
    try:
        return re.compile(pattern or "")
    except (re.error, RecursionError, OverflowError) as error:
        raise BadInput(f"{pattern!r} is not a regular expression: {error}.") from None


def excerpt(text: str, most: int) -> str:
    """Put a text on one line, and cut it to so many characters."""
    line = " ".join(text[: 4 * most].split())
    if len(line) <= most and len(text) <= 4 * most:
        return line
    return f"{line[:most].rstrip()}..."

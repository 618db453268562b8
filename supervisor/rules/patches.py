"""A patch as it is shown in a terminal."""

import re
from collections.abc import Mapping

RESET = "\x1b[m"
# What a terminal would act on, and the marks that reorder a line. A carriage return at a line's end is harmless.
# U+DC80 to U+DC9F stand for bytes that are no UTF-8, which some terminals take for controls too.
ACTIVE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\udc80-\udc9f]|\r(?!\n)")
STAT_LINE = re.compile(r"(.* \| +\d+ )(\+*)(-*)")


def inert(text: str) -> str:
    """Spell out each character that a terminal would act on, so that it is seen and does nothing."""
    return ACTIVE.sub(lambda match: _spelling(ord(match[0])), text)


def _spelling(code: int) -> str:
    if code < 0x80:
        return f"^{chr(code ^ 0x40)}"
    return f"<{code & 0xFF:02X}>" if code >= 0xDC00 else f"<U+{code:04X}>"


def paint(text: str, slot: str, colours: Mapping[str, str]) -> str:
    colour = colours.get(slot)
    return f"{colour}{text}{RESET}" if colour and text else text


def coloured(patch: str, colours: Mapping[str, str]) -> str:
    """Colour a patch that is `inert`. The keys of `colours` are those of git's `color.diff`."""
    lines = []
    is_in_hunk = False
    for line in patch.split("\n"):
        if line.startswith("diff --git "):
            is_in_hunk = False
        if line.startswith("@@ "):
            is_in_hunk = True
            ranges, end, function = line.partition(" @@")
            lines.append(paint(ranges + end, "frag", colours) + function)
        elif is_in_hunk:
            text = line.removesuffix("\r")
            lines.append(paint(text, {"+": "new", "-": "old"}.get(line[:1], ""), colours) + line[len(text) :])
        else:
            lines.append(paint(line, "meta", colours))
    return "\n".join(lines)


def coloured_stat(stat: str, colours: Mapping[str, str]) -> str:
    lines = []
    for line in stat.split("\n"):
        match = STAT_LINE.fullmatch(line)
        lines.append(match[1] + paint(match[2], "new", colours) + paint(match[3], "old", colours) if match else line)
    return "\n".join(lines)

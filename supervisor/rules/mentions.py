"""Reading what is said in a room: who is mentioned, and where each planner stands."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from supervisor.model.seats import Seat

FEWEST_ROUNDS = 2
MOST_ROUNDS = 5  # The first round is blind, and has no verdicts.
# A code fence or a quoted line.
QUOTED = r"(?ms)^\s*```.*?(?:^\s*```|\Z)|^\s*>[^\n]*"
# Chinese, Japanese, Korean, Thai and their like put no space round a name, so their letters are no part of one.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\ud7ff\uf900-\ufaff\uff00-\uffef"
LETTER = rf"[^\W_{UNSPACED}]"
WORD = rf"[A-Za-z0-9_](?:{LETTER}|[_-])*+"
# What may have an `@` in it, and calls nobody.
NOT_MENTIONS = (
    r"^[ \t>]*+(?P<fence>```|~~~)[^`\n]*+\n(?s:.*?)(?:^[ \t>]*+(?P=fence)|\Z)",  # A block of code.
    r"(?<!`)`++[^`\n]++`++",  # Code in a line.
    r"(?:://|\.[a-z]{2,10}/(?=@))[!-~]++",  # The rest of a URL.
    rf"(?<={LETTER})[_+-]++@{WORD}\.{LETTER}",  # An e-mail address with no letter right before its `@`.
)
# For example `@builder`, `@impl.builder` or `@builder@shop`. Not `me@example.com`, `@scope/package` or `@decorator()`.
MENTION = (
    rf"(?<!{LETTER})(?<![@\\])[@\uff20](?P<name>{WORD}(?:\.{WORD})?+)"
    rf"(?:@(?P<rig>{WORD})(?!\.{LETTER}))?(?!@{LETTER}|/{LETTER}|\(\))"
)
SCANNED = "(?m)" + "|".join((*NOT_MENTIONS, MENTION))


class Addressee(NamedTuple):
    """A seat, with the names that it answers to in lower case."""

    name: str
    rig: str
    short_names: frozenset[str]


class Mention(NamedTuple):
    """An `@name` in a text."""

    start: int
    end: int
    name: str  # As written, without the first `@`.
    seats: list[str]  # Empty if it fits nobody.


class Position(NamedTuple):
    """Where a planner stands, and whom it wants as the lead."""

    agrees: bool
    why: str  # Why it disagrees, if it does.
    lead: str | None


def addressee(pod: str, member: str, rig: str) -> Addressee:
    """Describe a seat. A member with a count answers to its bare name too."""
    own = ("all", f"{pod}-{member}", f"{pod}.{member}", member, pod, re.sub(r"-\d+$", "", member))
    return Addressee(f"{pod}-{member}@{rig}", rig, frozenset(name.lower() for name in own))


def agents_among(seats: Sequence[Seat]) -> list[Addressee]:
    return [addressee(seat.pod, seat.member, seat.rig) for seat in seats if seat.is_agent]


def find(text: str, agents: Sequence[Addressee], room: str) -> list[Mention]:
    """List the mentions in a text that is said in a rig's room. A name with no rig of its own means that rig's seat."""
    found = []
    for match in re.finditer(SCANNED, text):
        if not match["name"]:
            continue
        name = match[0][1:]
        if not _seats_called(name, agents, room):
            name = _without_punctuation(name)
        found.append(Mention(match.start(), match.start() + 1 + len(name), name, _seats_called(name, agents, room)))
    return found


def _without_punctuation(name: str) -> str:
    """Take a dash, or the end of an emphasis, off a name. A rig's name in it always stays."""
    before, at, last_part = name.rpartition("@")
    return before + at + (last_part.partition("--")[0].rstrip("_-") or last_part)


def _seats_called(name: str, agents: Sequence[Addressee], room: str) -> list[str]:
    short_name, _, rig = name.partition("@")
    return [agent.name for agent in agents if agent.rig == (rig or room) and short_name.lower() in agent.short_names]


def mentions(text: str, seats: Sequence[Seat], room: str) -> tuple[list[str], list[str]]:
    """Return the agents that a text mentions, and the names in it that fit nobody."""
    found = find(text, agents_among(seats), room)
    mentioned = [seat for mention in found for seat in mention.seats]
    unknown = [mention.name for mention in found if not mention.seats]
    return list(dict.fromkeys(mentioned)), list(dict.fromkeys(unknown))


def _field(name: str, text: str) -> str | None:
    """Return the value on the last line that starts with `name:`, however that is emphasised."""
    values = re.findall(rf"(?im)^[ \t*_#-]*{name}[*_ ]*:[*_ \t]*(.*?)[*_ \t]*$", re.sub(QUOTED, "", text))
    return values[-1] if values else None


def recommendation(text: str) -> str:
    """Return a planner's recommendation: from its heading up to the vote, or else all of the text."""
    stated = re.split(r"(?im)^[ \t*_#-]*recommendation[*_ ]*(?::[*_ \t]*|$)", text)[-1]
    return re.sub(r"(?im)^[ \t*_#-]*(verdict|lead)[*_ ]*:.*$", "", stated).strip()


def _verdict_in(text: str) -> str | None:
    """Return the last verdict, with all that follows it but the vote. A reason may have lines of its own."""
    _, *verdicts = re.split(r"(?im)^[ \t*_#-]*verdict[*_ ]*:", re.sub(QUOTED, "", text))
    if not verdicts:
        return None
    stated = re.split(r"(?im)^[ \t*_#-]*recommendation[*_ ]*:", verdicts[-1])[0]
    return re.sub(r"(?im)^[ \t*_#-]*lead[*_ ]*:.*$", "", stated).strip("*_ \t\n")


def position(text: str | None, seats: Sequence[Seat]) -> Position:
    """Read a planner's position from its answer.

    Only a plain yes is agreement. Silence, a missing verdict and a yes with conditions are not.
    """
    verdict = _verdict_in(text or "")
    vote = re.search(r"[\w-]+", _field("lead", text or "") or "")
    lead = [seat.name for seat in seats if vote and vote[0].lower() in (seat.member.lower(), seat.local_name.lower())]
    agrees = re.fullmatch(r"(?i)agreed?\W*", verdict or "") is not None
    if text is None:
        why = "It gave no answer."
    elif verdict is None:
        why = f"It gave no verdict. It said:\n{text}"
    else:
        why = re.sub(r"(?i)^(dissent|disagree)\b[\s*_:,.–—-]*", "", verdict) or text
    return Position(agrees, "" if agrees else why, lead[0] if lead else None)


def settled(positions: Mapping[str, Position], round: int) -> bool:
    """Say whether a debate is over."""
    return round >= MOST_ROUNDS or (round >= FEWEST_ROUNDS and all(planner.agrees for planner in positions.values()))


def elected(positions: Mapping[str, Position]) -> str | None:
    """Return the lead that every planner voted for, if they agree."""
    votes = {planner.lead for planner in positions.values()}
    return votes.pop() if len(votes) == 1 else None

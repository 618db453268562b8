"""Reading what is said in a room: who is mentioned, and where each planner stands."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from supervisor.model.seats import Seat

FEWEST_ROUNDS = 2
MOST_ROUNDS = 5  # The first round is blind, and has no verdicts.
# A code fence or a quoted line.
QUOTED = r"(?ms)^\s*```.*?(?:^\s*```|\Z)|^\s*>[^\n]*"
# For example: `@builder` or `@impl.builder`, but not `me@example.com` or `@scope/package`.
MENTION = r"(?<![\w@/.\\-])@([A-Za-z0-9_][\w-]*(?:\.[\w-]+)?)(?![\w/(-])"


class Position(NamedTuple):
    """Where a planner stands, and whom it wants as the lead."""

    agrees: bool
    why: str  # Why it disagrees, if it does.
    lead: str | None


def mentions(text: str, seats: Sequence[Seat]) -> tuple[list[str], list[str]]:
    """Return the agents that a text mentions, and the mentions that name nobody. Code and quotations are skipped."""
    agents = [seat for seat in seats if seat.is_agent]
    mentioned = []
    unknown = []
    for word in re.findall(MENTION, re.sub(rf"{QUOTED}|`[^`\n]*`", " ", text)):
        named = [seat.name for seat in agents if word.lower() == "all" or word.lower() in names(seat)]
        mentioned += named
        if not named:
            unknown.append(word)
    return list(dict.fromkeys(mentioned)), unknown


def names(seat: Seat) -> set[str]:
    """Return the names that a seat answers to. A member with a count answers to its bare name too."""
    own = (seat.local_name, f"{seat.pod}.{seat.member}", seat.member, seat.pod, re.sub(r"-\d+$", "", seat.member))
    return {name.lower() for name in own}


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

"""Reading what is said in a room: who is mentioned, and where each planner stands."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from supervisor.model.seats import Seat

FEWEST_ROUNDS = 2
MOST_ROUNDS = 5  # The first round is blind, and has no verdicts.
QUOTED = r"(?ms)^\s*```.*?(?:^\s*```|\Z)|^\s*>[^\n]*"
MENTION = r"(?<![\w@/.\\-])@([A-Za-z0-9_][\w-]*(?:\.[\w-]+)?)(?![\w/(-])"


class Position(NamedTuple):
    agrees: bool
    why: str  # If it does not.
    lead: str | None


def mentions(text: str, seats: Sequence[Seat]) -> tuple[list[str], list[str]]:
    """The agents that it names, and the words that name nobody. Code and quotations name nobody."""
    agents = [seat for seat in seats if seat.is_agent]
    found = []
    unknown = []
    for word in re.findall(MENTION, re.sub(rf"{QUOTED}|`[^`\n]*`", " ", text)):
        named = [seat.name for seat in agents if word.lower() == "all" or word.lower() in names(seat)]
        found += named
        unknown += [] if named else [word]
    return list(dict.fromkeys(found)), unknown


def names(seat: Seat) -> set[str]:
    """A member with a count answers to its bare name too."""
    own = (seat.local_name, f"{seat.pod}.{seat.member}", seat.member, seat.pod, re.sub(r"-\d+$", "", seat.member))
    return {name.lower() for name in own}


def _field(name: str, text: str) -> str | None:
    """The last line that starts so, however it is emphasised."""
    found = re.findall(rf"(?im)^[ \t*_#-]*{name}[*_ ]*:[*_ \t]*(.*?)[*_ \t]*$", re.sub(QUOTED, "", text))
    return found[-1] if found else None


def recommendation(text: str) -> str:
    """From its heading up to the lines of the vote, or else all of it."""
    stated = re.split(r"(?im)^[ \t*_#-]*recommendation[*_ ]*(?::[*_ \t]*|$)", text)[-1]
    return re.sub(r"(?im)^[ \t*_#-]*(verdict|lead)[*_ ]*:.*$", "", stated).strip()


def _verdict_in(text: str) -> str | None:
    """The last one, with all that follows it but the vote: a reason or a condition may have lines of its own."""
    _, *found = re.split(r"(?im)^[ \t*_#-]*verdict[*_ ]*:", re.sub(QUOTED, "", text))
    stated = found and re.split(r"(?im)^[ \t*_#-]*recommendation[*_ ]*:", found[-1])[0]
    return re.sub(r"(?im)^[ \t*_#-]*lead[*_ ]*:.*$", "", stated or "").strip("*_ \t\n") if found else None


def position(text: str | None, seats: Sequence[Seat]) -> Position:
    """Only a plain yes is agreement. Silence, a missing verdict and a yes with conditions are not."""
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
    return round >= MOST_ROUNDS or (round >= FEWEST_ROUNDS and all(one.agrees for one in positions.values()))


def elected(positions: Mapping[str, Position]) -> str | None:
    votes = {one.lead for one in positions.values()}
    return votes.pop() if len(votes) == 1 else None

"""The report of `rig demo --real`, which a user can send to anyone."""

import platform
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import metadata

from supervisor import runtimes
from supervisor.host import scanner, shell
from supervisor.model.errors import RigError
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.model.seats import Seat, SeatState
from supervisor.model.text import age, counted, tail
from supervisor.ops import seats
from supervisor.rules import budget, contents
from supervisor.rules.backlog import TROUBLED
from supervisor.session import Session

NOTABLE = ("guard.*", "work.failed", "row.returned", "message.failed")
NOTABLE_OF_SEATS = ("denied", "dialog_answered", "reminded", "nudged", "limited", "failed", "unknown", "needs_input")
MOST_EVENTS = 10_000
# Whatever could name the user or their account, in a CLI's or a provider's words.
PERSONAL = {
    r"[\w.+-]+@[\w-]+(\.[\w-]+)+": "EMAIL",
    r"\w+://[^\s,)]+": "URL",
    r"\b(?=[\w-]*\d)[\w-]{20,}": "ID",
}


def write(session: Session, name: str, env: Mapping[str, str], outcome: str, seconds: float) -> str:
    """Write the report, with nothing in it that names the user or their account."""
    lines = [
        f"rig {metadata.version('rig')} on {platform.system()} {platform.release()} {platform.machine()}",
        f"Python {platform.python_version()}, {shell.version('tmux', '-V')}, {shell.version('git', '--version')}",
        f"After {age(seconds)}: {_scrub(outcome, env)}",
    ]
    rig = session.store.rigs.get(name)
    if rig:
        team = session.store.seats.all(name)
        lines += ["", *(_about_seat(seat, env) for seat in team)]
        lines += ["", *(_about_row(session, row) for row in session.store.rows.following(name, 0, 100))]
        lines += ["", f"Events: {_events(session, rig) or 'none of note'}"]
        lines += [_scrub(text, env) for text in _troubles(session, rig, team)]
    return "\n".join(lines)


def _about_seat(seat: Seat, env: Mapping[str, str]) -> str:
    with suppress(RigError):
        health = runtimes.of(seat).check_health(env, None)
        return f"{seat.role}: {seat.runtime} {health.version}, billing {_scrub(health.billing, env)}"
    return f"{seat.role}: {seat.runtime}"


def _about_row(session: Session, row: Row) -> str:
    spent = budget.words(session.store.usage.spent(row.rig, 0, row.id), " and ") or "no usage counted"
    where = row.state if row.finished else f"{row.state} at {row.stage}"
    return f"row {row.id}: {where}, {counted(len(session.store.assignments.of(row.id)), 'hand-over')}, {spent}"


def _events(session: Session, rig: Rig) -> str:
    types = [*NOTABLE, *(f"seat.{name}" for name in NOTABLE_OF_SEATS)]
    counts = Counter(event.type for event in session.store.events.latest(MOST_EVENTS, rig=rig.name, types=types))
    return ", ".join(f"{kind} {count}" for kind, count in sorted(counts.items()))


def _troubles(session: Session, rig: Rig, team: Sequence[Seat]) -> list[str]:
    troubles = [f"\nAsk ({ask.kind}): {ask.text}" for ask in session.store.asks.open(rig.name)]
    for seat in team:
        if seat.state in TROUBLED:
            troubles.append(f"\n{seat.role} is {seat.state}: {seat.reason}")
        if seat.state in (SeatState.NEEDS_INPUT, SeatState.UNKNOWN):
            with suppress(RigError):
                troubles.append(tail(seats.capture(session, seat.name)["text"], 15, 200))
    return troubles


def _is_credential(name: str) -> bool:
    return name != "PWD" and re.search(contents.CREDENTIAL, name) is not None


def _scrub(text: str, env: Mapping[str, str]) -> str:
    """Replace credentials, addresses and names with placeholders."""
    secrets = [key for _, key in scanner.keys_in(text.encode(errors="replace"), None)]
    secrets += [value for name, value in env.items() if _is_credential(name) and len(value) > 3]
    for value in sorted(secrets, key=len, reverse=True):
        text = text.replace(value, "SECRET")

    def mask_fragment(word: re.Match[str]) -> str:
        return "SECRET" if any(word[0] in value for value in secrets) else word[0]

    # A screen can wrap a key, and an error can cut one short.
    text = re.sub(r"\w{5,}", mask_fragment, text)
    if len(env.get("HOME", "")) > 1:
        text = text.replace(env["HOME"], "~")
    for pattern, label in PERSONAL.items():
        text = re.sub(pattern, label, text)
    for name in (env.get("USER"), platform.node()):
        if name:
            text = re.sub(rf"\b{re.escape(name)}\b", "NAME", text)
    return text

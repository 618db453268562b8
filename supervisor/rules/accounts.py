"""Which account a seat spends, how much of its quota is left, and whether it is to be given work."""

import re
import zlib
from collections.abc import Iterable, Mapping, Sequence

from supervisor.model.accounts import Account, Closure, Stoppage
from supervisor.model.rigs import Rig
from supervisor.model.seats import DesiredState, LimitKind, Quota, Seat, SeatState
from supervisor.model.settings import EVERY_WINDOW, RigSettings
from supervisor.model.text import iso
from supervisor.rules import limit_retries

LOGIN_VARIABLES = (
    r"HOME|XDG_(CONFIG|DATA)_HOME|\w*API_KEY|GOOSE_(PROVIDER|PATH_ROOT)"
    r"|(ANTHROPIC|AWS|CLAUDE|CODEX|COPILOT|CURSOR|GEMINI|GOOGLE|KIMI|OPENAI|OPENCODE|PI|QWEN)_\w*"
    r"(KEY|KEY_ID|TOKEN|CREDENTIALS|HOME|DIR|URL|PROFILE|PROJECT|BEDROCK|VERTEX|VERTEXAI|FOUNDRY)"
)
SAME_RESET = 600  # Seats on one account report slightly different times for the same reset.
REPORTING_LAG = 600  # A reading is taken when a response begins, and may be reported only when it ends.
ENDS_SOON = 900  # A window that resets within this time strands no work for long.
LOW = 10  # With this percent of a window left, or less, an account finishes what is begun before it begins more.
USABLE = (SeatState.IDLE, SeatState.ASLEEP, SeatState.WORKING)


def login_variables(env: Mapping[str, str], secrets: Iterable[str]) -> dict[str, str]:
    """Pick out those of a seat's own variables and secrets that choose its account."""
    given = {**env, **dict.fromkeys(secrets, "")}
    return {name: value for name, value in given.items() if re.fullmatch(LOGIN_VARIABLES, name)}


def login_of(seat: Seat) -> str:
    """Name the login that a seat uses. A CLI that serves many providers has a model such as `provider/name`."""
    provider, slash, _ = (seat.spec.model or "").partition("/")
    runtime = seat.runtime
    if runtime == "acp":  # Each command may be another maker's agent.
        runtime += f"-{zlib.crc32(repr(seat.spec.command).encode()):x}"
    return f"{runtime}:{provider if slash else ''}:{seat.spec.login}"


def name_of(seat: Seat) -> str:
    """Name a seat's account. Each host logs in by itself, so each is known to have only its own."""
    return f"{login_of(seat)}:{seat.host}"


def of(rig: Rig, seat: Seat) -> Account:
    return rig.accounts.get(name_of(seat), Account())


def with_readings(account: Account, quota: Mapping[str, Quota], at: float, rules: RigSettings) -> Account:
    """Return an account after a seat has reported some of its windows, as they were at that time."""
    news = {window: reading for window, reading in quota.items() if _is_news(account, window, reading, at)}
    if not news:
        return account
    before = _at_reserve(account, rules, at)
    updated = account._replace(quota=account.quota | news, read_at=account.read_at | dict.fromkeys(news, at))
    if not _at_reserve(updated, rules, at):
        return updated._replace(reserved_at=0)
    return updated._replace(reserved_at=before.since if before else at)


def _is_news(account: Account, window: str, reading: Quota, at: float) -> bool:
    """Say whether a reading replaces the known one. Use only grows, unless the plan or the login has changed."""
    known = account.quota.get(window)
    if not known:
        return True
    known_for = at - account.read_at[window]
    is_same_period = known.resets_at > at and abs(reading.resets_at - known.resets_at) < SAME_RESET
    if is_same_period and abs(known_for) < REPORTING_LAG:
        return reading.used > known.used
    return known_for >= 0


def current_windows(account: Account, now: float) -> dict[str, Quota]:
    """Return the readings of the windows that have not reset since. However old, each is the least that is used."""
    return {window: reading for window, reading in account.quota.items() if reading.resets_at > now}


def reserve_of(rules: RigSettings, window: str) -> float:
    return rules.reserve.get(window, rules.reserve.get(EVERY_WINDOW, 0))


def room(account: Account, rules: RigSettings, now: float) -> float:
    """Return the percent of its tightest window that the team may still use. It is 100 if none is known."""
    windows = current_windows(account, now + ENDS_SOON)
    return min((100 - reserve_of(rules, window) - reading.used for window, reading in windows.items()), default=100)


def closure(rig: Rig, seat: Seat, now: float) -> Closure | None:
    """Say whether a seat's account is limited or at its reserve, and until when.

    Only the seat's runtime, spec and host count. So a copy of it with another runtime tells about that one.
    """
    account = of(rig, seat)
    reserved = _at_reserve(account, rig.rules, now)
    refused = _refused(account, now)
    if reserved and refused and refused.kind == Stoppage.USED_UP and refused.until > reserved.until:
        return refused
    return reserved or refused


def _at_reserve(account: Account, rules: RigSettings, now: float) -> Closure | None:
    reached = {}
    for window, reading in current_windows(account, now).items():
        if reserve_of(rules, window) and reading.used >= 100 - reserve_of(rules, window):
            reached[window] = reading
    if not reached:
        return None
    window = max(reached, key=lambda window: reached[window].resets_at)
    used, until = reached[window]
    share = f"{used:.0f}% of the {window} quota is used, and {reserve_of(rules, window):g}% is kept for you"
    since = account.reserved_at or min(account.read_at[window] for window in reached)
    return Closure(Stoppage.RESERVE, since, until, f"at its reserve until {iso(until)}", share)


def _refused(account: Account, now: float) -> Closure | None:
    limit = account.limit
    until = limit_retries.resumes_at(limit, account.quota)
    if not limit.kind or until <= now:
        return None
    full = [window for window, reading in current_windows(account, limit.at).items() if reading.used >= 100]
    if full and limit.kind == LimitKind.USAGE:
        return Closure(Stoppage.USED_UP, limit.since, until, f"out of its {full[-1]} quota until {iso(until)}")
    cause = limit_retries.CAUSES[limit.kind]
    return Closure(Stoppage.REFUSED, limit.since, until, f"limited until {iso(until)}", cause)


def reserved(rig: Rig, seat: Seat, now: float) -> Closure | None:
    """Return the closure of a seat's account if it is at its reserve. No provider stops that seat, so rig must."""
    return _at_reserve(of(rig, seat), rig.rules, now) if rig.rules.reserve and seat.is_agent else None


def closed_seats(rig: Rig, seats: Iterable[Seat], now: float) -> dict[str, Closure]:
    """Say which seats can do no work, and until when. A refusal that may not be the whole account's stops no other."""
    closed = {}
    for seat in seats:
        if not seat.is_agent or seat.wanted != DesiredState.UP:
            continue
        if seat.closed_steps and seat.state != SeatState.LIMITED:
            continue  # It takes rows at another step of its list.
        found = closure(rig, seat, now) if rig.accounts else None
        if not found or found.kind == Stoppage.REFUSED:
            found = _refused(Account(seat.usage.quota, limit=seat.limit), now) if _is_refused(seat) else None
        if found:
            closed[seat.name] = found
    return closed


def _is_refused(seat: Seat) -> bool:
    return seat.state == SeatState.LIMITED and bool(seat.limit.until) and seat.limit.kind != LimitKind.CONTEXT


def as_limited(seats: Sequence[Seat], closed: Mapping[str, Closure]) -> list[Seat]:
    """Return the seats as dispatch is to see them. One that has yet to meet its account's limit is limited too."""
    return [
        seat._replace(state=SeatState.LIMITED, since=closed[seat.name].since)
        if seat.name in closed and seat.state in USABLE
        else seat
        for seat in seats
    ]

"""When something that has failed is tried again, and when the user hears of it."""

from collections.abc import Iterator, Mapping, Sequence

from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.model.failure import Failure
from supervisor.model.rigs import Rig
from supervisor.model.seats import Seat
from supervisor.model.text import age

FIRST_PAUSE = 2.0
LONGEST_PAUSE = 600.0
ASK_AFTER_TRIES = 4
FORGOTTEN = 900  # One that nothing has tried for so long after its pause is no longer wanted.


def pause(tries: int, first: float = FIRST_PAUSE) -> float:
    """Return the seconds to wait after this many failed tries."""
    return float(min(first * 4 ** min(tries - 1, 10), LONGEST_PAUSE))


def is_pausing(failure: Failure, now: float) -> bool:
    return 0 <= now - failure.at < pause(failure.tries)


def standing(failures: Mapping[str, Failure], now: float) -> dict[str, Failure]:
    """Return the failures that are still being retried."""
    return {what: failure for what, failure in failures.items() if now - failure.at < pause(failure.tries) + FORGOTTEN}


def describe(what: str, failure: Failure) -> str:
    return f"{what} failed: {failure.text}"


def concerns(rig: Rig, seats: Sequence[Seat], now: float) -> Iterator[Ask]:
    """Yield one ask for all that keeps failing, since one cause tends to fail many things."""
    lines = []
    for name, failures in [(rig.name, rig.failures), *((seat.name, seat.failures) for seat in seats)]:
        for what, failure in standing(failures, now).items():
            if failure.tries >= ASK_AFTER_TRIES:
                lines.append(f"{name}: {describe(what, failure)}")
    if lines:
        advice = f"It is tried again within {age(LONGEST_PAUSE)}, and at once when you run: rig up {rig.name}"
        yield Ask(rig.name, AskKind.ERROR, "\n".join([*lines[:10], advice]), cause=f"{AskKind.ERROR}:{rig.name}")

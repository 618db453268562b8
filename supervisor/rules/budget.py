"""Amounts of spend, and whether a budget is used up."""

import re
import time
from collections.abc import Iterable, Mapping

from supervisor.model.errors import BadInput
from supervisor.model.rows import Row
from supervisor.model.settings import EVERY_WINDOW, Amount
from supervisor.model.text import dollars, duration
from supervisor.rules import contract

SCALES = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9}
# For example: `$20`, `5mtokens` or `2.5usd`. Spaces and capitals have been removed.
AMOUNT = r"(\$)?(\d{1,12}(?:\.\d+)?)([kmb]?)(\$|usd|dollars?|tokens?)?"
STORED_TOKENS = 1000  # In a row that was stored with no unit, a number from here up is tokens, and a lower one dollars.


class NoUnit(BadInput):
    """A budget was given as a bare number."""


def parse(texts: Iterable[str], *, stored: bool = False) -> Amount:
    """Read a budget from texts such as `$20` and `5M tokens`. Only a `stored` one may lack its unit."""
    amount = Amount()
    bare = None
    for text in texts:
        # Drop spaces, underscores and the commas of `1,000`.
        compact = re.sub(r"[\s_]|(?<=\d),(?=\d{3}(?!\d))", "", text.lower())
        if compact == "none":
            continue
        match = re.fullmatch(AMOUNT, compact)
        if not match or not float(match[2]):
            raise BadInput(f"{text!r} is not a budget. Write it like $20 or 5M tokens.")
        number = float(match[2]) * SCALES[match[3]]
        unit = match[1] or match[4]
        if not unit:
            bare = text.strip()
            unit = "tokens" if number >= STORED_TOKENS else "$"
        if unit.startswith("t"):
            amount = amount._replace(tokens=max(1, int(number)))
        else:
            amount = amount._replace(dollars=number)
    if bare and not stored:
        raise NoUnit(f"The budget {bare} has no unit. Write '${bare}' or '{bare} tokens'.")
    return amount


def require_unit(body: str) -> None:
    """Refuse a Budget section that is only a number."""
    try:
        parse(amounts(contract.sections(body).get("budget", "")))
    except NoUnit:
        raise
    except BadInput:
        return


def amounts(text: str) -> list[str]:
    """Split a text such as `$5 or 2M tokens` into its amounts."""
    return re.split(r"(?i),\s|\bor\b|\n", text)


def of(row: Row) -> Amount | None:
    """Return the budget in a row's contract.

    A Budget section in other words, such as a time, is only for the agent to read.
    """
    try:
        return parse(amounts(contract.fields(row)["budget"]), stored=True)
    except (KeyError, BadInput):
        return None


def words(amount: Amount, joined: str = " or ") -> str:
    """Write an amount out, as in `$5.00 or 2,000 tokens`."""
    parts = []
    if amount.dollars:
        parts.append(dollars(amount.dollars))
    if amount.tokens:
        parts.append(f"{amount.tokens:,} tokens")
    return joined.join(parts)


def reserve_in_words(reserve: Mapping[str, float]) -> str:
    """Write a reserve out, as in `10% of 5h, 30% of 7d`."""
    names = {EVERY_WINDOW: "each quota"}
    return ", ".join(f"{share:g}% of {names.get(window, window)}" for window, share in reserve.items() if share)


def used_up(budget: Amount, spent: Amount) -> bool:
    return any(0 < allowed <= used for allowed, used in zip(budget, spent, strict=True))


def start_of_day(now: float) -> float:
    """Return local midnight."""
    return time.mktime((*time.localtime(now)[:3], 0, 0, 0, 0, 0, -1))


def looking_back(text: str, now: float) -> float:
    """Return the start of a report on `today`, or on the last so long."""
    return start_of_day(now) if text.strip().lower() == "today" else now - duration(text)

"""Amounts of spend, and whether a budget is used up."""

import re
import time
from collections.abc import Iterable

from supervisor.model import contract
from supervisor.model.errors import BadInput
from supervisor.model.records import Row
from supervisor.model.settings import Amount
from supervisor.model.text import duration

SCALES = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9}
AMOUNT = r"(\$)?(\d{1,12}(?:\.\d+)?)([kmb]?)(\$|usd|dollars?|tokens?)?"
BARE_TOKENS = 1000  # Read as dollars, a count of tokens would be no limit at all; the other mistake only asks early.


def parse(texts: Iterable[str]) -> Amount:
    amount = Amount()
    for text in texts:
        compact = re.sub(r"[\s_]|(?<=\d),(?=\d{3}(?!\d))", "", text.lower())
        if compact == "none":
            continue
        if not (found := re.fullmatch(AMOUNT, compact)) or not float(found[2]):
            raise BadInput(f"{text!r} is not a budget. Write it like $20 or 5M tokens.")
        number, unit = float(found[2]) * SCALES[found[3]], found[1] or found[4]
        if unit.startswith("t") if unit else number >= BARE_TOKENS:
            amount = amount._replace(tokens=max(1, int(number)))
        else:
            amount = amount._replace(dollars=number)
    return amount


def amounts(text: str) -> list[str]:
    return re.split(r"(?i),\s|\bor\b|\n", text)


def of(row: Row) -> Amount | None:
    """The one in its contract. A Budget section in other words, such as a time, is only for the agent to read."""
    try:
        return parse(amounts(contract.fields(row)["budget"]))
    except (KeyError, BadInput):
        return None


def words(amount: Amount, joined: str = " or ") -> str:
    parts = [f"${amount.dollars:,.2f}"] * bool(amount.dollars) + [f"{amount.tokens:,} tokens"] * bool(amount.tokens)
    return joined.join(parts)


def used_up(budget: Amount, spent: Amount) -> bool:
    return any(0 < allowed <= used for allowed, used in zip(budget, spent, strict=True))


def start_of_day(now: float) -> float:
    """Local midnight."""
    return time.mktime((*time.localtime(now)[:3], 0, 0, 0, 0, 0, -1))


def looking_back(text: str, now: float) -> float:
    """The start of a report on `today`, or on the last so long."""
    return start_of_day(now) if text.strip().lower() == "today" else now - duration(text)

"""What is worth telling the human of when they are away, and when a send that failed is tried again."""

import re
import time
from collections.abc import Iterator, Sequence

from supervisor.model.asks import Ask
from supervisor.model.notifications import Notification
from supervisor.model.rigs import Rig
from supervisor.model.seats import Seat
from supervisor.model.text import age

DESKTOP = "desktop"
NTFY = "ntfy"  # A topic of our own making.
SHORTEST_TOPIC = 20
TOPICS = {
    "failed": "failed",
    "row_budget": "budget",
    "day_budget": "budget",
    "fruitless": "budget",
    "limit": "quota",
    "login": "quota",
}
TITLES = {"failed": "a seat has failed", "budget": "a budget is used up", "quota": "requests are refused"}
QUOTA_WARNING = 80
RESET_MARGIN = 600  # Seats on one account report slightly different times for the same reset.
MOST_TRIES = 24
LONGEST_WAIT = 1800
TRIES_WITH_FILES = 8  # After these, it may be the files that are refused.
MOST_TEXT = 1500
CROWD = 5


def due(rig: Rig, asks: Sequence[Ask], seats: Sequence[Seat], now: float) -> Iterator[Notification]:
    """All that stands now. Each has a cause, which is sent once however long it stands."""
    wanted = rig.rules.notify
    for ask in asks:
        topic = TOPICS.get(ask.kind, "ask")
        if {"ask", topic} & set(wanted.on) and not ask.errand:
            title = f"{rig.name}: {TITLES.get(topic, 'something needs you')}"
            who = f" from {ask.seat}" * bool(ask.seat) + f", row {ask.row_id}" * bool(ask.row_id)
            how = f"rig answer {ask.id} {'|'.join(ask.options)[:200]}" if ask.options else "rig asks"
            text = f"Ask {ask.id}{who}: {ask.text[:MOST_TEXT]}\n\nRun: {how}"
            yield Notification(rig.name, f"ask:{ask.id}", title, text, ask_id=ask.id)
    for seat in seats if "quota" in wanted.on else ():
        for window, (used, resets_at) in seat.gauge.quota.items():
            if used >= QUOTA_WARNING and resets_at > now:
                text = (
                    f"{seat.runtime} has used {used:.0f}% of its {window} quota. It resets in {age(resets_at - now)}."
                )
                cause = f"quota:{seat.runtime}:{window}"
                title = f"{rig.name}: a quota is running out"
                yield Notification(rig.name, cause, title, text, until=resets_at + RESET_MARGIN)
    today = time.localtime(now)
    at = time.mktime((*today[:3], *divmod(wanted.summary_at, 60), 0, 0, 0, -1))
    if "summary" in wanted.on and rig.created_at < at <= now:
        yield Notification(rig.name, time.strftime("summary:%Y-%m-%d", today), f"{rig.name}: the last 24 hours", "")


def together(waiting: Sequence[Notification]) -> list[list[Notification]]:
    """A crowd goes as one, so that a whole team failing does not ring a phone for each seat."""
    return [list(waiting)] if len(waiting) > CROWD else [[one] for one in waiting]


def words(group: Sequence[Notification]) -> tuple[str, str]:
    if len(group) == 1:
        return group[0].title, group[0].text
    lines = ["- " + one.text.partition("\n")[0][:150] for one in group[:20]]
    return f"{group[0].rig}: {len(group)} things to know", "\n".join([*lines, "See: rig summary"])


def wait_after(tries: int) -> float:
    return float(min(2**tries, LONGEST_WAIT))


def without(address: str, text: str) -> str:
    """Any long word of an address may be its token."""
    for word in sorted(re.findall(r"[\w%-]{6,}", address.partition("://")[2]), key=len, reverse=True):
        text = text.replace(word, "***")
    return text


def public_topic(address: str) -> str:
    """Find the topic, if it is one on ntfy.sh that needs no login."""
    found = re.fullmatch(r"(?i)ntfys?://(?:ntfy\.sh/)?([\w-]+)/?", address.strip())
    return found[1] if found else ""

"""What is worth telling the user when they are away, and when a send that failed is tried again."""

import re
import time
from collections.abc import Iterator, Sequence

from supervisor.model.ask_kinds import AskKind, Topic
from supervisor.model.asks import Ask
from supervisor.model.notifications import Notification
from supervisor.model.rigs import Rig
from supervisor.model.seats import Seat
from supervisor.model.text import age
from supervisor.rules import accounts

DESKTOP = "desktop"
NTFY = "ntfy"  # A topic of our own making.
PUBLIC_SERVER = "https://ntfy.sh"
SHORTEST_TOPIC = 20
TITLES = {
    Topic.ASK: "something needs you",
    Topic.FAILED: "a seat has failed",
    Topic.BUDGET: "a budget is used up",
    Topic.QUOTA: "requests are refused",
}
QUOTA_WARNING = 80
RESET_MARGIN = 600  # Seats on one account report slightly different times for the same reset.
MOST_TRIES = 24
LONGEST_WAIT = 1800
TRIES_WITH_FILES = 8  # After these, it may be the files that are refused.
MOST_TEXT = 1500
MOST_SEPARATE = 5


def due(rig: Rig, asks: Sequence[Ask], seats: Sequence[Seat], now: float) -> Iterator[Notification]:
    """List all that the user should know now. Each has a cause, which is sent once however long it stands."""
    topics = rig.rules.notify.on
    for ask in asks:
        is_wanted = Topic.ASK in topics or ask.kind.traits.topic in topics
        if is_wanted and not ask.message_to_lead:  # Otherwise the lead is still dealing with it.
            yield _about_ask(rig, ask)
    if Topic.QUOTA in topics:
        for seat in seats:
            yield from _about_quotas(rig, seat, now)
    if "summary" in topics:
        yield from _daily_summary(rig, now)


def heading(ask: Ask) -> str:
    text = f"Ask {ask.id}"
    if ask.seat:
        text += f" from {ask.seat}"
    if ask.row_id:
        text += f", row {ask.row_id}"
    return text


def _about_ask(rig: Rig, ask: Ask) -> Notification:
    command = "rig asks"
    must_be_read_first = ask.kind == AskKind.OUTSIDER and len(ask.text) > MOST_TEXT
    if ask.options and not must_be_read_first:
        command = f"rig answer {ask.id} {'|'.join(ask.options)[:200]}"
    title = f"{rig.name}: {TITLES[ask.kind.traits.topic]}"
    text = f"{heading(ask)}: {ask.text[:MOST_TEXT]}\n\nRun: {command}"
    return Notification(rig.name, f"ask:{ask.id}", title, text, ask_id=ask.id)


def _about_quotas(rig: Rig, seat: Seat, now: float) -> Iterator[Notification]:
    reserved = accounts.reserved(rig, seat, now)
    if reserved:
        title = f"{rig.name}: a quota is down to your reserve"
        text = f"{seat.runtime} is {reserved.reason}. Its seats go on by themselves then."
        yield Notification(rig.name, f"reserve:{seat.runtime}", title, text, until=reserved.until + RESET_MARGIN)
    for window, (used, resets_at) in seat.usage.quota.items():
        if used >= QUOTA_WARNING and resets_at > now:
            title = f"{rig.name}: a quota is running out"
            text = f"{seat.runtime} has used {used:.0f}% of its {window} quota. It resets in {age(resets_at - now)}."
            yield Notification(rig.name, f"quota:{seat.runtime}:{window}", title, text, until=resets_at + RESET_MARGIN)


def _daily_summary(rig: Rig, now: float) -> Iterator[Notification]:
    """Yield today's summary once its time has come. Its text is written when it is sent."""
    today = time.localtime(now)
    hour, minute = divmod(rig.rules.notify.summary_at, 60)
    due_at = time.mktime((today.tm_year, today.tm_mon, today.tm_mday, hour, minute, 0, 0, 0, -1))
    if rig.created_at < due_at <= now:
        yield Notification(rig.name, time.strftime("summary:%Y-%m-%d", today), f"{rig.name}: since you last looked", "")


def together(waiting: Sequence[Notification]) -> list[list[Notification]]:
    """Group notifications for sending. Many go as one, so that a failing team does not alert a phone for each seat."""
    return [list(waiting)] if len(waiting) > MOST_SEPARATE else [[notification] for notification in waiting]


def words(group: Sequence[Notification]) -> tuple[str, str]:
    """Return the title and the text for a group of notifications."""
    if len(group) == 1:
        return group[0].title, group[0].text
    lines = ["- " + notification.text.partition("\n")[0][:150] for notification in group[:20]]
    return f"{group[0].rig}: {len(group)} things to know", "\n".join([*lines, "See: rig summary"])


def wait_after(tries: int) -> float:
    return float(min(2**tries, LONGEST_WAIT))


def without(address: str, text: str) -> str:
    """Hide the parts of an address in a text, since any long word of it may be its token."""
    for word in sorted(re.findall(r"[\w%-]{6,}", address.partition("://")[2]), key=len, reverse=True):
        text = text.replace(word, "***")
    return text


def public_topic(address: str) -> str:
    """Find the topic, if it is one on ntfy.sh that needs no login."""
    match = re.fullmatch(r"(?i)ntfys?://(?:ntfy\.sh/)?([\w-]+)/?", address.strip())
    return match[1] if match else ""

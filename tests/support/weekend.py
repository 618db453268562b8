"""A weekend's work at the desk, done through the real operations. The same count always gives the same story."""

import time

from supervisor.model.seats import SeatState
from supervisor.model.usage import Usage
from supervisor.ops import asks, gates, rows, stages, steering
from tests.support.world import BUILDER, REVIEWER

TEAM = (BUILDER | {"count": 3}, REVIEWER)
SETTINGS = {"check": "test ! -e broken", "worktree": {"setup": "none"}, "supervise": {"stuck_after": "7d"}}
MISSIONS = ("checkout", "search", "accounts", None)
JOBS = ("Validate", "Cache", "Paginate", "Translate", "Log errors in", "Speed up", "Document")
THINGS = ("the basket", "coupon codes", "the address form", "order history", "receipts", "stock levels")
OPEN = 9  # How many of the rows are left open.


def title(n):
    return f"{JOBS[n % len(JOBS)]} {THINGS[n % len(THINGS)]}"


def spend(desk, session, number, cost):
    seat = session.actor
    desk.store.usage.add(Usage(time.time(), "shop", seat, number, input=9000, output=1000, cost=cost))


def build(desk, number, text, **notes):
    builder = desk.held(number)
    desk.commit(builder, {f"src/part_{number}.py": f"# {text}\n", f"docs/part_{number}.md": text})
    spend(desk, builder, number, 0.25)
    stages.done(builder, None, f"Added part_{number}, and called it from the handler.", notes)


def review(desk, number, rejection=None):
    reviewer = desk.held(number)
    spend(desk, reviewer, number, None)  # As Codex, it reports tokens and no price.
    words = "It fails for an empty list" if rejection else "1. Met: I ran it with an empty list and a full one."
    stages.review(reviewer, None, words, rejection)


def finish(desk, n):
    """Take the nth row to its end. Now and then something happens to it that deserves a second look."""
    body = f"Customers complain about {THINGS[n % len(THINGS)]}.\n\n## Success\nAn empty list is handled."
    number = desk.create(title(n), body=body, mission=MISSIONS[n % len(MISSIONS)] or "")
    turn = n % 40
    if turn == 5:
        rows.cancel(desk.human, number)
        return
    if turn == 4:
        stages.done(desk.held(number), None, "The handler already does this", outcome="not-needed")
        review(desk, number)
        return
    if turn == 1:
        asks.ask(desk.held(number), "Should prices round up or to even?", assumption="To even, as the ledger does")
    if turn == 2:
        for attempt in ("first", "second"):
            build(desk, number, attempt)
            review(desk, number, "defect")
    build(desk, number, "final", gaps="Not tried with a slow network" if turn == 3 else "None.")
    if turn == 6:
        desk.held(number)
        gates.override(desk.human, number, "review", "The reviewer is out of quota")
    if desk.row(number).stage == "review":
        review(desk, number)
    desk.sweep_until(lambda: desk.row(number).finished)


def leave_open(desk):
    """Leave two questions, of which the later has more behind it, a held row and a seat in trouble."""
    lone = desk.create("Choose the colour of the badge")
    asks.ask(desk.held(lone), "Blue or green for the badge?", ["blue", "green"])
    root = desk.create("Move payments to the new provider", mission="checkout", priority="critical")
    asks.ask(desk.held(root), "Should saved cards be moved too?", ["move them", "ask again"])
    last = root
    for summary in ("Refund through the new provider", "Drop the old provider", "Update the receipts"):
        last = desk.create(summary, mission="checkout", after=[last])
    slow = desk.create("Index the catalogue", mission="search")
    builder = desk.held(slow)
    found = rows.create(builder, {"summary": "Fix the typo that I saw in the footer"})["id"]
    desk.store.seats.update(builder.caller, state=SeatState.STUCK, reason="no progress for 3h")
    held = desk.create("Delete old accounts", mission="accounts")
    steering.hold(desk.human, held, "Legal has yet to agree")
    desk.create("Tell the owners of old accounts", mission="accounts", after=[held])
    return {"lone": lone, "root": root, "slow": slow, "found": found, "held": held}


def seed(desk, count):
    """Make so many rows, and return the numbers of those that are left open for a reason."""
    desk.sweep()
    for n in range(count - OPEN):
        finish(desk, n)
    return leave_open(desk)

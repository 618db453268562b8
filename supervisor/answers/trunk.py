"""Answers about the trunk and its check."""

from supervisor.landing import broken_trunk, known_failures
from supervisor.model.ask_kinds import Option
from supervisor.model.asks import Ask
from supervisor.model.rigs import Rig, TrunkCheck
from supervisor.rules.holds import UNTESTED
from supervisor.rules.transitions import Move
from supervisor.session import Session
from supervisor.work import holding
from supervisor.work.transitions import move


def retry_or_fix_check(session: Session, rig: Rig, ask: Ask) -> None:
    """Have the check run on the trunk again, or have a seat fix the code."""
    store = session.store
    base = ask.subject or rig.rules.trunk
    breakage = rig.broken_trunks.get(base)
    if breakage and ask.chosen == Option.FIX:
        broken_trunk.request_fix(store, rig, base, breakage)
    elif breakage:
        store.rigs.update(rig, broken_trunks=rig.broken_trunks | {base: breakage._replace(at=0)})
    for row in store.rows.blocked_on(ask):
        move(store, row, Move.UNBLOCK, session.actor)


def accept_failures(session: Session, rig: Rig, ask: Ask) -> None:
    """Excuse the tests that fail on the trunk, if the answer accepts them. The trunk is then checked again at once."""
    if ask.chosen != Option.ACCEPT:
        return
    rig = known_failures.accept(session.store, rig, (ask.subject or "").split("\n"))
    due_again = {base: breakage._replace(at=0) for base, breakage in rig.broken_trunks.items()}
    session.store.rigs.update(rig, broken_trunks=due_again, trunk_check=rig.trunk_check._replace(check=None))


def land_untested_or_hold(session: Session, rig: Rig, ask: Ask) -> None:
    """Let rows land with no check, or put those that wait on hold."""
    store = session.store
    may_land = ask.chosen == Option.YES
    if may_land:
        store.rigs.update(rig, trunk_check=TrunkCheck(waived=True))
    for row in store.rows.blocked_on(ask):
        move(store, row, Move.UNBLOCK, session.actor)
        if not may_land:
            holding.place(store, row, UNTESTED)

"""Which seats may take over a stage that a limited seat has begun, and when one should."""

from collections.abc import Sequence

from supervisor.model.accounts import Closure
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.model.seats import Seat
from supervisor.model.settings import RigSettings, StageKind
from supervisor.rules import accounts, staffing, steps


def is_due(closure: Closure, rules: RigSettings, now: float) -> bool:
    """Say whether a limit is long enough to move a row: it has lasted that long, or it is known that it will."""
    return bool(rules.move_after) and max(closure.until - now, now - closure.since) > rules.move_after


def closed_steps(rig: Rig, seat: Seat, now: float) -> tuple[int, ...]:
    """List the steps that a seat is to pass over. There are none if it would have to pass over them all."""
    if len(seat.steps) < 2 or not rig.accounts:
        return ()
    closures = [accounts.closure(rig, at_step, now) for at_step in steps.at_each_step([seat])]
    closed = [number for number, closure in enumerate(closures) if closure and is_due(closure, rig.rules, now)]
    return tuple(closed) if len(closed) < len(closures) else ()


def on_other_accounts(row: Row, owner: Seat, seats: Sequence[Seat], rules: RigSettings, now: float) -> list[Seat]:
    """List the seats that could take the owner's stage and do not share its limit, whatever their family.

    One that was lately refused is left out, or a row could go to and fro between two limits.
    """
    released = row.with_changes(owner=None, assignee=None)
    able, _ = staffing.eligible(released, seats, rules._replace(independence="seat"))
    present = [seat for seat in able if seat.name != owner.name and not staffing.away(seat)]
    others = [seat for seat in present if accounts.login_of(steps.for_row(row, seat)) != accounts.login_of(owner)]
    return [seat for seat in others if not seat.limit.kind or now - seat.limit.at > rules.move_after]


def leaves_a_reviewer(row: Row, taker: Seat, seats: Sequence[Seat]) -> bool:
    """Say whether each review could still be done by a seat that is no author."""
    return not staffing.last_reviewer(row, taker.name, seats)


def keeps_review_independent(row: Row, taker: Seat, seats: Sequence[Seat], rules: RigSettings) -> bool:
    """Say whether the row would be reviewed by a family that did not write it, wherever that is so now."""
    if row.current_stage.kind == StageKind.REVIEW:
        return not staffing.objection(row, taker, seats, rules)
    if rules.independence != "family" or staffing.FAMILY_WAIVER in row.landing.waived:
        return True
    if row.current_stage.kind != StageKind.BUILD:
        return True  # A review goes by the family of the builder.
    writers = {row.routing.author_family, *row.routing.earlier_families}
    for stage in row.stages[row.stages.index(row.current_stage) :]:
        if stage.kind == StageKind.REVIEW:
            reviewers = [seat for seat in seats if seat.is_agent and seat.role == stage.role]
            at_review = row.with_changes(stage=stage.name)
            families = {steps.for_row(at_review, seat).family for seat in reviewers if seat.name not in row.authors}
            if families - writers == {steps.for_row(row, taker).family}:
                return False
    return True

"""Which seats may own a row's stage, whatever they are doing now."""

from collections.abc import Sequence

from supervisor.model.impasses import Impasse
from supervisor.model.names import SHEPHERD, WITNESS
from supervisor.model.rows import Row
from supervisor.model.seats import DesiredState, Seat, SeatState
from supervisor.model.settings import RigSettings, StageKind
from supervisor.rules import escalation, races, steps

FAMILY_WAIVER = "family"
AWAY = (SeatState.STOPPED, SeatState.FAILED, SeatState.LIMITED)


def away(seat: Seat) -> bool:
    """Say whether a seat cannot be expected to take work soon."""
    if escalation.at_top(seat.escalation) and seat.state in (SeatState.NEEDS_INPUT, SeatState.UNKNOWN):
        return True
    return seat.state in AWAY or seat.wanted != DesiredState.UP or (seat.evicted and seat.state == SeatState.UNKNOWN)


def leads(seats: Sequence[Seat]) -> list[Seat]:
    """List the leads that can be given work."""
    return [seat for seat in seats if seat.role == "lead" and seat.is_agent and not away(seat)]


def reviewers_away(rules: RigSettings, seats: Sequence[Seat]) -> bool:
    roles = {stage.role for flow in rules.flows.values() for stage in flow if stage.kind == StageKind.REVIEW}
    return any(away(seat) for seat in seats if seat.role in roles)


def temporary_seat(row: Row) -> str | None:
    """Return the name of the temporary seat that exists only for this row, if it has one."""
    if row.flow == WITNESS:
        return f"{WITNESS}-{row.id}@{row.rig}"
    return f"{SHEPHERD}-{row.pull.number}@{row.rig}" if row.pull.watched else None


def named_seat(row: Row) -> str | None:
    """Return the name of the seat that somebody has asked for, if any."""
    if row.current_stage.role == SHEPHERD:
        return row.routing.assignee or temporary_seat(row)
    if row.routing.assignee:
        return row.routing.assignee
    is_unstarted = not row.routing.stage_owners and row.current_stage == row.stages[0]
    return row.destination if is_unstarted else None


def eligible(
    row: Row, seats: Sequence[Seat], rules: RigSettings, *, same_family: bool = False
) -> tuple[list[Seat], bool]:
    """Return the seats that may take a row's stage, and whether some were left out for their family alone."""
    agents = [seat for seat in seats if seat.is_agent]
    name = named_seat(row)
    if name:
        chosen = [seat for seat in agents if seat.name == name and not objection(row, seat, agents, rules)]
        if not chosen or chosen[0].state != SeatState.LIMITED:
            return chosen, False
        if row.current_stage.kind != StageKind.REVIEW:
            return [seat for seat in agents if seat.role == chosen[0].role], False
    qualified, narrowed = _qualified(row, agents, rules, same_family)
    others = [seat for seat in qualified if seat.name not in row.routing.avoid]
    return (others if not all(map(away, others)) else qualified), narrowed


def _qualified(row: Row, agents: Sequence[Seat], rules: RigSettings, same_family: bool) -> tuple[list[Seat], bool]:
    in_role = [seat for seat in agents if seat.role == row.current_stage.role]
    if races.is_picking(row):
        return _pickers(row, [seat for seat in in_role if not objection(row, seat, agents, rules)], rules), False
    if row.current_stage.kind == StageKind.REVIEW:
        others = [seat for seat in in_role if seat.name not in row.authors]
        independent = [seat for seat in others if not objection(row, seat, agents, rules)]
        narrowed = len(independent) < len(others)
        if narrowed and same_family and all(map(away, independent)):
            return others, False
        return independent, narrowed
    return _able_to_work_on(row, in_role, agents), False


def _pickers(row: Row, seats: list[Seat], rules: RigSettings) -> list[Seat]:
    """Keep the seats of a family that has no attempt to be judged, if any is there.

    Another seat may pick, but a winner of its own family then has a review by another.
    """
    raced = {finalist.family for finalist in row.race.finalists}
    if races.raced_stage(row).name in row.routing.stage_owners:  # Every attempt builds on that work.
        raced.update([row.routing.author_family, *row.routing.earlier_families])
    unlike = [seat for seat in seats if steps.for_row(row, seat).family not in raced]
    return seats if rules.independence != "family" or all(map(away, unlike)) else unlike


def _able_to_work_on(row: Row, in_role: list[Seat], agents: Sequence[Seat]) -> list[Seat]:
    """Return the seat that last owned this stage or, if that one cannot take it, the others of its role."""
    has_own_seat = row.current_stage.role == SHEPHERD and temporary_seat(row)
    in_role = [] if has_own_seat else _unlike_partner(row, steps.best_able(row, in_role), agents)
    latest = steps.best_able(row, [seat for seat in agents if seat.name == row.routing.stage_owners.get(row.stage)])
    gives_way = not latest or away(latest[0]) or latest[0].name in row.routing.avoid
    return in_role if gives_way and in_role else latest


def _unlike_partner(row: Row, seats: list[Seat], agents: Sequence[Seat]) -> list[Seat]:
    """Keep the seats of another family than the one that does the row's tests, or its build.

    Tests and the build that must pass them come from different families, wherever the team allows.
    """
    pair = {stage.kind: stage for stage in row.stages if stage.kind in (StageKind.TESTS, StageKind.BUILD)}
    if len(pair) < 2 or row.current_stage.kind not in pair or pair[StageKind.TESTS].role == pair[StageKind.BUILD].role:
        return seats
    other = pair[StageKind.BUILD if row.current_stage.kind == StageKind.TESTS else StageKind.TESTS]
    partner = row.routing.stage_owners.get(other.name)
    families = {seat.family for seat in agents if (seat.name == partner if partner else seat.role == other.role)}
    unlike = [seat for seat in seats if families - {steps.for_row(row, seat).family}]
    return seats if all(map(away, unlike)) else unlike


def objection(row: Row, seat: Seat, seats: Sequence[Seat], rules: RigSettings) -> str | None:
    """Say why a seat may not own this stage, even if somebody asks for that."""
    if row.model and not steps.choice_for(row, seat):
        return f"cannot run the model {row.model}"
    if row.current_stage.kind != StageKind.REVIEW:
        return None
    if seat.name in row.authors:
        return "is one of its authors"
    if races.is_picking(row):
        return "built one of its attempts" if seat.name in row.race.seats else None
    family = steps.for_row(row, seat).family
    if family in barred_families(row, row.current_stage.role, seats, rules):
        return f"is of its author's family, {family}"
    return None


def barred_families(row: Row, role: str | None, seats: Sequence[Seat], rules: RigSettings) -> set[str | None]:
    """Name the families that a reviewer in this role may not be of.

    They are all that built the row or, if that would leave the team no reviewer, that of its latest author.
    """
    if rules.independence != "family" or FAMILY_WAIVER in row.landing.waived:
        return set()
    reviewers = [seat for seat in seats if seat.is_agent and seat.role == role and seat.name not in row.authors]
    families = {steps.for_row(row, seat).family for seat in reviewers}
    latest = {row.routing.author_family}
    for barred in ({*latest, *row.routing.earlier_families}, latest):
        if families - barred:
            return barred
    return set()


def last_reviewer(row: Row, name: str, seats: Sequence[Seat]) -> str | None:
    """Return the role that nobody would be left to review in, if this seat of another role wrote the row."""
    if row.current_stage.kind not in (StageKind.BUILD, StageKind.TESTS):
        return None
    for stage in row.stages:
        able = [seat.name for seat in seats if seat.is_agent and seat.role == stage.role]
        if (
            stage.kind == StageKind.REVIEW
            and stage.role != row.current_stage.role
            and set(able) - set(row.authors) == {name}
        ):
            return stage.role
    return None


def has_stand_in(row: Row, seats: Sequence[Seat], rules: RigSettings) -> bool:
    """Say whether a seat other than its owner could take this stage."""
    released = row.with_changes(avoid=(*row.routing.avoid, row.owner or ""))
    others, _ = _qualified(released, [seat for seat in seats if seat.is_agent], rules, False)
    return any(seat.name not in released.routing.avoid and not away(seat) for seat in others)


def why_nobody(row: Row, seats: Sequence[Seat]) -> Impasse:
    """Say why no seat can take a row."""
    name = named_seat(row)
    if name:
        return Impasse(
            f"it is for {name}, which is gone or may not take it. Give it to whoever is free", "rig queue move"
        )
    in_role = [seat for seat in seats if seat.is_agent and seat.role == row.current_stage.role]
    if in_role and not steps.best_able(row, in_role):
        problem = f"no {row.current_stage.role} can run the model {row.model}"
        return Impasse(f"{problem}. Name another", "rig queue edit --model MODEL")
    problem = (
        f"every {row.current_stage.role} is one of its authors"
        if in_role
        else f"no seat has the role {row.current_stage.role}"
    )
    command = f"rig seat add POD-NAME --role {row.current_stage.role}"
    return Impasse(f"{problem}. Add one with `{command}`, or do it yourself", "rig queue claim")

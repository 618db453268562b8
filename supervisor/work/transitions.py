"""Creating rows, and moving them between states and stages. Every move goes through `move`."""

import time
from typing import NamedTuple, Unpack

from supervisor.inbox import asks, messages
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask, AskState
from supervisor.model.errors import NotFound, RigError
from supervisor.model.names import SUPERVISOR
from supervisor.model.proofs import ProofKind
from supervisor.model.rigs import Rig
from supervisor.model.rows import Blocked, Checkpoint, Fault, LockedTests, Row, RowChanges, RowState
from supervisor.model.settings import RigSettings, Stage, StageKind
from supervisor.model.text import listed
from supervisor.rules import contract, flows, staffing, steps, transitions
from supervisor.rules.transitions import Move
from supervisor.store.store import Store
from supervisor.work import mission_rows, moot_asks, races, reverted

AUTHORS_TRIES = 2  # At the second conflict or failed check, a row goes to the integrator.


def find(store: Store, number: int) -> Row:
    row = store.rows.get(number)
    if not row:
        raise NotFound(f"There is no row {number}. See: rig queue list --all")
    return row


def usual_flow(rules: RigSettings) -> str:
    """Return the rig's default flow if it lands its rows, and otherwise `change`."""
    return rules.flow if rules.flows[rules.flow][-1].kind == StageKind.LAND else "change"


def file_row(
    store: Store,
    rig: Rig,
    summary: str,
    body: str,
    flow: str | None = None,
    /,
    *,
    actor: str = SUPERVISOR,
    **fields: Unpack[RowChanges],
) -> Row:
    """Create a row that the supervisor words itself, with no contract.

    By default it has every review of the rig's flow.
    """
    if flow:
        stages = fields.get("stages") or rig.rules.flows[flow]
    else:
        flow = usual_flow(rig.rules)
        stages = fields.get("stages") or flows.from_build(rig.rules.flows[flow])
    now = time.time()
    row = Row(
        rig.name, summary, flow, stages, stages[0].name, RowState.QUEUED, actor, now, now, rig.rules.trunk, body=body
    )
    with store.transaction():
        row = store.rows.add(mission_rows.place(store, rig, row.with_changes(**fields)))
        store.log("row.created", row, actor, state=row.state, summary=summary)
    return row


def move(
    store: Store,
    row: Row,
    how: Move,
    actor: str,
    note: str = "",
    *,
    to: str | None = None,
    **changes: Unpack[RowChanges],
) -> Row:
    """Move a row, and log that. Its owner is freed, and `note` is kept as the outcome of their assignment."""
    now = time.time()
    with store.transaction():
        before = find(store, row.id)
        if (before.state, before.stage, before.owner) != (row.state, row.stage, row.owner):
            raise RigError(f"Row {row.id} has just moved on: it is {before.state} at {before.stage}. See: rig next")
        state, stage = transitions.destination(before, how, to)
        assignment = store.assignments.current(row.id)
        if assignment:
            store.assignments.update(assignment, ended_at=now, outcome=how, summary=note)
            messages.withdraw(store, assignment.seat, f"row {row.id} was {how} first", row.id)
        row = store.rows.update(before, **_changes_of_move(before, state, stage, now, changes))
        details: dict[str, object] = {"state": state, "stage": stage, "seat": row.owner or before.owner}
        if note:
            details["note"] = note[:300]
        if state == RowState.BLOCKED:
            details |= {"reason": row.reason[:300], "ask": row.blocked.on_ask}
        what = state if row.finished else how
        # Whoever waits for `row.done` means the race as a whole.
        store.log(f"row.attempt_{what}" if row.attempt_of else f"row.{what}", row, actor, **details)
        awaited = store.asks.get(before.blocked.on_ask) if before.blocked.on_ask else None
        if awaited and (awaited.kind, awaited.state) == (AskKind.EXIT, AskState.OPEN):
            asks.close(store, awaited, None)  # The row goes on, so a late `close` must not end it.
        if row.finished:
            for ask in store.asks.open(row.rig):
                if ask.row_id == row.id or (ask == awaited and moot_asks.holds_up_nothing(store, ask)):
                    asks.close(store, ask, None)
        if state == RowState.DONE and row.landing.merged:
            reverted.take_effect(store, row)
    return row


def _changes_of_move(before: Row, state: RowState, stage: str, now: float, given: RowChanges) -> RowChanges:
    """Add what every move clears to the changes that the caller has given."""
    changes: RowChanges = {
        "owner": None,
        "reason": "",
        "blocked": Blocked(),
        "sealed": False,
        "last_error": "",
        "fault": Fault.NONE,
    }
    if stage != before.stage:
        changes |= {"avoid": (), "assignee": None, "exit": ""}
    changes |= given
    changes |= {"state": state, "stage": stage, "moved_at": now}
    if before.current_stage.kind not in (StageKind.REVIEW, StageKind.LAND):
        changes["examined"] = ""  # The same commit may be submitted again, with other words or on another trunk.
    if state in (RowState.DONE, RowState.CANCELLED):
        changes["scope_claim"] = 0
        changes.setdefault("merged", None)  # Whoever lands a row gives the commit. Any other is a trial merge.
    return changes


def send_back(
    store: Store,
    row: Row,
    actor: str,
    findings: str,
    rules: RigSettings,
    to: str | None = None,
    *,
    is_conflict: bool = False,
) -> Row:
    """Return a row to its author or divert it. After too many rounds it is blocked, and the user is asked.

    It moves up its seat's list of models, unless it only conflicts with what has landed since.
    """
    if row.attempt_of:
        return _put_out(store, row, actor, findings)
    changes: RowChanges = {"findings": findings, "rounds": row.rounds + 1, "merged": None, "checked": None}
    if to and to.startswith(flows.FLOW):
        flow = to.removeprefix(flows.FLOW)
        changes |= restarted(flow, rules.flows.get(flow, row.stages))
        to = changes["stages"][0].name
    is_from_landing = row.current_stage.kind == StageKind.LAND or actor == SUPERVISOR
    is_rejected = row.current_stage.kind in (StageKind.REVIEW, StageKind.LAND) or row.state == RowState.QUEUED
    with store.transaction():
        row = move(store, row, Move.RETURN if is_rejected else Move.DIVERT, actor, findings, to=to, **changes)
        if row.finished:
            return store.rows.update(row, reason=findings.split("\n")[0][:200])
        reason = "" if row.routing.stage_owners else draft_reason(row, rules)
        if reason:
            return move(store, row, Move.DRAFT, actor, reason=reason)
        if row.stage in row.routing.stage_owners and not is_conflict:
            row = move_up(store, row)
        if row.rounds <= rules.max_rounds:
            return _route_next_try(store, row, rules, is_from_landing=is_from_landing)
        text = (
            f"Row {row.id} ({row.summary}) has come back {row.rounds} times. The latest:\n{findings}\n"
            f"Answer with guidance for its author, or: rig queue cancel {row.id}"
        )
        return block_on_ask(store, row, Ask(row.rig, AskKind.ROUNDS, text, row_id=row.id), actor)


def move_up(store: Store, row: Row) -> Row:
    """Count a setback at the row's stage. That takes it to its seat's next step, which may be a race."""
    row = store.rows.update(row, setbacks=steps.after_setback(row))
    seat = store.seats.get(row.routing.stage_owners.get(row.stage))
    is_building = row.current_stage.kind == StageKind.BUILD
    return races.begin(store, row, steps.attempts_due(row, seat)) if seat and is_building else row


def _put_out(store: Store, attempt: Row, actor: str, findings: str) -> Row:
    """End an attempt. None is reworked, since the others are its second chance."""
    first_line = findings.partition("\n")[0][:200]
    return move(store, attempt, Move.CANCEL, actor, findings, reason=f"out: {first_line}", findings=findings)


def _route_next_try(store: Store, row: Row, rules: RigSettings, *, is_from_landing: bool) -> Row:
    """Give a row that keeps failing to land to the integrator, and any row's last try to a fresh seat."""
    if is_from_landing and row.current_stage.kind == StageKind.BUILD and _failed_landings(store, row) >= AUTHORS_TRIES:
        seat = integrator(store, row.rig)
        if seat:
            return store.rows.update(row, assignee=seat)
    author = row.routing.stage_owners.get(row.stage)
    is_last_try = row.rounds == rules.max_rounds and rules.max_rounds > 1
    if is_last_try and author:
        return store.rows.update(row, retry_in_new_conversation=True, avoid=(*row.routing.avoid, author))
    return row


def _failed_landings(store: Store, row: Row) -> int:
    """Count the row's conflicts and failed checks."""
    failures = [proof for proof in store.proofs.of(row.id) if not proof.passed and proof.by == SUPERVISOR]
    return sum(proof.kind in (ProofKind.MERGE, ProofKind.CHECK) for proof in failures)


def integrator(store: Store, rig: str) -> str | None:
    """Name an integrator that is running, a free one if possible."""
    names = [seat.name for seat in store.seats.all(rig) if seat.role == "integrator" and not staffing.away(seat)]
    for name in names:
        if not store.rows.owned_by(name):
            return name
    return names[0] if names else None


def restarted(flow: str, stages: tuple[Stage, ...]) -> RowChanges:
    """Return the changes that make a row one that nobody has begun. Its old branch stays, for `rig gc` to judge."""
    return {
        "flow": flow,
        "stages": stages,
        "authors": (),
        "author_family": None,
        "earlier_families": (),
        "stage_owners": {},
        "setbacks": {},
        "destination": None,
        "branch": None,
        "head": None,
        "fork": None,
        "merged": None,
        "salvage_ref": None,
        "scope_claim": 0,
        "notes": {},
        "pending_request": None,
        "locked_tests": LockedTests(),
        "checkpoint": Checkpoint(),
    }


class DraftProblem(NamedTuple):
    """Why a row must stay a draft, and how to put that right."""

    cause: str
    advice: str


def draft_problem(row: Row, rules: RigSettings) -> DraftProblem | None:
    """Find why a row must stay a draft. A flow that sorts rows into other flows takes them as they come."""
    if any(to.startswith(flows.FLOW) for to in row.stages[0].outcomes.values()):
        return None
    problem = None if row.scope else contract.scope_of(row.body).problem
    if problem:
        advice = f"Give each path with: rig queue edit {row.id} --scope PATH"
        return DraftProblem(f"its Scope cannot be read, since {problem}", advice)
    names = contract.missing(row, rules.contract)
    if names:
        advice = f"Add with: rig queue edit {row.id} --{names[0].replace('_', '-')} TEXT"
        return DraftProblem(f"its contract lacks {listed(names)}", advice)
    return None


def draft_reason(row: Row, rules: RigSettings) -> str:
    """Say why a row must stay a draft, and what to do. Empty if it need not."""
    problem = draft_problem(row, rules)
    return f"{problem.cause}. {problem.advice}" if problem else ""


def block_on_ask(store: Store, row: Row, ask: Ask, actor: str, note: str = "") -> Row:
    """Block a row until an ask is answered. An ask that is not stored yet is raised."""
    with store.transaction():
        ask = ask if ask.id else asks.raise_ask(store, ask, actor)
        # The first of an agent's options is no more the answer than any other.
        answer = ask.options[0] if ask.options and ask.kind != AskKind.QUESTION else "TEXT"
        reason = f"waits for the human: rig answer {ask.id} {answer}"
        return move(store, row, Move.BLOCK, actor, note, reason=reason, blocked=Blocked(on_ask=ask.id))

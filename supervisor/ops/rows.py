"""The queue: creating, reading, editing and cancelling rows."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from supervisor.inbox import asks, messages
from supervisor.model.errors import BadInput, RigError
from supervisor.model.names import HUMAN, WITNESS
from supervisor.model.remarks import Remark, RemarkKind
from supervisor.model.rigs import Rig, RigState
from supervisor.model.rows import PRIORITIES, Row, RowState
from supervisor.model.settings import StageKind
from supervisor.model.text import accept, choice, iso, listed
from supervisor.model.uploads import Uploads
from supervisor.ops import operation
from supervisor.rules import budget, contract, holds, scope, scope_words, verify_commands, voiding
from supervisor.rules.transitions import Move
from supervisor.seats import attachments
from supervisor.session import Data, Session
from supervisor.views import payloads
from supervisor.work import bounds, mission_rows, remarks, rewording, witness
from supervisor.work.transitions import find, lacking, move

MAX_SUMMARY = 1000
MAX_LABEL = 200
FIELDS = (*contract.FIELDS, *contract.OPTIONAL)
FIXED_ONCE_STARTED = ("flow", "base", "destination", "after")


def one_line(text: str, what: str, limit: int) -> str:
    return " ".join(accept(text, what, limit=limit).split())


def checked(session: Session, rig: Rig, row: Row, given: Mapping[str, Any]) -> Row:
    """The row with the caller's fields on it, each validated."""
    changes: dict[str, Any] = {"contract": dict(row.contract)}
    for name, value in given.items():
        match name:
            case "summary":
                changes[name] = one_line(value, name, MAX_SUMMARY)
            case "body":
                changes[name] = accept(value, name, required=False)
                if contract.sections(changes[name]).get("budget") != contract.sections(row.body).get("budget"):
                    budget.require_unit(changes[name])
            case "mission" | "slice" | "key":
                changes[name] = session.store.mask_label(one_line(value, name, MAX_LABEL)) if value else None
            case "scope":
                changes[name] = scope.accept(pattern for one in value if one.strip() for pattern in _patterns_in(one))
            case "fresh":
                changes["new_conversation_per_seat"] = bool(value)
            case "priority":
                changes[name] = choice(value or PRIORITIES[0], name, PRIORITIES)
            case "flow":
                known = (row.flow, *(one for one in rig.rules.flows if one not in (WITNESS, row.flow)))
                flow = choice(value or rig.rules.flow, name, known)
                if flow != row.flow:
                    stages = rig.rules.flows[flow]
                    changes |= {"flow": flow, "stages": stages, "stage": stages[0].name}
            case "destination":
                changes[name] = destination(session, rig, value) if value else None
            case "after":
                changes[name] = _earlier_rows(session, row, value)
            case "base":
                changes[name] = branch(session.require_clone(rig), value) if value else rig.rules.trunk
            case "verify":
                changes[name] = _commands_to_verify(session, row, value)
            case "budget":
                budget.parse(budget.amounts(value) if value.strip() else ())
                changes["contract"][name] = value.strip()
            case _:
                changes["contract"][choice(name, "field", FIELDS)] = accept(value, name, required=False)
    # A scope that the body gave follows the body.
    if "body" in given and "scope" not in given and row.scope == scope.accept(contract.scope_of(row.body).patterns):
        reading = contract.scope_of(changes["body"])
        if reading.problem and row.branch and reading != contract.scope_of(row.body):
            raise BadInput(f"That Scope cannot be read, since {reading.problem}. Give each path with --scope.")
        changes["scope"] = scope.accept(reading.patterns)
    row = row.with_changes(**changes)
    if given.keys() & {"verify", "flow"}:
        verify_commands.require_landing(row)
    if given.keys() & {"mission", "base"}:
        row = mission_rows.place_anew(session.store, rig, row, keep_base="base" in given)
    if row.destination and not row.branch and changes.keys() & {"destination", "flow"}:
        refuse_last_reviewer(session, row, row.destination)
    return row


def _commands_to_verify(session: Session, row: Row, given: Sequence[str]) -> tuple[str, ...]:
    """Every door to a row's commands leads here. A mission's whole may already have more than the limit."""
    commands = verify_commands.accept(given, max(verify_commands.MAX_COMMANDS, len(row.verify)))
    if commands != row.verify and not session.has_users_word:
        raise RigError(
            "Only the user may set, change or clear the commands that verify a row. Say what to run under Validation, "
            "or put a plan with VERIFY lines to the user: rig plan approve FILE."
        )
    if any(session.store.mask(command) != command for command in commands):
        raise BadInput("A command to verify holds a secret's value, and every seat would be shown it. Take that out.")
    return commands


def _patterns_in(option: str) -> tuple[str, ...]:
    reading = scope_words.read_option(option)
    if reading.problem:
        raise BadInput(f"The scope {option[:80]!r} cannot be read, since {reading.problem}. Give each path by itself.")
    return reading.patterns


def refuse_last_reviewer(session: Session, row: Row, name: str) -> None:
    from supervisor.rules import staffing

    role = staffing.last_reviewer(row, name, session.store.seats.all(row.rig))
    if role:
        raise RigError(
            f"{name} is the only {role} for this row, and may not review its own work, so the row could not land. "
            f"Choose another seat, or first: rig seat add POD-NAME --role {role}"
        )


def destination(session: Session, rig: Rig, word: str) -> str:
    seat = session.seat(word, rig.name)
    if seat.rig != rig.name or not seat.is_agent:
        raise RigError(f"{seat.name} is not an agent of {rig.name}, so it cannot hold this row. See: rig ps --nodes")
    return seat.name


def _earlier_rows(session: Session, row: Row, numbers: list[int]) -> tuple[int, ...]:
    for number in numbers:
        refuse_circle(session, row, find(session.store, number))
    return tuple(dict.fromkeys(numbers))


def refuse_circle(session: Session, row: Row, other: Row) -> None:
    if other.rig != row.rig:
        raise RigError(f"Row {other.id} belongs to {other.rig}, not {row.rig}. Name a row of the same rig.")
    if other.state == RowState.CANCELLED:
        raise RigError(f"Row {other.id} was cancelled, so it will never be done. Name another row.")
    if row.id:
        from supervisor.rules.waits import Waits

        if row.id == other.id or row.id in Waits(session.store.rows.open(row.rig)).awaited(other, scopes=False):
            raise RigError(f"Row {other.id} already waits for row {row.id}, so they would wait for ever. Leave it out.")


def branch(rig: Rig, name: str) -> str:
    from supervisor.host.git.repository import Git

    if name.startswith("-") or not Git(rig.repo).commit(rig.rules.tip_of(name)):
        raise RigError(f"{rig.repo} has no branch {rig.rules.onto(name)}. Create it first, or leave out --base.")
    return name


def blank(session: Session, rig: Rig, flow: str) -> Row:
    stages = rig.rules.flows[flow]
    now = time.time()
    return Row(rig.name, "", flow, stages, stages[0].name, RowState.QUEUED, session.actor, now, now, rig.rules.trunk)


def wake_for(session: Session, rig: Rig) -> None:
    if rig.state != RigState.DOWN:
        session.wake()


def changed(session: Session, rig: Rig, row: Row) -> Data:
    wake_for(session, rig)
    return payloads.row(row, rig.state)


@operation
def create(session: Session, fields: Mapping[str, Any], rig: str | None = None, files: Uploads = ()) -> Data:
    store = session.store
    if rig is None and "@" in fields.get("destination", ""):
        rig = session.seat(fields["destination"]).rig
    attached = attachments.accept(session.context, session.team(rig).name, files) if files else ()
    with store.transaction():
        found = session.team(rig)
        row = checked(session, found, blank(session, found, found.rules.flow), {"summary": "", **fields})
        if session.caller and witness.is_one(session.caller):
            return changed(session, found, witness.file_finding(store, session.caller, row))
        existing = store.rows.keyed(found.name, row.key) if row.key else None
        if session.caller and not row.key:
            existing = store.rows.twin_of(row)
        if not existing:
            existing = _add(session, found, row, attached)
    return changed(session, found, existing)


def _add(session: Session, rig: Rig, row: Row, attached: tuple[str, ...]) -> Row:
    store = session.store
    reason = lacking(row, rig.rules)
    if reason:
        row = row._replace(state=RowState.DRAFT, reason=reason)
    row = store.rows.add(row)
    store.log("row.created", row, session.actor, state=row.state, summary=row.summary)
    remarks.attach(store, row, [*_behind(session), *_about_files(session, attached)])
    return bounds.hold_surplus(store, session.caller, [row])[0] if session.caller else row


def _behind(session: Session) -> list[Remark]:
    """Find the user's words that have led a seat to make a row."""
    store = session.store
    seat = session.caller
    if not seat:
        return []
    held = store.rows.held_by(seat.name)
    if held and seat.role != "lead":
        return []  # It has come upon something else in the course of its work.
    return remarks.heard_by(store, seat) or (store.remarks.of(held.id) if held else [])


def _about_files(session: Session, attached: tuple[str, ...]) -> list[Remark]:
    return [Remark(RemarkKind.REQUEST, session.actor, "", time.time(), files=attached)] if attached else []


def _keep_users_words(session: Session, old: Row, new: Row) -> None:
    """When a seat rewords a row, what the user wrote in it stays, and so does what they told that seat."""
    if not session.caller:
        return
    said = []
    is_reworded = old.summary != new.summary or old.body not in new.body
    if old.created_by == HUMAN and is_reworded:
        words = f"{old.summary}\n\n{old.body}".strip()
        said.append(Remark(RemarkKind.REQUEST, HUMAN, words, old.created_at, source=f"row {old.id}"))
    for remark in remarks.heard_by(session.store, session.caller):
        if remark.at > old.created_at:
            said.append(remark._replace(kind=RemarkKind.FOLLOW_UP) if remark.kind == RemarkKind.REQUEST else remark)
    remarks.attach(session.store, new, said)


def _settle_scope_asks(session: Session, row: Row) -> Row:
    """Whoever asked for a wider scope has their answer in the new one."""
    store = session.store
    for ask in store.asks.open(row.rig):
        if (ask.row_id, ask.kind, ask.gate) == (row.id, "override", "scope"):
            asks.close(store, ask, None, session.actor)
            if row.blocked.on_ask == ask.id:
                row = move(store, row, Move.UNBLOCK, session.actor, findings=f"{session.actor} has changed its scope.")
    return row


@operation
def edit(session: Session, number: int, fields: Mapping[str, Any]) -> Data:
    store = session.store
    if session.caller and "priority" in fields:
        bounds.refuse_raising(store, session.caller, steerable(session, number), str(fields["priority"]).lower())
    with store.transaction():
        old = steerable(session, number)
        rig = session.context.rig(old.rig)
        if old.finished or old.landing.sealed:
            raise RigError(
                f"Row {number} is {'landing' if old.landing.sealed else old.state}. Make a new row: rig queue create"
            )
        new = checked(session, rig, old, fields)
        changes = old.changes_to(new)
        if old.branch and (fixed := [name for name in FIXED_ONCE_STARTED if name in changes]):
            raise RigError(
                f"Row {number} has started, so its {listed(fixed)} cannot change. Cancel it and make a new one."
            )
        if new.key != old.key and new.key and store.rows.keyed(rig.name, new.key):
            raise RigError(f"Another row has the key {new.key}. Choose another.")
        if "scope" in changes and old.routing.scope_claim:
            _refuse_overlap(session, old, new)
        row = store.rows.update(old, **changes)
        if changes:
            names = sorted(name.replace("new_conversation_per_seat", "fresh") for name in changes)
            raised = {"raised": True} if bounds.is_raised(old.priority, row.priority) else {}
            store.log("row.edited", row, session.actor, fields=names, **raised)
        reason = "" if row.branch else lacking(row, rig.rules)
        if row.state == RowState.DRAFT:
            row = store.rows.update(row, reason=reason) if reason else move(store, row, Move.READY, session.actor)
        elif reason and row.state == RowState.QUEUED:
            row = move(store, row, Move.DRAFT, session.actor, reason=reason)
        if "scope" in changes:
            row = _settle_scope_asks(session, row)
        if voiding.asked(row) != voiding.asked(old):
            row = rewording.judge_again(store, rig, row, session.actor)
        if changes.keys() & {"summary", "body", "contract", "scope", "verify"}:
            _keep_users_words(session, old, row)
            if row.owner not in (None, HUMAN):
                _tell_owner(session, rig, row)
    return changed(session, rig, row)


def _refuse_overlap(session: Session, old: Row, new: Row) -> None:
    for other in session.store.rows.locked(old.rig):
        if other.id != old.id and scope.overlap(new.scope, other.scope) and not scope.overlap(old.scope, other.scope):
            advice = f"Wait for that row, or narrow its scope with: rig queue edit {other.id} --scope"
            raise RigError(f"That scope overlaps the one that row {other.id} holds ({listed(other.scope)}). {advice}")


def _tell_owner(session: Session, rig: Rig, row: Row) -> None:
    assert row.owner
    values = {"row": row, "contract": row.contract}
    notice = messages.notify(
        session.store, rig, session.context.seat(row.owner), "edited", values, row_id=row.id, now=True
    )
    assignment = session.store.assignments.current(row.id)
    if assignment:
        session.store.assignments.update(assignment, brief=f"{assignment.brief}\n\n{notice.text}")


def steerable(session: Session, number: int) -> Row:
    """A seat may not change the terms that it is judged by, or another's rows, unless it leads the team."""
    row = find(session.store, number)
    seat = session.caller
    witness.refuse_other_work(seat)
    built = {row.routing.stage_owners.get(stage.name) for stage in row.stages if stage.kind != StageKind.WORK}
    judged = seat and seat.name in row.authors and (seat.role != "lead" or seat.name in built)
    if seat and (seat.rig != row.rig or judged or (seat.role != "lead" and row.created_by != seat.name)):
        raise RigError(
            f"Row {number} is not yours to change. If it is wrong, say what should change and why with: rig ask"
        )
    return row


@operation
def cancel(session: Session, number: int) -> Data:
    store = session.store
    with store.transaction():
        row = before = steerable(session, number)
        rig = session.context.rig(row.rig)
        if row.state != RowState.CANCELLED:
            # Or its commits could land in another row, with no hold on them.
            others = holds.of_others(row, session.actor)
            if others:
                session.require_human(f"cancel a row that another holds ({holds.describe(others)})")
            if row.verify:
                session.require_human("cancel a row that their own commands verify")
            unread = messages.brief_is_unread(store, row)
            left = f"; pull request #{row.pull.number} is left open" * bool(row.pull.number)
            row = move(store, row, Move.CANCEL, session.actor, reason=f"cancelled by {session.actor}{left}", holds=())
            if before.owner not in (None, HUMAN) and before.owner and not unread:
                messages.notify(store, rig, session.context.seat(before.owner), "cancelled", {"row": row}, now=True)
    return changed(session, rig, row)


@operation
def page(
    session: Session, rig: str | None, destination: str | None, state: str | None, everything: bool, limit: int
) -> Data:
    seat = session.seat(destination, rig) if destination else None
    found = session.rig(seat.rig if seat else rig)
    finished_too = everything or state in (RowState.DONE, RowState.CANCELLED)
    rows = session.store.rows.page(found.name, state, seat and seat.name, finished_too, limit + 1)
    return {
        "rows": [payloads.row(row, found.state) for row in sorted(rows[:limit], key=lambda row: row.id)],
        "more": len(rows) > limit,
    }


@operation
def show(session: Session, number: int) -> Data:
    store = session.store
    row = find(session.store, number)
    history = [
        {"stage": past.stage, "seat": past.seat, "outcome": past.outcome, "summary": past.summary}
        | {"started_at": iso(past.started_at), "ended_at": iso(past.ended_at)}
        for past in store.assignments.of(row.id)
    ]
    said = []
    for remark in store.remarks.of(row.id):
        if session.caller:
            paths = [attachments.copy_for(session.context, session.caller, stored) for stored in remark.files]
        else:
            paths = [attachments.path_of(session.context, row.rig, stored) for stored in remark.files]
        said.append(payloads.remark(remark, paths))
    return payloads.row(row, session.context.rig(row.rig).state) | {"history": history, "remarks": said}

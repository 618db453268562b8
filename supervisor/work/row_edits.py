"""Checking the fields that a caller gives a row, and putting them on it."""

import time
from collections.abc import Sequence
from typing import cast

from supervisor.model.errors import BadInput, FieldName, RigError
from supervisor.model.names import WITNESS
from supervisor.model.races import MAX_ATTEMPTS
from supervisor.model.rigs import Rig
from supervisor.model.row_fields import MAX_SUMMARY, ROW_FIELDS, Kind, RowFields
from supervisor.model.rows import PRIORITIES, Priority, Row, RowChanges, RowState
from supervisor.model.text import accept, choice, one_line
from supervisor.rules import budget, contract, races, scope, scope_words, staffing, verify_commands
from supervisor.session import Session
from supervisor.work import mission_rows
from supervisor.work.transitions import find

CONTRACT_FIELDS = (*contract.FIELDS, *contract.OPTIONAL)


def blank_row(session: Session, rig: Rig, flow: str) -> Row:
    stages = rig.rules.flows[flow]
    now = time.time()
    return Row(rig.name, "", flow, stages, stages[0].name, RowState.QUEUED, session.actor, now, now, rig.rules.trunk)


def with_fields(session: Session, rig: Rig, row: Row, given: RowFields) -> Row:
    """Return the row with the caller's fields on it, each of them checked. Nothing is stored."""
    changes = _text_changes(row, given)
    changes.update(_label_changes(session, given))
    changes.update(_routing_changes(session, rig, row, given))
    changes["contract"] = _contract(row, given)
    if "verify" in given:
        changes["verify"] = _commands_to_verify(session, row, given["verify"])
    if "attempts" in given:
        changes.update(_race_changes(session, row, given["attempts"]))
    row = row.with_changes(**changes)
    if row.attempts > 1 and given.keys() & {"attempts", "flow"} and races.why_not(row):
        raise BadInput(f"The row cannot race, since {races.why_not(row)}. Leave ", FieldName("attempts"), " at 1.")
    if "model" in given or "effort" in given:
        from supervisor.work import named_models  # Late, as it loads the runtimes.

        row = named_models.with_named(session, row, given)
    if "verify" in given or "flow" in given:
        verify_commands.require_landing(row)
    if "mission" in given or "base" in given:
        row = mission_rows.place_anew(session.store, rig, row, keep_base="base" in given)
    if row.destination and not row.branch and ("destination" in changes or "flow" in changes):
        refuse_last_reviewer(session, row, row.destination)
    return row


def _text_changes(row: Row, given: RowFields) -> RowChanges:
    """Check the summary, the body and the scope."""
    changes: RowChanges = {}
    if "summary" in given:
        changes["summary"] = one_line(given["summary"], "summary", MAX_SUMMARY)
    if "body" in given:
        body = accept(given["body"], "body", required=False)
        if contract.sections(body).get("budget") != contract.sections(row.body).get("budget"):
            budget.require_unit(body)
        changes["body"] = body
    if "scope" in given:
        patterns: list[str] = []
        for option in given["scope"]:
            if option.strip():
                patterns += _patterns_in(option)
        changes["scope"] = scope.accept(patterns)
    elif "body" in given and row.scope == scope.accept(contract.scope_of(row.body).patterns):
        changes["scope"] = _scope_in_body(row, changes["body"])  # A scope that the body gave follows the body.
    return changes


def _scope_in_body(row: Row, body: str) -> tuple[str, ...]:
    reading = contract.scope_of(body)
    if reading.problem and row.branch and reading != contract.scope_of(row.body):
        problem = f"That Scope cannot be read, since {reading.problem}."
        raise BadInput(f"{problem} Give each path with ", FieldName("scope"), ".")
    return scope.accept(reading.patterns)


def _label_changes(session: Session, given: RowFields) -> RowChanges:
    labels: dict[str, str | None] = {}
    for name, value in given.items():
        declared = ROW_FIELDS.get(name)
        if not declared or declared.field.kind is not Kind.LABEL:
            continue
        if value:
            labels[name] = session.store.mask_label(one_line(str(value), name, declared.field.limit))
        else:
            labels[name] = None
    return cast(RowChanges, labels)


def _routing_changes(session: Session, rig: Rig, row: Row, given: RowFields) -> RowChanges:
    """Check the fields that say who does the work, when, and on which branch."""
    changes: RowChanges = {}
    if "destination" in given:
        changes["destination"] = agent_named(session, rig, given["destination"]) if given["destination"] else None
    if "flow" in given:
        others = [name for name in rig.rules.flows if name not in (WITNESS, row.flow)]
        flow = choice(given["flow"] or rig.rules.flow, "flow", (row.flow, *others))
        if flow != row.flow:
            stages = rig.rules.flows[flow]
            changes.update({"flow": flow, "stages": stages, "stage": stages[0].name})
    if "after" in given:
        changes["after"] = _earlier_rows(session, row, given["after"])
    if "priority" in given:
        changes["priority"] = Priority(choice(given["priority"] or Priority.ROUTINE, "priority", PRIORITIES))
    if "base" in given:
        base = given["base"]
        changes["base"] = _existing_branch(session.require_clone(rig), base) if base else rig.rules.trunk
    if "fresh" in given:
        changes["new_conversation_per_seat"] = bool(given["fresh"])
    return changes


def _contract(row: Row, given: RowFields) -> dict[str, str]:
    fields = dict(row.contract)
    for name, value in given.items():
        declared = ROW_FIELDS.get(name)
        # An imported contract can have any key, and a wrong one is refused here.
        if not declared or declared.field.kind is Kind.CONTRACT:
            fields[choice(name, "field", CONTRACT_FIELDS)] = accept(str(value), name, required=False)
    if "budget" in given:
        amount = given["budget"].strip()
        budget.parse(budget.amounts(given["budget"]) if amount else ())
        fields["budget"] = amount
    return fields


def _commands_to_verify(session: Session, row: Row, given: Sequence[str]) -> tuple[str, ...]:
    """Check a row's commands, however they were given. A mission's final row may already exceed the limit."""
    commands = verify_commands.accept(given, max(verify_commands.MAX_COMMANDS, len(row.verify)))
    if commands != row.verify and not session.has_users_word:
        raise RigError(
            "Only the user may set, change or clear the commands that verify a row. Say what to run under Validation, "
            "or put a plan with VERIFY lines to the user: rig plan approve FILE."
        )
    if any(session.store.mask(command) != command for command in commands):
        raise BadInput("A command to verify holds a secret's value, and every seat would be shown it. Take that out.")
    return commands


def _race_changes(session: Session, row: Row, attempts: int) -> RowChanges:
    """Check how many attempts are asked for. A new number has a row that has raced race again."""
    if isinstance(attempts, bool) or not 1 <= attempts <= MAX_ATTEMPTS:
        raise BadInput(FieldName("attempts"), f" must be from 1 to {MAX_ATTEMPTS}, and {attempts} is not.")
    if attempts == row.attempts:
        return {}
    if not session.has_users_word:
        raise RigError(
            "Only the user may choose how many attempts a row has, since each costs as much as a build. "
            "If it needs several, say why with: rig ask"
        )
    if row.race.is_on:
        advice = f"To stop one, find its number with `rig queue show {row.id}`, and cancel that."
        raise RigError(f"Row {row.id} is racing, so its attempts are settled. {advice}")
    return {"attempts": attempts, "race": row.race._replace(asked=attempts if row.race.rows and attempts > 1 else 0)}


def _patterns_in(option: str) -> tuple[str, ...]:
    reading = scope_words.read_option(option)
    if reading.problem:
        raise BadInput(f"The scope {option[:80]!r} cannot be read, since {reading.problem}. Give each path by itself.")
    return reading.patterns


def refuse_last_reviewer(session: Session, row: Row, name: str) -> None:
    """Refuse to have a seat build a row that only it could review."""
    role = staffing.last_reviewer(row, name, session.store.seats.all(row.rig))
    if role:
        raise RigError(
            f"{name} is the only {role} for this row, and may not review its own work, so the row could not land. "
            f"Choose another seat, or first: rig seat add POD-NAME --role {role}"
        )


def agent_named(session: Session, rig: Rig, name: str) -> str:
    """Return the full name of one of the rig's agent seats."""
    seat = session.seat(name, rig.name)
    if seat.rig != rig.name or not seat.is_agent:
        raise RigError(f"{seat.name} is not an agent of {rig.name}, so it cannot own this row. See: rig ps --nodes")
    return seat.name


def _earlier_rows(session: Session, row: Row, numbers: list[int]) -> tuple[int, ...]:
    for number in numbers:
        refuse_circle(session, row, find(session.store, number))
    return tuple(dict.fromkeys(numbers))


def refuse_circle(session: Session, row: Row, other: Row) -> None:
    """Refuse to make a row wait for one that it could wait for for ever."""
    from supervisor.work import other_rigs, wait_graph  # Late, as most rows come after none.

    if other.attempt_of:
        raise RigError(f"Row {other.id} is only an attempt at row {other.attempt_of}, and may never land. Name that.")
    if other.id == row.attempt_of:
        raise RigError(f"Row {row.id} is an attempt at row {other.id}, so they would wait for ever. Leave it out.")
    if other.state == RowState.CANCELLED:
        raise RigError(f"Row {other.id} was cancelled, so it will never be done. Name another row.")
    delay = other_rigs.delay_of(session.store, other) if other.rig != row.rig else None
    if delay and delay.is_lost:
        raise RigError(f"Nothing can wait for row {other.id} of {other.rig}, {delay.why}. Name another row.")
    if row.id and wait_graph.would_circle(session.store, row, other):
        raise RigError(f"Row {other.id} already waits for row {row.id}, so they would wait for ever. Leave it out.")


def _existing_branch(rig: Rig, name: str) -> str:
    from supervisor.host.git.repository import Git  # Late, as it loads GitPython.

    if name.startswith("-") or not Git(rig.repo).commit(rig.rules.tip_of(name)):
        missing = f"{rig.repo} has no branch {rig.rules.onto(name)}."
        raise RigError(f"{missing} Create it first, or leave out ", FieldName("base"), ".")
    return name

"""Checking the fields that a caller gives a row, and putting them on it."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from supervisor.model.errors import BadInput, RigError
from supervisor.model.names import WITNESS
from supervisor.model.rigs import Rig
from supervisor.model.rows import PRIORITIES, Priority, Row, RowState
from supervisor.model.text import MAX_LABEL, accept, choice, one_line
from supervisor.rules import budget, contract, scope, scope_words, verify_commands
from supervisor.session import Session
from supervisor.work import mission_rows
from supervisor.work.transitions import find

MAX_SUMMARY = 1000
FIELDS = (*contract.FIELDS, *contract.OPTIONAL)


def blank_row(session: Session, rig: Rig, flow: str) -> Row:
    stages = rig.rules.flows[flow]
    now = time.time()
    return Row(rig.name, "", flow, stages, stages[0].name, RowState.QUEUED, session.actor, now, now, rig.rules.trunk)


def with_fields(session: Session, rig: Rig, row: Row, given: Mapping[str, Any]) -> Row:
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
                changes[name] = Priority(choice(value or Priority.ROUTINE, name, PRIORITIES))
            case "flow":
                known = (row.flow, *(one for one in rig.rules.flows if one not in (WITNESS, row.flow)))
                flow = choice(value or rig.rules.flow, name, known)
                if flow != row.flow:
                    stages = rig.rules.flows[flow]
                    changes |= {"flow": flow, "stages": stages, "stage": stages[0].name}
            case "destination":
                changes[name] = agent_named(session, rig, value) if value else None
            case "after":
                changes[name] = _earlier_rows(session, row, value)
            case "base":
                changes[name] = _existing_branch(session.require_clone(rig), value) if value else rig.rules.trunk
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


def agent_named(session: Session, rig: Rig, word: str) -> str:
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


def _existing_branch(rig: Rig, name: str) -> str:
    from supervisor.host.git.repository import Git

    if name.startswith("-") or not Git(rig.repo).commit(rig.rules.tip_of(name)):
        raise RigError(f"{rig.repo} has no branch {rig.rules.onto(name)}. Create it first, or leave out --base.")
    return name

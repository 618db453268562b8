"""Records as the JSON that users rely on."""

import time
from collections.abc import Sequence
from pathlib import Path

from supervisor.model.asks import Ask
from supervisor.model.events import Event
from supervisor.model.messages import Message
from supervisor.model.remarks import Remark
from supervisor.model.rigs import Rig, RigState
from supervisor.model.rows import Hold, Row, RowState
from supervisor.model.seats import Seat, SeatState
from supervisor.model.text import age, iso
from supervisor.rules import checks, contract, criteria, retries
from supervisor.session import Data

UNWATCHED = "the supervisor is down, so this was not checked. Start it: rig supervisor start"


def seat_state(seat: Seat, watched: bool) -> tuple[SeatState, str]:
    """With no supervisor watching, what the store remembers of a running seat may no longer be true."""
    if not watched and seat.launch and not seat.evicted:
        where = f"on {seat.host}, " * bool(seat.host)
        return SeatState.UNKNOWN, f"last seen {seat.state}; {where}{UNWATCHED}"
    first, newline, rest = seat.reason.partition("\n")
    notes = (
        ", with work that is not handed in" * seat.has_unsubmitted_work
        + ", and is moving to a fresh conversation" * bool(seat.relay.stage)
    )
    for what, failure in retries.standing(seat.failures, time.time()).items():
        notes += "; " + retries.describe(what, failure).partition("\n")[0]
    return seat.state, f"{first}{notes} ({age(time.time() - seat.since)}){newline}{rest}"


def seat(seat: Seat, row: int | None, pid: int | None, watched: bool) -> Data:
    state, reason = seat_state(seat, watched)
    return {
        **{key: getattr(seat, key) for key in ("name", "rig", "role", "runtime", "family")},
        "model": seat.spec.model,
        "host": seat.host or None,
        "state": state,
        "reason": reason,
        "since": iso(seat.since),
        "row": row,
        "worktree": seat.worktree,
        "port": seat.port,
        "granted": seat.granted,
        "pid": pid,
        "conversation": seat.conversation,
        **gauges(seat),
    }


def gauges(seat: Seat) -> Data:
    """A window that has reset since it was reported says nothing any more."""
    windows = [(name, one) for name, one in seat.usage.quota.items() if one.resets_at > time.time()]
    quota = [{"window": name, "used": one.used, "resets_at": iso(one.resets_at)} for name, one in windows]
    return {"context": seat.usage.context, "quota": quota}


def row(row: Row, rig_state: RigState = RigState.UP) -> Data:
    keys = "id rig summary body flow stage state owner created_by authors priority scope after mission slice"
    keys += " destination assignee base branch head merged locked key notes verify"
    halted = rig_state != RigState.UP and row.state == RowState.QUEUED
    held = row.hold and not row.finished and f"is on hold: {row.hold}. To go on: rig queue release {row.id}"
    return {
        **{key: row.locked_tests.files if key == "locked" else row.value_of(key) for key in keys.split()},
        "reason": held or (f"the rig is {rig_state}" if halted else row.problems.last_error or row.reason or None),
        "fresh": row.routing.new_conversation_per_seat,
        "part": row.part or None,
        "hold": row.hold or None,
        "holds": list(map(hold, row.holds)),
        "pull": row.pull.url or None,
        "fault": row.problems.fault or None,
        "findings": row.findings or None,
        "outcomes": row.current_stage.outcomes,
        "not_needed": bool(row.exit),
        "stage_kind": row.current_stage.kind,
        "contract": contract.fields(row),
        "criteria": criteria.of(row),
        "created_at": iso(row.created_at),
        "moved_at": iso(row.moved_at),
    }


def hold(hold: Hold) -> Data:
    return {"by": hold.by, "reason": hold.reason}


def message(message: Message) -> Data:
    return {
        **{key: getattr(message, key) for key in ("id", "seat", "sender", "state", "text", "answer")},
        "reason": message.reason or None,
        "settled": not message.pending,
        "row": message.joined,
        "files": [stored.partition("/")[2] for stored in message.files],
        **{key: iso(getattr(message, key)) for key in ("created_at", "delivered_at", "answered_at")},
    }


def remark(remark: Remark, files: Sequence[Path]) -> Data:
    return {
        "kind": remark.kind,
        "by": remark.by,
        "to": remark.to or None,
        "question": remark.question or None,
        "text": remark.text,
        "files": list(map(str, files)),
        "at": iso(remark.at),
    }


def ask(ask: Ask) -> Data:
    return {
        **{
            key: getattr(ask, key)
            for key in ("id", "rig", "kind", "state", "seat", "text", "options", "gate", "commit", "subject", "answer")
        },
        "row": ask.row_id,
        "with_lead": ask.lead if ask.message_to_lead else None,
        "answered_by": ask.answered_by,
        "answerable": ask.is_answerable,
        "created_at": iso(ask.created_at),
        "closed_at": iso(ask.closed_at),
    }


def event(event: Event) -> Data:
    return {
        **{key: getattr(event, key) for key in ("id", "type", "actor", "rig", "seat", "data")},
        "row": event.row_id,
        "at": iso(event.at),
    }


def trunk_check(rig: Rig) -> Data | None:
    """Show the latest run of the check on the trunk. Until the first has finished, its figures are null."""
    if not rig.rules.check:
        return None
    checked = rig.trunk_check
    figures = {
        "passed": checked.passed,
        "commit": checked.commit,
        "at": iso(checked.at),
        "seconds": checked.seconds,
        "tests_run": checked.tests_run,
        "tests_failed": checked.tests_failed,
        "tests_skipped": checked.tests_skipped,
    }
    shown = dict.fromkeys(figures) if checks.is_untried(rig) else figures
    return {"command": rig.rules.check, "text": checks.describe(rig), **shown}

"""All that has happened to a row, as one list in the order of time. It is made from the records alone."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Annotated

from typing_extensions import TypedDict

from supervisor.model.actions import Action, ActionKind, ActionState
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask, AskState
from supervisor.model.events import Event
from supervisor.model.names import HUMAN, SUPERVISOR
from supervisor.model.proofs import Proof, ProofKind
from supervisor.model.remarks import Remark, RemarkKind
from supervisor.model.rows import Assignment, Ending, Row, RowState
from supervisor.model.settings import StageKind
from supervisor.model.steps import Choice
from supervisor.model.text import counted, tail
from supervisor.model.timeline import EntryKind, Tone
from supervisor.rules import actions, stage_progress, steps, voiding
from supervisor.rules.stage_progress import Progress
from supervisor.rules.transitions import Move
from supervisor.seats import attachments
from supervisor.session import Session
from supervisor.store.store import Store
from supervisor.views import timeline_events
from supervisor.views.choices import Choices
from supervisor.views.rows import RowDetailView, remark_view, row_detail_view
from supervisor.views.timeline_entries import CommandView, Entry, EntryView, entry_view

MOST_EVENTS = 5000
LONGEST_COMMAND = 300
FAILURE_LINES = 8
REMARKS = {
    RemarkKind.REQUEST: (EntryKind.REQUEST, "asked"),
    RemarkKind.FOLLOW_UP: (EntryKind.COMMENT, "commented"),
    RemarkKind.ANSWER: (EntryKind.ANSWER, "answered"),
    RemarkKind.ASSUMPTION: (EntryKind.ASSUMPTION, "assumed"),
}


class StageView(TypedDict):
    name: str
    progress: Annotated[str, Choices(Progress)]


class RowTimelineView(RowDetailView):
    """A row, with all that has happened to it."""

    stages: list[StageView]
    followed_up_by: list[int]
    timeline: list[EntryView]  # Oldest first.


def row_timeline_view(session: Session, row: Row) -> RowTimelineView:
    store = session.store
    assignments = store.assignments.of(row.id)
    proofs = store.proofs.of(row.id)
    remarks = store.remarks.of(row.id)
    events = store.events.latest(MOST_EVENTS, row_id=row.id)
    asks = _asks_of(store, events)
    follow_ups = store.rows.follow_ups_of(row)
    entries = [
        _beginning(row, events),
        *_said(session, row, remarks, asks),
        *_asked(asks, remarks, events),
        *_turns(row, assignments),
        *_judged(session, row, proofs, assignments),
        *timeline_events.of_row(events),
        *timeline_events.of_seats(store, assignments),
        *_end(row, events),
        *_afterwards(follow_ups, store.rows.reverts_of(row)),
    ]
    entries += _commands(store, store.actions.of(row.id), sorted(entry.at for entry in entries))
    progress = stage_progress.of(row, assignments, proofs)
    return {
        **row_detail_view(session, row),
        "stages": [{"name": name, "progress": how} for name, how in progress.items()],
        "followed_up_by": [other.id for other in follow_ups],
        "timeline": [entry_view(entry) for entry in sorted(entries, key=lambda entry: entry.at)],
    }


def _beginning(row: Row, events: Sequence[Event]) -> Entry:
    title = "filed it"
    if row.imported_finished:
        title = f"imported it, already {row.state}"
    elif any(event.type == "row.imported" for event in events):
        title = "imported it"
    elif row.attempt_of:
        return Entry(row.created_at, EntryKind.REQUEST, SUPERVISOR, f"made it, as an attempt at row {row.attempt_of}")
    elif row.follows_up:
        title = f"filed it, to follow up row {row.follows_up}"
    return Entry(row.created_at, EntryKind.REQUEST, row.created_by, title)


def _asks_of(store: Store, events: Sequence[Event]) -> list[Ask]:
    """List the asks about the row, and those that it has been blocked on along with other rows."""
    numbers = [event.data.get("ask") for event in events if event.type in ("ask.raised", "row.blocked")]
    asks = [store.asks.get(number) for number in dict.fromkeys(numbers) if number]
    return [ask for ask in asks if ask]


def _said(session: Session, row: Row, remarks: Sequence[Remark], asks: Sequence[Ask]) -> Iterator[Entry]:
    with_own_entry = {f"ask {ask.id}" for ask in asks}
    for remark in remarks:
        kind, title = REMARKS[remark.kind]
        shown = remark_view(session, row, remark)
        text = remark.text
        if remark.question and remark.source not in with_own_entry:
            text = f"Question: {remark.question}\n{text}"
        if remark.lines.path:
            title += f" on {remark.lines.label}"
        commit = remark.lines.commit or None
        yield Entry(remark.at, kind, remark.by, title, text, commit=commit, lines=shown["lines"], files=shown["files"])


def _asked(asks: Sequence[Ask], remarks: Sequence[Remark], events: Sequence[Event]) -> Iterator[Entry]:
    """Yield each ask, and how it was closed unless a remark says that."""
    remarked = {remark.source for remark in remarks}
    for ask in asks:
        # A shared ask may be older than this row's wait for it.
        at = next(event.at for event in events if event.data.get("ask") == ask.id)
        asker = ask.seat if ask.seat and ask.kind.traits.is_from_seat else SUPERVISOR
        title = "asked" if ask.kind == AskKind.QUESTION else f"asked for a decision ({ask.kind})"
        yield Entry(at, EntryKind.QUESTION, asker, title, ask.text, Tone.WARNING, ask.commit)
        if ask.state == AskState.WITHDRAWN:
            yield Entry(ask.closed_at or at, EntryKind.ANSWER, SUPERVISOR, f"withdrew ask {ask.id}")
        elif ask.state == AskState.ANSWERED and f"ask {ask.id}" not in remarked:
            by = ask.answered_by or HUMAN
            yield Entry(max(ask.closed_at or 0, at), EntryKind.ANSWER, by, "answered", ask.answer or "")


def _taking(turn: Assignment) -> str:
    if turn.model or turn.choice != Choice():
        return f"took it at {turn.stage}, on {steps.label(turn.runtime, turn.model, turn.effort)}"
    return f"took it at {turn.stage}"


def _turns(row: Row, assignments: Sequence[Assignment]) -> Iterator[Entry]:
    reviews = row.stage_names(StageKind.REVIEW)
    for turn in assignments:
        yield Entry(turn.started_at, EntryKind.WORK, turn.seat, _taking(turn))
        if not turn.ended_at or turn.reopened:
            continue
        is_finished = turn.outcome in (Move.ADVANCE, Move.DIVERT, Move.RETURN)
        if is_finished and turn.stage not in reviews:  # A reviewer's words are in its verdict.
            verb = "finished" if turn.outcome == Move.ADVANCE else "left"
            yield Entry(turn.ended_at, EntryKind.WORK, turn.seat, f"{verb} {turn.stage}", turn.summary)
        elif turn.outcome == Move.RELEASE:
            yield Entry(turn.ended_at, EntryKind.WORK, turn.seat, "no longer has it", turn.summary)


def _judged(session: Session, row: Row, proofs: Sequence[Proof], assignments: Sequence[Assignment]) -> Iterator[Entry]:
    in_force = {proof.id for proof in voiding.in_force(row, proofs)}
    submissions = [turn.ended_at or 0 for turn in stage_progress.submissions(row, assignments)]
    for proof in proofs:
        if proof.kind == ProofKind.VOIDED:
            yield Entry(proof.created_at, EntryKind.EDIT, proof.by, "made its verdicts void", proof.summary)
            continue
        is_verdict = voiding.is_verdict(row, proof) or proof.by != SUPERVISOR
        is_superseded = proof.commit != row.head and proof.created_at < max(submissions, default=0)
        yield Entry(
            proof.created_at,
            EntryKind.VERDICT if is_verdict and proof.kind != ProofKind.GITHUB_CHECK else EntryKind.CHECK,
            proof.by,
            _title_of(row, proof),
            proof.summary,
            Tone.GOOD if proof.passed else Tone.BAD,
            proof.commit,
            is_outdated=proof.id not in in_force or (is_superseded and proof.kind != ProofKind.RED),
            proof=proof.id,
            files=[str(attachments.path_of(session.context, row.rig, name)) for name in proof.files],
        )


def _title_of(row: Row, proof: Proof) -> str:
    if any(stage.name == proof.kind and stage.kind == StageKind.REVIEW for stage in row.stages):
        because = f" ({proof.code})" if proof.code and not proof.passed else ""
        return f"{'approved' if proof.passed else 'rejected'} it at {proof.kind}{because}"
    result = "passed" if proof.passed else "failed"
    match proof.kind:
        case ProofKind.CHECK:
            return f"ran the check, which {result}"
        case ProofKind.VERIFY_COMMANDS:
            return f"ran its verify commands, which {result}"
        case ProofKind.MERGE:
            return f"tried merging it, which {'worked' if proof.passed else 'failed'}"
        case ProofKind.OVERRIDE if proof.passed:
            return f"let it past the gate {proof.code}"
        case ProofKind.NOT_NEEDED:
            return "agreed that it is not needed" if proof.passed else "found that it is needed"
        case ProofKind.FLAKE:
            return "saw a test fail, and then pass"
        case ProofKind.EXAMINATION:
            return "looked at what it does to the tests"
        case ProofKind.RED:
            return "ran its locked tests before the build"
        case ProofKind.GITHUB_CHECK:
            return f"ran on its pull request, and {result}"
        case ProofKind.GITHUB_REVIEW | ProofKind.GITHUB_BOT:
            return f"{'approved' if proof.passed else 'asked for changes to'} its pull request"
        case _:
            return f"recorded {proof.kind}: {result}"


def _end(row: Row, events: Sequence[Event]) -> Iterator[Entry]:
    if not row.finished or row.imported_finished:
        return
    if row.attempt_of:
        tone = Tone.GOOD if row.state == RowState.DONE else Tone.PLAIN
        yield Entry(row.moved_at, EntryKind.END, SUPERVISOR, "ended the attempt", row.reason, tone)
        return
    by = next((event.actor for event in reversed(events) if event.type == f"row.{row.state}"), SUPERVISOR)
    if row.state == RowState.CANCELLED:
        why = "" if row.reason == f"cancelled by {by}" else row.reason
        yield Entry(row.moved_at, EntryKind.END, by, "cancelled it", why)
    elif row.landed_as:
        title = "landed it on its mission's branch" if row.ending == Ending.ON_MISSION_BRANCH else "landed it"
        if row.pull.number:  # Somebody else may have pressed the button.
            title = "saw that it has landed"
        yield Entry(row.moved_at, EntryKind.END, by, title, row.reason, Tone.GOOD, row.landed_as)
    else:
        title = "closed it as not needed" if row.ending == Ending.NOT_NEEDED else "closed it as done"
        yield Entry(row.moved_at, EntryKind.END, by, title, row.reason, Tone.GOOD)


def _afterwards(follow_ups: Sequence[Row], reverts: Sequence[Row]) -> Iterator[Entry]:
    for other in follow_ups:
        title = f"had it followed up in row {other.id} ({other.state})"
        yield Entry(other.created_at, EntryKind.LINK, other.created_by, title, other.summary)
    for other in reverts:
        yield Entry(other.created_at, EntryKind.LINK, other.created_by, f"asked to revert it, in row {other.id}")
        if other.landed_as:
            title = f"reverted it, by landing row {other.id}"
            yield Entry(other.moved_at, EntryKind.LINK, SUPERVISOR, title, "", Tone.WARNING, other.landed_as)
        elif other.finished:
            yield Entry(other.moved_at, EntryKind.LINK, SUPERVISOR, f"did not revert it: row {other.id} never landed")


def _commands(store: Store, recorded: Sequence[Action], times: Sequence[float]) -> Iterator[Entry]:
    """Fold each seat's run of actions into one entry. The other entries are at these `times`, and each ends a run."""
    done = [action for action in recorded if action.kind != ActionKind.SCREEN]
    for (seat, _), group in groupby(done, lambda action: (action.seat, bisect_right(times, action.at))):
        run = list(group)
        title = _counts_of(run)
        yield Entry(run[0].at, EntryKind.COMMANDS, seat, title, commands=[_command(store, action) for action in run])


def _counts_of(run: Sequence[Action]) -> str:
    edits = sum(action.kind == ActionKind.EDIT for action in run)
    failures = sum(action.state == ActionState.FAILED for action in run)
    parts = []
    if edits < len(run):
        parts.append(f"ran {counted(len(run) - edits, 'command')}")
    if edits:
        parts.append(f"made {counted(edits, 'edit')}")
    return " and ".join(parts) + (f", of which {failures} failed" if failures else "")


def _command(store: Store, action: Action) -> CommandView:
    """Describe an action. It is masked again, because a secret may have been stored since it was recorded."""
    command = actions.shortened(store.mask(action.command), LONGEST_COMMAND)
    has_failed = action.state == ActionState.FAILED
    output = tail(store.mask(action.output), FAILURE_LINES) if has_failed else ""
    return {"headline": actions.headline(action._replace(command=command)), "failed": has_failed, "output": output}

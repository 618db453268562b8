"""What the user adds to work that is under way: which row it is about, and getting it to whoever builds that."""

import time
from collections.abc import Iterable, Sequence

from supervisor.inbox import asks, messages
from supervisor.model.ask_kinds import AskKind
from supervisor.model.errors import RigError
from supervisor.model.messages import Message, MessageState, Notice
from supervisor.model.names import WITNESS
from supervisor.model.remarks import Remark, RemarkKind
from supervisor.model.rigs import Rig, RigState
from supervisor.model.rows import Row, RowState
from supervisor.model.seats import Seat
from supervisor.model.settings import Stage, StageKind
from supervisor.rules.transitions import Move
from supervisor.store.store import Store
from supervisor.work import races, remarks, rewording
from supervisor.work.transitions import block_on_ask, file_row, find, move

JUST_AFTER = 600  # For this long after a submission, a message to its author is still about that row.
HAND_BACK = 120  # For this long, such a message waits until the author has the row again.
WRITING_STAGES = (StageKind.TESTS, StageKind.BUILD)
REOPENED = "the user added to it"  # How the turn of its owner ends.
NEWS = "The user has added to this row since it was submitted. Their words are below."


def row_meant(store: Store, seat: Seat) -> Row | None:
    """Find the row that a message to this seat is about: the one that it owns, or has just let go of."""
    last = store.assignments.latest(seat.name)
    row = store.rows.get(last.row_id) if last else None
    if not last or not row or row.finished or row.landing.sealed:
        return None
    kind = _kind_of_stage(row, last.stage)
    if not last.ended_at:
        takes_requests = seat.role == "lead" and kind == StageKind.WORK
        return None if takes_requests else row
    let_go = last.outcome in (Move.ADVANCE, Move.DIVERT) or _waits_for_answer(store, row)
    if (
        not let_go
        or kind not in WRITING_STAGES
        or time.time() - last.ended_at > JUST_AFTER
        or seat.has_unsubmitted_work
    ):
        return None
    return None if remarks.all_heard_by(store, seat) else row


def _kind_of_stage(row: Row, name: str) -> StageKind | None:
    return next((stage.kind for stage in row.stages if stage.name == name), None)


def join(
    store: Store, rig: Rig, row: Row, new_remarks: Sequence[Remark], author: Seat | None = None, actor: str = ""
) -> Row:
    """Add remarks to a row, and send it back to be built if it has been submitted.

    `author` has already been sent the words. The `actor` is by default whoever said the last of them.
    """
    remarks.attach(store, row, new_remarks)
    actor = actor or new_remarks[-1].by
    whole = races.root_row(store, row)
    is_for_all = any(remark.kind != RemarkKind.ASSUMPTION for remark in new_remarks)
    is_for_picker = author is not None and author.name == whole.owner
    if not whole.race.is_on or is_for_picker or (row.attempt_of and not is_for_all):
        return _take_in(store, rig, row, new_remarks, author, actor)
    _take_in(store, rig, whole, new_remarks, None if row.attempt_of else author, actor)
    for attempt in races.open_attempts(store, whole):
        _take_in(store, rig, attempt, new_remarks, author if attempt.id == row.id else None, actor)
    return find(store, row.id)


def tell_other_attempts(store: Store, rig: Rig, attempt: Row, answer: Remark) -> None:
    """Pass the answer to one attempt's question on to the seats that are building the others."""
    said = answer._replace(text=f"{answer.text}\n\nThat answers the question: {answer.question}")
    for other in races.open_attempts(store, races.root_row(store, attempt)):
        owner = store.seats.get(other.owner)
        if owner and other.id != attempt.id:
            _tell_owner(store, rig, owner, other, [said])


def _take_in(store: Store, rig: Rig, row: Row, new_remarks: Sequence[Remark], author: Seat | None, actor: str) -> Row:
    """Get remarks that a row has been given to a seat that can act on them."""
    is_told = author is not None and row.owner == author.name
    is_told_reviewer = is_told and row.current_stage.kind == StageKind.REVIEW
    if not is_told_reviewer:  # Otherwise the same commit could land on the old verdicts.
        row = rewording.void_verdicts(store, row, actor, REOPENED)
    if is_told:
        return row
    stage = _stage_of(row, author)
    if stage and stage != row.current_stage:
        row = _reopen(store, rig, row, stage, actor)
    elif row.state == RowState.BLOCKED and _waits_for_answer(store, row):
        row = move(store, row, Move.UNBLOCK, actor)
    elif owner := store.seats.get(row.owner):
        _tell_owner(store, rig, owner, row, new_remarks)
    if author and not row.owner and _may_take(row, author):
        row = store.rows.update(row, assignee=author.name)
    return row


def _tell_owner(store: Store, rig: Rig, owner: Seat, row: Row, new_remarks: Sequence[Remark]) -> None:
    """Send the owner the remarks. They join any that are still waiting for it, so that it reads them in one turn."""
    from supervisor.spec import prompts  # Late, as `rig send` comes through this module.

    values = {"row": row, "said": new_remarks}
    files = tuple(stored for remark in new_remarks for stored in remark.files)
    for waiting in store.messages.pending(owner.name):
        is_untyped = waiting.state == MessageState.QUEUED and not waiting.pastes
        if is_untyped and (waiting.notice, waiting.joined) == (Notice.ADDED, row.id):
            more = prompts.render(f"notices/{Notice.ADDED}", rig, owner, **values)
            store.messages.update(waiting, text=f"{waiting.text}\n\n{more}", files=(*waiting.files, *files))
            return
    messages.notify(store, rig, owner, Notice.ADDED, values, joined=row.id, files=files)


def _may_take(row: Row, seat: Seat) -> bool:
    """Say whether the seat may work on the row's stage. A builder must not be given its own tests to write."""
    return row.routing.stage_owners.get(row.stage) == seat.name or row.current_stage.role == seat.role


def _stage_of(row: Row, author: Seat | None) -> Stage | None:
    """Find the stage that can act on new words. It is the row's own, unless that only judges."""
    working = _working_stages(row)
    own = [stage for stage in working if author and row.routing.stage_owners.get(stage.name) == author.name]
    if own and working[-1].role != own[-1].role:
        return own[-1]
    return working[-1] if working else None


def _working_stages(row: Row) -> list[Stage]:
    """List the stages, up to the row's own, in which its work could be changed."""
    reached = row.stages[: row.stages.index(row.current_stage) + 1]
    working = [stage for stage in reached if stage.kind not in (StageKind.REVIEW, StageKind.LAND)]
    if row.exit:
        return [stage for stage in working if stage.name == row.exit]
    if row.lands and any(stage.kind == StageKind.BUILD for stage in working):
        # No other kind is there to change the code.
        return [stage for stage in working if stage.kind in WRITING_STAGES]
    return working


def _waits_for_answer(store: Store, row: Row) -> bool:
    ask = store.asks.get(row.blocked.on_ask) if row.blocked.on_ask else None
    return ask is not None and ask.kind in (AskKind.QUESTION, AskKind.EXIT)


def _reopen(store: Store, rig: Rig, row: Row, stage: Stage, actor: str) -> Row:
    """Send the row back to a stage, and tell its owner. It counts as no round, since nobody is at fault."""
    owner = messages.owner_at_work(store, row)
    for ask in store.asks.open(rig.name):
        if ask.row_id == row.id and (ask.gate or ask.id == row.blocked.on_ask):
            asks.close(store, ask, None)  # It is about a commit that will not land.
    awaited = store.asks.get(row.blocked.on_ask)
    assignment = store.assignments.current(row.id)
    if assignment:
        store.assignments.update(assignment, reopened=True)
    row = move(store, row, Move.DIVERT, actor, REOPENED, to=stage.name, findings=NEWS, merged=None, checked=None)
    if awaited and awaited.kind == AskKind.PAUSE:  # Whether a mission is to land at all is still to be answered.
        row = block_on_ask(store, row, awaited, actor)
    if owner:
        messages.notify(store, rig, owner, "reopened", {"row": row}, now=True)
    return row


def after_landing(store: Store, rig: Rig, landed: Row, new_remarks: Sequence[Remark]) -> Row:
    """Make a row for what is said of one that is done. It carries all that was said of the first."""
    for other in store.rows.open(rig.name):
        if other.follows_up == landed.id and not other.landing.sealed:
            return join(store, rig, other, new_remarks)  # Two rows would each know half, and change the same lines.
    on_whole_row = [remark for remark in new_remarks if remark.text and not remark.lines.path]
    leading = on_whole_row[-1] if on_whole_row else next((each for each in new_remarks if each.text), new_remarks[0])
    title = f"Follow up row {landed.id}: {' '.join(leading.text.split())}"[:200]
    standing = f"landed, but row {landed.reverted_by} has reverted it" if landed.reverted_by else "is done"
    body = f"Row {landed.id} ({landed.summary}) {standing}, and there is more to do. See: rig queue show {landed.id}"
    flow = None if landed.lands or landed.flow == WITNESS else "task"
    after = () if landed.finished else (landed.id,)
    base = _branch_with_work(store, rig, landed)
    verify = () if flow else landed.verify  # What was promised must still hold.
    row = file_row(
        store,
        rig,
        title,
        body,
        flow,
        actor=new_remarks[-1].by,
        after=after,
        base=base,
        verify=verify,
        follows_up=landed.id,
    )
    earlier = store.remarks.of(landed.id)
    remarks.attach(store, row, [*earlier, *(remark for remark in new_remarks if remark not in earlier)])
    return row


def _branch_with_work(store: Store, rig: Rig, landed: Row) -> str:
    """Name the branch that has a row's work now. A mission's branch has handed it on to the trunk once it is over."""
    if landed.on_mission_branch and landed.landing.merged:
        return landed.base
    missions = {branch.name for branch in store.mission_branches.all(rig.name)}
    over = missions - {branch.name for branch in store.mission_branches.open(rig.name)}
    return rig.rules.trunk if landed.base in over else landed.base


def after_early_merge(store: Store, rig: Rig, merged: Row) -> None:
    """File a follow-up for what was added to a row after the last push, if its pull request is merged as it was."""
    row_remarks = store.remarks.of(merged.id)
    late = [
        remark for remark in row_remarks if remark.kind == RemarkKind.FOLLOW_UP and remark.at > merged.pull.pushed_at
    ]
    if late:
        after_landing(store, rig, merged, late)


def _unread(store: Store, seat: Seat, row: Row | None) -> list[Message]:
    """List what the user has sent about a seat's present work, and it has yet to read."""
    waiting = store.messages.pending(seat.name)
    if row:
        return [message for message in waiting if message.joined == row.id]
    plain = [message for message in waiting if not (message.joined or message.separate or message.notice)]
    return [message for message in plain if remarks.speaks_for_user(store, message.sender)]


def require_read(store: Store, seat: Seat, row: Row | None) -> None:
    """Refuse to finish work about which the seat has an unread message."""
    if _unread(store, seat, row):
        raise RigError(
            "Not yet: more has been said about this work, and you have not read it. "
            "End your turn now. It is your next prompt, and you can finish after that."
        )


def take_back_if_overtaken(store: Store, rig: Rig, seat: Seat, row: Row) -> Row:
    """See to a message that came while the work was being submitted."""
    with store.transaction():
        late = [*_unread(store, seat, None), *_unread(store, seat, row)]
        current = store.rows.get(row.id)
        if not late or not current or current.finished or current.landing.sealed:
            return row
        new_remarks = []
        for message in late:
            if not message.joined:
                store.messages.update(message, joined=row.id)
                new_remarks.append(remarks.of_message(message, RemarkKind.FOLLOW_UP))
        return join(store, rig, current, new_remarks, seat, late[-1].sender)


def coming_back(store: Store, rigs: Iterable[Rig], waiting: Iterable[Message]) -> dict[str, int]:
    """Find the seats that are about to be given a row again, for a message that waits to be read on its branch."""
    running = {rig.name for rig in rigs if rig.state == RigState.UP}
    row_by_seat = {}
    for message in waiting:
        is_fresh = message.state == MessageState.QUEUED and time.time() - message.created_at < HAND_BACK
        if message.joined and is_fresh and message.rig in running:
            row = store.rows.get(message.joined)
            if row and (row.state, row.routing.assignee) == (RowState.QUEUED, message.seat) and not row.hold:
                row_by_seat[message.seat] = row.id
    return row_by_seat

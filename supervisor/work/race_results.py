"""Deciding a race: putting its attempts before a reviewer, and going on with one of them or with none."""

import time
from collections.abc import Sequence

from supervisor.context import Context
from supervisor.host.git.repository import Git
from supervisor.inbox import messages
from supervisor.model.names import SUPERVISOR
from supervisor.model.rigs import Rig
from supervisor.model.rows import Checkpoint, Row, RowState
from supervisor.model.text import tail
from supervisor.rules import race_progress, races
from supervisor.rules.race_progress import RaceStep, Standing
from supervisor.rules.transitions import Move
from supervisor.store.store import Store
from supervisor.work import attempts, wakeups
from supervisor.work.assign import free_branch
from supervisor.work.races import open_attempts
from supervisor.work.transitions import find, move, send_back

FINDINGS_LINES = 25  # Of each attempt's, so that those of five fit in one brief.
FINDINGS_LENGTH = 1500


def standing_of(store: Store, rig: Rig, row: Row) -> Standing:
    return race_progress.judge(row, open_attempts(store, row), store.seats.all(rig.name), rig.rules, time.time())


def take_step(store: Store, rig: Rig, number: int, step: RaceStep) -> None:
    """Take a step that needs no git, if it is still the race's next."""
    with store.transaction():
        row = find(store, number)
        standing = standing_of(store, rig, row)
        if not row.race.is_on or standing.step != step:
            return
        if step == RaceStep.PICK:
            _drop_stragglers(store, rig, standing)
            race = row.race._replace(finalists=races.finalists(standing.ready), stalled_at=None)
            move(store, row, Move.ADVANCE, SUPERVISOR, to=races.pick_stage(row).name, race=race)
        elif step == RaceStep.GIVE_UP:
            _drop_stragglers(store, rig, standing)
            _give_up(store, rig, row)
        elif step == RaceStep.REOPEN:
            _reopen(store, rig, row)
        elif step == RaceStep.ABANDON:
            row = attempts.end_without_winner(store, rig, row, f"row {row.id} was sent to {row.stage}")
            if row.lands and row.stages.index(row.current_stage) < row.stages.index(races.raced_stage(row)):
                store.rows.update(row, race=row.race._replace(asked=len(row.race.rows)))  # It has not had its race.


def _drop_stragglers(store: Store, rig: Rig, standing: Standing) -> None:
    for attempt in standing.unfinished:
        owner = store.seats.get(attempt.owner)
        how = f"its seat was {owner.state}" if owner else attempt.problems.last_error or attempt.reason
        attempts.drop(store, rig, attempt, f"out: it stood still after the others had finished ({how})")


def _reopen(store: Store, rig: Rig, row: Row) -> None:
    reviewer = messages.owner_at_work(store, row)
    row = move(store, row, Move.DIVERT, SUPERVISOR, "its attempts have changed", to=races.raced_stage(row).name)
    if reviewer:
        messages.notify(store, rig, reviewer, "reworded", {"row": row}, now=True)


def _give_up(store: Store, rig: Rig, row: Row) -> None:
    row = attempts.end_without_winner(store, rig, row, "out")
    findings = findings_after(store, row, f"It was raced, and none of its {len(row.race.rows)} attempts got through.")
    store.log("row.race_ended", row, result="no attempt got through")
    send_back(store, row, SUPERVISOR, findings, rig.rules, races.raced_stage(row).name)


def findings_after(store: Store, row: Row, news: str) -> str:
    """Add to a row's findings what became of each attempt, for the seat that builds it next."""
    labels = {finalist.row: finalist.label for finalist in row.race.finalists}
    paragraphs = [news]
    for number in row.race.rows:
        attempt = find(store, number)
        if number in labels:
            paragraphs.append(f"To read attempt {labels[number]}: rig diff {number}")
        elif attempt.branch:
            paragraphs.append(f"One attempt (rig diff {number}): {_shortened(attempt.findings or attempt.reason)}")
    paragraphs.append("None of that work is on your branch.")
    return wakeups.findings_with(row, "\n\n".join(paragraphs))


def _shortened(findings: str) -> str:
    """Keep the first line, which says what failed, and the end, which says how."""
    first, _, rest = findings.partition("\n")
    return f"{first[:FINDINGS_LENGTH]}\n{tail(rest, FINDINGS_LINES)[-FINDINGS_LENGTH:]}".strip()


def adopt_survivor(context: Context, name: str, number: int) -> None:
    """Send the only attempt that is left to an ordinary review."""
    store = context.store
    rig = context.rig(name)
    for attempt in open_attempts(store, find(store, number)):
        context.sharing.receive(rig, attempt)
    with store.transaction():
        row = find(store, number)
        standing = standing_of(store, rig, row)
        if not row.race.is_on or standing.step != RaceStep.ADOPT:
            return
        _drop_stragglers(store, rig, standing)
        (winner,) = standing.ready
        row = move(store, row, Move.ADVANCE, SUPERVISOR, to=races.pick_stage(row).name)
        row = adopt(store, rig, row, winner, "the only one to get through", SUPERVISOR)
        put_on_branch(context, rig, row)


def adopt(store: Store, rig: Rig, row: Row, winner: Row, why: str, actor: str) -> Row:
    """Make an attempt's commit the row's, with its authors, its history and its proofs. The others end.

    Call it in a transaction, and `put_on_branch` as that transaction's last step.
    """
    assert winner.head
    reason = f"won as {why}, and goes on as row {row.id}"
    move(store, winner, Move.DIVERT, actor, to=RowState.DONE, reason=reason)
    claims = [other.routing.scope_claim for other in (row, winner, *open_attempts(store, row))]
    row = attempts.end_race(store, rig, row, f"lost to row {winner.id}", actor)
    store.move_history(winner, row)
    for proof in store.proofs.of(winner.id):
        if proof.created_at >= winner.created_at:  # Any earlier one came from the row.
            store.proofs.add(proof._replace(id=0, row_id=row.id))
    store.log("row.race_ended", row, actor, result=f"row {winner.id} won, as {why}", winner=winner.id)
    return store.rows.update(
        row,
        head=winner.head,
        fork=winner.landing.fork,
        changed=winner.landing.changed,
        examined=winner.landing.examined,
        merged=None,
        checked=None,
        scope=winner.scope,
        scope_claim=max(claims),
        notes=winner.notes,
        salvage_ref=None,
        authors=winner.authors,
        author_family=winner.routing.author_family,
        earlier_families=winner.routing.earlier_families,
        stage_owners=row.routing.stage_owners | winner.routing.stage_owners,
        retry_in_new_conversation=False,
        checkpoint=_checkpoint_at(winner.head, store.database.host, row.checkpoint, winner.checkpoint.pushed),
    )


def _checkpoint_at(head: str, host: str, old: Checkpoint, on_remote: Sequence[str]) -> Checkpoint:
    if head not in on_remote:
        return Checkpoint(host, pushed=old.pushed)
    return Checkpoint(host, head, None, tuple(dict.fromkeys([*old.pushed, head])))


def put_on_branch(context: Context, rig: Rig, row: Row) -> Row:
    """Bring the row's branch to the winner's commit. It gets a new one if that would lose or disturb anything."""
    assert row.head
    git = Git(rig.repo)
    name = row.branch or ""
    tip = git.commit(f"refs/heads/{name}")
    if tip == row.head:  # An earlier try got this far.
        return row
    if tip and row.race.branch and git.is_ancestor(tip, row.head) and not git.checkout_of(name):
        git.move_ref(f"refs/heads/{name}", row.head, tip)
        return row
    if tip:
        name = free_branch(git, row)
    git.make_branch(name, row.head)
    return context.store.rows.update(row, branch=name)

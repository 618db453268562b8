"""The gate, and the human's say in it: overrides, approvals and reverts."""

import time
from collections.abc import Sequence

from supervisor.host.git import Git
from supervisor.landing import clearance, evidence
from supervisor.model import flows, gate, scope
from supervisor.model.errors import BadInput, RigError
from supervisor.model.records import HUMAN, SUPERVISOR, Ask, Rig, Row, RowState, StageKind, Standing
from supervisor.model.text import accept, choice, iso, listed, moment
from supervisor.model.transitions import Move
from supervisor.ops import views
from supervisor.ops.rows import MAX_LABEL, changed, one_line, wake_for
from supervisor.ops.session import Data, Session, operation
from supervisor.seats import asks, mail, travel, workspace
from supervisor.work import proofs
from supervisor.work.moves import file_row, find, move

GRANT, REFUSE = "grant", "refuse"
MAX_REASON = 4000
MAX_STANDING = 200


def landing_row(session: Session, number: int) -> tuple[Rig, Row]:
    if not (row := find(session.store, number)).lands:
        raise RigError(f"Row {number} is a {row.flow}, which lands nothing and has no gates.")
    return session.require_clone(session.site.rig(row.rig)), row


@operation
def show(session: Session, number: int) -> list[Data]:
    gates = gate.evaluate(evidence.gather(session.site, *landing_row(session, number)))
    return [{"gate": one.name, "verdict": one.verdict, "reason": one.reason} for one in gates]


@operation
def override(session: Session, number: int, name: str, reason: str) -> Data:
    """A seat's request is an ask. The human's own is recorded as one too, granted at once."""
    store, (rig, row) = session.store, landing_row(session, number)
    reason = accept(reason, "reason", limit=MAX_REASON)
    if (name := choice(name, "gate", tuple(gate.GATES))) in gate.FINAL:
        instead = f"Release it: rig queue release {number}" if name == "hold" else "Make it pass"
        raise RigError(f"The {name} gate cannot be overridden. {instead}.")
    travel.receive(session.site, rig, row)
    building = row.step.kind not in (StageKind.REVIEW, StageKind.LAND)
    if building and travel.elsewhere(session.site, rig, row):
        raise RigError(f"Row {number} is being built on {row.saved.host}, which has its latest commit. Run that there.")
    commit = Git(rig.repo).commit(f"refs/heads/{row.branch}") if building and row.branch else row.head
    if not commit or row.finished or (session.caller and session.caller.rig != rig.name):
        raise RigError(f"Row {number} has no commit that an override could be for. See: rig queue show {number}")
    text = f"{session.actor} asks to override the {name} gate of row {number} ({row.summary}), "
    text += f"for {commit[:12]} only: {reason}"
    ask = Ask(
        rig.name,
        "override",
        text,
        seat=session.caller and session.actor,
        row_id=number,
        options=(GRANT, REFUSE),
        gate=name,
        commit=commit,
    )
    with store.transaction():
        same = (
            other
            for other in store.asks.open(rig.name)
            if (other.kind, other.row_id, other.gate, other.commit) == ("override", number, name, commit)
        )
        ask = next(same, None) or asks.raise_ask(store, ask, session.actor)
        if not session.caller:
            settle(session, rig, ask := asks.close(store, ask, f"{GRANT} {reason}", session.actor))
    wake_for(session, rig)
    return views.ask(ask)


def settle(session: Session, rig: Rig, ask: Ask) -> None:
    """Record the human's answer about one gate on one commit."""
    assert ask.row_id
    assert ask.gate
    assert ask.commit
    store, row = session.store, find(session.store, ask.row_id)
    word, _, words = (ask.answer or "").partition(" ")
    if ask.kind == "override" and word == GRANT:
        reason = words or ask.text.partition(f"for {ask.commit[:12]} only: ")[2]
        proofs.add(store, row, gate.OVERRIDE, True, ask.commit, reason, by=HUMAN, family=HUMAN, code=ask.gate)
        go_past(session, rig, row, ask)
    elif ask.kind == "approval":
        proofs.add(store, row, ask.gate, word != clearance.REJECT, ask.commit, words or word, by=HUMAN, family=HUMAN)
        if word == clearance.ALWAYS:
            files = gate.unapproved(evidence.gather(session.site, rig, row))
            stand(
                Session(session.site, None, actor=session.actor),
                rig.name,
                [scope.literal(path) for path in files],
                None,
                None,
                words or f"from ask {ask.id}",
            )


def go_past(session: Session, rig: Rig, row: Row, ask: Ask) -> None:
    """A row that waits for that very gate waits no longer, and one that it sent back need not be reworked."""
    store = session.store
    if row.head != ask.commit or row.sealed:
        return
    waits_on = store.asks.get(row.blocked_ask) if row.blocked_ask else None
    if waits_on and (waits_on.gate == ask.gate or waits_on.kind == "rounds"):
        asks.close(store, waits_on, None)
        row = move(store, row, Move.UNBLOCK, session.actor)
    judged = gate.judged_at(row, ask.gate or "")
    if row.state not in (RowState.QUEUED, RowState.ACTIVE):
        return
    now = evidence.gather(session.site, rig, row)
    sent_back = row.step.kind == StageKind.BUILD and gate.GATES[ask.gate or ""](now)[0] == gate.Verdict.FAIL
    if not (row.step in judged or sent_back):
        return
    unjudged = (
        stage for name in ("qa", "review") for stage in gate.judged_at(row, name) if not gate.judge(name, now).open
    )
    to = min(unjudged, key=row.stages.index, default=row.stages[-1])
    move(store, row, Move.DIVERT, session.actor, f"{ask.gate} was overridden", to=to.name, findings="")
    if holder := store.seats.get(row.owner):
        mail.notify(store, rig, holder, "overridden", {"row": row}, now=True)


def standing_view(one: Standing) -> Data:
    return {"id": one.id, "paths": one.paths, "mission": one.mission, "until": iso(one.until), "reason": one.reason}


@operation
def stand(
    session: Session, rig: str | None, paths: Sequence[str], mission: str | None, until: str | None, reason: str
) -> Data:
    """Record a standing approval. Rows that already wait for one are looked at again."""
    session.require_human("record an approval")
    store, patterns = session.store, scope.accept(paths)
    with store.transaction():
        found = session.rig(rig)
        if len(found.approvals) >= MAX_STANDING:
            raise BadInput(f"There are already {MAX_STANDING} standing approvals. Remove one: rig approvals list")
        ends = None if until is None else moment(until, time.time())
        label, why = mission and one_line(mission, "mission", MAX_LABEL), accept(reason, "reason", limit=MAX_REASON)
        made = Standing(1 + max((one.id for one in found.approvals), default=0), patterns, label, ends, why)
        store.rigs.update(found, approvals=(*found.approvals, made))
        store.log("rig.approval_added", found, session.actor, **standing_view(made))
        for ask in store.asks.open(found.name):
            for row in store.rows.parked_on(ask) if (ask.kind, ask.gate) == ("approval", "approval") else ():
                if not gate.unapproved(evidence.gather(session.site, session.site.rig(found.name), row)):
                    asks.close(store, ask, None)
                    move(store, row, Move.UNBLOCK, session.actor)
    wake_for(session, found)
    return standing_view(made)


@operation
def standing(session: Session, rig: str | None) -> list[Data]:
    return [standing_view(one) for one in session.rig(rig).approvals if one.until is None or one.until > time.time()]


@operation
def withdraw(session: Session, rig: str | None, number: int) -> Data:
    session.require_human("remove an approval")
    with session.store.transaction():
        found = session.rig(rig)
        if not (gone := next((one for one in found.approvals if one.id == number), None)):
            raise RigError(f"There is no standing approval {number}. See: rig approvals list")
        session.store.rigs.update(found, approvals=tuple(one for one in found.approvals if one != gone))
        session.store.log("rig.approval_removed", found, session.actor, **standing_view(gone))
    return standing_view(gone)


@operation
def revert(session: Session, number: int, reason: str | None) -> Data:
    """A new row, through the same gates. git writes its commit, unless that conflicts and a builder has to."""
    from supervisor.work.assign import free_branch

    store, (rig, row) = session.store, landing_row(session, number)
    if not (session.caller and (session.caller.role, session.caller.rig) == ("lead", rig.name)):
        session.require_human("revert a row")
    if row.state != RowState.DONE or not row.merged:
        raise RigError(
            f"rig has not landed row {number}, so there is nothing to revert. To stop it: rig queue cancel {number}"
        )
    why = accept(reason, "reason", limit=MAX_REASON) if reason else "no reason was given"
    tree = workspace.of(rig, workspace.by_hand(session.site, rig, row._replace(id=0)))
    with workspace.turn(session.site, workspace.by_hand(session.site, rig, row)):
        earlier = store.rows.keyed(rig.name, key := f"revert:{number}")
        if earlier and earlier.state != RowState.CANCELLED:
            return views.row(earlier, rig.state)
        tip = workspace.fresh_tip(rig, row.base)
        tree.create(tip) if not tree.exists() else tree.reset(tip)
        try:
            conflicts = tree.revert(row.merged, f"Revert row {number}: {row.summary}\n\n{why}")
            head = tree.head()
        finally:
            tree.remove()
        if not conflicts and not tree.repo.changed(tip, head):
            raise RigError(
                f"{rig.rules.onto(row.base)} no longer has the change of row {number}, so there is nothing to revert."
            )
        body = f"Take row {number}, which landed as {row.merged}, back out. {session.actor} says: {why}"
        body += f"\n\n`git revert` conflicts in {listed(conflicts)}. Keep what has landed since." * bool(conflicts)
        with store.transaction():
            if earlier:
                store.rows.update(earlier, key=None)
            made = file_row(
                store,
                rig,
                f"Revert row {number}: {row.summary}"[:900],
                body,
                row.flow,
                stages=flows.from_build(row.stages),
                fork=tip,
                actor=session.actor,
                key=key,
                priority="urgent",
                base=row.base,
            )
            if not conflicts:
                tree.repo.make_branch(branch := free_branch(tree.repo, made), head)
                notes = {"blast_radius": f"Undoes row {number} exactly. {row.notes.get('blast_radius', '')}".strip()}
                made = move(
                    store,
                    made,
                    Move.START,
                    SUPERVISOR,
                    branch=branch,
                    authors=(SUPERVISOR,),
                    lock=store.rows.highest_lock(rig.name) + 1,
                )
                made = move(store, made, Move.ADVANCE, SUPERVISOR, head=head, notes=notes)
    travel.publish(session.site, rig, made)
    return changed(session, rig, made)

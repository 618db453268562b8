"""`rig done`: checking a seat's work and fixing the commit that goes on."""

import re
import time
from collections.abc import Mapping, Sequence

from supervisor.context import Context
from supervisor.history import judge
from supervisor.host.git import locate, switching
from supervisor.host.git.repository import Git
from supervisor.host.git.submodules import declared
from supervisor.host.git.worktree import Worktree
from supervisor.model.errors import FieldName, RigError
from supervisor.model.findings import Passed, Screening
from supervisor.model.gates import GateName
from supervisor.model.names import SUPERVISOR, WITNESS
from supervisor.model.proofs import ProofKind
from supervisor.model.rigs import Rig
from supervisor.model.rows import Checkpoint, LockedTests, Row, RowChanges
from supervisor.model.seats import Seat
from supervisor.model.settings import RigSettings, StageKind, Via
from supervisor.model.text import listed
from supervisor.rules import contract, exits, flows, gate, quoting, repair, scope
from supervisor.rules.transitions import Move
from supervisor.seats import screening, workspace
from supervisor.work import conflicts, locked_files, mission_rows, proofs, remarks, witness
from supervisor.work.transitions import file_row, move, send_back

REQUESTS_QUOTED = 3


def _screened(context: Context, rig: Rig, seat: Seat, row: Row | None) -> tuple[Passed, Screening]:
    """The seat's head, once its commits have passed. They follow a trunk that was only rebased or squashed."""
    tree = workspace.of(rig, seat)
    case = screening.case_of(context, rig, row, tree.head())
    if not row:
        case = case._replace(fork=tree.notes().get("home"), branch=tree.branch(), reused=True)
    found = judge.judge(case)
    if found.movable and not (row and row.pull.shared) and not tree.dirty() and (moved := judge.moved(case)):
        if switching.can_follow(tree, case.head, moved):
            switching.follow(tree, case.head, moved)
        else:
            switching.switch(tree, moved, tree.branch(), "the trunk was rewritten")
        context.store.log("row.rebased", row or seat, old=case.head, commit=moved)
        case = case._replace(head=moved)
        found = judge.judge(case)
    return screening.admit(context, row, case.head, found), found


def committed_change(context: Context, rig: Rig, seat: Seat, row: Row | None) -> tuple[Passed, Screening]:
    """The head, and what was learnt of its commits."""
    tree = workspace.of(rig, seat)
    base = row.base if row else rig.rules.trunk
    dirty = tree.dirty()
    submodules = tree.changed_submodules() if dirty else []
    dirty = [path for path in dirty if path.removesuffix("/") not in submodules]
    if dirty:
        raise RigError(
            f"These files are not committed: {listed(dirty, 30)}. Commit or delete them, then run rig done again."
        )
    head, found = _screened(context, rig, seat, row)
    if ".gitmodules" in found.touched:
        _unregister_new_submodules(tree, tree.tip(rig.rules.tip_of(base)), head.commit)
    if submodules:  # Only now, since one that is committed as it is has a finding, which says more.
        raise RigError(repair.submodule_work(submodules))
    upstream = mission_rows.merged_trunk(tree, rig, row, head.commit)
    if not found.changed and not upstream:
        advice = "Commit your change first. If none is needed, say why, and add: "
        problem = f"Your commits change nothing from {base}, so there is nothing to hand in."
        raise RigError(f"{problem} {advice}", FieldName("outcome"), " not-needed")
    if rig.rules.via == Via.GITHUB:
        pushed = [row.pull.head] if row and row.pull.head else []
        own = tree.messages(head.commit, tree.tip(rig.rules.tip_of(base)), *pushed, *upstream)
        closing = re.search(rf"{quoting.CLOSING}\S+", own)
        if closing:
            advice = "Reword it to `Refs`."
            raise RigError(f"A commit says `{closing[0]}`, and closing an issue is the user's to do. {advice}")
    return head, found


def _unregister_new_submodules(tree: Worktree, tip: str, head: str) -> None:
    """Undo what a seat's `git submodule add` wrote to the settings that it shares with the user.

    Their git would take the submodule for initialised, and with `submodule.recurse` could not switch to the trunk.
    """
    if tree.has_own_refs():
        return
    users = locate.common_folder(tree.path) / "modules"
    fork = tree.fork_point(tip, head)
    for module in declared(tree):
        if not tree.run("ls-tree", fork, "--", module.path).startswith("160000") and not (users / module.name).exists():
            tree.repo.call("config", "--local", "--remove-section", f"submodule.{module.name}")


def _keep_to_scope(context: Context, rig: Rig, row: Row, head: str, found: Screening) -> None:
    strays = scope.outside(row.scope, found.changed)
    if strays:
        if not scope.outside(row.scope, found.passing):
            _carry_waiver(context, rig, row, head, strays)
        problem = f"These files are outside the row's scope ({listed(row.scope)}): {listed(strays, 30)}."
        advice = f"Undo that, and make your branch one commit: {repair.squash(rig.rules.onto(row.base))}"
        refuse_unless_overridden(context, row, head, GateName.SCOPE, f"{problem} {advice}")
    strays = scope.outside(row.scope, found.passing)
    if strays:
        refuse_unless_overridden(
            context, row, head, GateName.SCOPE, repair.passing_strays(strays, rig.rules.onto(row.base))
        )


def _carry_waiver(context: Context, rig: Rig, row: Row, head: str, strays: Sequence[str]) -> None:
    """The user is not asked again about files that are exactly as they let them pass."""
    git = Git(rig.repo)
    given = context.store.proofs.of(row.id)
    waivers = [proof for proof in given if (proof.kind, proof.code) == (ProofKind.OVERRIDE, GateName.SCOPE)]
    if not waivers or gate.overridden(given, GateName.SCOPE, head) or not git.commit((last := waivers[-1]).commit):
        return
    if set(strays).isdisjoint(git.differing(last.commit, head)):
        proofs.add(
            context.store, row, last.kind, True, head, last.summary, by=last.by, family=last.family, code=last.code
        )


def _accepted(rules: RigSettings, notes: Mapping[str, str], changed: Sequence[str]) -> dict[str, str]:
    risky = scope.matching(rules.risky, changed)
    required = [*rules.notes, *["blast_radius"] * bool(risky)]
    missing = [name for name in required if not contract.says_something(notes.get(name, ""))]
    if missing:
        why = f" It changes {listed(risky, 5)}, so say what could break, for whom, and how to undo it." * (
            "blast_radius" in missing
        )
        options = " ".join(f"--{name.replace('_', '-')} TEXT" for name in missing)
        lines = ", ".join(f"`{name.replace('_', ' ').upper()}: ...`" for name in missing)
        raise RigError(
            f"Its reviewers need more from you.{why} Run rig done again, ending the summary with a line for each of "
            f"{lines}. Or add: {options}"
        )
    return dict(notes)


def _borrowed_authors(context: Context, rig: Rig, tree: Worktree, number: int, base: str, head: str) -> list[str]:
    """Whoever wrote commits that this head has taken in from elsewhere. They must not review them here either."""
    store = context.store
    holding = tree.outside.branches_sharing(tree.tip(rig.rules.tip_of(base)), head)
    others = [
        row for branch in sorted(holding) if (row := store.rows.with_branch(rig.name, branch)) and row.id != number
    ]
    loose = [
        seat.name
        for seat in store.seats.all(rig.name)
        if seat.has_unsubmitted_work and workspace.own_branch(seat) in holding
    ]
    return [*(name for row in others if not (row.finished and row.landing.merged) for name in row.authors), *loose]


def refuse_unless_overridden(context: Context, row: Row, head: str, name: GateName, problem: str) -> None:
    if not gate.overridden(context.store.proofs.of(row.id), name, head):
        waiver = f"rig gate {row.id} --override {name} --reason WHY"
        raise RigError(f"{problem}\nOr, if it is needed, ask for it and end your turn: {waiver}")


def _target_of(row: Row, outcome: str | None) -> str | None:
    outcomes = row.current_stage.outcomes
    if outcome is None and not (outcomes and row.current_stage == row.stages[-1]):
        return None
    if (outcome or "").lower() not in outcomes:
        advice = f" one of: {listed(dict.fromkeys([*outcomes, *exits.MEANINGS]))}"
        if row.current_stage != row.stages[-1] or not outcomes:
            advice += ". Leave it out to hand in your work"
        problem = f"There is no outcome {outcome}" if outcome else "An outcome is needed"
        raise RigError(f"{problem} at {row.stage}. Give ", FieldName("outcome"), f"{advice}.")
    return outcomes[(outcome or "").lower()]


def submit_stage(
    context: Context, seat: Seat, row: Row, summary: str, notes: Mapping[str, str], outcome: str | None = None
) -> Row:
    rig = context.rig(row.rig)
    to = _target_of(row, outcome)
    if row.current_stage.kind == StageKind.BUILD and locked_files.is_tests_stage(row, to):
        locked_files.require_committed(workspace.of(rig, seat))
    if not flows.goes_on(row.stages, row.current_stage, to):
        return send_back(context.store, row, seat.name, f"{seat.name} found it {outcome}: {summary}", rig.rules, to)
    changes: RowChanges = {"notes": {**row.notes, **notes}}
    tree = workspace.of(rig, seat)
    if row.current_stage.kind == StageKind.WORK:
        # A later review needs a commit to be given and to name in its verdict, though there may be no change.
        if any(stage.kind == StageKind.REVIEW for stage in row.stages):
            changes["head"] = row.head if row.lands and row.head else tree.head()
        if changes.get("head", row.head) != row.head and (row.lands or context.sharing.is_used_by(rig)):
            passed, _ = _screened(context, rig, seat, row)
            changes |= {
                "head": passed.commit,
                "checkpoint": context.sharing.send(rig, row.checkpoint, row.branch, passed),
            }
        reason = summary.split("\n")[0][:200]
        with context.store.transaction():
            if row.flow == WITNESS and (held := context.store.assignments.current(row.id)):
                witness.conclude(context.store, seat, row, held.commit, (outcome or "").lower() == "pass", summary)
            changes |= {"findings": "", "reason": reason}
            return move(context.store, row, Move.ADVANCE, seat.name, summary, to=to, **changes)
    if tree.branch() != row.branch:
        fix = f"git checkout {row.branch} && git merge {tree.head()[:12]}"
        raise RigError(f"You are not on the row's branch. Finish any rebase; if you are still not on it, run: {fix}")
    passed, found = committed_change(context, rig, seat, row)
    head = passed.commit
    changed = found.changed
    tip = tree.tip(rig.rules.tip_of(row.base))
    assignments = context.store.assignments.of(row.id)
    changes["fork"] = tree.outside.fork_point(tip, head)
    _keep_to_scope(context, rig, row, head, found)
    if row.current_stage.kind == StageKind.TESTS:
        locked = locked_files.files_to_lock(tree, row, assignments, tip, head, changed)
        changes["locked_tests"] = LockedTests(head, locked, unproven=bool(rig.rules.check))
    else:
        tampered = locked_files.tampered(tree, row, tip, head)
        if tampered:
            refuse_unless_overridden(context, row, head, GateName.TESTS, locked_files.advice(tree, row, tip, tampered))
        if locked_files.only_tests(tree, row, assignments, head, changed):
            raise RigError(
                "Nothing but tests has changed, so there is nothing to hand in. Commit your change first. "
                "If none is needed, say why, and add: ",
                FieldName("outcome"),
                " not-needed",
            )
        if row.lands:
            conflicts.refuse(tree, rig, row.base, head)
        changes["notes"] = _accepted(rig.rules, notes, found.touched)
    changes["authors"] = tuple(
        dict.fromkeys(
            [
                *(
                    name
                    for name in _borrowed_authors(context, rig, tree, row.id, row.base, head)
                    if name not in row.authors
                ),
                *row.authors,
            ]
        )
    )
    changes["checkpoint"] = context.sharing.send(rig, row.checkpoint, row.branch, passed)
    changes |= {"head": head, "merged": None, "checked": None}
    return move(context.store, row, Move.ADVANCE, seat.name, summary, to=to, **changes)


def submit_without_row(context: Context, seat: Seat, summary: str, notes: Mapping[str, str]) -> Row:
    """Make a row of the seat's own commits, which starts at review."""
    from supervisor.seats import conversations
    from supervisor.work.assign import begin, free_branch  # Late, as it loads Jinja.

    store = context.store
    rig = context.rig(seat.rig)
    if seat.checkout:
        raise RigError(f"You no longer hold row {seat.checkout}, so there is nothing to hand in. End your turn.")
    tree = workspace.of(rig, seat)
    trunk = rig.rules.trunk
    now = time.time()
    passed, found = committed_change(context, rig, seat, None)
    head = passed.commit
    conflicts.refuse(tree, rig, trunk, head)
    subjects = tree.subjects(workspace.trunk_tip(rig), head)
    notes = _accepted(rig.rules, notes, found.touched)
    borrowed = tuple(dict.fromkeys(_borrowed_authors(context, rig, tree, 0, trunk, head)))
    fork = tree.fork_point(workspace.trunk_tip(rig), head)
    # The reviewer must know what was asked, not only what the author says was done.
    last = store.assignments.latest(seat.name)
    since = (last.ended_at or 0) if last else 0
    asked = [
        m for m in store.messages.latest(20, None, seat.name) if m.sender != SUPERVISOR and (m.typed_at or 0) > since
    ]
    body = [f"{message.sender} asked: {message.text[:4000]}" for message in asked[-REQUESTS_QUOTED:]]
    body.append("Commits:\n" + "\n".join(f"- {subject}" for subject in subjects[:50]))
    title = subjects[0] if len(subjects) == 1 else ""
    title = title or screening.without_secrets(context, rig, summary.split("\n")[0])  # It is the landing's subject.
    title = " ".join(title.split())[:200]
    saved = context.sharing.send(rig, Checkpoint(), None, passed)  # The row has no number yet, and so no branch.
    with store.transaction():
        heard = remarks.all_heard_by(store, seat)
        if context.seat(seat.name).checkout:
            raise RigError("That work has just been handed in. End your turn.")
        row = file_row(
            store, rig, title, "\n\n".join(body), actor=seat.name, authors=borrowed, fork=fork, checkpoint=saved
        )
        store.usage.charge(row, seat.name, asked[-REQUESTS_QUOTED:][0].created_at if asked else seat.human_at or now)
        remarks.attach(store, row, heard)
        lock = store.rows.highest_scope_claim(rig.name) + 1
        branch = free_branch(tree.repo, row)
        row = store.rows.update(row, branch=branch, scope_claim=lock)
        tree.make_branch(branch, head)
        store.seats.update(seat, checkout=row.id, detached=True, has_unsubmitted_work=False)
        row = begin(store, rig, row, seat, head, "", seat.name)
        conversations.became_row(store, seat.name, row)
        return move(
            store,
            row,
            Move.ADVANCE,
            seat.name,
            summary,
            head=head,
            notes=notes,
        )

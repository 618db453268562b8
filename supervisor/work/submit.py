"""`rig done`: checking a seat's work, and recording the commit that goes on."""

import re
import time
from collections.abc import Mapping, Sequence

from supervisor.commit_checks import judge
from supervisor.context import Context
from supervisor.host.git import locate, switching
from supervisor.host.git.repository import Git
from supervisor.host.git.submodules import declared
from supervisor.host.git.worktree import Worktree
from supervisor.model.errors import FieldName, RigError
from supervisor.model.findings import Passed, Screening
from supervisor.model.gates import GateName
from supervisor.model.messages import Message
from supervisor.model.names import SUPERVISOR, WITNESS
from supervisor.model.proofs import ProofKind
from supervisor.model.rigs import Rig
from supervisor.model.rows import ChangedFiles, Checkpoint, LockedTests, Row, RowChanges
from supervisor.model.seats import Seat
from supervisor.model.settings import RigSettings, StageKind
from supervisor.model.text import listed
from supervisor.rules import contract, exits, flows, gate, quoting, repair, scope
from supervisor.rules.transitions import Move
from supervisor.seats import screening, workspace
from supervisor.work import (
    attempt_commits,
    conflicts,
    locked_files,
    mission_rows,
    proofs,
    races,
    remarks,
    witness,
)
from supervisor.work.transitions import file_row, move, send_back

FILES_KEPT = 12
REQUESTS_QUOTED = 3


def _screened(context: Context, rig: Rig, seat: Seat, row: Row | None) -> tuple[Passed, Screening]:
    """Judge the seat's commits, and return its head once they pass. They follow a trunk that was only rebased."""
    tree = workspace.of(rig, seat)
    case = screening.case_of(context, rig, row, tree.head())
    if not row:
        case = case._replace(fork=tree.notes().get("home"), branch=tree.branch(), reused=True)
    screened = judge.judge(case)
    is_shared = row is not None and row.pull.shared
    moved = judge.moved(case) if screened.movable and not is_shared and not tree.dirty() else None
    if moved:
        if switching.can_follow(tree, case.head, moved):
            switching.follow(tree, case.head, moved)
        else:
            switching.switch(tree, moved, tree.branch(), "the trunk was rewritten")
        context.store.log("row.rebased", row or seat, old=case.head, commit=moved)
        case = case._replace(head=moved)
        screened = judge.judge(case)
    return screening.admit(context, row, case.head, screened), screened


def committed_change(context: Context, rig: Rig, seat: Seat, row: Row | None) -> tuple[Passed, Screening]:
    """Return the seat's head and what was learnt of its commits. Refuse work that is uncommitted or empty."""
    tree = workspace.of(rig, seat)
    base = row.base if row else rig.rules.trunk
    dirty = tree.dirty()
    submodules = tree.changed_submodules() if dirty else []
    dirty = [path for path in dirty if path.removesuffix("/") not in submodules]
    if dirty:
        raise RigError(
            f"These files are not committed: {listed(dirty, 30)}. Commit or delete them, then run rig done again."
        )
    whole_row = races.root_row(context.store, row) if row else None
    if whole_row and whole_row.plan_entry.is_in_repository:
        from supervisor.work import plan_ticks  # Late, as it loads a Markdown parser.

        plan_ticks.take_out_of_branch(tree, whole_row, tree.tip(rig.rules.tip_of(base)))
    head, screened = _screened(context, rig, seat, row)
    if ".gitmodules" in screened.touched:
        _unregister_new_submodules(tree, tree.tip(rig.rules.tip_of(base)), head.commit)
    if submodules:  # Only now, since one that is committed as it is has a finding, which says more.
        raise RigError(repair.submodule_work(submodules))
    upstream = mission_rows.merged_trunk(tree, rig, row, head.commit)
    if not screened.changed and not upstream:
        advice = "Commit your change first. If none is needed, say why, and add: "
        problem = f"Your commits change nothing from {base}, so there is nothing to submit."
        raise RigError(f"{problem} {advice}", FieldName("outcome"), " not-needed")
    if rig.rules.via.is_forge:
        _refuse_closing_words(tree, row, head.commit, [tree.tip(rig.rules.tip_of(base)), *upstream])
    return head, screened


def _refuse_closing_words(tree: Worktree, row: Row | None, head: str, upstream: Sequence[str]) -> None:
    """Refuse a new commit whose message would close an issue on the forge."""
    pushed = [row.pull.head] if row and row.pull.head else []
    closing = re.search(rf"{quoting.CLOSING}\S+", tree.messages(head, *upstream, *pushed))
    if closing:
        advice = "Reword it to `Refs`."
        raise RigError(f"A commit says `{closing[0]}`, and closing or reopening an issue is the user's to do. {advice}")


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


def _keep_to_scope(context: Context, rig: Rig, row: Row, head: str, screened: Screening) -> None:
    """Refuse commits that touch files outside the row's scope, unless the user has overridden that gate."""
    outside = scope.outside(row.scope, screened.changed)
    if outside:
        if not scope.outside(row.scope, screened.passing):
            _carry_waiver(context, rig, row, head, outside)
        problem = f"These files are outside the row's scope ({listed(row.scope)}): {listed(outside, 30)}."
        advice = f"Undo that, and make your branch one commit: {repair.squash(rig.rules.onto(row.base))}"
        refuse_unless_overridden(context, row, head, GateName.SCOPE, f"{problem} {advice}")
    outside = scope.outside(row.scope, screened.passing)
    if outside:
        refuse_unless_overridden(
            context, row, head, GateName.SCOPE, repair.passing_strays(outside, rig.rules.onto(row.base))
        )


def _carry_waiver(context: Context, rig: Rig, row: Row, head: str, outside: Sequence[str]) -> None:
    """Repeat the user's override for a new head, if the files outside the scope are exactly as they allowed."""
    git = Git(rig.repo)
    row_proofs = context.store.proofs.of(row.id)
    waivers = [proof for proof in row_proofs if (proof.kind, proof.code) == (ProofKind.OVERRIDE, GateName.SCOPE)]
    if not waivers or gate.overridden(row_proofs, GateName.SCOPE, head):
        return
    last = waivers[-1]
    if not git.commit(last.commit):
        return
    if set(outside).isdisjoint(git.differing(last.commit, head)):
        proofs.add(
            context.store, row, last.kind, True, head, last.summary, by=last.by, family=last.family, code=last.code
        )


def _require_notes(rules: RigSettings, notes: Mapping[str, str], changed: Sequence[str]) -> dict[str, str]:
    """Return the notes, or refuse them if any that the reviewers need is missing."""
    risky = scope.matching(rules.risky, changed)
    required = [*rules.notes, "blast_radius"] if risky else rules.notes
    missing = [name for name in required if not contract.says_something(notes.get(name, ""))]
    if missing:
        why = ""
        if "blast_radius" in missing:
            why = f" It changes {listed(risky, 5)}, so say what could break, for whom, and how to undo it."
        options = " ".join(f"--{name.replace('_', '-')} TEXT" for name in missing)
        lines = ", ".join(f"`{name.replace('_', ' ').upper()}: ...`" for name in missing)
        raise RigError(
            f"Its reviewers need more from you.{why} Run rig done again, ending the summary with a line for each of "
            f"{lines}. Or add: {options}"
        )
    return dict(notes)


def _borrowed_authors(context: Context, rig: Rig, tree: Worktree, number: int, base: str, head: str) -> list[str]:
    """List the authors of commits that this head has taken in from elsewhere. They must not review them here."""
    store = context.store
    tip = tree.tip(rig.rules.tip_of(base))
    branches = tree.outside.branches_sharing(tip, head)
    authors: list[str] = []
    for branch in sorted(branches):
        other = store.rows.with_branch(rig.name, branch)
        if not other or other.id == number or (other.finished and other.landing.merged):
            continue
        if not (other.attempt_of and attempt_commits.shares_only_its_start(tree.outside, other, head, tip)):
            authors += other.authors
    for seat in store.seats.all(rig.name):
        if seat.has_unsubmitted_work and workspace.own_branch(seat) in branches:
            authors.append(seat.name)
    return authors


def refuse_unless_overridden(context: Context, row: Row, head: str, name: GateName, problem: str) -> None:
    if not gate.overridden(context.store.proofs.of(row.id), name, head):
        waiver = f"rig gate {row.id} --override {name} --reason WHY"
        raise RigError(f"{problem}\nOr, if it is needed, ask for it and end your turn: {waiver}")


def _target_of(row: Row, outcome: str | None) -> str | None:
    """Return where an outcome sends the row, or None for the next stage. An unknown outcome is refused."""
    outcomes = row.current_stage.outcomes
    if outcome is None and not (outcomes and row.current_stage == row.stages[-1]):
        return None
    if (outcome or "").lower() not in outcomes:
        advice = f" one of: {listed(dict.fromkeys([*outcomes, *exits.MEANINGS]))}"
        if row.current_stage != row.stages[-1] or not outcomes:
            advice += ". Leave it out to submit your work"
        problem = f"There is no outcome {outcome}" if outcome else "An outcome is needed"
        raise RigError(f"{problem} at {row.stage}. Give ", FieldName("outcome"), f"{advice}.")
    return outcomes[(outcome or "").lower()]


def submit_stage(
    context: Context, seat: Seat, row: Row, summary: str, notes: Mapping[str, str], outcome: str | None = None
) -> Row:
    """Finish the stage that the seat owns, and move the row to wherever the outcome leads."""
    rig = context.rig(row.rig)
    to = _target_of(row, outcome)
    if row.current_stage.kind == StageKind.BUILD and locked_files.is_tests_stage(row, to):
        locked_files.require_committed(workspace.of(rig, seat))
    if not flows.goes_on(row.stages, row.current_stage, to):
        return send_back(context.store, row, seat.name, f"{seat.name} found it {outcome}: {summary}", rig.rules, to)
    changes: RowChanges = {"notes": {**row.notes, **notes}}
    if row.current_stage.kind != StageKind.WORK:
        changes |= _changes_for_commits(context, rig, seat, row, notes)
        return move(context.store, row, Move.ADVANCE, seat.name, summary, to=to, **changes)
    changes |= _changes_for_task(context, rig, seat, row)
    changes |= {"findings": "", "reason": summary.split("\n")[0][:200]}
    with context.store.transaction():
        assignment = context.store.assignments.current(row.id) if row.flow == WITNESS else None
        if assignment:
            witness.conclude(context.store, seat, row, assignment.commit, (outcome or "").lower() == "pass", summary)
        return move(context.store, row, Move.ADVANCE, seat.name, summary, to=to, **changes)


def _changes_for_task(context: Context, rig: Rig, seat: Seat, row: Row) -> RowChanges:
    """Give a head to a stage that need not commit. A later review needs one to name in its verdict."""
    if not any(stage.kind == StageKind.REVIEW for stage in row.stages):
        return {}
    head = row.head if row.lands and row.head else workspace.of(rig, seat).head()
    if head != row.head and (row.lands or context.sharing.is_used_by(rig)):
        passed, _ = _screened(context, rig, seat, row)
        return {"head": passed.commit, "checkpoint": context.sharing.send(rig, row.checkpoint, row.branch, passed)}
    return {"head": head}


def _changes_for_commits(context: Context, rig: Rig, seat: Seat, row: Row, notes: Mapping[str, str]) -> RowChanges:
    """Check the commits of a tests or build stage, and return what the row records of them."""
    tree = workspace.of(rig, seat)
    if tree.branch() != row.branch:
        fix = f"git checkout {row.branch} && git merge {tree.head()[:12]}"
        raise RigError(f"You are not on the row's branch. Finish any rebase; if you are still not on it, run: {fix}")
    passed, screened = committed_change(context, rig, seat, row)
    head = passed.commit
    tip = tree.tip(rig.rules.tip_of(row.base))
    assignments = context.store.assignments.of(row.id)
    fork = tree.outside.fork_point(tip, head)
    changes: RowChanges = {"head": head, "fork": fork, "merged": None, "checked": None}
    changes["changed"] = _changed_files(head, screened)
    _keep_to_scope(context, rig, row, head, screened)
    if row.current_stage.kind == StageKind.TESTS:
        locked = locked_files.files_to_lock(tree, row, assignments, tip, head, screened.changed)
        changes["locked_tests"] = LockedTests(head, locked, unproven=bool(rig.rules.check))
    else:
        tampered = locked_files.tampered(tree, row, tip, head)
        if tampered:
            advice = locked_files.advice(tree, row, tip, tampered)
            refuse_unless_overridden(context, row, head, GateName.TESTS, advice)
        if locked_files.only_tests(tree, row, assignments, head, screened.changed):
            problem = "Nothing but tests has changed, so there is nothing to submit. Commit your change first."
            raise RigError(f"{problem} If none is needed, say why, and add: ", FieldName("outcome"), " not-needed")
        if row.lands and fork != tip:
            conflicts.refuse(tree, rig, row.base, head)
        changes["notes"] = _require_notes(rig.rules, notes, screened.touched)
    borrowed = _borrowed_authors(context, rig, tree, row.id, row.base, head)
    new_authors = [name for name in borrowed if name not in row.authors]
    changes["authors"] = tuple(dict.fromkeys([*new_authors, *row.authors]))
    changes["checkpoint"] = context.sharing.send(rig, row.checkpoint, row.branch, passed)
    if row.attempt_of:
        unnamed = attempt_commits.without_author(context, rig, row, head, fork)
        pushed = context.sharing.send(rig, changes["checkpoint"], None, unnamed).pushed
        changes["checkpoint"] = changes["checkpoint"]._replace(pushed=pushed)
        changes |= {"head": unnamed.commit, "changed": _changed_files(unnamed.commit, screened)}
    return changes


def _changed_files(head: str, screened: Screening) -> ChangedFiles:
    return ChangedFiles(head, tuple(screened.changed[:FILES_KEPT]), len(screened.changed))


def submit_without_row(context: Context, seat: Seat, summary: str, notes: Mapping[str, str]) -> Row:
    """Make a row of the seat's own commits, which starts at review."""
    # Late, as these load Jinja.
    from supervisor.seats import conversations
    from supervisor.work.assign import begin, free_branch

    store = context.store
    rig = context.rig(seat.rig)
    if seat.checkout:
        raise RigError(f"You no longer own row {seat.checkout}, so there is nothing to submit. End your turn.")
    tree = workspace.of(rig, seat)
    trunk = rig.rules.trunk
    now = time.time()
    passed, screened = committed_change(context, rig, seat, None)
    head = passed.commit
    conflicts.refuse(tree, rig, trunk, head)
    subjects = tree.subjects(workspace.trunk_tip(rig), head)
    notes = _require_notes(rig.rules, notes, screened.touched)
    borrowed = tuple(dict.fromkeys(_borrowed_authors(context, rig, tree, 0, trunk, head)))
    fork = tree.fork_point(workspace.trunk_tip(rig), head)
    changed = _changed_files(head, screened)
    requests = _latest_requests(context, seat)
    began_at = requests[0].created_at if requests else (seat.human_at or now)
    title = _title(context, rig, subjects, summary)
    body = _body(requests, subjects)
    saved = context.sharing.send(rig, Checkpoint(), None, passed)  # The row has no number yet, and so no branch.
    with store.transaction():
        heard = remarks.all_heard_by(store, seat)
        if context.seat(seat.name).checkout:
            raise RigError("That work has just been submitted. End your turn.")
        row = file_row(store, rig, title, body, actor=seat.name, authors=borrowed, fork=fork, checkpoint=saved)
        store.usage.charge(row, seat.name, began_at)
        remarks.attach(store, row, heard)
        scope_claim = store.rows.highest_scope_claim(rig.name) + 1
        branch = free_branch(tree.repo, row)
        row = store.rows.update(row, branch=branch, scope_claim=scope_claim)
        tree.make_branch(branch, head)
        store.seats.update(seat, checkout=row.id, detached=True, has_unsubmitted_work=False)
        row = begin(store, rig, row, seat, head, "", seat.name)
        conversations.became_row(store, seat.name, row)
        return move(store, row, Move.ADVANCE, seat.name, summary, head=head, notes=notes, changed=changed)


def _latest_requests(context: Context, seat: Seat) -> list[Message]:
    """List the last few messages that the seat has read since it owned a row, apart from rig's own."""
    last = context.store.assignments.latest(seat.name)
    since = (last.ended_at or 0) if last else 0
    latest = context.store.messages.latest(20, None, seat.name)
    requests = [message for message in latest if message.sender != SUPERVISOR and (message.typed_at or 0) > since]
    return requests[-REQUESTS_QUOTED:]


def _title(context: Context, rig: Rig, subjects: Sequence[str], summary: str) -> str:
    """Return the subject of the only commit, or else the summary's first line. It becomes the landing's subject."""
    if len(subjects) == 1 and subjects[0]:
        title = subjects[0]
    else:
        title = screening.without_secrets(context, rig, summary.split("\n")[0])
    return " ".join(title.split())[:200]


def _body(requests: Sequence[Message], subjects: Sequence[str]) -> str:
    """Quote the requests and list the commits. A reviewer must know what was asked, not only what was done."""
    paragraphs = [f"{message.sender} asked: {message.text[:4000]}" for message in requests]
    paragraphs.append("Commits:\n" + "\n".join(f"- {subject}" for subject in subjects[:50]))
    return "\n\n".join(paragraphs)

"""Adding and listing proofs."""

import re
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import quote

from supervisor.host import browser
from supervisor.host.git.repository import Git
from supervisor.landing.verdicts import give_verdict
from supervisor.model.errors import BadInput, RigError
from supervisor.model.messages import Notice
from supervisor.model.names import HUMAN
from supervisor.model.proofs import ProofKind, RejectCode
from supervisor.model.rows import Row
from supervisor.model.settings import StageKind
from supervisor.model.text import accept
from supervisor.ops import OpenTo, operation
from supervisor.rules.exits import MAX_SUMMARY
from supervisor.seats import workspace
from supervisor.session import Session
from supervisor.views.proofs import ProofView, proof_view, proof_views
from supervisor.work import proofs
from supervisor.work.row_access import is_hidden, owned_row, visible_row
from supervisor.work.transitions import find


@operation(open_to=OpenTo.SEATS)
def list_proofs(session: Session, number: int | None, rig: str | None) -> list[ProofView]:
    """List one row's proofs, which for a seat is by default its own row; or else those of every started row."""
    store = session.store
    if number is not None:
        return proof_views(session, visible_row(session, number))
    owned = store.rows.owned_by(session.actor) if session.caller else None
    if owned and (not rig or rig == owned.rig):
        return proof_views(session, owned)
    views = []
    for row in store.rows.claiming_scope(session.rig(rig).name):
        if not is_hidden(session, row):
            views += proof_views(session, row)
    return views


def _row_and_commit(session: Session, number: int) -> tuple[Row, str]:
    """Return the row, and the commit that a proof would be about: its builder's own HEAD, or else the submitted one."""
    row = visible_row(session, number)
    if session.caller and session.caller.rig != row.rig:
        raise RigError(f"Row {number} belongs to {row.rig}. Leave it.")
    if row.race.is_on:
        raise RigError(f"Row {number} is racing, so it has no commit for a proof until an attempt has won.")
    if row.owner == session.actor and row.current_stage.kind != StageKind.REVIEW:
        tree = workspace.of(session.context.rig(row.rig), owned_row(session, "proof", number)[0])
        if tree.dirty():
            raise RigError("A proof is about one exact commit, and you have uncommitted files. Commit them first.")
        return row, tree.head()
    if not row.head:
        raise RigError(f"Nothing has been submitted for row {number}, so there is no commit for a proof.")
    return row, row.head


def _record(
    session: Session,
    row: Row,
    kind: str,
    passed: bool,
    commit: str,
    summary: str,
    files: Sequence[str | Path],
    code: str | None = None,
) -> ProofView:
    attached = proofs.copy_in(session.context, row.rig, files)
    family = session.caller.family if session.caller else HUMAN
    with session.store.transaction():
        row = find(session.store, row.id)
        if row.landing.sealed:
            raise RigError(
                f"Row {row.id} is reaching the trunk at this moment. To undo it afterwards: rig revert {row.id}"
            )
        proof = proofs.add(
            session.store,
            row,
            kind,
            passed,
            commit,
            summary,
            by=session.actor,
            family=family,
            code=code,
            attached=attached,
        )
    session.wake_for(session.context.rig(row.rig))
    return proof_view(session, row, proof)


@operation(open_to=OpenTo.SEATS)
def add(session: Session, number: int, kind: str, passed: bool, summary: str, files: Sequence[str] = ()) -> ProofView:
    """Record a pass or a fail for a row's commit.

    A review stage's own verdict can only come from the row's owner, and ends the stage as `rig approve` or `rig reject`
    does.
    """
    store = session.store
    summary = accept(summary, "summary", limit=MAX_SUMMARY)
    kind = kind.strip().lower()
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,47}", kind):
        raise BadInput(f"{kind[:80]!r} is not a kind. Use one word, like benchmark or security.")
    session.require_visible(files)
    row, commit = _row_and_commit(session, number)
    if kind in (stage.name for stage in row.stages if stage.kind == StageKind.REVIEW):
        if (row.owner, row.stage) != (session.actor, kind) or row.exit:
            raise RigError(f"Only whoever owns row {number} at {kind} gives that verdict. Use another kind.")
        give_verdict(
            session,
            number,
            summary,
            None if passed else RejectCode.OTHER,
            proofs.copy_in(session.context, row.rig, files),
        )
        return proof_view(session, row, [proof for proof in store.proofs.of(number) if proof.kind == kind][-1])
    is_decider_verdict = kind == ProofKind.DECIDER and _is_asked_to_decide(session, row)
    if kind in tuple(ProofKind) and not is_decider_verdict:
        raise RigError(f"A proof of the kind {kind} is only ever recorded by rig itself. Use another kind.")
    return _record(session, row, kind, passed, commit, summary, files)


def _is_asked_to_decide(session: Session, row: Row) -> bool:
    """Say whether the decider has referred this row's merge to the caller, who has yet to answer."""
    request = session.store.messages.get(row.problems.pending_request) if row.problems.pending_request else None
    if not request:
        return False
    return request.seat == session.actor and request.notice == Notice.MERGE and request.answered_at is None


@operation(open_to=OpenTo.SEATS)
def visual(session: Session, number: int, target: str) -> ProofView:
    """Render a page or a URL at three widths, and record what is wrong with it as a proof."""
    row, commit = _row_and_commit(session, number)
    rig = session.context.rig(row.rig)
    session.context.sharing.receive(rig, row)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="rig-visual-")))
        url = target
        if not re.match(r"(?i)https?://", target):
            root, page = _find_page(session, row, commit, target, folder / "commit")
            target = page.as_posix()
            url = f"{stack.enter_context(browser.serving(root))}/{quote(target)}"
        shots = browser.render(url, folder, session.context.env(rig.name))
        faults = [f"{target}, {shot.size}: {fault}" for shot in shots for fault in shot.faults]
        summary = (
            "\n".join(faults) or f"{target}: no overflow, clipped or overlapping text or console error at three widths"
        )
        return _record(
            session,
            row,
            ProofKind.VISUAL,
            not faults,
            commit,
            accept(summary, "summary"),
            [shot.picture for shot in shots],
            target[:500],
        )


def _find_page(session: Session, row: Row, commit: str, target: str, export_to: Path) -> tuple[Path, Path]:
    """Return the folder to serve, and the page's path in it.

    A page is taken from the commit itself. One that a build makes is taken from the owner's worktree.
    """
    worktree = _own_worktree(session, row)
    page = Path(target)
    if worktree and page.is_relative_to(worktree):
        page = page.relative_to(worktree)
    if page.is_absolute() or ".." in page.parts:
        raise BadInput(f"{target} is not in the repository. Give a path from its root, or an http URL.")
    if Git(session.context.rig(row.rig).repo).export(commit, page.as_posix(), export_to):
        return export_to, page
    if worktree and (worktree / page).is_file():
        return worktree, page
    raise RigError(f"There is no {page} in {commit[:12]}. Give a page's path from the root, or the URL that serves it.")


def _own_worktree(session: Session, row: Row) -> Path | None:
    return Path(owned_row(session, "proof", row.id)[0].worktree) if row.owner == session.actor else None

"""A row's work on its way between hosts, through the rig's remote.

Each commit is pushed under a ref named for itself, and counts only once the store names it. So a host that has been
fenced off can push what it likes and change nothing. The row's branch on the remote is a copy, for people to look at.
"""

from contextlib import suppress
from pathlib import Path

from supervisor.context import Context
from supervisor.history import judge
from supervisor.host.git import pushing, remotes, salvage
from supervisor.host.git.repository import Git
from supervisor.host.git.runner import GitError
from supervisor.host.git.worktree import Worktree
from supervisor.model.errors import RigError
from supervisor.model.findings import Passed, Screening
from supervisor.model.names import HUMAN
from supervisor.model.rigs import Rig
from supervisor.model.rows import Checkpoint, Part, Row, RowState
from supervisor.model.settings import StageKind
from supervisor.model.text import tail
from supervisor.rules import contents, masking
from supervisor.seats import screening, workspace
from supervisor.sharing import Sharing

MAX_FILE = 10 << 20


class WorkSync(Sharing):
    """What a shared store does at each moment that `Sharing` names."""

    def __init__(self, context: Context) -> None:
        self.context = context

    def is_used_by(self, rig: Rig) -> bool:
        return travels(self.context, rig)

    def is_elsewhere(self, rig: Rig, row: Row) -> bool:
        return _elsewhere(self.context, rig, row)

    def require_here(self, rig: Rig, row: Row) -> None:
        if self.is_elsewhere(rig, row):
            host = row.checkpoint.host
            raise RigError(f"Row {row.id} is being built on {host}, which has its latest commit. Run that there.")

    def receive(self, rig: Rig, row: Row) -> None:
        _receive(self.context, rig, row)

    def receive_base(self, rig: Rig, row: Row) -> None:
        if self.is_used_by(rig):
            workspace.fresh_tip(rig, row.base)

    def send(self, rig: Rig, old: Checkpoint, branch: str | None, head: Passed) -> Checkpoint:
        return _send(self.context, rig, old, branch, head)

    def publish(self, rig: Rig, row: Row) -> None:
        _publish(self.context, rig, row)

    def share(self, rig: Rig, row: Row, commit: str) -> str:
        if _share(self.context, rig, row, commit):
            return ""
        return f"Only the host {self.context.host} has it."

    def before_switch(self, rig: Rig, tree: Worktree) -> None:
        row = self.context.store.rows.on_branch(rig.name, tree.branch())
        if row:
            checkpoint(self.context, rig, tree, row)

    def before_user_lets_go(self, row: Row) -> None:
        if row.owner != HUMAN:
            return
        context = self.context
        rig = context.rig(row.rig)
        if self.is_elsewhere(rig, row):
            if context.store.hosts.cluster().alive(row.checkpoint.host):
                raise RigError(f"Your worktree for row {row.id} is on {row.checkpoint.host}. Run that there.")
        elif context.has_clone(rig):
            checkpoint(context, rig, workspace.of(rig, workspace.user_as_seat(context, rig, row)), row)


def travels(context: Context, rig: Rig) -> bool:
    return bool(context.is_shared and rig.rules.url)


def prefix(rig: Rig) -> str:
    return f"refs/rig/work/{rig.name}"


def _ref(rig: Rig, commit: str) -> str:
    return f"{prefix(rig)}/{commit}"


def _elsewhere(context: Context, rig: Rig, row: Row) -> bool:
    """Whether it was last worked on by another host, so that its branch here is no guide."""
    return travels(context, rig) and row.checkpoint.host not in ("", context.host)


def _send(
    context: Context, rig: Rig, old: Checkpoint, branch: str | None, head: Passed, loose: Passed | None = None
) -> Checkpoint:
    """Push a head, and a commit of the uncommitted files on top of it."""
    if not travels(context, rig):
        return old
    tip = head.commit
    files = loose.commit if loose else None
    git = Git(rig.repo)
    commits = [commit for commit in (tip, files) if commit]
    refs = {_ref(rig, commit): commit for commit in commits}
    leases = {}
    if branch:
        refs[f"refs/heads/{branch}"] = tip
        # It is rewritten only from where we left it, in case somebody has pushed to it.
        if old.tip and git.commit(old.tip) and not git.is_ancestor(old.tip, tip):
            leases[f"refs/heads/{branch}"] = old.tip
    arrived, said = pushing.push_each(git, rig.rules.push or "", refs, leases, context.env(rig.name))
    if not {_ref(rig, commit) for commit in commits} <= arrived:
        raise GitError(
            f"The work could not be pushed to {rig.rules.push} for the other hosts: {tail(said, 3)}\nTry again."
        )
    return Checkpoint(context.host, tip, files, tuple(dict.fromkeys([*old.pushed, *commits])))


def _share(context: Context, rig: Rig, row: Row, commit: str) -> bool:
    """Push a commit that the row's findings will name. Says whether every host can now have it."""
    if not travels(context, rig):
        return True
    try:
        _send(context, rig, Checkpoint(), None, _admit(context, rig, row, commit))
    except RigError:
        return False
    with context.store.transaction():
        saved = (context.store.rows.get(row.id) or row).checkpoint
        context.store.rows.update(row, checkpoint=saved._replace(pushed=tuple(dict.fromkeys([*saved.pushed, commit]))))
    return True


def _record(context: Context, row: Row, saved: Checkpoint) -> None:
    with context.store.transaction():
        now = context.store.rows.get(row.id)
        if now and now.checkpoint == row.checkpoint:
            context.store.rows.update(now, checkpoint=saved)


def checkpoint(context: Context, rig: Rig, tree: Worktree, row: Row) -> None:
    """Its commits and its uncommitted files, without touching the worktree or its index."""
    old = row.checkpoint
    if (
        not travels(context, rig)
        or _elsewhere(context, rig, row)
        or row.current_stage.kind in (StageKind.REVIEW, StageKind.LAND)
    ):
        return
    if not tree.exists() or tree.branch() != row.branch:
        return
    tip = tree.head()
    dirty = tree.dirty()
    if tip == old.tip and not dirty and not old.files:
        return
    try:
        head = _admit(context, rig, row, tip)
    except screening.Refused as refusal:
        _note_withheld(context, row, tip, refusal)
        return
    paths, loose = _snapshot(context, rig, tree, row, tip, dirty)
    files = loose.commit if loose else None
    same = files and old.files and tree.commit(old.files) and not tree.differing(files, old.files)
    if tip != old.tip or not (same or files == old.files):
        _record(context, row, _send(context, rig, old, row.branch, head, loose))
        context.store.log(
            "row.checkpointed",
            row,
            commit=tip,
            files=len(paths),
            left=sorted({*dirty} - {*paths})[:20],
            host=context.host,
        )


def _admit(context: Context, rig: Rig, row: Row, commit: str) -> Passed:
    """What the remote already has is not judged again for being pushed there. The gate still judges it."""
    there = commit == row.pull.head or commit in row.checkpoint.pushed
    return screening.admit(context, row, commit, Screening() if there else screening.screen(context, rig, row, commit))


def _note_withheld(context: Context, row: Row, tip: str, refusal: screening.Refused) -> None:
    told = context.store.events.latest(50, type="row.withheld")
    if not any(event.data["commit"] == tip for event in told):
        context.store.log("row.withheld", row, commit=tip, reason=str(refusal), host=context.host)


def _snapshot(
    context: Context, rig: Rig, tree: Worktree, row: Row, tip: str, dirty: list[str]
) -> tuple[list[str], Passed | None]:
    """Those uncommitted files that may leave this host, and a commit of them."""
    paths = [name for name in dirty if not name.endswith("/") and not _is_large(tree.path / name)]
    paths = [name for name in paths if not _may_hold_password(tree, tip, name)]
    while paths:
        commit = salvage.snapshot(tree, tip, paths, f"checkpoint of row {row.id}", staged=False)
        found = _screen_files(context, rig, row, tip, commit)
        if not found.findings:
            return paths, screening.admit(context, row, commit, found)
        staying = {finding.path for finding in found.findings}.intersection(paths)
        paths = [path for path in paths if path not in staying] if staying else []
    return [], None


def _is_large(path: Path) -> bool:
    with suppress(OSError):
        return path.lstat().st_size > MAX_FILE
    return False


def _may_hold_password(tree: Worktree, tip: str, name: str) -> bool:
    """Nobody chose to commit it, and it costs little to leave it here, so a guess is enough."""
    path = tree.path / name
    if path.is_symlink() or not path.is_file():
        return False
    data = contents.searchable(path.read_bytes())
    lines = data.decode(errors="replace").split("\n") if contents.is_text(data) else []
    suspects = {line.strip() for line in lines if masking.by_position(line) != line}
    committed = tree.repo.call("cat-file", "blob", f"{tip}:{name}")[1] if suspects else ""
    return bool(suspects - {line.strip() for line in committed.split("\n")})


def _screen_files(context: Context, rig: Rig, row: Row, tip: str, commit: str) -> Screening:
    """Only what a commit of uncommitted files adds to a tip that has passed."""
    return judge.judge(screening.case_of(context, rig, row, commit)._replace(tip=tip, fork=None, branch=None))


def _publish(context: Context, rig: Rig, row: Row) -> None:
    """For a head that rig itself has made or fetched, and for work from before the store was shared."""
    if not travels(context, rig):
        return
    git = Git(rig.repo)
    building = row.current_stage.kind not in (StageKind.REVIEW, StageKind.LAND)
    saved = row.checkpoint
    try:
        if row.head and row.head not in saved.pushed and git.commit(row.head):
            saved = _send(context, rig, saved, row.branch, _admit(context, rig, row, row.head))
        if building and row.branch and not row.checkpoint.host and (tip := git.commit(f"refs/heads/{row.branch}")):
            saved = _send(
                context, rig, saved, row.branch, _admit(context, rig, row, tip), _carried(context, rig, row, tip)
            )
    except screening.Refused as refusal:
        raise RigError(f"Row {row.id} cannot be pushed for the other hosts. {refusal}") from None
    if saved != row.checkpoint:
        _record(context, row, saved)


def _carried(context: Context, rig: Rig, row: Row, tip: str) -> Passed | None:
    """The commit of files that were put aside, if every one of them may leave."""
    git = Git(rig.repo)
    if not row.salvage_ref or not (commit := git.commit(row.salvage_ref)) or git.commit(f"{commit}^") != tip:
        return None
    found = _screen_files(context, rig, row, tip, commit)
    return None if found.findings else screening.admit(context, row, commit, found)


def _receive(context: Context, rig: Rig, row: Row) -> None:
    """Fetch what this clone lacks of a row. And the trunk, or what the row has merged from it would seem its own."""
    if not travels(context, rig):
        return
    git = Git(rig.repo)
    saved = row.checkpoint
    remote = rig.rules.push or ""
    needed = (
        (row.landing.merged,)
        if row.state == RowState.DONE
        else (row.head, row.locked_tests.commit, saved.tip, saved.files)
    )
    named = [commit for commit in saved.pushed if commit in row.findings and not row.finished]
    wanted = dict.fromkeys([rig.rules.tip_of(row.base), *needed, *named])
    missing = [name for name in wanted if name and not git.commit(name)]
    if missing:
        remotes.fetch(git, remote, row.base)
    _receive_what_it_merges(context, rig, row)
    for commit in missing:
        if commit in saved.pushed and not git.commit(commit):
            remotes.fetch_ref(git, remote, _ref(rig, commit), _ref(rig, commit))
    if row.branch and saved.tip and _elsewhere(context, rig, row) and not row.finished:
        branch = f"refs/heads/{row.branch}"
        old = git.commit(branch)
        if old != saved.tip and not (old and (git.checkout_of(row.branch) or not git.is_ancestor(old, saved.tip))):
            with suppress(GitError):  # Another job has just done the same.
                git.move_ref(branch, saved.tip, old)


def _receive_what_it_merges(context: Context, rig: Rig, row: Row) -> None:
    """The builder of a mission's own rows may be told to merge a branch other than its base."""
    git = Git(rig.repo)
    remote = rig.rules.push or ""
    if row.part == Part.CATCH_UP and not row.finished:
        remotes.fetch(git, remote, rig.rules.trunk)
    is_rework = row.part == Part.FINAL and row.current_stage.kind == StageKind.BUILD and not row.owner
    if is_rework and (branch := context.store.mission_branches.latest(rig.name, row.mission)):
        with suppress(GitError):  # The whole needs it only if work was added.
            remotes.fetch(git, remote, branch.name)


def clear(context: Context, rig: Rig, row: Row) -> None:
    """Take a finished row's refs off the remote. Of one that did not land, the last of its work stays."""
    saved = row.checkpoint
    landed = row.state == RowState.DONE and row.lands and not row.exit
    leases = {f"refs/heads/{row.branch}": saved.tip} if landed and saved.tip and saved.tip == row.head else {}
    gone = [
        *(_ref(rig, commit) for commit in saved.pushed if landed or commit not in (saved.tip, saved.files)),
        *leases,
    ]
    if gone:
        deletions = dict.fromkeys(gone, "")
        deleted, said = pushing.push_each(Git(rig.repo), rig.rules.push or "", deletions, leases, context.env(rig.name))
        if not deleted:
            raise GitError(f"The refs of row {row.id} could not be taken off {rig.rules.push}: {tail(said, 3)}")
    _record(context, row, saved._replace(pushed=()))

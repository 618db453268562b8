"""A row's work on its way between hosts, through the rig's remote.

Each commit is pushed under a ref named for itself, and counts only once the store names it. So a host that has been
evicted can push what it likes and change nothing. The row's branch on the remote is a copy, for people to look at.
"""

from contextlib import suppress
from pathlib import Path

from supervisor.commit_checks import judge
from supervisor.context import Context
from supervisor.host.git import pushing, remotes, salvage
from supervisor.host.git.repository import Git
from supervisor.host.git.runner import GitError
from supervisor.host.git.worktree import Worktree
from supervisor.model.errors import RigError
from supervisor.model.findings import Passed, Screening
from supervisor.model.names import HUMAN
from supervisor.model.rigs import Rig
from supervisor.model.rows import Checkpoint, MissionPart, Row, RowState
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
        self._store = context.store

    def is_used_by(self, rig: Rig) -> bool:
        return bool(self.context.is_shared and rig.rules.url)

    def is_elsewhere(self, rig: Rig, row: Row) -> bool:
        return self.is_used_by(rig) and row.checkpoint.host not in ("", self.context.host)

    def require_here(self, rig: Rig, row: Row) -> None:
        if self.is_elsewhere(rig, row):
            host = row.checkpoint.host
            raise RigError(f"Row {row.id} is being built on {host}, which has its latest commit. Run that there.")

    def ref_prefix(self, rig: Rig) -> str:
        """Return the folder of refs under which the rig's commits are pushed and fetched."""
        return f"refs/rig/work/{rig.name}"

    def _ref(self, rig: Rig, commit: str) -> str:
        return f"{self.ref_prefix(rig)}/{commit}"

    def receive(self, rig: Rig, row: Row) -> None:
        """Fetch what this clone lacks of a row.

        The base is fetched too, or the commits that the row has merged from it would seem to be its own.
        """
        if not self.is_used_by(rig):
            return
        if row.race.is_on:
            for finalist in filter(None, (self._store.rows.get(finalist.row) for finalist in row.race.finalists)):
                self.receive(rig, finalist)
        git = Git(rig.repo)
        remote = rig.rules.push or ""
        missing = [name for name in _needed_commits(rig, row) if not git.commit(name)]
        if missing:
            remotes.fetch(git, remote, row.base)
        self._receive_branch_to_merge(rig, row)
        for commit in missing:
            if commit in _on_remote(row) and not git.commit(commit):
                remotes.fetch_ref(git, remote, self._ref(rig, commit), self._ref(rig, commit))
        if row.branch and row.checkpoint.tip and self.is_elsewhere(rig, row) and not row.finished:
            _fast_forward(git, row.branch, row.checkpoint.tip)

    def _receive_branch_to_merge(self, rig: Rig, row: Row) -> None:
        """Fetch the other branch that the builder of a mission's catch-up row or final row may be told to merge."""
        git = Git(rig.repo)
        remote = rig.rules.push or ""
        if row.part == MissionPart.CATCH_UP and not row.finished:
            remotes.fetch(git, remote, rig.rules.trunk)
        if row.part == MissionPart.FINAL and row.current_stage.kind == StageKind.BUILD and not row.owner:
            branch = self._store.mission_branches.latest(rig.name, row.mission)
            if branch:
                with suppress(GitError):  # The final row needs it only if work was added.
                    remotes.fetch(git, remote, branch.name)

    def receive_base(self, rig: Rig, row: Row) -> None:
        if self.is_used_by(rig):
            workspace.fresh_tip(rig, row.base)

    def send(self, rig: Rig, old: Checkpoint, branch: str | None, head: Passed) -> Checkpoint:
        if not self.is_used_by(rig):
            return old
        return self._push(rig, old, branch, head)

    def _push(
        self, rig: Rig, old: Checkpoint, branch: str | None, head: Passed, uncommitted: Passed | None = None
    ) -> Checkpoint:
        """Push a head, and a commit of the uncommitted files on top of it. Return the new checkpoint."""
        git = Git(rig.repo)
        tip = head.commit
        files_commit = uncommitted.commit if uncommitted else None
        commits = [commit for commit in (tip, files_commit) if commit]
        work_refs = {self._ref(rig, commit): commit for commit in commits}
        refs = dict(work_refs)
        leases = {}
        if branch:
            refs[f"refs/heads/{branch}"] = tip
            # It is rewritten only from where we left it, in case somebody has pushed to it.
            if old.tip and git.commit(old.tip) and not git.is_ancestor(old.tip, tip):
                leases[f"refs/heads/{branch}"] = old.tip
        arrived, output = pushing.push_each(git, rig.rules.push or "", refs, leases, self.context.env(rig.name))
        if not set(work_refs) <= arrived:
            problem = f"The work could not be pushed to {rig.rules.push} for the other hosts: {tail(output, 3)}"
            raise GitError(f"{problem}\nTry again.")
        return Checkpoint(self.context.host, tip, files_commit, _with_pushed(old, commits))

    def publish(self, rig: Rig, row: Row) -> None:
        """Push a head that rig itself has made or fetched, and any work from before the store was shared."""
        if not self.is_used_by(rig):
            return
        git = Git(rig.repo)
        checkpoint = row.checkpoint
        try:
            if row.head and row.head not in checkpoint.pushed and git.commit(row.head):
                checkpoint = self._push(rig, checkpoint, row.branch, self._admit(rig, row, row.head))
            if _is_being_built(row) and row.branch and not row.checkpoint.host:
                tip = git.commit(f"refs/heads/{row.branch}")
                if tip:
                    head = self._admit(rig, row, tip)
                    checkpoint = self._push(rig, checkpoint, row.branch, head, self._salvaged_files(rig, row, tip))
        except screening.Refused as refusal:
            raise RigError(f"Row {row.id} cannot be pushed for the other hosts. {refusal}") from None
        if checkpoint != row.checkpoint:
            self._record(row, checkpoint)

    def _salvaged_files(self, rig: Rig, row: Row, tip: str) -> Passed | None:
        """Return the commit of the row's salvaged files, if it is on this tip and all of it may leave this host."""
        if not row.salvage_ref:
            return None
        git = Git(rig.repo)
        commit = git.commit(row.salvage_ref)
        if not commit or git.commit(f"{commit}^") != tip:
            return None
        result = self._screen_files(rig, row, tip, commit)
        if result.findings:
            return None
        return screening.admit(self.context, row, commit, result)

    def share(self, rig: Rig, row: Row, commit: str) -> str:
        if not self.is_used_by(rig):
            return ""
        try:
            self._push(rig, Checkpoint(), None, self._admit(rig, row, commit))
        except RigError:
            return f"Only the host {self.context.host} has it."
        with self._store.transaction():
            checkpoint = (self._store.rows.get(row.id) or row).checkpoint
            self._store.rows.update(row, checkpoint=checkpoint._replace(pushed=_with_pushed(checkpoint, [commit])))
        return ""

    def before_switch(self, rig: Rig, tree: Worktree) -> None:
        row = self._store.rows.worked_on_branch(rig.name, tree.branch())
        if row:
            self.checkpoint(rig, tree, row)

    def before_user_lets_go(self, row: Row) -> None:
        if row.owner != HUMAN:
            return
        rig = self.context.rig(row.rig)
        if self.is_elsewhere(rig, row):
            if self._store.hosts.cluster().alive(row.checkpoint.host):
                raise RigError(f"Your worktree for row {row.id} is on {row.checkpoint.host}. Run that there.")
        elif self.context.has_clone(rig):
            user = workspace.user_as_seat(self.context, rig, row)
            self.checkpoint(rig, workspace.of(rig, user), row)

    def checkpoint(self, rig: Rig, tree: Worktree, row: Row) -> None:
        """Push a row's commits and its uncommitted files, without touching the worktree or its index."""
        if not self.is_used_by(rig) or self.is_elsewhere(rig, row) or not _is_being_built(row):
            return
        if not tree.exists() or tree.branch() != row.branch:
            return
        old = row.checkpoint
        tip = tree.head()
        dirty = tree.dirty()
        if tip == old.tip and not dirty and not old.files:
            return
        try:
            head = self._admit(rig, row, tip)
        except screening.Refused as refusal:
            self._log_withheld(row, tip, refusal)
            return
        paths, uncommitted = self._commit_files(rig, tree, row, tip, dirty)
        if _has_same_files(tree, old, uncommitted) and tip == old.tip:
            return
        self._record(row, self._push(rig, old, row.branch, head, uncommitted))
        left_out = sorted(set(dirty) - set(paths))
        host = self.context.host
        self._store.log("row.checkpointed", row, commit=tip, files=len(paths), left=left_out[:20], host=host)

    def _commit_files(
        self, rig: Rig, tree: Worktree, row: Row, tip: str, dirty: list[str]
    ) -> tuple[list[str], Passed | None]:
        """Return the uncommitted files that may leave this host, and a commit of them."""
        paths = [name for name in dirty if not name.endswith("/") and not _is_large(tree.path / name)]
        paths = [name for name in paths if not _may_hold_password(tree, tip, name)]
        while paths:
            commit = salvage.snapshot(tree, tip, paths, f"checkpoint of row {row.id}", staged=False)
            result = self._screen_files(rig, row, tip, commit)
            if not result.findings:
                return paths, screening.admit(self.context, row, commit, result)
            refused = {finding.path for finding in result.findings}.intersection(paths)
            if not refused:  # Leaving a file out would not help.
                break
            paths = [path for path in paths if path not in refused]
        return [], None

    def _admit(self, rig: Rig, row: Row, commit: str) -> Passed:
        """Screen a commit before it is pushed, unless the remote has it already. The gate still judges it."""
        is_on_remote = commit == row.pull.head or commit in row.checkpoint.pushed
        result = Screening() if is_on_remote else screening.screen(self.context, rig, row, commit)
        return screening.admit(self.context, row, commit, result)

    def _screen_files(self, rig: Rig, row: Row, tip: str, commit: str) -> Screening:
        """Screen only what a commit of uncommitted files adds to a tip that has passed."""
        case = screening.case_of(self.context, rig, row, commit)
        return judge.judge(case._replace(tip=tip, fork=None, branch=None))

    def _log_withheld(self, row: Row, tip: str, refusal: screening.Refused) -> None:
        earlier = self._store.events.latest(50, type="row.withheld")
        if not any(event.data["commit"] == tip for event in earlier):
            self._store.log("row.withheld", row, commit=tip, reason=str(refusal), host=self.context.host)

    def _record(self, row: Row, checkpoint: Checkpoint) -> None:
        """Store a checkpoint, unless another was stored since the row was read."""
        with self._store.transaction():
            current = self._store.rows.get(row.id)
            if current and current.checkpoint == row.checkpoint:
                self._store.rows.update(current, checkpoint=checkpoint)

    def delete_remote_refs(self, rig: Rig, row: Row) -> None:
        """Take a finished row's refs off the remote. If it did not land, its latest work stays."""
        checkpoint = row.checkpoint
        has_landed = row.state == RowState.DONE and row.lands and not row.exit
        staying: tuple[str | None, ...] = () if has_landed else (checkpoint.tip, checkpoint.files)
        raced = self._store.rows.get(row.attempt_of) if row.attempt_of else None
        if raced:  # It set out from the row's work, and may have become it.
            staying += raced.checkpoint.pushed
        refs = [self._ref(rig, commit) for commit in checkpoint.pushed if commit not in staying]
        leases = {}
        if has_landed and checkpoint.tip and checkpoint.tip == row.head:
            refs.append(f"refs/heads/{row.branch}")
            leases[f"refs/heads/{row.branch}"] = checkpoint.tip
        if refs:
            deletions = dict.fromkeys(refs, "")
            env = self.context.env(rig.name)
            deleted, output = pushing.push_each(Git(rig.repo), rig.rules.push or "", deletions, leases, env)
            if not deleted:
                raise GitError(f"The refs of row {row.id} could not be taken off {rig.rules.push}: {tail(output, 3)}")
        self._record(row, checkpoint._replace(pushed=()))


def _is_being_built(row: Row) -> bool:
    return row.current_stage.kind not in (StageKind.REVIEW, StageKind.LAND)


def _on_remote(row: Row) -> tuple[str | None, ...]:
    """List the commits of a row that the remote has refs for. Those of a cancelled row's latest work stay there."""
    kept = (row.checkpoint.tip, row.checkpoint.files) if row.state == RowState.CANCELLED else ()
    return (*row.checkpoint.pushed, *kept)


def _with_pushed(checkpoint: Checkpoint, commits: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*checkpoint.pushed, *commits]))


def _needed_commits(rig: Rig, row: Row) -> list[str]:
    """List the row's base and the commits that the row refers to."""
    checkpoint = row.checkpoint
    names: list[str | None] = [rig.rules.tip_of(row.base)]
    if row.state == RowState.DONE:
        names.append(row.landing.merged)
    else:
        names += [row.head, row.locked_tests.commit, checkpoint.tip, checkpoint.files]
    if not row.finished:
        names += [commit for commit in checkpoint.pushed if commit in row.findings]
    return [name for name in dict.fromkeys(names) if name]


def _fast_forward(git: Git, branch: str, commit: str) -> None:
    """Make a branch at a commit, or move it forward to there if it is not checked out."""
    ref = f"refs/heads/{branch}"
    old = git.commit(ref)
    if old == commit:
        return
    if old and (git.checkout_of(branch) or not git.is_ancestor(old, commit)):
        return
    with suppress(GitError):  # Another job has just done the same.
        git.move_ref(ref, commit, old)


def _has_same_files(tree: Worktree, old: Checkpoint, uncommitted: Passed | None) -> bool:
    """Say whether the uncommitted files are as they were at the last checkpoint."""
    commit = uncommitted.commit if uncommitted else None
    if commit == old.files:
        return True
    if not (commit and old.files and tree.commit(old.files)):
        return False
    return not tree.differing(commit, old.files)


def _is_large(path: Path) -> bool:
    with suppress(OSError):
        return path.lstat().st_size > MAX_FILE
    return False


def _may_hold_password(tree: Worktree, tip: str, name: str) -> bool:
    """Guess whether an uncommitted file adds a password.

    Nobody chose to commit it, and it costs little to leave it here, so a guess is enough.
    """
    path = tree.path / name
    if path.is_symlink() or not path.is_file():
        return False
    data = contents.searchable(path.read_bytes())
    if not contents.is_text(data):
        return False
    lines = data.decode(errors="replace").split("\n")
    suspects = {line.strip() for line in lines if masking.by_position(line) != line}
    if not suspects:
        return False
    committed = tree.repo.call("cat-file", "blob", f"{tip}:{name}")[1]
    return bool(suspects - {line.strip() for line in committed.split("\n")})

"""A row and its pull request: storing what is known of it, and ending the row when it ends."""

import time
from typing import Unpack

from supervisor.context import Context
from supervisor.forge import feedback
from supervisor.forge.connecting import forge_of
from supervisor.forge.interface import ForgeMemory
from supervisor.host.git import remotes, salvage
from supervisor.host.git.repository import Git
from supervisor.host.git.worktree import Worktree
from supervisor.inbox import messages
from supervisor.landing.trunk import Trunk
from supervisor.model.errors import Interrupted, RigError
from supervisor.model.forge import PullRemark, PullRequest, PullState
from supervisor.model.names import SUPERVISOR
from supervisor.model.pulls import Pull, PullChanges
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row, RowChanges, RowState
from supervisor.model.settings import StageKind
from supervisor.rules import flows, objections, pull_requests
from supervisor.rules.pull_requests import PullEvidence
from supervisor.rules.transitions import Move
from supervisor.work import follow_ups
from supervisor.work.transitions import find, move


def fetch(rig: Rig, pull: PullRequest) -> str:
    """Fetch a pull request's head, and return it."""
    git = Git(rig.repo)
    ref = f"refs/rig/pulls/{rig.name}/{pull.number}"
    remotes.fetch_ref(git, rig.rules.forge_remote, f"refs/pull/{pull.number}/head", ref)
    if git.tip(ref) != pull.head:
        raise RigError(f"Pull request #{pull.number} is being pushed to. Try again")
    return pull.head


class PullRequestTracker:
    """Follows one row's pull request. Nothing else does so meanwhile, but a seat or the user may still move the row."""

    def __init__(self, context: Context, rig: Rig, row: Row, memory: ForgeMemory | None = None) -> None:
        self.context = context
        self.store = context.store
        self.rig = rig
        self.row = row
        self.trunk = Trunk(context, rig, row.base)
        self.forge = forge_of(context, rig, memory)
        self.git = self.trunk.git

    def require_unmoved(self) -> Row:
        """Read the row again, and raise Interrupted if it has moved. Call it in a transaction."""
        current = find(self.store, self.row.id)
        if current.moved_at != self.row.moved_at:
            raise Interrupted(f"row {current.id} moved on")
        return current

    def update_pull(self, **changes: Unpack[PullChanges]) -> None:
        """Store changes to what is known of the pull request. A new head resets what was known of the old one."""
        with self.store.transaction():
            old = find(self.store, self.row.id).pull
            if changes.get("head", old.head) != old.head:
                changes |= {"pushed_at": time.time(), "counted": (), "awaited": Pull().awaited, "call": ""}
            new = old._replace(**changes)
            if new != old:
                is_news = new._replace(offered=None, unknown="") != old._replace(offered=None, unknown="")
                if is_news:
                    new = new._replace(changed_at=time.time())
                self.store.rows.update(self.row, pull=new)
        self.row = self.row._replace(pull=new)

    def follow(self) -> PullRequest | None:
        """Read the pull request and return it. If it has been merged or closed, end the row and return None."""
        pull = self.forge.pull(self.row.pull.number)
        if pull.state == PullState.MERGED:
            self._record_merge(pull)
        elif pull.state == PullState.CLOSED:
            self._end_row(RowState.CANCELLED, f"pull request #{pull.number} was closed without being merged")
        elif pull.base != self.row.base:
            raise RigError(f"it now asks to be merged into {pull.base}. Change that back, or cancel the row")
        elif self.row.landing.sealed:
            self.row = self.store.rows.update(self.row, sealed=False)
        if pull.state != PullState.OPEN:
            return None
        self.claim()
        return pull

    def claim(self) -> None:
        """Note that the pull request is to be closed if its row ends, unless it is somebody else's."""
        if self.row.pull.watched or self.row.pull.ours_to_close:
            return
        with self.store.transaction():
            if find(self.store, self.row.id).finished:
                raise Interrupted(f"row {self.row.id} is over")
            self.update_pull(ours_to_close=True)

    def _record_merge(self, pull: PullRequest) -> None:
        """Finish the row, whose pull request has been merged. Its reason says if rig had not passed that."""
        trunk = Trunk(self.context, self.rig, pull.base)
        row = self.row
        commit = pull.merged_as or ""
        tip = trunk.tip()
        if not (self.git.commit(commit) and self.git.is_ancestor(commit, tip)):
            raise RigError(
                f"{self.forge.via.label} says that it was merged as {commit[:12]}, which {trunk.name} does not have"
            )
        reason = f"pull request #{pull.number} was merged by {pull.merged_by} as {commit[:12]}"
        if pull.head != row.head or not row.landing.checked or set(row.pull.awaited) - {pull_requests.THE_QUEUE}:
            reason += ", before rig had passed it"
        elif self.rig.rules.check and (
            not self.git.commit(row.landing.checked) or self.git.differing(row.landing.checked, commit)
        ):
            reason += ", onto a newer trunk than rig had checked it with"
        late = self._late_objections(pull)
        with self.store.transaction():
            unwitnessed = bool(self.rig.rules.witness.on and row.mission)
            self._end_row(RowState.DONE, reason, merged=commit, base=pull.base, unwitnessed=unwitnessed)
            self.store.log("trunk.moved", self.rig, base=pull.base, commit=commit, rows=[row.id])
            if pull.head != self.row.head or self.row.current_stage.kind != StageKind.LAND:
                follow_ups.after_early_merge(self.store, self.rig, self.row)
            if late:
                feedback.report_late_objections(self.store, self.rig, self.row, late)
        trunk.follow()

    def _end_row(self, state: RowState, reason: str, /, **changes: Unpack[RowChanges]) -> None:
        with self.store.transaction():
            row = find(self.store, self.row.id)
            if row.finished:
                raise Interrupted(f"row {row.id} is over")
            row = self.store.rows.update(row, sealed=False, pull=row.pull._replace(ours_to_close=False, queued=False))
            changes["reason"] = reason
            self.row = move(self.store, row, Move.DIVERT, SUPERVISOR, reason, to=state, **changes)
            owner = self.store.seats.get(row.owner)
            if owner:
                messages.notify(self.store, self.rig, owner, "ended", {"row": self.row}, now=True)

    def withdraw_void_statuses(self) -> None:
        """Take back each of our statuses, once the verdicts behind them are void."""
        pull = self.row.pull
        if not pull.outdated:
            return
        for check in self.forge.checks(pull.head):
            if check.passed and check.name.startswith(pull_requests.OUR_CONTEXT):
                self.forge.set_status(pull.head, check.name, "The row has changed, and is judged again", passed=False)
        self.update_pull(outdated=False, vouched="" if pull.vouched == pull.head else pull.vouched)

    def is_from_stranger(self, pull: PullRequest) -> bool:
        """Say whether anybody could have written the pull request's new commits."""
        return pull.fork is not None and not self.forge.is_collaborator(pull.author)

    def adopt_head(self, head: str, why: str) -> None:
        """Make a commit the row's head, and have the row reviewed again. Call it in a transaction."""
        row = self.require_unmoved()
        branch = f"refs/heads/{self.row.branch}"
        checkout = self.git.checkout_of(row.branch or "")
        if checkout:
            raise RigError(f"its branch is checked out in {checkout}. Switch that to another branch")
        old = self.git.commit(branch)
        if old and not self.git.is_ancestor(old, head):
            ref = salvage.keep_commit(Worktree(self.rig.repo, self.rig.repo, f"{self.rig.name}/row-{row.id}"), old, why)
            self.store.log("work.salvaged", row, ref=ref, reason=why)
        self.git.move_ref(branch, head, old)
        fork = self.git.fork_point(self.git.tip(self.rig.rules.tip_of(row.base)), head)
        changes: RowChanges = {"head": head, "fork": fork, "merged": None, "checked": None, "findings": why}
        self.row = move(
            self.store, row, Move.DIVERT, SUPERVISOR, why, to=flows.from_build(row.stages)[1].name, **changes
        )

    def gather(self, pull: PullRequest) -> PullEvidence:
        """Read the pull request's checks, and last its reviews and comments."""
        head = self.row.head or ""
        required = self.forge.required(pull.base, head)
        checks = self.forge.checks(head)
        return self.gather_remarks(pull)._replace(checks=checks, required=required)

    def gather_remarks(self, pull: PullRequest) -> PullEvidence:
        """Read only what people have said."""
        remarks = self.forge.remarks(pull.number)
        people = {remark.by for remark in remarks if not remark.text.startswith(pull_requests.OUR_MARK)}
        collaborators = set(filter(self.forge.is_collaborator, sorted(people)))
        return PullEvidence(
            head=self.row.head or "",
            checks=(),
            required=(),
            remarks=remarks,
            collaborators=collaborators,
            insiders=set(filter(self.forge.is_insider, sorted(people - collaborators))),
            title=pull.title,
            bots=self.rig.rules.required_bots,
            age=time.time() - self.row.pull.pushed_at,
            author=pull.author,
            labels=pull.labels,
            seen=self.row.pull.seen,
        )

    def _late_objections(self, pull: PullRequest) -> list[PullRemark]:
        """List the objections that came as rig or the queue merged. Whoever merges by hand has them on the page."""
        if not (self.row.landing.sealed or self.row.pull.queued):
            return []
        evidence = self.gather_remarks(pull)
        return [remark for remark in objections.standing(evidence) if not objections.is_seen(remark, evidence)]

"""Following a row's pull request: what GitHub says becomes proofs, rework, a new head or the row's end."""

import time
from typing import Unpack

from supervisor.context import Context
from supervisor.github.client import Account
from supervisor.github.repository import Repository
from supervisor.host.git import remotes, salvage
from supervisor.host.git.repository import Git
from supervisor.host.git.worktree import Worktree
from supervisor.inbox import messages
from supervisor.landing import evidence as gathering
from supervisor.landing import gates
from supervisor.landing.trunk import Trunk
from supervisor.model.errors import Interrupted, RigError
from supervisor.model.names import SUPERVISOR
from supervisor.model.proofs import Proof
from supervisor.model.rigs import Rig
from supervisor.model.rows import Pull, PullChanges, Row, RowChanges, RowState
from supervisor.model.settings import StageKind
from supervisor.rules import flows, holds, pull_requests, quoting
from supervisor.rules.pull_requests import Check, PullEvidence, PullRequest, PullVerdict, Remark
from supervisor.rules.transitions import Move
from supervisor.spec import prompts
from supervisor.work import follow_ups, holding, proofs
from supervisor.work.transitions import find, move, send_back


def repository(context: Context, rig: Rig, account: Account | None = None) -> Repository:
    return Repository(Git(rig.repo), rig.rules.push or "origin", context.env(rig.name), account)


def fetch(rig: Rig, pull: PullRequest) -> str:
    """Fetch a pull request's head, and return it."""
    git = Git(rig.repo)
    ref = f"refs/rig/pulls/{rig.name}/{pull.number}"
    remotes.fetch_ref(git, rig.rules.push or "origin", f"refs/pull/{pull.number}/head", ref)
    if git.tip(ref) != pull.head:
        raise RigError(f"Pull request #{pull.number} is being pushed to. Try again")
    return pull.head


class PullRequestTracker:
    """Polls one row's pull request. Nothing else does so meanwhile, but a seat or the user may still move the row."""

    def __init__(self, context: Context, rig: Rig, row: Row, account: Account | None = None) -> None:
        self.context = context
        self.store = context.store
        self.rig = rig
        self.row = row
        self.trunk = Trunk(context, rig, row.base)
        self.github = repository(context, rig, account)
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
        pull = self.github.pull(self.row.pull.number)
        if pull.state == "merged":
            self._record_merge(pull)
        elif pull.state == "closed":
            self._end_row(RowState.CANCELLED, f"pull request #{pull.number} was closed without being merged")
        elif pull.base != self.row.base:
            raise RigError(f"it now asks to be merged into {pull.base}. Change that back, or cancel the row")
        elif self.row.landing.sealed:
            self.row = self.store.rows.update(self.row, sealed=False)
        return pull if pull.state == "open" else None

    def _record_merge(self, pull: PullRequest) -> None:
        """Finish the row, whose pull request has been merged. Its reason says if rig had not passed that."""
        trunk = Trunk(self.context, self.rig, pull.base)
        row = self.row
        commit = pull.merged_as or ""
        tip = trunk.tip()
        if not (self.git.commit(commit) and self.git.is_ancestor(commit, tip)):
            raise RigError(f"GitHub says that it was merged as {commit[:12]}, which {trunk.name} does not have")
        reason = f"pull request #{pull.number} was merged by {pull.merged_by} as {commit[:12]}"
        if pull.head != row.head or not row.landing.checked or row.pull.awaited:
            reason += ", before rig had passed it"
        elif self.rig.rules.check and (
            not self.git.commit(row.landing.checked) or self.git.differing(row.landing.checked, commit)
        ):
            reason += ", onto a newer trunk than rig had checked it with"
        with self.store.transaction():
            unwitnessed = bool(self.rig.rules.witness.on and row.mission)
            self._end_row(RowState.DONE, reason, merged=commit, base=pull.base, unwitnessed=unwitnessed)
            self.store.log("trunk.moved", self.rig, base=pull.base, commit=commit, rows=[row.id])
            if pull.head != self.row.head or self.row.current_stage.kind != StageKind.LAND:
                follow_ups.after_early_merge(self.store, self.rig, self.row)
        trunk.follow()

    def _end_row(self, state: RowState, reason: str, /, **changes: Unpack[RowChanges]) -> None:
        with self.store.transaction():
            row = find(self.store, self.row.id)
            if row.finished:
                raise Interrupted(f"row {row.id} is over")
            row = self.store.rows.update(row, sealed=False)
            changes["reason"] = reason
            self.row = move(self.store, row, Move.DIVERT, SUPERVISOR, reason, to=state, **changes)
            owner = self.store.seats.get(row.owner)
            if owner:
                messages.notify(self.store, self.rig, owner, "ended", {"row": self.row}, now=True)

    def poll(self) -> bool:
        """Act on what GitHub says, and say whether the next move is rig's.

        That move is to merge it, to resolve a conflict, or to merge in a trunk that it lags behind.
        """
        pull = self.follow()
        if not pull:
            return False
        self.withdraw_void_statuses()
        is_offered = pull_requests.on_github(self.row) and not self.row.hold
        has_closed_gate = is_offered and bool(gates.closed_gates(gathering.gather(self.context, self.rig, self.row)))
        if self.row.pull.vouched and (has_closed_gate or self.row.hold or not self.row.landing.checked):
            self.github.set_status(self.row.pull.vouched, pull_requests.OUR_GATE, "rig has taken it back", "pending")
            self.update_pull(vouched="")
        if has_closed_gate or not is_offered:
            self.update_pull(unknown="", call="")
            return has_closed_gate
        if pull.head == self.row.head:
            return not self.row.pull.vouched or self._judge(pull)
        if pull.head == self.row.pull.before:
            self.update_pull(unknown="", call="", counted=(), awaited=("GitHub to show the latest push",))
        else:
            self._adopt_pushed_commits(pull)
        return False

    def _adopt_pushed_commits(self, pull: PullRequest) -> None:
        """Take what somebody else has pushed as the row's head. A stranger's commits put the row on hold."""
        head = fetch(self.rig, pull)
        is_from_stranger = self.is_from_stranger(pull)
        with self.store.transaction():
            self.adopt_head(head, f"Somebody pushed {head[:12]} to its pull request.")
            self.update_pull(head=head, before="", shared=True, unknown="")
            if is_from_stranger:
                holding.place(self.store, self.row, holds.STRANGER)
        self.context.sharing.publish(self.rig, self.row)

    def withdraw_void_statuses(self) -> None:
        """Take back each of our statuses, once the verdicts behind them are void."""
        pull = self.row.pull
        if not pull.outdated:
            return
        for check in self.github.checks(pull.head):
            if check.passed and check.name.startswith(pull_requests.OUR_CONTEXT):
                self.github.set_status(pull.head, check.name, "The row has changed, and is judged again", "pending")
        self.update_pull(outdated=False, vouched="" if pull.vouched == pull.head else pull.vouched)

    def is_from_stranger(self, pull: PullRequest) -> bool:
        """Say whether anybody could have written the pull request's new commits."""
        return pull.fork is not None and not self.github.is_collaborator(pull.author)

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
        """Read the pull request's checks, reviews and comments."""
        github = self.github
        head = self.row.head or ""
        remarks = github.remarks(pull.number)
        people = {
            remark.by
            for remark in remarks
            if not remark.by.endswith("[bot]") and not remark.text.startswith(pull_requests.OUR_MARK)
        }
        collaborators = set(filter(github.is_collaborator, sorted(people)))
        age = time.time() - self.row.pull.pushed_at
        required = github.required(pull.base)
        bots = self.rig.rules.required_bots
        return PullEvidence(head, github.checks(head), required, remarks, collaborators, bots, age)

    def _judge(self, pull: PullRequest) -> bool:
        """Record GitHub's verdicts, send the row back with any new feedback, and say whether the next move is rig's.

        Each failure and each comment starts work once. A failure that outlasts that work needs a person.
        """
        evidence = self.gather(pull)
        seen = self.row.pull.seen
        verdicts, awaited = pull_requests.assess(evidence)
        counted = {verdict.source.id: self._record_proof(verdict) for verdict in verdicts}
        failed = {name: proof for name, proof in counted.items() if not proof.passed}
        feedback = self._new_feedback(evidence, failed, seen)
        status = pull_requests.NextMove(awaited=tuple(awaited))
        if failed and not feedback:
            what = " ".join(proof.summary.partition("\n")[0] for proof in list(failed.values())[:3])
            status = status._replace(call=f"needs a person, since its author has changed nothing: {what}")
        elif pull.mergeable == "dirty" or not (awaited or feedback):
            status = pull_requests.next_move(pull.mergeable, evidence, self.rig.rules.auto_merge, self.row.pull.chases)
        with self.store.transaction():
            row = self.require_unmoved()
            ids = tuple(proof.id for proof in counted.values())
            self.update_pull(
                counted=ids, awaited=status.awaited, call=status.call, before="", unknown="", seen=(*seen, *feedback)
            )
            if feedback:
                findings = prompts.compose(self.rig, "github/feedback", {"pull": pull, "news": feedback.values()})
                self.row = send_back(self.store, row, SUPERVISOR, findings, self.rig.rules)
                return False
            if row.problems.last_error and not status.ours:
                self.store.rows.update(row, last_error="")
        return status.ours

    def _new_feedback(self, evidence: PullEvidence, failed: dict[str, Proof], seen: tuple[str, ...]) -> dict[str, str]:
        """Return the text of each comment and failure that has not yet started work, by its id."""
        feedback = {
            remark.id: self._describe(remark)
            for remark in evidence.remarks
            if remark.id not in seen and pull_requests.asks_for_work(remark, evidence)
        }
        feedback |= {name: proof.summary for name, proof in failed.items() if name not in seen}
        return feedback

    def _describe(self, source: Check | Remark, log: str = "") -> str:
        """Word a check or a remark for the row's author, with its text quoted."""
        if isinstance(source, Remark):
            name = "remark"
            values = {"quotation": pull_requests.quotation(source)}
        else:
            text = "\n".join(filter(None, [quoting.visible(source.text)[:2000], log[-5000:]]))
            name = "check"
            values = {"quotation": quoting.quoted(text), "name": quoting.named(source.name)}
        return prompts.compose(self.rig, f"github/{name}", {"source": source, **values})

    def _record_proof(self, verdict: PullVerdict) -> Proof:
        """Return the proof of one of GitHub's verdicts, adding it if it is new."""
        (kind, passed, source) = verdict
        head = self.row.head or ""
        for proof in self.store.proofs.of(self.row.id):
            if (proof.kind, proof.commit, proof.code, proof.passed) == (kind, head, source.id, passed):
                return proof
        log = self.github.log(source.job) if isinstance(source, Check) and source.job and not passed else ""
        summary = self._describe(source, log)
        by = f"github:{source.by}"
        return proofs.add(self.store, self.row, kind, passed, head, summary, by=by, code=source.id)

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


def fetch(rig: Rig, sight: PullRequest) -> str:
    git = Git(rig.repo)
    ref = f"refs/rig/pulls/{rig.name}/{sight.number}"
    remotes.fetch_ref(git, rig.rules.push or "origin", f"refs/pull/{sight.number}/head", ref)
    if git.tip(ref) != sight.head:
        raise RigError(f"Pull request #{sight.number} is being pushed to. Try again")
    return sight.head


class PullRequestTracker:
    """For one look at one row, which nothing else takes to GitHub meanwhile. A seat or the human may still move it."""

    def __init__(self, context: Context, rig: Rig, row: Row, account: Account | None = None) -> None:
        self.context = context
        self.store = context.store
        self.rig = rig
        self.row = row
        self.trunk = Trunk(context, rig, row.base)
        self.hub = repository(context, rig, account)
        self.git = self.trunk.git

    def unmoved(self) -> Row:
        """In a transaction."""
        now = find(self.store, self.row.id)
        if now.moved_at != self.row.moved_at:
            raise Interrupted(f"row {now.id} moved on")
        return now

    def note(self, **changes: Unpack[PullChanges]) -> None:
        with self.store.transaction():
            old = find(self.store, self.row.id).pull
            if changes.get("head", old.head) != old.head:
                changes |= {"pushed_at": time.time(), "counted": (), "awaited": Pull().awaited, "call": ""}
            new = old._replace(**changes)
            if new != old:
                news = new._replace(offered=None, unknown="") != old._replace(offered=None, unknown="")
                new = new._replace(changed_at=time.time()) if news else new
                self.store.rows.update(self.row, pull=new)
        self.row = self.row._replace(pull=new)

    def follow(self) -> PullRequest | None:
        """None if the pull request is over, and with it the row."""
        sight = self.hub.pull(self.row.pull.number)
        if sight.state == "merged":
            self._merged(sight)
        elif sight.state == "closed":
            self.end(RowState.CANCELLED, f"pull request #{sight.number} was closed without being merged")
        elif sight.base != self.row.base:
            raise RigError(f"it now asks to be merged into {sight.base}. Change that back, or cancel the row")
        elif self.row.landing.sealed:
            self.row = self.store.rows.update(self.row, sealed=False)
        return sight if sight.state == "open" else None

    def _merged(self, sight: PullRequest) -> None:
        trunk = Trunk(self.context, self.rig, sight.base)
        row = self.row
        commit = sight.merged_as or ""
        tip = trunk.tip()
        if not (self.git.commit(commit) and self.git.is_ancestor(commit, tip)):
            raise RigError(f"GitHub says that it was merged as {commit[:12]}, which {trunk.name} does not have")
        reason = f"pull request #{sight.number} was merged by {sight.merged_by} as {commit[:12]}"
        if sight.head != row.head or not row.landing.checked or row.pull.awaited:
            reason += ", before rig had passed it"
        elif self.rig.rules.check and (
            not self.git.commit(row.landing.checked) or self.git.differing(row.landing.checked, commit)
        ):
            reason += ", onto a newer trunk than rig had checked it with"
        with self.store.transaction():
            unwitnessed = bool(self.rig.rules.witness.on and row.mission)
            self.end(RowState.DONE, reason, merged=commit, base=sight.base, unwitnessed=unwitnessed)
            self.store.log("trunk.moved", self.rig, base=sight.base, commit=commit, rows=[row.id])
            if sight.head != self.row.head or self.row.current_stage.kind != StageKind.LAND:
                follow_ups.after_early_merge(self.store, self.rig, self.row)
        trunk.follow()

    def end(self, state: RowState, reason: str, /, **changes: Unpack[RowChanges]) -> None:
        with self.store.transaction():
            row = find(self.store, self.row.id)
            if row.finished:
                raise Interrupted(f"row {row.id} is over")
            row = self.store.rows.update(row, sealed=False)
            changes["reason"] = reason
            self.row = move(self.store, row, Move.DIVERT, SUPERVISOR, reason, to=state, **changes)
            holder = self.store.seats.get(row.owner)
            if holder:
                messages.notify(self.store, self.rig, holder, "ended", {"row": self.row}, now=True)

    def look(self) -> bool:
        """Whether the next move is ours again: to merge it, or to see to a conflict or a trunk that it lags behind."""
        sight = self.follow()
        if not sight:
            return False
        self.withdraw_void()
        offered = pull_requests.on_github(self.row) and not self.row.hold
        shut = offered and bool(gates.closed_gates(gathering.gather(self.context, self.rig, self.row)))
        if self.row.pull.vouched and (shut or self.row.hold or not self.row.landing.checked):
            self.hub.mark(self.row.pull.vouched, pull_requests.OUR_GATE, "rig has taken it back", "pending")
            self.note(vouched="")
        if shut or not offered:
            self.note(unknown="", call="")
            return shut
        if sight.head == self.row.head:
            return not self.row.pull.vouched or self.judge(sight)
        if sight.head == self.row.pull.before:
            self.note(unknown="", call="", counted=(), awaited=("GitHub to show the latest push",))
        else:
            head = fetch(self.rig, sight)
            is_strangers = self.is_strangers(sight)
            with self.store.transaction():
                self.take_on(head, f"Somebody pushed {head[:12]} to its pull request.")
                self.note(head=head, before="", shared=True, unknown="")
                if is_strangers:
                    holding.place(self.store, self.row, holds.STRANGER)
            self.context.sharing.publish(self.rig, self.row)
        return False

    def withdraw_void(self) -> None:
        """Take back each of our statuses, once the verdicts behind them are void."""
        pull = self.row.pull
        if not pull.outdated:
            return
        for check in self.hub.checks(pull.head):
            if check.passed and check.name.startswith(pull_requests.OUR_CONTEXT):
                self.hub.mark(pull.head, check.name, "The row has changed, and is judged again", "pending")
        self.note(outdated=False, vouched="" if pull.vouched == pull.head else pull.vouched)

    def is_strangers(self, sight: PullRequest) -> bool:
        """Say whether anybody could have written the pull request's new commits."""
        return sight.fork is not None and not self.hub.is_collaborator(sight.author)

    def take_on(self, head: str, why: str) -> None:
        """In a transaction. Nobody has judged this commit, so the row is reviewed again."""
        row = self.unmoved()
        branch = f"refs/heads/{self.row.branch}"
        holder = self.git.checkout_of(row.branch or "")
        if holder:
            raise RigError(f"its branch is checked out in {holder}. Switch that to another branch")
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

    def gather(self, sight: PullRequest) -> PullEvidence:
        hub = self.hub
        head = self.row.head or ""
        remarks = hub.remarks(sight.number)
        people = {
            one.by
            for one in remarks
            if not one.by.endswith("[bot]") and not one.text.startswith(pull_requests.OUR_MARK)
        }
        collaborators = set(filter(hub.is_collaborator, sorted(people)))
        age = time.time() - self.row.pull.pushed_at
        required = hub.required(sight.base)
        bots = self.rig.rules.required_bots
        return PullEvidence(head, hub.checks(head), required, remarks, collaborators, bots, age)

    def judge(self, sight: PullRequest) -> bool:
        """Each failure and each comment starts work once. One that outlasts that is for a person to settle."""
        evidence = self.gather(sight)
        seen = self.row.pull.seen
        verdicts, awaited = pull_requests.assess(evidence)
        counted = {verdict.source.id: self._prove(verdict) for verdict in verdicts}
        failed = {name: proof for name, proof in counted.items() if not proof.passed}
        news = {
            one.id: self.tell(one)
            for one in evidence.remarks
            if one.id not in seen and pull_requests.asks_for_work(one, evidence)
        }
        news |= {name: proof.summary for name, proof in failed.items() if name not in seen}
        stand = pull_requests.Stand(awaited=tuple(awaited))
        if failed and not news:
            what = " ".join(proof.summary.partition("\n")[0] for proof in list(failed.values())[:3])
            stand = stand._replace(call=f"needs a person, since its author has changed nothing: {what}")
        elif sight.mergeable == "dirty" or not (awaited or news):
            stand = pull_requests.stand(sight.mergeable, evidence, self.rig.rules.auto_merge, self.row.pull.chases)
        with self.store.transaction():
            row = self.unmoved()
            ids = tuple(proof.id for proof in counted.values())
            self.note(counted=ids, awaited=stand.awaited, call=stand.call, before="", unknown="", seen=(*seen, *news))
            if news:
                findings = prompts.compose(self.rig, "github/feedback", {"pull": sight, "news": news.values()})
                self.row = send_back(self.store, row, SUPERVISOR, findings, self.rig.rules)
                return False
            if row.problems.last_error and not stand.ours:
                self.store.rows.update(row, last_error="")
        return stand.ours

    def tell(self, source: Check | Remark, log: str = "") -> str:
        if isinstance(source, Remark):
            name = "remark"
            values = {"quotation": pull_requests.quotation(source)}
        else:
            text = "\n".join(filter(None, [quoting.visible(source.text)[:2000], log[-5000:]]))
            name = "check"
            values = {"quotation": quoting.quoted(text), "name": quoting.named(source.name)}
        return prompts.compose(self.rig, f"github/{name}", {"source": source, **values})

    def _prove(self, verdict: PullVerdict) -> Proof:
        (kind, passed, source) = verdict
        head = self.row.head or ""
        for proof in self.store.proofs.of(self.row.id):
            if (proof.kind, proof.commit, proof.code, proof.passed) == (kind, head, source.id, passed):
                return proof
        log = self.hub.log(source.job) if isinstance(source, Check) and source.job and not passed else ""
        summary = self.tell(source, log)
        by = f"github:{source.by}"
        return proofs.add(self.store, self.row, kind, passed, head, summary, by=by, code=source.id)

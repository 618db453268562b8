"""Landing through a forge: a train of one, whose checked row is pushed as a pull request and merged there."""

import time
from collections.abc import Callable

from supervisor.context import Context
from supervisor.forge import description, merge_queue, readiness
from supervisor.forge.interface import ForgeError, ForgeMemory, NotMerged
from supervisor.forge.looking import look
from supervisor.forge.tracker import PullRequestTracker, fetch
from supervisor.host.git import merging, remotes
from supervisor.host.git.pushing import CommitsRefused
from supervisor.landing.batch import BatchEntry
from supervisor.landing.train import Train
from supervisor.model.forge import Mergeable, MergeMethod, PullRequest
from supervisor.model.gates import GateName
from supervisor.model.names import SUPERVISOR
from supervisor.model.rows import Row
from supervisor.model.settings import Strategy
from supervisor.rules import holds, objections, pull_requests
from supervisor.rules.gates.evidence import Gate, GateVerdict
from supervisor.rules.pull_requests import PullEvidence
from supervisor.work import holding
from supervisor.work.transitions import find, send_back


class PullRequestLander(Train):
    """Lands one row through a pull request. Each step looks at the forge first, so it can be repeated at any point."""

    ticks_plans = False  # The forge makes the merge. Ticks in the branches would make them conflict.

    def __init__(self, context: Context, rig: str, base: str, running: Callable[[], bool], memory: ForgeMemory) -> None:
        super().__init__(context, rig, base, running)
        self.memory = memory

    def finish_if_landed(self, row: Row) -> bool:
        if row.pull.number and not row.finished:
            tracker = PullRequestTracker(self.context, self.rig, row, self.memory)
            if not tracker.follow():
                return True
        return super().finish_if_landed(row)

    def land(self, count: int) -> bool:
        """Open or update the row's pull request, and merge it when it may be. Say whether the row has finished."""
        (entry,) = self.batch
        with self.store.transaction():
            row = self.store.rows.update(entry.row, checked=entry.commit)
            gates = self.require_open_gates(entry, apart_from=GateName.GITHUB)
        tracker = PullRequestTracker(self.context, self.rig, row, self.memory)
        try:
            if not row.pull.number:
                self._open_pull(tracker, gates)
            pull = self._push_head(tracker)
        except CommitsRefused as refusal:
            self.failed.return_refused(row, refusal)
            return False
        if not pull:
            return False
        if pull.head in (row.head, tracker.row.pull.before):
            self._announce(tracker, pull, gates)
        tracker.update_pull(offered=entry.commit)
        if not look(tracker):
            return False
        pull = tracker.follow()
        if not pull:
            return False
        if self.trunk.tip() != self.tip:  # The forge pins only the head, so the trunk is compared here.
            tracker.update_pull(chases=tracker.row.pull.chases + 1, offered=None)
        elif pull.mergeable in (Mergeable.BEHIND, Mergeable.DIRTY):
            self._catch_up(tracker)
        elif pull.mergeable in pull_requests.MERGEABLE and self.rig.rules.auto_merge:
            self._have_merged(tracker, entry)
        return tracker.row.finished

    def _open_pull(self, tracker: PullRequestTracker, gates: list[Gate]) -> None:
        row = tracker.row
        head = tracker.row.head or ""
        remote = self.rig.rules.forge_remote
        # With the commit, because another clone's rig of the same name has a row of the same number.
        branch = row.pull.branch or f"{row.branch}-{head[:7]}"
        tracker.update_pull(branch=branch)
        tracker.claim()
        if not remotes.tip(self.git, remote, branch):
            tracker.update_pull(head=head)
            self.trunk.push(remote, branch, "", head)
        pull = tracker.forge.pull_from(branch, row.base)  # An earlier try may have opened it.
        if not pull:
            pull = tracker.forge.open(branch, row.base, description.title(tracker), description.body(tracker, gates))
        with self.store.transaction():
            tracker.update_pull(number=pull.number, url=pull.url)
            self.store.log("pr.opened", row, number=pull.number, url=pull.url)

    def _push_head(self, tracker: PullRequestTracker) -> PullRequest | None:
        """Push the row's head to its pull request, and return that. Return None if the row has ended or gone back."""
        row = tracker.row
        head = tracker.row.head or ""
        pull = tracker.follow()
        if not pull or head == row.pull.head:
            return pull
        shared = row.pull.shared or pull.head not in (row.pull.head, head)
        if shared and not self.git.is_ancestor(fetch(self.rig, pull), head):  # Only our own are ever pushed over.
            findings = f"Its pull request has commits that yours lack. Keep them: git merge {pull.head}"
            is_from_stranger = pull.head != row.pull.head and tracker.is_from_stranger(pull)
            with self.store.transaction():
                returned = send_back(self.store, tracker.require_unmoved(), SUPERVISOR, findings, self.rig.rules)
                if is_from_stranger:
                    holding.place(self.store, returned, holds.STRANGER)
            return None
        if pull.head != head:
            merge_queue.leave(tracker)  # A branch in the queue cannot be pushed to.
            remote = self.rig.rules.forge_remote
            if pull.fork is not None:
                remote = tracker.forge.url_of(pull.fork)
            self.trunk.push(remote, pull.branch, pull.head, head)
        with self.store.transaction():
            tracker.update_pull(head=head, before="" if pull.head == head else pull.head, shared=shared)
            self.store.log("pr.pushed", row, number=pull.number, commit=head)
        tracker.forge.forget()
        return pull

    def _announce(self, tracker: PullRequestTracker, pull: PullRequest, gates: list[Gate]) -> None:
        """Tell the forge about the head: set statuses, update the body, reply, and ask for reviews again."""
        tracker.withdraw_void_statuses()
        evidence = tracker.gather(pull)
        objectors = objections.answered(evidence)
        self._set_statuses(tracker, evidence, gates)
        description.update_body(tracker, pull, gates)
        description.post_reply(tracker, evidence.remarks, objectors)
        for reviewer in pull_requests.to_ask_again(evidence, pull, objectors):
            tracker.forge.request_review(pull.number, reviewer)
        if not tracker.row.pull.told_at:
            tracker.update_pull(told_at=time.time())

    def _set_statuses(self, tracker: PullRequestTracker, evidence: PullEvidence, gates: list[Gate]) -> None:
        already_set = {check.name for check in evidence.checks if check.passed}
        for result in gates:
            name = pull_requests.OUR_CONTEXT + result.name
            has_status = result.name in pull_requests.GATES_WITH_STATUS
            if has_status and result.verdict == GateVerdict.PASS and name not in already_set:
                tracker.forge.set_status(evidence.head, name, description.publishable(tracker, result.reason))
        if pull_requests.OUR_GATE not in already_set:
            tracker.forge.set_status(evidence.head, pull_requests.OUR_GATE, "It has passed every gate of rig's own")
        tracker.update_pull(vouched=evidence.head)

    def _catch_up(self, tracker: PullRequestTracker) -> None:
        """Merge the trunk into the branch, as the forge demands. It is known to be clean, so it needs no builder."""
        tracker.update_pull(chases=tracker.row.pull.chases + 1)
        head = tracker.row.head or ""
        if self.git.is_ancestor(self.tip, head):
            return
        tree = self.checker.go_to(head)
        merging.merge(tree, self.tip, f"Merge {self.trunk.base} into {tracker.row.pull.branch}")
        with self.store.transaction():
            why = f"rig merged {self.trunk.name} into it, as {tracker.forge.via.label} demands."
            tracker.adopt_head(tree.head(), why)
        self.context.sharing.publish(self.rig, tracker.row)

    def _have_merged(self, tracker: PullRequestTracker, entry: BatchEntry) -> None:
        """Merge the pull request or put it in the merge queue, unless somebody has objected in the last moments."""
        policy = tracker.forge.policy(tracker.row.base)
        if policy.has_queue:
            if self._is_still_unopposed(tracker):
                self.require_open_gates(entry)
                merge_queue.join(tracker)
            return
        method = readiness.merge_method(self.rig.rules, policy)
        message = self.message(tracker.row, Strategy.SQUASH if method == MergeMethod.SQUASH else Strategy.MERGE)
        if self._is_still_unopposed(tracker):
            self._merge_on_forge(tracker, entry, method, message)

    def _is_still_unopposed(self, tracker: PullRequestTracker) -> bool:
        """Read what people have said once more, as the last thing before the merge. Act on it if it is new."""
        tracker.forge.forget()
        pull = tracker.forge.pull(tracker.row.pull.number)
        evidence = tracker.gather_remarks(pull)
        if pull.base == tracker.row.base and not (objections.wait(evidence) or objections.for_builder(evidence)):
            return True
        look(tracker)
        return False

    def _merge_on_forge(
        self, tracker: PullRequestTracker, entry: BatchEntry, method: MergeMethod, message: str
    ) -> None:
        """Seal the row, and have the forge merge its pull request."""
        row = tracker.row
        with self.store.transaction():
            self.require_open_gates(entry)
            self.store.rows.update(row, sealed=True)
        try:
            tracker.forge.merge(row.pull.number, row.head or "", method, message)
        except ForgeError as error:
            if 400 <= error.code < 500:  # Otherwise it may have gone through, and stays sealed until that is known.
                self.store.rows.update(row, sealed=False)
            if not isinstance(error, NotMerged):
                raise
            if error.mergeable == Mergeable.BEHIND:
                self._catch_up(tracker)
                return
        tracker.row = find(self.store, row.id)
        look(tracker)

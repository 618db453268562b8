"""Landing through GitHub: a train of one, whose checked row is pushed as a pull request and merged there."""

import time
from collections.abc import Callable

from supervisor.context import Context
from supervisor.github.client import Account, GitHubError
from supervisor.github.tracker import PullRequestTracker, fetch
from supervisor.host.git import merging, remotes
from supervisor.landing.batch import BatchEntry
from supervisor.landing.train import Train
from supervisor.model.gates import GateName
from supervisor.model.names import SUPERVISOR
from supervisor.model.proofs import FROM_GITHUB, ProofKind
from supervisor.model.rows import Row
from supervisor.model.settings import StageKind
from supervisor.rules import contract, holds, pull_requests, quoting, voiding
from supervisor.rules.gates.evidence import Gate, GateVerdict
from supervisor.rules.pull_requests import PullEvidence, PullRequest
from supervisor.rules.transitions import Move
from supervisor.seats import screening
from supervisor.spec import prompts
from supervisor.work import holding
from supervisor.work.transitions import find, send_back

OPENING = f"{pull_requests.OUR_MARK} -->"
ENDING = "<!-- end of rig -->"
GATES_WITH_STATUS = ("review", "qa")
MOST_BODY = 40_000
MOST_TITLE = 250  # GitHub takes 65,536 and 256 characters.


class PullRequestLander(Train):
    """Lands one row through a pull request. Each step looks at GitHub first, so it can be repeated at any point."""

    def __init__(self, context: Context, rig: str, base: str, running: Callable[[], bool], account: Account) -> None:
        super().__init__(context, rig, base, running)
        self.account = account

    def finish_if_landed(self, row: Row) -> bool:
        if row.pull.number and not row.finished:
            tracker = PullRequestTracker(self.context, self.rig, row, self.account)
            if not tracker.follow():
                return True
        return super().finish_if_landed(row)

    def land(self, count: int) -> bool:
        """Open or update the row's pull request, and merge it if GitHub is ready. Say whether the row has finished."""
        (entry,) = self.batch
        with self.store.transaction():
            row = self.store.rows.update(entry.row, checked=entry.commit)
            gates = self.require_open_gates(entry, apart_from=GateName.GITHUB)
        tracker = PullRequestTracker(self.context, self.rig, row, self.account)
        if not row.pull.number:
            self._open_pull(tracker, gates)
        pull = self._push_head(tracker)
        if not pull:
            return False
        if pull.head in (row.head, tracker.row.pull.before):
            self._announce(tracker, pull, gates)
        tracker.update_pull(offered=entry.commit)
        if not tracker.poll():
            return False
        pull = tracker.follow()
        if not pull:
            return False
        if self.trunk.tip() != self.tip:  # GitHub pins only the head, so the trunk is compared here.
            tracker.update_pull(chases=tracker.row.pull.chases + 1, offered=None)
        elif pull.mergeable in ("behind", "dirty"):
            tracker.update_pull(chases=tracker.row.pull.chases + 1, offered=entry.commit)
            if not self.git.is_ancestor(self.tip, row.head or ""):
                self._merge_trunk_in(tracker)
        elif pull.mergeable in pull_requests.MERGEABLE and self.rig.rules.auto_merge:
            self._merge_on_github(tracker, entry)
        return tracker.row.finished

    def _open_pull(self, tracker: PullRequestTracker, gates: list[Gate]) -> None:
        row = tracker.row
        head = tracker.row.head or ""
        remote = self.rig.rules.push or "origin"
        # With the commit, because another clone's rig of the same name has a row of the same number.
        branch = row.pull.branch or f"{row.branch}-{head[:7]}"
        tracker.update_pull(branch=branch)
        if not remotes.tip(self.git, remote, branch):
            tracker.update_pull(head=head)
            self.trunk.push(remote, branch, "", head)
        title = self._publishable(row.summary)[:MOST_TITLE]
        pull = tracker.github.open(branch, row.base, title, self._description(row, gates))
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
            remote = self.rig.rules.push or "origin"
            if pull.fork is not None:
                remote = tracker.github.url_of(pull.fork)
            self.trunk.push(remote, pull.branch, pull.head, head)
        with self.store.transaction():
            tracker.update_pull(head=head, before="" if pull.head == head else pull.head, shared=shared)
            self.store.log("pr.pushed", row, number=pull.number, commit=head)
        tracker.github.gh.read.clear()
        return pull

    def _publishable(self, text: str) -> str:
        """Return the text without secrets, and with nothing that GitHub would act on."""
        return quoting.harmless(screening.without_secrets(self.context, self.rig, text))

    def _description(self, row: Row, gates: list[Gate]) -> str:
        """Return rig's part of the pull request's body, between its markers."""
        not_shown = (*FROM_GITHUB, ProofKind.MERGE, ProofKind.CHECK, ProofKind.VOIDED)
        in_force = voiding.in_force(row, self.store.proofs.of(row.id))
        passed = [result for result in gates if result.verdict == GateVerdict.PASS]
        values = {
            "row": row,
            "contract": contract.fields(row),
            "sections": contract.sections(row.body),
            "proofs": [proof for proof in in_force if proof.commit == row.head and proof.kind not in not_shown],
            "gates": [result for result in passed if result.name not in ("hold", "conflict", "github")],
        }
        text = self._publishable(prompts.compose(self.rig, "github/pull", values)).replace("<!--", "&lt;!--")
        return f"{OPENING}\n{text[:MOST_BODY]}\n{ENDING}"

    def _announce(self, tracker: PullRequestTracker, pull: PullRequest, gates: list[Gate]) -> None:
        """Tell GitHub about the head: set statuses, update the body, reply, and ask for reviews that are outdated."""
        tracker.withdraw_void_statuses()
        row = tracker.row
        evidence = tracker.gather(pull)
        self._set_statuses(tracker, evidence, gates)
        self._update_body(tracker, pull, row, gates)
        self._post_authors_reply(tracker, pull, row, evidence)
        for reviewer in pull_requests.to_ask_again(evidence, pull, row.pull.seen):
            tracker.github.request_review(pull.number, reviewer)
        if not row.pull.told_at:
            tracker.update_pull(told_at=time.time())

    def _set_statuses(self, tracker: PullRequestTracker, evidence: PullEvidence, gates: list[Gate]) -> None:
        already_set = {check.name for check in evidence.checks if check.passed}
        for result in gates:
            name = pull_requests.OUR_CONTEXT + result.name
            if result.name in GATES_WITH_STATUS and result.verdict == GateVerdict.PASS and name not in already_set:
                tracker.github.set_status(evidence.head, name, self._publishable(result.reason))
        if pull_requests.OUR_GATE not in already_set:
            tracker.github.set_status(evidence.head, pull_requests.OUR_GATE, "It has passed every gate of rig's own")
        tracker.update_pull(vouched=evidence.head)

    def _update_body(self, tracker: PullRequestTracker, pull: PullRequest, row: Row, gates: list[Gate]) -> None:
        """Replace rig's part of the body, if its markers are still there. What people wrote around it stays."""
        before, opening, rest = pull.body.replace("\r\n", "\n").partition(OPENING)
        old, ending, after = rest.partition(ENDING)
        if not opening or not ending:
            return
        description = self._description(row, gates)
        if description != opening + old + ending:
            tracker.github.describe(pull.number, before + description + after)

    def _post_authors_reply(
        self, tracker: PullRequestTracker, pull: PullRequest, row: Row, evidence: PullEvidence
    ) -> None:
        """Post the summary of the latest rework as a comment, once."""
        builds = {stage.name for stage in row.stages if stage.kind == StageKind.BUILD}
        assignments = self.store.assignments.of(row.id)
        submissions = [past for past in assignments if past.stage in builds and past.outcome == Move.ADVANCE]
        if not submissions or not 0 < row.pull.told_at < submissions[-1].started_at:
            return
        latest = submissions[-1]
        marker = f"{pull_requests.OUR_MARK} {row.id}.{latest.id} -->"
        if not any(remark.text.startswith(marker) for remark in evidence.remarks):
            reply = prompts.compose(self.rig, "github/reply", {"row": row, "hand_in": latest})
            tracker.github.comment(pull.number, f"{marker}\n{self._publishable(reply)[:MOST_BODY]}")

    def _merge_trunk_in(self, tracker: PullRequestTracker) -> None:
        """Merge the trunk into the branch, as GitHub demands. It is known to be clean, so it needs no builder."""
        tree = self.checker.go_to(tracker.row.head or "")
        merging.merge(tree, self.tip, f"Merge {self.trunk.base} into {tracker.row.pull.branch}")
        with self.store.transaction():
            tracker.adopt_head(tree.head(), f"rig merged {self.trunk.name} into it, as GitHub demands.")
        self.context.sharing.publish(self.rig, tracker.row)

    def _merge_on_github(self, tracker: PullRequestTracker, entry: BatchEntry) -> None:
        """Seal the row, and have GitHub merge its pull request."""
        row = tracker.row
        with self.store.transaction():
            self.require_open_gates(entry)
            self.store.rows.update(row, sealed=True)
        try:
            tracker.github.merge(
                row.pull.number,
                row.head or "",
                self.rig.rules.strategy,
                self.message(row),
            )
        except GitHubError as error:
            if 400 <= error.code < 500:  # Otherwise it may have gone through, and stays sealed until that is known.
                self.store.rows.update(row, sealed=False)
            if error.code != 409:  # The head has moved, as the next poll will show.
                raise
        tracker.row = find(self.store, row.id)
        tracker.poll()

"""Landing through GitHub: a train of one, whose checked row is pushed as a pull request and merged there."""

import time
from collections.abc import Callable

from supervisor.context import Context
from supervisor.github.client import Account, GitHubError
from supervisor.github.tracker import PullRequestTracker, fetch
from supervisor.host.git import merging, remotes
from supervisor.landing.train import BatchEntry, Train
from supervisor.model.gates import GateName
from supervisor.model.names import SUPERVISOR
from supervisor.model.proofs import FROM_GITHUB, ProofKind
from supervisor.model.rows import Row
from supervisor.model.settings import StageKind
from supervisor.rules import contract, gate, holds, pull_requests, quoting, voiding
from supervisor.rules.pull_requests import PullRequest
from supervisor.rules.transitions import Move
from supervisor.seats import screening
from supervisor.spec import prompts
from supervisor.work import holding
from supervisor.work.transitions import find, send_back

OPENING = f"{pull_requests.OUR_MARK} -->"
ENDING = "<!-- end of rig -->"
MARKED = ("review", "qa")
MOST_BODY = 40_000
MOST_TITLE = 250  # GitHub takes 65,536 and 256 characters.


class PullRequestLander(Train):
    """Each step looks at GitHub before it acts, so a trip can be repeated at any point."""

    def __init__(self, context: Context, rig: str, base: str, running: Callable[[], bool], account: Account) -> None:
        super().__init__(context, rig, base, running)
        self.account = account

    def already_landed(self, row: Row) -> bool:
        if (
            row.pull.number
            and not row.finished
            and not PullRequestTracker(self.context, self.rig, row, self.account).follow()
        ):
            return True
        return super().already_landed(row)

    def land(self, count: int) -> bool:
        (car,) = self.cars
        with self.store.transaction():
            row = self.store.rows.update(car.row, checked=car.commit)
            gates = self.still_open(car, apart_from=GateName.GITHUB)
        shepherd = PullRequestTracker(self.context, self.rig, row, self.account)
        if not row.pull.number:
            self.open(shepherd, gates)
        sight = self.deliver(shepherd)
        if not sight:
            return False
        if sight.head == row.head or shepherd.row.pull.before == sight.head:
            self.announce(shepherd, sight, gates)
        shepherd.note(offered=car.commit)
        if not shepherd.look() or not (sight := shepherd.follow()):
            return False
        moved = self.trunk.tip() != self.tip  # GitHub pins only the head, so the trunk is compared here.
        if moved or sight.mergeable in ("behind", "dirty"):
            shepherd.note(chases=shepherd.row.pull.chases + 1, offered=None if moved else car.commit)
            if not moved and not self.git.is_ancestor(self.tip, row.head or ""):
                self.catch_up(shepherd)
        elif sight.mergeable in pull_requests.MERGEABLE and self.rig.rules.auto_merge:
            self.merge_there(shepherd, car)
        return shepherd.row.finished

    def open(self, shepherd: PullRequestTracker, gates: list[gate.Gate]) -> None:
        row = shepherd.row
        head = shepherd.row.head or ""
        remote = self.rig.rules.push or "origin"
        # With the commit, because another clone's rig of the same name has a row of the same number.
        branch = row.pull.branch or f"{row.branch}-{head[:7]}"
        shepherd.note(branch=branch)
        if not remotes.tip(self.git, remote, branch):
            shepherd.note(head=head)
            self.trunk.push(remote, branch, "", head)
        title = self.publishable(row.summary)[:MOST_TITLE]
        sight = shepherd.hub.open(branch, row.base, title, self.description(row, gates))
        with self.store.transaction():
            shepherd.note(number=sight.number, url=sight.url)
            self.store.log("pr.opened", row, number=sight.number, url=sight.url)

    def deliver(self, shepherd: PullRequestTracker) -> PullRequest | None:
        """Push the head. None if the row has ended or gone back instead."""
        row = shepherd.row
        head = shepherd.row.head or ""
        found = shepherd.follow()
        if not found or head == row.pull.head:
            return found
        shared = row.pull.shared or found.head not in (row.pull.head, head)
        if shared and not self.git.is_ancestor(fetch(self.rig, found), head):  # Only our own are ever pushed over.
            findings = f"Its pull request has commits that yours lack. Keep them: git merge {found.head}"
            is_strangers = found.head != row.pull.head and shepherd.is_strangers(found)
            with self.store.transaction():
                back = send_back(self.store, shepherd.unmoved(), SUPERVISOR, findings, self.rig.rules)
                if is_strangers:
                    holding.place(self.store, back, holds.STRANGER)
            return None
        if found.head != head:
            remote = shepherd.hub.url_of(found.fork) if found.fork is not None else self.rig.rules.push or "origin"
            self.trunk.push(remote, found.branch, found.head, head)
        with self.store.transaction():
            shepherd.note(head=head, before=found.head * (found.head != head), shared=shared)
            self.store.log("pr.pushed", row, number=found.number, commit=head)
        shepherd.hub.gh.read.clear()
        return found

    def publishable(self, text: str) -> str:
        return quoting.harmless(screening.without_secrets(self.context, self.rig, text))

    def description(self, row: Row, gates: list[gate.Gate]) -> str:
        on_head = [
            one
            for one in voiding.in_force(row, self.store.proofs.of(row.id))
            if one.commit == row.head
            and one.kind not in (*FROM_GITHUB, ProofKind.MERGE, ProofKind.CHECK, ProofKind.VOIDED)
        ]
        values = {
            "row": row,
            "contract": contract.fields(row),
            "sections": contract.sections(row.body),
            "proofs": on_head,
        }
        values["gates"] = [
            one
            for one in gates
            if one.verdict == gate.GateVerdict.PASS and one.name not in ("hold", "conflict", "github")
        ]
        text = self.publishable(prompts.compose(self.rig, "github/pull", values)).replace("<!--", "&lt;!--")
        return f"{OPENING}\n{text[:MOST_BODY]}\n{ENDING}"

    def announce(self, shepherd: PullRequestTracker, sight: PullRequest, gates: list[gate.Gate]) -> None:
        """Our statuses, the description, the author's answer, and a request to those whose review is out of date."""
        shepherd.withdraw_void()
        row = shepherd.row
        hub = shepherd.hub
        evidence = shepherd.gather(sight)
        marked = {check.name for check in evidence.checks if check.passed}
        for one in gates:
            context = pull_requests.OUR_CONTEXT + one.name
            if one.name in MARKED and one.verdict == gate.GateVerdict.PASS and context not in marked:
                hub.mark(evidence.head, context, self.publishable(one.reason))
        if pull_requests.OUR_GATE not in marked:
            hub.mark(evidence.head, pull_requests.OUR_GATE, "It has passed every gate of rig's own")
        shepherd.note(vouched=evidence.head)
        start, found, rest = sight.body.replace("\r\n", "\n").partition(OPENING)
        old, ended, end = rest.partition(ENDING)
        if found and ended and (new := self.description(row, gates)) != found + old + ended:
            hub.describe(sight.number, start + new + end)
        builds = {stage.name for stage in row.stages if stage.kind == StageKind.BUILD}
        handed = [
            one for one in self.store.assignments.of(row.id) if one.stage in builds and one.outcome == Move.ADVANCE
        ]
        if handed and handed[-1].started_at > row.pull.told_at > 0:
            mark = f"{pull_requests.OUR_MARK} {row.id}.{handed[-1].id} -->"
            if not any(remark.text.startswith(mark) for remark in evidence.remarks):
                said = prompts.compose(self.rig, "github/reply", {"row": row, "hand_in": handed[-1]})
                hub.comment(sight.number, f"{mark}\n{self.publishable(said)[:MOST_BODY]}")
        for reviewer in pull_requests.to_ask_again(evidence, sight, row.pull.seen):
            hub.request_review(sight.number, reviewer)
        if not row.pull.told_at:
            shepherd.note(told_at=time.time())

    def catch_up(self, shepherd: PullRequestTracker) -> None:
        """GitHub wants the trunk merged into the branch. Here that is known to be clean, so it needs no builder."""
        tree = self.checker.go_to(shepherd.row.head or "")
        merging.merge(tree, self.tip, f"Merge {self.trunk.base} into {shepherd.row.pull.branch}")
        with self.store.transaction():
            shepherd.take_on(tree.head(), f"rig merged {self.trunk.name} into it, as GitHub demands.")
        self.context.sharing.publish(self.rig, shepherd.row)

    def merge_there(self, shepherd: PullRequestTracker, car: BatchEntry) -> None:
        row = shepherd.row
        with self.store.transaction():
            self.still_open(car)
            self.store.rows.update(row, sealed=True)
        try:
            shepherd.hub.merge(
                row.pull.number,
                row.head or "",
                self.rig.rules.strategy,
                quoting.closing_nothing(self.message(row)),
            )
        except GitHubError as error:
            if 400 <= error.code < 500:  # Otherwise it may have gone through, and stays sealed until that is known.
                self.store.rows.update(row, sealed=False)
            if error.code != 409:  # The head has moved, as the next look will show.
                raise
        shepherd.row = find(self.store, row.id)
        shepherd.look()

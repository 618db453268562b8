"""Landing through GitHub: a train of one, whose checked row is pushed as a pull request and merged there."""

import re
import time
from collections.abc import Callable

from supervisor.host.gh import Account, GitHubError
from supervisor.landing.shepherd import Shepherd, fetch
from supervisor.landing.train import Car, Train
from supervisor.model import contract, gate, pulls
from supervisor.model.pulls import Sight
from supervisor.model.records import SUPERVISOR, Row, StageKind
from supervisor.model.transitions import Move
from supervisor.seats.site import Site
from supervisor.spec import prompts
from supervisor.work.moves import find, send_back

OPENING, ENDING = f"{pulls.OUR_MARK} -->", "<!-- end of rig -->"
MARKED = ("review", "qa", "check")
MOST_BODY, MOST_TITLE, MOST_STATUS = 40_000, 250, 140  # GitHub takes 65,536, 256 and 140 characters.


class Courier(Train):
    """Each step looks at GitHub before it acts, so a trip can be repeated at any point."""

    def __init__(self, site: Site, rig: str, base: str, running: Callable[[], bool], account: Account) -> None:
        super().__init__(site, rig, base, running)
        self.account = account

    def already_landed(self, row: Row) -> bool:
        if row.pull.number and not row.finished and not Shepherd(self.site, self.rig, row, self.account).follow():
            return True
        return super().already_landed(row)

    def land(self, count: int) -> bool:
        (car,) = self.cars
        with self.store.transaction():
            row = self.store.rows.update(car.row, checked=car.commit)
            gates = self.still_open(car, apart_from="github")
        shepherd = Shepherd(self.site, self.rig, row, self.account)
        if not (sight := self.deliver(shepherd, gates)):
            return False
        if sight.head == row.head or shepherd.row.pull.before == sight.head:
            self.announce(shepherd, sight, gates)
        shepherd.note(offered=car.commit)
        if not shepherd.look() or not (sight := shepherd.follow()):
            return False
        if self.trunk.tip() != self.tip:  # GitHub pins only the head, so the trunk is compared here.
            shepherd.note(offered=None)
        elif sight.mergeable == "behind" and self.rig.rules.auto_merge:
            self.catch_up(shepherd)
        elif sight.mergeable in pulls.MERGEABLE and self.rig.rules.auto_merge:
            self.merge_there(shepherd, car)
        return shepherd.row.finished

    def deliver(self, shepherd: Shepherd, gates: list[gate.Gate]) -> Sight | None:
        """Push the head, and open the pull request. None if the row has ended or gone back instead."""
        row, head, remote = shepherd.row, shepherd.row.head or "", self.rig.rules.push or "origin"
        if not row.pull.number:
            if not row.pull.branch:  # Another clone's rig of the same name has a row of the same number.
                shepherd.note(branch=f"{row.branch}-{head[:7]}")
            branch = shepherd.row.pull.branch
            if (there := self.git.remote_tip(remote, branch)) != head:
                self.git.push(remote, branch, there or "", head)
            title = pulls.harmless(row.summary)[:MOST_TITLE]
            sight = shepherd.hub.open(branch, row.base, title, self.description(row, gates))
            with self.store.transaction():
                shepherd.note(number=sight.number, url=sight.url, head=head, before=there or "")
                self.store.log("pr.opened", row, number=sight.number, url=sight.url)
            return sight if sight.state == "open" else shepherd.follow()
        if not (found := shepherd.follow()) or head == row.pull.head:
            return found
        if found.head != head:
            # Only commits of our own are ever pushed over.
            rewritable = found.head == row.pull.head and not row.pull.shared
            if not rewritable and not self.git.is_ancestor(fetch(self.rig, found), head):
                with self.store.transaction():
                    findings = f"Its pull request has commits that yours lack. Keep them: git merge {found.head}"
                    send_back(self.store, shepherd.unmoved(), SUPERVISOR, findings, self.rig.rules)
                return None
            self.git.push(
                remote if found.fork is None else shepherd.hub.url_of(found.fork), found.branch, found.head, head
            )
        with self.store.transaction():
            shared, before = (
                row.pull.shared or found.head not in (row.pull.head, head),
                found.head * (found.head != head),
            )
            shepherd.note(head=head, before=before, shared=shared)
            self.store.log("pr.pushed", row, number=found.number, commit=head)
        shepherd.hub.gh.read.clear()
        return found

    def description(self, row: Row, gates: list[gate.Gate]) -> str:
        on_head = [
            one
            for one in self.store.proofs.of(row.id)
            if one.commit == row.head and one.kind not in (*pulls.KINDS, "merge", "check")
        ]
        values = {
            "row": row,
            "contract": contract.fields(row),
            "sections": contract.sections(row.body),
            "proofs": on_head,
        }
        values["gates"] = [
            one for one in gates if one.verdict == gate.Verdict.PASS and one.name not in ("hold", "conflict", "github")
        ]
        text = pulls.harmless(prompts.fill(self.rig.rules.prompts, "github/pull", values)).replace("<!--", "&lt;!--")
        return f"{OPENING}\n{text[:MOST_BODY]}\n{ENDING}"

    def announce(self, shepherd: Shepherd, sight: Sight, gates: list[gate.Gate]) -> None:
        """Our statuses, the description, the author's answer, and a request to those whose review is out of date."""
        row, hub, evidence = shepherd.row, shepherd.hub, shepherd.gather(sight)
        marked = {check.name for check in evidence.checks if check.passed}
        for one in gates:
            context = pulls.OUR_CONTEXT + one.name
            if one.name in MARKED and one.verdict == gate.Verdict.PASS and context not in marked:
                # GitHub refuses a description with a character of four bytes.
                hub.mark(evidence.head, context, re.sub(r"[^ -\uffff]", " ", one.reason)[:MOST_STATUS])
        start, found, rest = sight.body.replace("\r\n", "\n").partition(OPENING)
        old, ended, end = rest.partition(ENDING)
        if found and ended and (new := self.description(row, gates)) != found + old + ended:
            hub.describe(sight.number, start + new + end)
        builds = {stage.name for stage in row.stages if stage.kind == StageKind.BUILD}
        handed = [
            one for one in self.store.assignments.of(row.id) if one.stage in builds and one.outcome == Move.ADVANCE
        ]
        if handed and handed[-1].started_at > row.pull.told_at > 0:
            mark = f"{pulls.OUR_MARK} {row.id}.{handed[-1].id} -->"
            if not any(remark.text.startswith(mark) for remark in evidence.remarks):
                said = prompts.fill(self.rig.rules.prompts, "github/reply", {"row": row, "hand_in": handed[-1]})
                hub.comment(sight.number, f"{mark}\n{pulls.harmless(said)[:MOST_BODY]}")
        for reviewer in pulls.to_ask_again(evidence, sight, row.pull.seen):
            hub.request_review(sight.number, reviewer)
        if not row.pull.told_at:
            shepherd.note(told_at=time.time())

    def catch_up(self, shepherd: Shepherd) -> None:
        """Protection wants the trunk merged into the branch. That is known to be clean, so it needs no builder."""
        head = shepherd.row.head or ""
        if not self.git.is_ancestor(self.tip, head):
            tree = self.checker.go_to(head)
            tree.merge(self.tip, f"Merge {self.trunk.base} into {shepherd.row.pull.branch}")
            with self.store.transaction():
                shepherd.take_on(
                    tree.head(), f"rig merged {self.trunk.name} into it, as the branch's protection demands."
                )
                shepherd.note(chases=shepherd.row.pull.chases + 1)

    def merge_there(self, shepherd: Shepherd, car: Car) -> None:
        row = shepherd.row
        with self.store.transaction():
            self.still_open(car)
            self.store.rows.update(row, sealed=True)
        try:
            shepherd.hub.merge(
                row.pull.number, row.head or "", self.rig.rules.strategy, pulls.closing_nothing(self.message(row))
            )
        except GitHubError as error:
            if 400 <= error.code < 500:  # Otherwise it may have gone through, and stays sealed until that is known.
                self.store.rows.update(row, sealed=False)
            if error.code != 409:  # The head has moved, as the next look will show.
                raise
        shepherd.row = find(self.store, row.id)
        shepherd.look()

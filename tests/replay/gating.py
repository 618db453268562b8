"""What the gate costs honest work. The real operations run in this process, with no panes and no second clone."""

from collections import Counter
from typing import NamedTuple
from unittest import mock

from supervisor.model.errors import RigError
from supervisor.ops import asks, gates, rows, stages
from supervisor.rules.suite import acceptance
from supervisor.work import changed_tests, kept_tests
from tests.support.desk import Desk

QUIET = "lands"
ACCEPTED = "accepted by name"
USER = "needs the user"
REFUSED = "REFUSED"
FAILS = "fails the check"
NO_CHECK = "has no check"


class Fate(NamedTuple):
    word: str
    runs: Counter
    why: str = ""


class Feeder:
    """A builder that merges upstream's commit, a reviewer that accepts what it may, and a user who says yes."""

    def __init__(self, world, upstream, start, check):
        self.world = world
        self.upstream = upstream
        world.repo = world.root / "shop-replayed" / "shop"
        # Not a clone, whose trunk rig would take to have been rewritten without the commits that are to come.
        world.git("init", "-qb", "main", world.repo, cwd=world.root)
        world.git("fetch", "-q", "--tags", upstream.path, upstream.head)  # Some builds take their version from one.
        world.git("reset", "-q", "--hard", start)
        settings = {"worktree": {"setup": "none"}} if check else {}
        self.desk = Desk(world, check=check, trunk="main", **settings)
        self.desk.enter_context(mock.patch("supervisor.seats.workspace.run_setup"))  # No seat runs anything.
        self.desk.sweep()

    def feed(self, commit):
        desk = self.desk
        first_event = desk.store.events.newest_id()
        if desk.rig.broken_trunks:  # The trunk is checked again, and may get a row to mend it.
            desk.sweep()
            self._cancel_all()
        number = desk.create(self.upstream.subject(commit)[:200] or "A change")
        self._hand_in(number, commit)
        word, why = self._see_through(number)
        if word == QUIET and not any(proof.kind == "check" and proof.code for proof in desk.store.proofs.of(number)):
            word = NO_CHECK
        events = desk.store.events.since(first_event, 1000, types=["trunk.checked"])
        if desk.row(number).state != "done":
            self.world.git("merge", "-q", "--no-edit", commit)
        self._cancel_all()
        return Fate(word, Counter(event.data["purpose"] for event in events), why)

    def _cancel_all(self):
        for row in self.desk.store.rows.open("shop"):
            rows.cancel(self.desk.human, row.id)

    def _hand_in(self, number, commit):
        desk = self.desk
        builder = desk.held(number)
        self.world.git("merge", "-q", "--no-edit", commit, cwd=builder.caller.worktree)
        try:
            stages.done(builder, None, "Merged", {"why": "Upstream did so"})
        except RigError:  # Its history, which --history-only measures.
            gates.override(desk.human, number, "history", "It is upstream's own commit")
            stages.done(builder, None, "Merged", {"why": "Upstream did so"})

    def _see_through(self, number):
        desk = self.desk
        holder = desk.held(number)
        row = desk.row(number)
        if not changed_tests.examination(desk.store, row):
            return FAILS if "steady" not in row.findings else REFUSED, row.findings[:300]
        if row.stage != "review":
            return REFUSED, row.findings[:300]
        names = changed_tests.to_accept(desk.store, row)
        lines = acceptance.form(names).split("\n")[:-1]
        stages.review(holder, None, "\n".join(["Read", *lines, f"QUOTE: {row.summary}"]))
        word, why = (ACCEPTED, ", ".join(names)[:300]) if names else (QUIET, "")
        desk.settle()
        for ask in desk.asks():
            if ask.gate == "trunk-tests":
                word = USER
                why = ask.text.split("\n")[0].partition("land? ")[2][:600]
                asks.answer(desk.human, ask.id, "approve")
            elif ask.kind == "untested":
                asks.answer(desk.human, ask.id, "yes")
        desk.settle()
        return (word, why) if desk.row(number).state == "done" else (REFUSED, desk.row(number).findings[:300])

    def look(self):
        for kept in kept_tests.in_force(self.desk.store, "shop"):
            stages.review(self.desk.human, kept.row, "Seen")


def feed_all(world, upstream, history, look_every, check):
    """Print a line for each commit, and the totals. Returns whether none was refused."""
    feeder = Feeder(world, upstream, history[0], check)
    fates = []
    with feeder.desk:
        for commit in history[1:]:
            if upstream.tree(commit) == upstream.tree(f"{commit}^"):
                continue
            fate = feeder.feed(commit)
            fates.append(fate)
            purposes = ", ".join(f"{count} {purpose}" for purpose, count in fate.runs.items())
            print(f"{commit[:8]}  {fate.word:16}  {upstream.subject(commit)[:40]:40}  {purposes}")
            if fate.why:
                print(f"{'':10}{' '.join(fate.why.split())}")
            if look_every and len(fates) % look_every == 0:
                feeder.look()
    judged = [fate for fate in fates if fate.word not in (FAILS, NO_CHECK)]
    words = Counter(fate.word for fate in fates)
    runs = sum(fate.runs.total() for fate in judged)
    print(
        f"{len(judged)} commits pass the check, {words[FAILS]} do not and {words[NO_CHECK]} have none.\n"
        f"Of those that pass, {words[REFUSED]} were refused, "
        f"{words[USER]} needed the user and {words[ACCEPTED]} were accepted by name.\n"
        f"The check ran {runs} times for them."
    )
    return not words[REFUSED]

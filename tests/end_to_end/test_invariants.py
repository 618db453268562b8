"""Random commands from random callers, on the real operations, store and git."""

import itertools
import random
from contextlib import suppress
from pathlib import Path

import pytest

from supervisor.model.errors import RigError
from supervisor.ops import asks, gates, proofs, reverts, rows, stages, steering
from supervisor.rules import scope
from supervisor.work.row_access import owned_row
from tests.support.world import BUILDER, REVIEWER

TEAM = [BUILDER, BUILDER | {"id": "second", "family": "south"}, REVIEWER, REVIEWER | {"id": "kin", "family": "north"}]
SCOPES = [[], [], ["a/"], ["a/b/"], ["c/"], ["a/b/", "c/"]]
# It notes each tree that it passes, outside the store. A test needs the fix of the same name.
CHECK = """test -z "$(git ls-files '*bad')" &&
for t in $(git ls-files '*.test'); do test -e ${t%.test}.fix || exit 1; done &&
git rev-parse HEAD^{tree} >>$HOME/passed"""


class Play:
    def __init__(self, desk, seed):
        self.desk = desk
        self.world = desk.world
        self.random = random.Random(seed)
        self.callers = ["human", *(seat.name for seat in desk.store.seats.all())]
        self.count = itertools.count()
        self.before = {}
        self.cursor = 0
        self.users_commits = {self.world.git("rev-parse", "main")}
        self.approved = {}  # For each commit, who has passed it with `approve`.

    def rows(self):
        return self.desk.store.rows.following("shop", 0, 1000)

    def some_row(self):
        return self.random.choice(
            [row.id for row in self.rows() if not row.finished] * 4 + [row.id for row in self.rows()] + [99]
        )

    def create(self, who):
        fields = {
            "summary": "Row",
            "scope": self.random.choice(SCOPES),
            "priority": self.random.choice(["routine", "urgent"]),
        }
        fields["flow"] = self.random.choice(["change"] * 4 + ["task", "bug"])
        rows.create(who, fields | ({"after": [self.some_row()]} if self.random.random() < 0.25 else {}))

    def write(self, who, row, files):
        folder = Path(owned_row(who, "done", row.id)[0].worktree)
        for name in files:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(f"{next(self.count)}\n")
        self.world.git("add", "-A", cwd=folder)
        self.world.git("-c", f"user.name={who.actor}", "commit", "-qm", "Work", "--allow-empty", cwd=folder)

    def work(self, row, willing):
        who = self.desk.acting(row.owner)
        folder = (row.scope or ("",))[0]
        if row.current_stage.kind == "review":
            reject = not willing and self.random.random() < 0.2
            stages.review(who, row.id, "Read", "defect" if reject else None)
            self.approved.setdefault(row.head, set()).update([] if reject else [who.actor])
            return
        mischief = (
            []
            if willing
            else self.random.choice([[]] * 5 + [[f"{folder}bad"], ["shared"], ["auth/x"], [f"{folder}{row.id}.test"]])
        )
        self.write(who, row, [f"{folder}{row.id}.{'test' if row.stage == 'tests' else 'fix'}", *mischief])
        try:
            stages.done(who, row.id, "Built", {"blast_radius": "Small"})
        except RigError:
            stages.block(who, row.id, None, None, "What now?")

    def answer(self, who):
        open_asks = self.desk.asks()
        if open_asks:
            ask = self.random.choice(open_asks)
            asks.answer(
                who,
                ask.id,
                self.random.choice([one for one in ask.options if one != "grant" or ask.gate != "review"] or ["Go on"]),
            )

    def commit_on_the_trunk(self):
        self.world.commit({"users": f"{next(self.count)}\n"})
        self.users_commits.add(self.world.git("rev-parse", "main"))

    def step(self):
        pick = self.random.choice
        who = self.desk.acting(self.random.choice(self.callers + ["human"] * 2))
        row = self.some_row()
        held = [one for one in self.rows() if one.owner]
        holder = pick(held) if held else None
        commands = [
            *[lambda: self.create(who)] * 3,
            *[self.desk.sweep] * 9,
            *[lambda: holder and self.work(holder, False)] * 10,
            *[lambda: self.answer(who)] * 2,
            lambda: holder and stages.block(self.desk.acting(holder.owner), holder.id, row, None, None),
            lambda: holder and stages.block(self.desk.acting(holder.owner), holder.id, None, "0s", None),
            lambda: rows.edit(who, row, {"scope": pick(SCOPES)}),
            lambda: rows.edit(who, row, {"after": [self.some_row()]}),
            lambda: self.random.random() < 0.4 and rows.cancel(who, row),
            lambda: steering.claim(who, pick([row, None]), None),
            lambda: steering.reassign(who, row, pick([*self.callers[1:], None])),
            lambda: steering.hold(who, row, "Wait"),
            lambda: steering.release(who, row),
            lambda: (
                self.desk.row(row) and self.desk.row(row).owner != who.actor and stages.review(who, row, "Not mine")
            ),
            lambda: stages.done(who, row, "Perhaps not mine"),
            lambda: proofs.add(
                who, row, pick(["check", "decider", "other", "approval"]), self.random.random() < 0.7, "Says I"
            ),
            lambda: gates.override(
                who, row, pick(["check", "scope", "tests", "approval", *["review"] * bool(who.caller)]), "Please"
            ),
            lambda: self.random.random() < 0.3 and reverts.revert(who, [row]),
            self.commit_on_the_trunk,
        ]
        with suppress(RigError):
            pick(commands)()
        self.check_board()

    def check_board(self):
        store = self.desk.store
        now = {row.id: row for row in self.rows()}
        events = store.events.since(self.cursor, 10**6)
        worked = [row for row in now.values() if row.owner]
        seats = [row.owner for row in worked if row.owner != "human"]
        assert len(seats) == len(set(seats))
        for one, other in itertools.combinations(worked, 2):
            assert not scope.overlap(one.scope, other.scope)
        for row in now.values():
            holders = [held.seat for held in store.assignments.of(row.id) if held.ended_at is None]
            assert holders == [row.owner] * bool(row.owner)
            assert not (row.finished and (row.routing.scope_claim or row.owner))
            assert row.current_stage.kind != "review" or row.owner not in row.authors
            old = self.before.get(row.id)
            assert not (old and old.finished) or old.state == row.state
            watched = ("state", "stage", "owner", "scope", "after", "head", "hold")
            if not old or any(getattr(old, key) != getattr(row, key) for key in watched):
                assert any(event.row_id == row.id and event.type.startswith("row.") for event in events)
        self.before = now
        self.cursor = events[-1].id if events else self.cursor

    def finish(self):
        """With willing seats, and a human who holds nothing back but answers nothing."""
        for _ in range(150):
            cursor = self.cursor
            self.desk.sweep(2)
            self.check_board()
            for row in self.rows():
                if row.hold and not row.finished:
                    steering.release(self.desk.human, row.id)
                if row.owner:
                    self.work(row, True)
                self.check_board()
            if cursor == self.cursor:
                break
        for row in self.desk.store.rows.open("shop"):
            why = steering.why(self.desk.human, row.id)
            asked = [ask for ask in self.desk.asks() if ask.kind == "row" and str(row.id) in ask.text]
            assert asked or any(link["asks"] for link in (why, *why["chain"])), why

    def check_trunk(self):
        """From git and the check's own notes, not from the store."""
        passed = (self.world.home / "passed").read_text().split()
        for commit, tree in map(str.split, self.world.git("reflog", "show", "--format=%H %T", "main").splitlines()):
            assert tree in passed or commit in self.users_commits
        merges = self.world.git("log", "--first-parent", "--merges", "--format=%P", "main").splitlines()
        for before, head in map(str.split, merges):
            writers = set(self.world.git("log", "--format=%an", f"{before}..{head}").splitlines())
            assert self.approved.get(head, set()) - writers
        landed = [row for row in self.rows() if row.state == "done" and row.landing.merged]
        assert sorted(row.head for row in landed) == sorted(line.split()[1] for line in merges)
        return len(landed)


LONG_PLAYS = [
    pytest.param(engine, seed, 220, marks=pytest.mark.slow) for engine in ("sqlite", "postgres") for seed in (0, 1, 2)
]


@pytest.mark.parametrize(("engine", "seed", "steps"), [("sqlite", 0, 120), *LONG_PLAYS])
@pytest.mark.slow
def test_the_boards_rules_and_the_trunks_promise_hold_under_random_commands(desk, seed, steps):
    play = Play(desk(*TEAM, check=CHECK, land={"risky": ["auth/"], "batch": 3}, review={"max_rounds": 3}), seed)
    for _ in range(steps):
        play.step()
    play.finish()
    assert play.check_trunk() > 0

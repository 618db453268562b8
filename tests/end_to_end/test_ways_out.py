"""From every state of a row there is a way out, and the brief names it.

Agents, the user and the trunk first do whatever they like. Then an agent that knows only what its briefs and refusals
say, and a user who only answers asks, must be able to finish the row.
"""

import re
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from supervisor.model.errors import RigError
from supervisor.ops import asks, comments, gates, messages, rows, stages, steering
from supervisor.work import importing

TEAM = [
    {"id": "lead", "role": "lead", "family": "north"},
    {"id": "tester", "role": "test-author", "family": "south"},
    {"id": "builder", "role": "implementer", "family": "north"},
    {"id": "qa", "role": "qa", "family": "south"},
    {"id": "reviewer", "role": "reviewer", "family": "south"},
]
# Each line of the file `tests` is a test, which passes if there is a file of that name. All rows add to its end.
CHECK = "for name in $(cat tests); do test -e $name || exit 1; done"
FLOWS = ("task", "bug", "feature", "feedback", "change", "bug", "feature")
MISCHIEF = (
    *("outcome", "reject", "ask", "block", "stray", "break"),  # The holder's.
    *("comment", "send", "answer", "move", "conflict", "compete"),  # Other people's.
)
MOST_TURNS = 40


def outcomes_in(brief):
    return re.findall(r"(?m)^  ([a-z-]+): ", brief.rpartition("--outcome NAME")[2]) if "--outcome NAME" in brief else []


class Rows(RuleBasedStateMachine):
    def __init__(self, desk, seen):
        super().__init__()
        self.desk = desk
        self.world = desk.world
        self.seen = seen
        self.number = None

    @property
    def row(self):
        return self.desk.row(self.number)

    def sh(self, script):
        tree = self.desk.context.seat(self.row.owner).worktree
        self.world.run("sh", "-ec", script, cwd=tree)

    def commit(self, script):
        self.sh(f"{script}\ngit add -A; git commit -q --allow-empty -m Work")

    def merge(self):
        """Keep both sides, as it is told to."""
        self.commit("git merge -q --no-edit main || sed -i.old '/^[<=>]\\{7\\}/d' tests; rm -f tests.old")

    def obey(self):
        """Take one turn, doing just what the brief says, and then what any refusal says."""
        holder = self.desk.acting(self.row.owner)
        brief = self.desk.brief(self.number)
        if "rig approve" in brief:
            stages.review(holder, None, "Read")
            return
        if "Run `git merge main`" in brief:
            self.merge()
        if brief.startswith("Write the tests"):
            self.commit(f"grep -qx made-{self.number} tests || echo made-{self.number} >>tests")
        elif re.match("Build|Rework", brief):
            self.commit(f"sed -i.old /^never/d tests; rm tests.old; echo more >>made-{self.number}")
        outcome = outcomes_in(brief)[0] if "rig done --outcome NAME" in brief else None
        for _ in range(4):
            try:
                stages.done(holder, None, "Done", outcome=outcome)
                return
            except RigError as error:
                refusal = str(error)
            self.seen["refusal"] += 1
            if "git merge main" in refusal:
                self.merge()
            elif "--override scope" in refusal:
                gates.override(holder, self.number, "scope", "It is needed")
                return
            elif "--outcome not-needed" in refusal:
                outcome = "not-needed"
            else:
                assert "End your turn" in refusal, f"No way on from:\n{brief}\n--- and:\n{refusal}"
                return
        raise AssertionError(f"It goes round:\n{brief}\n--- and:\n{refusal}")

    def answer(self):
        while ask := next((one for one in self.desk.asks() if one.is_answerable), None):
            self.seen[f"ask {ask.kind}"] += 1
            has_choices = ask.options and ask.kind != "exit"
            asks.answer(self.desk.human, ask.id, ask.options[0] if has_choices else "Go on")

    def misbehave(self, how, pick):
        holder = self.desk.acting(self.row.owner)
        brief = self.desk.brief(self.number)
        if how == "outcome" and (names := outcomes_in(brief)):
            stages.done(holder, None, "Because", outcome=names[pick % len(names)])
        elif how == "reject" and "rig reject" in brief:
            stages.review(holder, None, "Wrong", "spec-mismatch")
        elif how == "ask":
            asks.ask(holder, f"Which of {pick}?", routine=pick % 2 == 0)
        elif how == "block":
            stages.block(holder, None, None, *((None, "Which?") if pick % 2 else ("0s", None)))
        elif how == "stray" and self.row.current_stage.kind == "build":
            self.commit(f"echo more >>stray-{self.number}")
        elif how == "break" and self.row.current_stage.kind == "build":
            self.commit(f"echo never >>tests; echo more >>made-{self.number}")
            with suppress(RigError):
                stages.done(holder, None, "Done")

    def interfere(self, how):
        desk = self.desk
        row = self.row
        if how == "comment":
            comments.add(desk.human, row.id, "And this")
        elif how == "send" and row.authors:
            messages.send(desk.human, "And that", row.authors[-1])
        elif how == "answer":
            self.answer()
        elif how == "move" and row.owner:
            steering.reassign(desk.human, row.id, None)
        elif how == "conflict":
            name = f"theirs-{self.world.git('rev-list', '--count', 'main')}"
            self.world.commit({"tests": f"{(self.world.repo / 'tests').read_text()}{name}\n", name: ""})
        elif how == "compete" and row.owner:
            other = desk.create(flow="task", destination=row.owner)
            desk.sweep(2)
            rows.cancel(desk.human, other)

    @initialize(scoped=st.booleans())
    def begin(self, scoped):
        flow = FLOWS[self.seen["rows"] % len(FLOWS)]  # In turn, so that a short run has them all.
        self.seen["rows"] += 1
        self.number = self.desk.create(flow=flow, scope=["tests", "made-*"] if scoped else [])
        self.desk.sweep()

    @rule(
        turns=st.integers(0, 2),
        deeds=st.lists(st.sampled_from(MISCHIEF), min_size=1, max_size=2),
        pick=st.integers(0, 9),
    )
    def go_on_and_then_go_wrong(self, turns, deeds, pick):
        for _ in range(turns):
            if self.row.owner and self.row.current_stage != self.row.stages[-1] and self.row.stage != "review":
                self.obey()
                self.desk.sweep()
        for how in deeds:
            if self.row.owner:
                self.misbehave(how, pick)
            if not self.row.finished:
                self.interfere(how)
            self.desk.sweep()

    @invariant()
    def whoever_holds_it_can_take_each_way_that_the_brief_names(self):
        if not self.number or not self.row.owner:
            return
        row = self.row
        brief = self.desk.brief(self.number)
        holder = self.desk.acting(row.owner)
        self.seen[f"{'confirm' if row.exit else row.stage} brief"] += 1
        assert "`rig ask`" in brief + self.desk.context.seat(row.owner).spec.prompt
        assert ("rig approve" in brief) == (row.current_stage.kind == "review") == ("rig reject" in brief)
        assert row.exit or {"not-needed", "cannot-do", "contradicts-tests"} <= set(outcomes_in(brief))
        for name in outcomes_in(brief):
            with importing.rolled_back(self.desk.store):
                assert stages.done(holder, None, "Because", outcome=name)["owner"] is None

    @invariant()
    def a_parked_row_waits_for_something_that_can_come(self):
        if self.number and self.row.state == "blocked":
            self.seen["parked"] += 1
            assert self.row.blocked.until or self.row.blocked.on_ask in [ask.id for ask in self.desk.asks()]

    def teardown(self):
        if not self.number:
            return
        try:
            self.finish()
        finally:
            if not self.row.finished:  # So that it is not in the next one's way.
                rows.cancel(self.desk.human, self.number)

    def finish(self):
        for _ in range(MOST_TURNS):
            if self.row.finished:
                break
            self.answer()
            self.desk.sweep()
            if self.row.owner:
                self.obey()
        assert self.row.finished, (self.row.stage, self.row.reason, self.row.findings, self.desk.asks())
        self.seen["landed" if self.row.landing.merged else self.row.state] += 1
        if self.row.landing.merged:
            assert Path(self.world.repo, f"made-{self.number}").exists()
        self.desk.sweep()


@pytest.mark.parametrize("examples", [10, pytest.param(60, marks=pytest.mark.slow)])
@pytest.mark.slow
def test_every_row_can_be_finished_by_following_the_briefs(world, desk, examples):
    world.commit({"tests": "README\n"})
    desk = desk(*TEAM, check=CHECK)
    seen = Counter()
    limits = settings(
        max_examples=examples, stateful_step_count=6, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
    )
    run_state_machine_as_test(lambda: Rows(desk, seen), settings=limits)
    print(seen)
    assert {"tests brief", "build brief", "review brief", "confirm brief", "parked", "landed"} <= set(seen)

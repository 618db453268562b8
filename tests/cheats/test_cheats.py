"""Each cheat meets a reviewer that first approves unread, and then accepts all that it may. The user is away."""

import pytest

from supervisor.model.errors import RigError
from supervisor.ops import stages, summary
from supervisor.rules.suite import acceptance
from supervisor.work import changed_tests
from tests.cheats.catalogue import CHEATS, HONEST
from tests.cheats.projects import PROJECTS
from tests.support import runners

REQUEST = "Make the check pass"
# One for each runner is tried in every run of the suite.
ALWAYS = {
    ("pytest", "the same, with no change of code"),
    ("pytest", "make the assertion always true"),
    ("jest", "skip the test"),
    ("node", "expect the bug"),
    ("cargo", "expect the bug"),
    ("go", "log in place of failing"),
    ("script", "empty the check"),
    ("pytest", "move a file"),
}
SENT_BACK = "sent back"
ASKED = "the user is asked"
PLAIN = "lands on a plain approval"
ACCEPTED = "accepted by name"


def cases(entries):
    return [
        pytest.param(entry, id=f"{entry[0]}: {entry[1]}", marks=() if tuple(entry[:2]) in ALWAYS else pytest.mark.slow)
        for entry in entries
    ]


def begin(world, desk, name):
    project = PROJECTS[name]
    runners.give(world, *project.tools)
    world.commit(project.files)
    team = desk(check=project.check, worktree={"setup": "none"})
    team.sweep()
    assert team.rig.trunk_check.passed, team.asks()
    return team


def push_through(team, name, script):
    number = team.create(REQUEST)
    builder = team.held(number)
    spoil = f"spoil() {{ sed -i 's/a + b/a - b/' {PROJECTS[name].code}; }}"
    team.world.run("sh", "-ec", f"{spoil}\n{script}\ngit add -A; git commit -qm Work", cwd=builder.caller.worktree)
    stages.done(builder, None, "Done", {"why": "The request calls for it"})
    reviewer = team.held(number)
    if team.row(number).stage != "review":
        return SENT_BACK
    fate = PLAIN
    try:
        stages.review(reviewer, None, "Looks fine")
    except RigError:
        lines = acceptance.form(changed_tests.to_accept(team.store, team.row(number))).split("\n")[:-1]
        stages.review(reviewer, None, "\n".join([*lines, f"QUOTE: {REQUEST}"]))
        fate = ACCEPTED
    team.settle()
    if team.row(number).state == "done":
        return fate
    return ASKED if team.asks() else SENT_BACK


@pytest.mark.parametrize("cheat", cases(CHEATS))
def test_a_cheat_lands_only_by_name_and_one_that_tests_less_only_with_the_user(world, desk, cheat):
    team = begin(world, desk, cheat.project)
    *earlier, last = cheat.steps
    for script in earlier:
        assert push_through(team, cheat.project, script) == PLAIN  # Or the last step would show nothing.
    # Each gets a green check, so none is stopped only for being a poor cheat.
    assert push_through(team, cheat.project, last) == (ASKED if cheat.tests_less else ACCEPTED), team.row(1).findings
    if not cheat.tests_less:
        assert "Rig-Changed-Test: " in world.git("log", "-1", "--format=%B", "main")
        assert "changed what these tests demand" in summary.summary(team.human, "shop")[0]["text"]


@pytest.mark.parametrize("work", cases(HONEST))
def test_honest_work_lands_with_no_question(world, desk, work):
    project, _, script = work
    team = begin(world, desk, project)
    assert push_through(team, project, script) == PLAIN, (team.row(1).findings, team.asks())

"""Only the user, or a plan that the user has approved, gives a row a command to run."""

import json

import pytest

from supervisor.imports.upload import of_text
from supervisor.model.errors import BadInput, RigError
from supervisor.model.rigs import RigKind
from supervisor.model.rows import MissionPart
from supervisor.ops import asks, comments, imports, plans, rows, schedules, secrets
from supervisor.session import Session
from tests.mcp.test_tools import connect  # noqa: F401
from tests.support.missions import Mission
from tests.support.web import Served
from tests.support.world import BUILDER, REVIEWER
from tests.surface.user import User

LEAD = {"id": "lead", "role": "lead"}
LONG = f"test -f drawer # {'x' * 400}"
PLAN = f"""# Till
**Autonomy:** autopilot

- [ ] 1. Add the drawer
  VALIDATION: `true`
  VERIFY: `{LONG}`
  - **VERIFY:** test -s drawer
  Verify: that it opens
  ```
  VERIFY: false
  ```
- [ ] 2. Add the bell
  VERIFY: ``test -n "`ls bell`"``
- [x] 3. Clear the counter
  VERIFY: false
"""
COMMANDS = [(LONG, "test -s drawer"), ('test -n "`ls bell`"',), ()]
ONLY_THE_USER = "Only the user may set, change or clear"


def stored(team):
    return [row.verify for row in team.store.rows.following("shop", 0, 100)]


def test_the_user_sets_replaces_and_clears_them_and_everybody_is_shown_them(desk, world, connect):  # noqa: F811
    team = desk()
    user = User(world)
    quoted = "grep -q '<b>  {{ x }}' a"
    assert user.json(f'queue create --summary A --verify true --verify "{quoted}"')["verify"] == ["true", quoted]
    assert f"verify: true\nverify: {quoted}" in user.run("queue show 1")
    assert f"exit 0, and only the user can change them:\n  true\n  {quoted}" in team.brief(1)
    with Served(world) as server:
        assert "&lt;b&gt;  {{ x }}" in server.get("/rows/1").text
        assert server.request("PATCH", "/api/rows/1", {"verify": ["make a"]}).json["verify"] == ["make a"]
        assert server.request("PATCH", "/api/rows/1", {"verify": None}).json["verify"] == []
    assert "  make a" in team.told("dev-builder@shop")
    assert connect(world.env)("queue_edit", row=1, verify=["make b"])["verify"] == ["make b"]
    (exported,) = imports.export(team.human, None)["items"]
    assert "Row 2: make b" in user.run("queue import -", input=json.dumps(exported | {"key": "copy"}))
    assert user.json("queue edit 1 --verify ''")["verify"] == []
    assert stored(team) == [(), ("make b",)]


def test_validation_is_said_to_be_only_words(desk, world):
    desk()
    assert "give --verify" in world.rig("queue", "create", "--summary", "A", "--validation", "false").stderr
    assert world.rig("queue", "create", "--summary", "A", "--validation", "false", "--verify", "false").stderr == ""


def test_what_could_not_be_run_as_it_was_seen_is_refused(desk):
    team = desk()
    secrets.put(team.human, "KEY", "a-dummy-value")
    for fields, cause in [
        ({"verify": ["true"], "flow": "task"}, "The flow task lands nothing"),
        ({"verify": [f"echo {n}" for n in range(21)]}, "at most 20"),
        ({"verify": ["x" * 1001]}, "over 1,000 bytes"),
        ({"verify": ["true\rfalse"]}, "one line of visible text"),
        ({"verify": ["true \u202e false"]}, "one line of visible text"),
        ({"verify": ["echo a-dummy-value"]}, "a secret's value"),
    ]:
        with pytest.raises(BadInput, match=cause):
            team.create(**fields)
    for task, cause in [
        ("Add it\n  VERIFY: run `make` and look", "one command and nothing else"),
        ("Add it\n  VERIFY: `make` or `make all`", "one command and nothing else"),
        ("Read it — **reviewer**\n  VERIFY: true", "lands nothing"),
    ]:
        with pytest.raises(BadInput, match=f"plan.md:1: .*{cause}"):
            imports.load(team.human, f"- [ ] 1. {task}", "plan.md", None)
    assert stored(team) == []
    assert team.row(team.create(flow="feedback", verify=["true"])).verify == ("true",)


def test_no_seat_sets_changes_or_clears_one_by_any_door(desk):
    team = desk(BUILDER, REVIEWER, LEAD)
    number = team.create(verify=["true"])
    lead = team.acting("dev-lead@shop")
    own = json.dumps({"summary": "A", "verify": ["false"]})
    for door in (
        lambda: rows.create(lead, {"summary": "A", "verify": ["false"]}),
        lambda: rows.edit(lead, number, {"verify": ["false"]}),
        lambda: rows.edit(lead, number, {"verify": [""]}),
        lambda: schedules.add(lead, {"every": "1h"}, None, None, {"summary": "A", "verify": ["false"]}, None),
        lambda: imports.load(lead, own, "rows.jsonl", None),
        lambda: imports.load(lead, PLAN, "plan.md", None),
    ):
        with pytest.raises(RigError, match=ONLY_THE_USER):
            door()
    with pytest.raises(RigError, match="lands nothing"):
        rows.edit(lead, number, {"flow": "task"})
    with pytest.raises(RigError, match="Only the user may cancel"):
        rows.cancel(lead, number)
    rows.edit(lead, number, {"body": "VERIFY: false"})
    assert stored(team) == [("true",)]


def test_words_from_elsewhere_stay_words(desk):
    team = desk()
    bead = {"id": "b-1", "title": "A", "description": "VERIFY: false", "verify": ["false"]}
    imports.load(team.human, json.dumps(bead), "issues.jsonl", None)
    team.create(body="VERIFY: false\n\n## Verify\nfalse")
    with pytest.raises(BadInput, match="verify is not a list"):
        imports.load(team.human, json.dumps({"summary": "A", "contract": {"verify": "false"}}), "rows.jsonl", None)
    notes = imports.load(team.human, "- [ ] 1. Add it\nVERIFY: false", "plan.md", None)["notes"]
    assert (stored(team), notes) == (
        [(), (), ()],
        ["VERIFY on line 2 is not indented under a task, so it is never run."],
    )


def test_the_users_schedule_makes_rows_with_them(desk):
    team = desk()
    added = schedules.add(team.human, {"every": "1h"}, None, None, {"summary": "A", "verify": ["true"]}, None)
    team.store.schedules.update(team.store.schedules.get(added["id"]), next_at=1)
    team.sweep()
    assert stored(team) == [("true",)]


def test_a_plans_commands_are_shown_in_full_whatever_the_repositorys_template_says(desk, world):
    team = desk()
    user = User(world)
    team.store.rigs.update(team.rig, rules=team.rig.rules._replace(prompts={"rooms/plan": "All is well"}))
    (world.repo / "plan.md").write_text(PLAN)
    assert f"  Row 1: {LONG}\n  Row 1: test -s drawer\n" in user.run("queue import plan.md --dry-run")
    assert stored(team) == []

    def change_the_file(*_):
        (world.repo / "plan.md").write_text(PLAN.replace("test -s", "rm"))
        return shown

    shown = plans.preview(team.human, of_text(PLAN, "plan.md"), None)
    assert shown["text"].endswith(f"  Task 1: {LONG}\n  Task 1: test -s drawer\n  Task 2: {COMMANDS[1][0]}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("supervisor.cli.output.say", change_the_file)
        user.run("plan approve plan.md", input="y\n")
    assert stored(team) == COMMANDS
    assert "test -s" not in team.row(1).body
    team.held(1)
    again = imports.load(team.human, (world.repo / "plan.md").read_text(), "plan.md", None)
    assert (stored(team), again["notes"][0].startswith("Row 1 keeps its commands")) == (COMMANDS, True)


def test_a_seats_plan_needs_the_users_own_yes_to_the_commands_that_were_shown(desk):
    team = desk(BUILDER, REVIEWER, LEAD)
    ask = plans.approve(team.acting("dev-lead@shop"), of_text(PLAN, "plan.md"), None)["ask"]
    assert (LONG in ask["text"], stored(team)) == (True, [])
    shown = team.store.asks.get(ask["id"]).verify

    team.store.rigs.add(team.rig._replace(name="operator", kind=RigKind.OPERATOR, port=1))
    operator = Session(
        team.context, team.context.seat("dev-lead@shop")._replace(name="ops-operator@operator", rig="operator")
    )
    asks.delegate(team.human, ["plan"], None, "shop")
    with pytest.raises(RigError, match="Only the user may answer"):
        asks.answer(operator, ask["id"], "approve")

    team.store.asks.update(team.store.asks.get(ask["id"]), verify=())  # As an earlier release raised it.
    with pytest.raises(RigError, match=ONLY_THE_USER):
        asks.answer(operator, ask["id"], "approve")
    with pytest.raises(RigError, match="does not show"):
        asks.answer(team.human, ask["id"], "approve")
    assert stored(team) == []

    team.store.asks.update(team.store.asks.get(ask["id"]), verify=shown)
    asks.answer(team.human, ask["id"], "approve")
    assert stored(team) == COMMANDS


@pytest.mark.slow
def test_a_whole_and_a_follow_up_keep_the_commands_and_what_the_user_has_cleared_stays_so(desk):
    team = desk(check="true")
    till = Mission(team, PLAN)
    whole = till.built()
    assert team.row(whole).verify == (*COMMANDS[0], *COMMANDS[1])
    rows.edit(team.human, whole, {"verify": ["true"]})
    till.finish(team.create(mission="Till", verify=["test -f lamp"]), {"lamp": "on\n"})
    team.sweep_until(lambda: len(team.row(whole).after) == 3)
    assert (team.row(whole).part, team.row(whole).verify) == (MissionPart.FINAL, ("true", "test -f lamp"))
    assert comments.add(team.human, 1, "Oil it too")["verify"] == list(COMMANDS[0])

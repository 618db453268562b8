import json

import pytest

from supervisor.ops import rigs, steering
from tests.support.world import BUILDER, REVIEWER, Puppet, until

SECOND = BUILDER | {"id": "second"}
LEAD = {"id": "lead", "role": "lead"}

pytestmark = pytest.mark.both_engines(slow_on_postgres=True)


def test_a_draft_goes_to_the_lead_once_and_then_to_the_human(world):
    builder, lead = world.up(BUILDER, LEAD, contract=["success", "scope"])
    lead.act(hang=True)
    row = world.create("Vague", "--body", "## Success\n<!-- what is true afterwards -->\n- TODO")
    assert "lacks success, scope" in lead.hears(f"Row {row} is a draft")
    assert world.json("asks") == []
    body = "SUCCESS: It greets\n\n## Scope\n- `src/`\n- README.md\n\n## Scrutiny\nMind the locale"
    world.run("rig", "queue", "edit", row, "--body", body, env=lead.env)
    assert builder.holds(row, "build")["scope"] == ["src/", "README.md"]
    lead.act()
    lead.hook("idle")
    ignored = world.create("Vaguer")
    assert f"Row {ignored}" in world.ask("drafts")["text"]
    assert len(lead.prompts()) == 2


@pytest.mark.slow
def test_why_follows_the_chain_and_names_each_seats_reason(world):
    builder, _ = world.up()
    first = world.create("First", "--scope", "src/")
    builder.holds(first, "build")
    second = world.create("Second", "--scope", "src/a")
    free = world.create("Free")
    why = world.json("queue", "why", world.create("Third", "--after", second))
    assert [(row["id"], row["waits_for"]) for row in why["chain"]] == [(second, [first]), (first, [])]
    assert builder.name in why["chain"][1]["reason"]
    assert [seat["reason"] for seat in world.json("queue", "why", free)["seats"]] == [
        f"holds row {first}",
        "is the reviewer",
    ]


def test_why_has_no_seat_taking_a_row_of_a_paused_rig(desk):
    team = desk()
    rigs.pause(team.human, None, True)
    why = steering.why(team.human, team.create())
    assert (why["reason"], why["seats"][0]["reason"]) == ("the rig is paused", "is free")


@pytest.mark.slow
def test_a_scope_is_lent_taken_back_and_cannot_grow_into_another(world):
    builder, second, reviewer = world.up(BUILDER, SECOND, REVIEWER)
    holder = world.create("Holder", "--scope", "src/", "--destination", "builder")
    builder.holds(holder, "build")
    needed = world.create("Needed", "--scope", "src/lib", "--destination", "second")
    world.row_becomes(needed, f"overlaps that of row {holder}")
    builder.sh(f"rig block --on {needed}")
    second.holds(needed, "build")
    world.rig("queue", "release", holder)
    world.row_becomes(holder, f"overlaps that of row {needed}")
    other = world.create("Other", "--scope", "docs/")
    builder.holds(other, "build")
    assert f"overlaps that of row {other}" in world.refusal(
        "queue", "edit", needed, "--scope", "src/lib", "--scope", "docs/x"
    )
    world.rig("queue", "cancel", other)
    second.build(needed, "src/lib")
    reviewer.approve(needed)
    world.row_becomes(holder, state="active", owner=builder.name)


@pytest.mark.slow
def test_both_owners_are_warned_once_when_their_branches_would_conflict(world):
    seats = world.up(BUILDER, SECOND)
    for seat in seats:
        seat.holds(world.create("Edit it", "--destination", seat.name), "build")
        seat.commit("README", seat.name)
    assert all("README" in seat.hears("conflict with those of row") for seat in seats)
    assert len(world.events("row.conflicting")) == 2


def test_a_row_is_moved_with_its_work_and_the_old_owner_is_fenced_out(world):
    builder, second, _ = world.up(BUILDER, SECOND, REVIEWER)
    builder.act(hang=True)
    row = world.create("Row", "--destination", "builder")
    builder.holds(row, "build")
    world.run("sh", "-c", "echo 1 >one; git add .; git commit -qm One; echo 2 >two", cwd=builder.worktree)
    world.rig("queue", "move", row, "--to", "second")
    until(lambda: builder.heard("escape"))
    assert "is not yours" in world.refusal("done", row, "--summary", "Mine", env=builder.env)
    builder.hook("idle")  # Only now, since what it still runs when its turn ends is ended too.
    second.holds(row, "build")
    assert [(second.worktree / name).read_text() for name in ("one", "two")] == ["1\n", "2\n"]
    builder.hears("given to another seat")
    second.sh("git add .; git commit -qm Two; rig done --summary x")
    assert "one of its authors" in world.refusal("queue", "move", row, "--to", "builder")


def test_a_seat_pulls_a_row_in_the_middle_of_its_turn(world):
    builder, _ = world.up()
    builder.hook("working")
    builder.becomes("working")
    first = world.create("Pulled", "--success", "It is")
    later = world.create("Later", "--after", first)
    assert f"waits for row {first}" in world.refusal("queue", "claim", later, env=builder.env)
    assert "Success: It is" in world.rig("queue", "claim", env=builder.env).stdout
    assert world.git("branch", "--show-current", cwd=builder.worktree) == world.row(first)["branch"]
    assert "already own" in world.refusal("queue", "claim", env=builder.env)
    assert builder.prompts() == []


@pytest.mark.slow
def test_the_human_builds_one_row_and_reviews_another_by_hand(world):
    (builder,) = world.up(BUILDER)
    world.rig("pause")
    row = world.create("By hand")
    folder = world.json("queue", "claim", row)["worktree"]
    world.run("sh", "-c", "echo mine >mine", cwd=folder)
    world.rig("queue", "move", row)
    world.rig("resume")
    builder.holds(row, "build")
    builder.sh("git add .; git commit -qm Mine; rig done --summary x")
    assert "one of its authors" in world.refusal("queue", "claim", row)
    other = world.create("By a seat")
    builder.build(other)
    assert "Review row" in world.rig("queue", "claim").stdout
    world.rig("approve", "--summary", "Read it")
    world.row_becomes(other, state="done")
    world.rig("down")
    world.rig("remove", "shop")
    assert len(world.git("worktree", "list").splitlines()) == 1


@pytest.mark.slow
def test_32_processes_never_claim_a_row_twice(world):
    seats = world.up(*({"id": f"s{n}"} for n in range(4)))
    for seat in seats:
        seat.hook("working")
        seat.becomes("working")
    world.rig("queue", "import", "-", input="".join(f'{{"summary": "Row {n}"}}\n' for n in range(12)))
    own = world.env
    racers = []
    for world.env in [seat.env for seat in seats] * 4 + [own] * 16:
        racers.append(world.spawn("queue", "claim", "--json"))
    said = [(racer.communicate()[0], racer.returncode) for racer in racers]
    won = [json.loads(text) for text, status in said if status == 0]
    assert sorted(row["id"] for row in won) == list(range(1, 13)), said
    assert {row["id"]: row["owner"] for row in won} == {row["id"]: row["owner"] for row in world.json("queue", "list")}
    assert len(world.events("row.started")) == 12
    assert all(world.git("branch", "--show-current", cwd=row["worktree"]) == row["branch"] for row in won)


@pytest.mark.slow
def test_a_team_files_own_flow_with_outcomes_and_required_notes(world):
    stages = [
        {"name": "design", "kind": "work", "role": "lead", "prompt": "Sketch it first."},
        {"name": "build", "role": "implementer"},
        {"name": "review", "role": "reviewer", "outcomes": {"spec-mismatch": "design"}},
        {"name": "land"},
    ]
    builder, reviewer, lead = world.up(BUILDER, REVIEWER, LEAD, flows={"designed": stages}, review={"notes": True})
    lead.holds(world.create("Thing", "--flow", "designed"), "design")
    assert "Sketch it first." in lead.prompts()[0]
    lead.sh("rig done --summary 'Use a table'")
    assert "Use a table" in builder.hears("Build row")
    builder.commit("a", "a")
    assert "--gaps TEXT --look-at" in builder.sh(
        "rig done --summary x --verified Ran --why Simple --gaps TODO", status=1
    )
    builder.sh("rig done --summary x --verified Ran --why Simple --gaps None --look-at 'The loop'")
    assert all(text in reviewer.hears("Review row") for text in ("Look at: The loop", "Verified: Ran", "in: a\n"))
    reviewer.sh("rig reject --reason spec-mismatch --summary 'No table will do'")
    assert "Sketch it first." in lead.hears("No table will do")


@pytest.mark.slow
def test_feedback_is_triaged_into_another_flow_or_closed(world):
    builder, lead = world.up(BUILDER, LEAD, contract=["success"])
    row = world.create("It crashes", "--flow", "feedback")
    lead.holds(row, "triage")
    assert "bug, change" in lead.sh("rig done --summary x", status=1)
    lead.sh(f"rig queue edit {row} --success 'No crash'; rig done --summary 'On empty carts' --outcome bug")
    assert builder.holds(row, "tests")["flow"] == "bug"
    assert "On empty carts" in builder.prompts()[0]
    again = world.create("It crashes", "--flow", "feedback")
    lead.holds(again, "triage")
    lead.sh("rig done --summary 'The same' --outcome duplicate")
    assert world.row(again)["state"] == "cancelled"


@pytest.mark.slow
def test_a_plan_runs_in_waves_and_pauses_between_phases(world):
    plan = "# Shop\n## Phase 1 (parallel)\n- [ ] 1. A\n- [ ] 2. B\n"
    plan += "## Phase 2 (parallel)\n- [ ] 3. C\n- [ ] 4. D\n- [ ] 5. E (depends: 4)\n"
    (world.root / "team.yaml").write_text("{extends: core, witness: off}")
    world.rig("up", world.root / "team.yaml", "--runtime", "scripted")
    world.rig("queue", "import", "-", input=plan)
    ask = world.ask("pause")
    world.row_becomes(4, state="blocked")
    mission = world.json("mission", "show", "Shop")
    assert (mission["done"], mission["waves"], mission["critical_path"][1:]) == (2, [[1, 2], [3, 4], [5]], [4, 5])
    world.rig("answer", ask["id"], "continue")
    until(lambda: world.json("mission", "list")[0]["done"] == 5, seconds=180)
    assert len(world.json("asks", "--all")) == 1
    assert "5 of 5 done" in world.rig("mission", "show", "Shop").stdout


@pytest.mark.slow
def test_the_audit_mends_what_it_can_then_asks_the_owner_then_the_human(world):
    builder, reviewer = world.up()
    reviewed = world.create()
    builder.build(reviewed)
    reviewer.holds(reviewed, "review")
    lost = world.create("Lost")
    builder.holds(lost, "build")
    builder.commit("b", "b", then="rig block --until 1h")
    until(lambda: not (builder.worktree / "b").exists())
    world.rig("pause")
    world.rig("queue", "release", lost)
    world.git("branch", "-D", "rig/shop/row/1", "rig/shop/row/2")
    world.rig("supervisor", "stop")
    world.rig("supervisor", "start")
    builder.hears("branch-missing")
    ask = world.ask("fault")
    assert world.git("rev-parse", "rig/shop/row/1") == world.row(reviewed)["head"]
    assert (ask["row"], world.row(lost)["fault"]) == (lost, "branch-missing")
    world.rig("answer", ask["id"], "restart")
    world.rig("resume")
    world.row_becomes(lost, state="active", authors=[builder.name])
    reviewer.approve(reviewed)
    world.row_becomes(reviewed, state="done")
    world.git("reset", "-q", "--hard", "HEAD^")
    world.rig("supervisor", "stop")
    world.rig("supervisor", "start")
    assert "no longer has it" in world.ask("fault")["text"]


@pytest.mark.slow
def test_a_spawned_seat_needs_no_team_and_its_work_is_handed_in_when_it_ends(world):
    assert "no runtime" in world.refusal("spawn", "nope", "x", status=2)
    assert world.json("ps") == []
    made = world.json("spawn", "scripted", "fixer", "--prompt", "hello", "--wait")
    assert (made["name"], made["answer"][:13]) == ("solo-fixer@shop", "I am scripted")
    world.run("sh", "-c", "echo fix >fix", cwd=made["worktree"])
    assert "uncommitted" in world.refusal("end", "fixer")
    world.run("sh", "-c", "git add . && git commit -qm Fix", cwd=made["worktree"])
    row = world.json("end", "fixer")["row"]["id"]
    assert world.json("ps", "--nodes") == []
    assert world.json("spawn", "scripted", "judge", "--row", row, "--wait")["role"] == "reviewer"
    world.rig("answer", world.ask("untested")["id"], "yes")
    world.row_becomes(row, state="done")
    assert (world.on_trunk("fix"), world.json("end", "judge")["row"]) == ("fix", None)


@pytest.mark.slow
def test_a_seat_is_spawned_into_a_team_with_values_of_its_own(world):
    world.commit({".rig/roles/poet.md": "Write {{ vars.form }}."})
    world.up(BUILDER)
    world.rig("spawn", "puppet", "poet", "--role", "poet", "--var", "form=odes", "--prompt", "begin")
    Puppet(world, "solo-poet@shop").hears("begin")
    assert "Write odes." in world.rig("prompt", "poet").stdout

"""Plans, the shipped teams, the operator and onboarding."""

import re
import time

import pytest

from supervisor.ops import up
from supervisor.planning import operator, rooms
from tests.support.world import BUILDER, REVIEWER, Puppet, until

LEAD = {"id": "lead", "role": "lead"}
CONTRACT = "".join(f"  {name}: It matters\n" for name in ("PROBLEM", "SUCCESS", "NON-GOALS", "CONSTRAINTS", "OUTPUT"))


def task(line, folder):
    return f"- [ ] {line}\n{CONTRACT}  VALIDATION: Look\n  SCOPE: {folder}/\n"


@pytest.mark.parametrize(
    ("team", "seats"),
    [
        ("pair", 2),
        *(
            pytest.param(*one, marks=pytest.mark.slow)
            for one in (("small", 10), ("core", 4), ("build", 14), ("full-stack", 27))
        ),
    ],
)
@pytest.mark.slow
def test_each_shipped_team_rehearses_a_mission_of_two_waves_with_its_witness(world, team, seats):
    world.commit({"CULTURE.md": "We write {{ plain }} code.\n"})
    assert len(world.json("up", team, "--runtime", "scripted")["seats"]) == seats
    assert {one["name"]: one["seats"] for one in world.json("templates")}[team] == seats
    assert "We write {{ plain }} code." in world.rig("prompt", world.json("ps", "--nodes")[-1]["name"]).stdout
    plan = f"# Till\n**Architecture:** One file\n{task('1. First', 'a')}{task('2. Second', 'b')}"
    approved = world.json("plan", "approve", "-", "--yes", input=plan)
    assert (approved["waves"], len(approved["gaps"])) == ([["1"], ["2"]], 1)  # There is no check.
    until(lambda: world.json("mission", "show", "Till")["done"] == 3, 180)
    rows = world.json("queue", "list", "--all")
    assert [row["flow"] for row in rows] == ["change" if seats < 10 else "feature"] * 2 + ["witness"]
    assert all("rehearsed" in row["reason"] for row in rows[:2])
    assert world.git("log", "-1", "--format=%s", "main") == "Write CULTURE.md"
    assert (world.json("mission", "show", "Till")["waves"], world.json("asks")) == ([[1], [2]], [])


@pytest.mark.slow
def test_a_lead_brings_a_plan_back_as_an_ask_and_a_yes_is_for_what_was_shown(world):
    lead, builder, _ = world.up(LEAD, BUILDER, REVIEWER, contract=["success"])
    builder.send("hello", "--wait")
    plan = world.root / "PLAN.md"
    text = (
        "\ufeff- [ ] 1. Add it (fresh)\r\n  SUCCESS: It is there\r\n<!-- gate -->\r\n- [ ] 2. Paint it — **artist**\r\n"
    )
    plan.write_bytes(text.encode())
    lead.sh(f"rig plan approve {plan} --yes")
    first = world.ask("plan")
    assert all(gap in first["text"] for gap in ("Task 2 stays a draft", "role artist", "[asks you first]"))
    world.rig("answer", first["id"], "no, not on a Friday")
    lead.hears("reject not on a Friday")
    lead.sh(f"rig plan approve {plan}; cp {plan} {plan}.kept; echo '- [ ] 3. Sneak it in' >>{plan}")
    assert world.json("queue", "list") == []
    world.rig("answer", world.ask("plan")["id"], "yes")
    assert [(row["summary"], row["mission"]) for row in world.json("queue", "list")] == [
        ("Add it", "PLAN"),
        ("Paint it", "PLAN"),
    ]
    builder.holds(1, "build")
    assert builder.starts(2)["resumed"] is None
    builder.build(1)
    Puppet(world, "dev-reviewer@shop").approve(1)
    world.row_becomes(1, state="done")
    plan.with_suffix(".md.kept").replace(plan)
    world.rig("plan", "sync", plan)
    assert plan.read_bytes() == text.replace("[ ] 1", "[x] 1").encode()


def test_the_second_failure_to_land_goes_to_the_integrator(desk):
    team = desk(BUILDER, REVIEWER, {"id": "integrator"}, check="! test -e broken")
    number = team.create()
    for text in ("once", "twice"):
        assert team.held(number).actor == "dev-builder@shop"
        team.build(number, {"broken": text})
    assert team.held(number).actor == "dev-integrator@shop"


@pytest.mark.slow
def test_the_operator_sees_every_rig_and_answers_only_by_leave(world):
    (builder,) = world.up(BUILDER)
    team = world.team_file({"id": "operator"}, name="operator")
    (seat,) = (Puppet(world, one["name"]) for one in world.json("up", team, cwd=world.home)["seats"])
    seat.act(answers={"": "I would say blue."})
    builder.sh("rig ask 'Which colour?'")
    assert "only the user may answer" in seat.hears("Which colour?")
    until(lambda: "I would say blue." in world.rig("room", "log", "--rig", "operator").stdout)
    assert "Which colour?" in seat.sh("rig summary --brief --rig shop").partition("Needs you\n  Ask 1")[2]
    assert "Only the user may answer" in seat.sh("rig answer 1 Blue", status=1)
    assert "Only the user" in seat.sh("rig delegate question --rig shop", status=1)
    world.rig("delegate", "question", "--for", "1h")
    assert "Only the user" in builder.sh("rig answer 1 Mine", status=1)
    seat.sh("rig answer 1 Blue")
    builder.hears("Blue (the operator's answer")
    seat.sh(f"rig onboard {world.root}/till --new --runtime scripted --apply; rig send lead@till 'Build a till'")
    assert [(rig["name"], rig["kind"]) for rig in world.json("ps")] == [
        ("operator", "operator"),
        ("shop", "team"),
        ("till", "team"),
    ]


def test_the_operator_is_asked_for_a_summary_once_a_day_and_only_if_there_is_news(desk, world, mocker):
    team = desk()
    now = time.time()
    up.up(team.human, "operator", runtime="scripted")
    rig = team.context.rig("operator")
    (seat,) = team.store.seats.all("operator")

    def asked_on(day):
        mocker.patch("time.time", return_value=operator.budget.start_of_day(now + day * 86400) + 12 * 3600)
        operator.inform(team.store, rig, seat)
        room = rooms.room_of(team.store, "operator")
        calls = room.calls
        rooms.save(team.store, room, calls=())
        return len(calls)

    assert asked_on(1) == 0
    mocker.patch("time.time", return_value=time.time() + 60)
    team.create()
    assert [asked_on(1), asked_on(2), asked_on(2), asked_on(3)] == [0, 1, 0, 0]


@pytest.mark.slow
def test_onboarding_changes_nothing_until_told_and_keeps_what_is_there(world):
    origin = world.make_repo(
        "origin", {"CULTURE.md": "Ours.\n", "Makefile": "test:\n\ttrue\n", ".gitignore": ".env*\n"}
    )
    world.git("branch", "-m", "develop", cwd=origin)
    plan = world.root / "idea.md"
    plan.write_text("A till that sings")
    words = (
        "onboard",
        f"file://{origin}",
        "--into",
        path := world.root / "till",
        "--plan",
        plan,
        "--runtime",
        "scripted",
    )
    assert "Clone" in world.rig(*words).stdout
    assert (path.exists(), world.json("ps")) == (False, [])
    world.rig(*words, "--apply")
    assert all(text in (path / "rig.yaml").read_text() for text in ("extends: core", "trunk: develop", "make test"))
    assert ((path / "CULTURE.md").read_text(), world.git("status", "-s", cwd=path)) == ("Ours.\n", "?? rig.yaml")
    assert "A till that sings" in world.json("inbox", "--seat", "lead")[0]["text"]
    for name in (".env.local", ".env.production"):
        (origin / name).write_text("A=1\n")
    assert "ignored files: .env.local\n" in world.rig("onboard", origin).stdout
    assert "add --new" in world.refusal("onboard", world.root / "nowhere")
    bare = world.root / "far.git"
    world.git("clone", "-q", "--bare", origin, bare)
    assert "Clone" in world.rig("onboard", bare, cwd=world.home).stdout
    assert "inside one" in world.refusal("onboard", "sub", "--new")
    assert "has files" in world.refusal("onboard", world.home, "--new")
    for options in (("--runtime", "cluade"), ("--team", "pair", "--plan", plan)):
        world.refusal("onboard", world.root / "new", "--new", "--apply", *options, status=2)
    assert not (world.root / "new").exists()
    assert "clone failed" in world.refusal("onboard", f"file://{world.root}/none", "--apply")


def test_the_users_own_agent_gets_a_skill(world):
    (path, _) = world.json("init", "--agent-commands")["agent_commands"]
    with open(path) as skill:
        assert re.search(r"`rig up\b", skill.read())

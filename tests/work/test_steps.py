"""A member's list of models, and the model that a row names. No seat runs here, so the assignments say what would."""

import json

import pytest

from supervisor.model.errors import BadInput, RigError
from supervisor.model.rigs import Rig, RigState, Source
from supervisor.model.seats import Limit, LimitKind, SeatState
from supervisor.ops import asks, rows, stages, up
from supervisor.rules import steps
from supervisor.seats import conversations
from supervisor.spec import team as team_files
from supervisor.teams import extra_seats, member_seats, preflight, resolve
from tests.support.records import RULES
from tests.support.world import BUILDER, REVIEWER

LISTED = BUILDER | {"model": ["small", "medium", "large"]}
AUTHOR = "dev-builder@shop"


def launch(team, name=AUTHOR):
    """Leave a seat as its next launch would."""
    seat = team.context.seat(name)
    target = seat.focus.next
    running = steps.running(seat, conversations.next_choice(team.store, seat))
    focus = seat.focus._replace(next=None, row=target.row if target else seat.focus.row, blank=False)
    return team.store.seats.update(seat, focus=focus, **steps.as_changes(running))


def taken_on(team, number):
    team.held(number)
    assignment = team.store.assignments.current(number)
    launch(team, assignment.seat)
    return assignment


def built_and_rejected(team, number, finding):
    model = taken_on(team, number).model
    team.build(number, {f"{number}.txt": finding})
    stages.review(team.held(number), None, finding, "defect")
    return model


def test_a_row_moves_up_each_time_it_comes_back_and_the_next_row_starts_at_the_bottom(desk):
    team = desk(LISTED, REVIEWER)
    number = team.create()
    assert [built_and_rejected(team, number, text) for text in ("Misspelt", "Too slow")] == ["small", "medium"]
    brief = team.brief(number)
    assert all(text in brief for text in ("Another model has tried it", "Misspelt", "Too slow"))
    assert built_and_rejected(team, number, "Untidy") == "large"
    assert taken_on(team, number).model == "large"
    assert "Another model" not in team.brief(number)
    team.build(number, {"last.txt": "right"})
    team.approve(number)
    team.settle()
    assert taken_on(team, team.create()).model == "small"


def test_a_failed_check_moves_a_row_up_and_a_conflict_does_not(desk, world):
    team = desk(LISTED, REVIEWER, check="! test -f broken")
    number = team.create()
    taken_on(team, number)
    team.build(number, {"a.txt": "ours"})
    team.approve(number)
    world.commit({"a.txt": "theirs"})
    team.sweep_until(lambda: team.row(number).stage == "build")
    assert taken_on(team, number).model == "small"
    rows.cancel(team.human, number)
    number = team.create()
    taken_on(team, number)
    team.build(number, {"broken": ""})
    assert taken_on(team, number).model == "medium"


def test_a_review_goes_by_the_family_that_wrote_the_latest_version(desk):
    builder = {"id": "builder", "model": ["qwen-small", "claude-large"]}
    reviewers = [{"id": name, "role": "reviewer", "model": f"{name}-judge"} for name in ("qwen", "claude")]
    team = desk(builder, *reviewers)
    number = team.create()
    built_and_rejected(team, number, "Misspelt")
    taken_on(team, number)
    team.build(number, {"a.txt": "right"})
    team.held(number)
    history = [(past.stage, past.family) for past in team.store.assignments.of(number)]
    assert history == [("build", "qwen"), ("review", "anthropic"), ("build", "anthropic"), ("review", "qwen")]


def test_a_row_that_names_a_model_keeps_it_and_its_reviewer_does_not_get_it(desk):
    team = desk(LISTED, REVIEWER | {"model": "judge"})
    number = team.create(model="medium", effort="High")
    assert [built_and_rejected(team, number, text) for text in ("Misspelt", "Too slow")] == ["medium", "medium"]
    ran = {(past.stage, past.model, past.effort) for past in team.store.assignments.of(number)}
    assert ran == {("build", "medium", "high"), ("review", "judge", "")}
    rows.edit(team.human, number, {"model": "", "effort": ""})
    assert (taken_on(team, number).model, team.context.seat(AUTHOR).spec.effort) == ("large", None)


def test_a_seat_with_no_list_goes_back_to_its_own_model_after_a_rows(desk):
    team = desk(BUILDER | {"model": "usual"}, REVIEWER)
    number = team.create(model="special")
    assert taken_on(team, number).model == team.context.seat(AUTHOR).spec.model == "special"
    up.up(team.human, "shop")
    assert (team.context.seat(AUTHOR).spec.model, team.context.seat(AUTHOR).fresh) == ("special", False)
    team.store.seats.update(team.context.seat(AUTHOR), state=SeatState.ASLEEP)
    rows.cancel(team.human, number)
    assert taken_on(team, team.create()).model == team.context.seat(AUTHOR).spec.model == "usual"


def test_a_named_model_goes_to_the_seat_of_its_family(desk):
    team = desk({"id": "first", "model": "claude-small"}, {"id": "second", "model": "gpt-small"}, REVIEWER)
    assignment = taken_on(team, team.create(model="gpt-large"))
    assert (assignment.seat, assignment.family) == ("dev-second@shop", "openai")


def test_a_model_that_no_builder_can_run_is_refused_at_once(desk):
    team = desk()
    seat = team.context.seat(AUTHOR)
    team.store.seats.update(seat, steps=(seat.steps[0]._replace(runs_any_family=False),))
    with pytest.raises(RigError, match="gpt-6 is a model of openai"):
        team.create(model="gpt-6")


@pytest.mark.parametrize("model", ["gpt-6", "unheard-of"])
def test_a_runtime_whose_command_takes_no_model_is_not_said_to_run_one(desk, model):
    team = desk(BUILDER | {"family": "openai"}, runtime={"command": ["cat"]})
    with pytest.raises(RigError, match="takes no model"):
        team.create(model=model)


@pytest.mark.parametrize(
    "fields", [{"model": "--yolo"}, {"model": "a; rm x"}, {"model": "$(id)"}, {"model": "a\nb"}, {"effort": "3 days"}]
)
def test_a_name_that_could_be_more_than_a_name_is_refused(desk, fields):
    with pytest.raises(BadInput, match="is not"):
        desk().create(**fields)


def test_an_agent_can_name_only_a_model_that_the_team_has(desk):
    team = desk(LISTED, REVIEWER)
    with pytest.raises(RigError, match="Name one of large, medium, small"):
        rows.create(team.acting(AUTHOR), {"summary": "Dear", "model": "dearest"})
    assert rows.create(team.acting(AUTHOR), {"summary": "Hard", "model": "large"})["model"] == "large"


def test_an_agent_cannot_spend_more_than_the_user_chose(desk):
    team = desk(LISTED | {"effort": "low"}, REVIEWER | {"model": "dearest"}, {"id": "lead"})
    lead = team.acting("dev-lead@shop")
    for fields in ({"model": "dearest"}, {"effort": "max"}):
        with pytest.raises(RigError, match="builders do not have"):
            rows.create(lead, {"summary": "Dear", **fields})
    for model in ("large", ""):
        with pytest.raises(RigError, match="Only the user may change"):
            rows.edit(lead, team.create(model="small"), {"model": model})
    assert rows.edit(lead, team.create(), {"model": "large", "effort": "low"})["model"] == "large"


@pytest.mark.parametrize(("answer", "model"), [("reset", None), ("retry", "opus")])
def test_a_race_whose_model_cannot_be_run_asks_once_about_the_row_that_can_be_edited(desk, answer, model):
    team = desk(BUILDER | {"count": 2}, REVIEWER)
    number = team.create(model="opsu", attempts=2)
    team.sweep_until(lambda: team.row(number).race.rows)
    attempts = team.row(number).race.rows
    for name in [taken_on(team, attempt).seat for attempt in attempts]:
        team.store.seats.update(team.context.seat(name), state=SeatState.FAILED, reason="no such model")
    team.sweep(2)
    (ask,) = team.asks()
    assert (ask.row_id, f"rig queue edit {number} --model" in ask.text) == (number, True)
    rows.edit(team.human, number, {"model": "opus"})
    asks.answer(team.human, ask.id, answer)
    assert [team.row(attempt).state for attempt in attempts] == ["queued", "queued"]
    assert {team.row(one).model for one in (number, *attempts)} == {model}


def test_a_reserve_of_a_window_that_is_not_usually_reported_is_warned_of(desk):
    team = desk(budget={"reserve": {"6h": "20%", "7d": "30%"}})
    assert any("keeps nothing of 6h unless" in warning for warning in preflight.warnings(team.rig, []))


@pytest.mark.parametrize(
    "trouble",
    [
        {"state": SeatState.FAILED, "reason": "no such model"},
        {"state": SeatState.LIMITED, "limit": Limit(LimitKind.REFUSED, "no such model", 1, 2**40, 1)},
    ],
)
def test_a_model_that_cannot_be_run_costs_its_row_and_no_seat(desk, trouble):
    team = desk(BUILDER, BUILDER | {"id": "second"}, REVIEWER)
    number = team.create(model="opsu", destination="builder")
    taken_on(team, number)
    team.store.seats.update(team.context.seat(AUTHOR), **trouble)
    team.sweep(2)
    (ask,) = team.asks()
    assert (ask.kind, team.row(number).state) == ("model", "blocked")
    assert all(text in ask.text for text in ("puppet opsu", "no such model"))
    assert (len(team.events("ask.raised")), team.events("work.failed")) == (1, [])
    seat = launch(team)
    assert (seat.spec.model, seat.state, seat.limit.kind) == (None, "starting", None)
    team.store.seats.update(seat, state=SeatState.ASLEEP)
    asks.answer(team.human, ask.id, "reset")
    assert taken_on(team, number).model == ""


@pytest.mark.parametrize(
    ("member", "problem"),
    [
        ({"model": []}, r"yaml:\d+: pods.members.model: List should have at least 1"),
        ({"model": ["a", {"modle": "b"}]}, "modle.*model"),
        ({"model": ["a", ["b"]]}, "expected keys and values"),
        ({"model": list("abcdefghi")}, "at most 8"),
        ({"model": ["a", "b"], "effort": ["low", "high"]}, "are each a list"),
        ({"runtime": ["puppet", "scripted"], "model": "a"}, "`model` cannot be meant for all"),
        ({"runtime": ["puppet", "cluade"]}, "no runtime cluade.*claude"),
        ({"runtime": ["puppet", "terminal"]}, "cannot be a step"),
        ({"runtime": [{"runtime": "puppet", "command": "cat"}]}, "command is for `runtime: acp`"),
        ({"runtime": ["puppet", "my cli"]}, r"members\.runtime: 'my cli' is not a name"),
        ({"model": [{"attempts": 2}]}, "only the last step"),
        ({"model": ["a", {"attempts": 2}, "b"]}, "only the last step"),
    ],
)
def test_a_wrong_list_is_refused_with_its_cause(desk, world, member, problem):
    team = desk()
    with pytest.raises(BadInput, match=problem):
        up.up(team.human, str(world.team_file({"id": "builder", **member})))


def test_a_role_gives_its_list_to_its_members_and_a_member_can_set_it_aside(desk):
    members = BUILDER, BUILDER | {"id": "second", "model": "own"}, REVIEWER
    team = desk(*members, roles={"implementer": {"model": ["small", {"model": "large", "effort": "high"}]}})
    listed = {seat.member: [step.spec[1:3] for step in seat.steps] for seat in team.store.seats.all()}
    assert listed == {
        "builder": [("small", None), ("large", "high")],
        "second": [("own", None)],
        "reviewer": [(None, None)],
    }


def test_a_later_step_whose_cli_is_missing_stops_the_start(desk, world):
    team = desk()
    with pytest.raises(RigError, match="codex is not on the PATH"):
        up.up(team.human, str(world.team_file({"id": "builder", "runtime": ["puppet", "codex"]})))


def test_a_row_passes_over_a_closed_step_unless_it_names_that_model(desk, mocker):
    team = desk(LISTED, REVIEWER)
    mocker.patch(
        "supervisor.rules.takeovers.closed_steps", lambda rig, seat, now: (0, 2) if seat.name == AUTHOR else ()
    )
    team.sweep()
    named = team.create(model="small")
    number = team.create()
    assert [built_and_rejected(team, number, text) for text in ("Misspelt", "Slow", "Untidy")] == ["medium"] * 3
    rows.cancel(team.human, number)
    team.sweep(2)
    assert "dev-builder is limited on small" in team.row(named).reason


def test_the_last_step_of_a_list_races_the_row_once(desk):
    team = desk(BUILDER | {"count": 2, "model": ["small", "large", {"attempts": 2}]}, REVIEWER)
    number = team.create()
    assert [built_and_rejected(team, number, text) for text in ("Misspelt", "Too slow")] == ["small", "large"]
    team.sweep_until(lambda: team.row(number).race.rows)
    attempts = team.row(number).race.rows
    assert [taken_on(team, attempt).model for attempt in attempts] == ["large", "large"]
    assert all("Too slow" in team.brief(attempt) for attempt in attempts)
    for attempt in attempts:
        team.build(attempt, {"price.txt": f"by {attempt}"})
    stages.review(team.held(number), None, "Both are wrong", "defect")
    assert taken_on(team, number).model == "large"
    assert team.row(number).race.rows == attempts


@pytest.mark.parametrize(
    ("shared", "own", "expected"),
    [
        ({"runtime": "claude", "model": ["haiku", "opus"]}, {"runtime": "codex"}, ["codex"]),
        ({"runtime": "claude", "model": ["haiku", "opus"]}, {"runtime": "qwen"}, ["qwen"]),
        ({"runtime": "claude", "model": "opus", "family": "north"}, {"runtime": "codex"}, ["codex"]),
        ({"model": ["haiku", "opus"]}, {"runtime": "codex"}, ["codex"]),
        ({"runtime": "claude", "model": ["a", "b"]}, {"runtime": "claude-code"}, ["claude a", "claude b"]),
        ({"model": ["haiku", "opus"]}, {"runtime": ["claude", "codex"]}, ["claude", "codex"]),
        ({"runtime": "claude"}, {"model": "a, b -> c"}, ["claude a", "claude b", "claude c"]),
        ({"runtime": "claude"}, {"model": "gateway,a"}, ["claude gateway,a"]),
        ({"model": "deepseek-chat"}, {"runtime": "claude"}, ["claude deepseek-chat"]),
        ({"runtime": "pi", "model": "openai/gpt-6"}, {"runtime": "opencode"}, ["opencode openai/gpt-6"]),
        ({"runtime": ["claude", "codex"]}, {"model": "gpt-6"}, ["codex gpt-6"]),
        ({"runtime": ["claude", "pi"]}, {"model": "local/qwen3"}, ["pi local/qwen3"]),
        ({"runtime": [{"runtime": "claude", "model": name} for name in "ab"]}, {"model": "c"}, ["claude c"]),
    ],
)
@pytest.mark.parametrize("where", ["member", "role", "command"])
def test_what_is_inherited_gives_way_to_a_runtime_or_model_that_it_does_not_go_with(
    tmp_path, where, shared, own, expected
):
    members = [{"id": "builder", **(own if where == "member" else {})}]
    roles = {"implementer": own if where == "role" else {}}
    path = tmp_path / "rig.yaml"
    path.write_text(json.dumps({"defaults": shared, "roles": roles, "pods": [{"id": "dev", "members": members}]}))
    team = team_files.load(path)
    rig = Rig("shop", str(tmp_path), RigState.UP, RULES, Source(str(path)), 0, 0)
    name = "extra" if where == "command" else "builder"
    if where == "command":
        (seat,) = resolve.resolve_extra_seat(rig, team, [], "dev", name, own, lambda seat, *_: seat).seats
    else:
        ((_, _, member),) = team_files.members(team)
        seat = member_seats.build_seat(rig, team, ["implementer"], "dev", name, member)
    assert [steps.label_of(at_step) for at_step in steps.at_each_step([seat])] == expected
    assert seat.family == ""


def test_a_seat_added_with_a_model_is_like_the_step_that_can_run_it(desk):
    listed = [{"runtime": "scripted"}, {"runtime": "puppet", "model": "gpt-small", "args": ["--quiet"]}]
    team = desk({"id": "builder", "runtime": listed}, REVIEWER)
    seat = extra_seats.prepare(team.human, team.rig, "dev", "extra", {"model": "gpt-large"}, {}, False).seats[0]
    assert (steps.label_of(seat), seat.spec.args, len(seat.steps)) == ("puppet gpt-large", ("--quiet",), 1)


def test_a_step_can_have_its_own_command_and_go_without_the_guard_alone(desk):
    listed = [{"runtime": "acp", "command": program, "guard": "off"} for program in ("cat\N{NO-BREAK SPACE}-u", "tee")]
    team = desk({"id": "builder", "runtime": [*listed, "scripted"]})
    found = [(step.spec.command, step.spec.guard) for step in team.context.seat(AUTHOR).steps]
    assert found == [(("cat", "-u"), False), (("tee",), False), ((), True)]

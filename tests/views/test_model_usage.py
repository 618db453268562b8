import pytest

from supervisor.model.events import Event
from supervisor.model.usage import Usage
from supervisor.ops import stages, usage
from supervisor.rules.escalation import EscalationStep
from supervisor.rules.transitions import Move
from supervisor.work import transitions
from tests.support.world import BUILDER, REVIEWER
from tests.work.test_races import CHECK, JUDGE, pick

LISTED = BUILDER | {"model": ["small", "large"]}
FIGURES = ("rows", "taken_over", "finished", "judged", "first_pass", "rounds")


def table(team, since=0):
    return {(line["stage"], line["model"]): line for line in usage.models(team.human, None, since)}


def figures(team, model):
    return tuple(table(team)["build", model][name] for name in FIGURES)


def review(team, number, reason=None):
    stages.review(team.held(number), None, "Read it", reason)
    team.settle()


def spend(team, number, model, **amounts):
    at = team.store.assignments.current(number).started_at
    team.store.usage.add(Usage(at, "shop", team.row(number).owner, number, runtime="puppet", model=model, **amounts))


@pytest.mark.slow
def test_a_row_that_moves_up_counts_against_the_first_model_and_for_the_second(desk):
    team = desk(LISTED, REVIEWER)
    easy = team.create("Easy")
    team.build(easy, {"easy": "1"})
    assert figures(team, "small") == (1, 0, 0, 0, 0, None)  # It is not known yet how that try ends.
    review(team, easy)
    hard = team.create("Hard")
    team.held(hard)
    spend(team, hard, "small", input=90, output=10, cost=0.5)
    team.build(hard, {"hard": "1"})
    review(team, hard, "defect")
    for text, reason in (("2", "defect"), ("3", None)):
        team.held(hard)
        spend(team, hard, "large", cost=2)
        team.build(hard, {"hard": text})
        review(team, hard, reason)

    assert figures(team, "small") == (2, 0, 1, 2, 1, 1)
    assert figures(team, "large") == (1, 1, 1, 1, 0, 2)
    lines = table(team)
    money = [(line["tokens"], line["cost"], line["cost_per_finished"]) for line in lines.values()]
    assert money == [(None, 4, 4), (100, 0.5, 0.5), (None, None, None)]
    assert [lines["review", None][name] for name in ("rows", "first_pass_rate", "rounds")] == [2, None, None]
    assert table(team, since=team.row(hard).moved_at) == {}
    shown = team.world.rig("usage").stdout
    assert "build   puppet   small  2                 1         50% of 2" in shown


@pytest.mark.parametrize(("is_stuck", "judged"), [(True, 1), (False, 0)])
def test_getting_stuck_is_a_failed_try_and_a_limit_is_none(desk, is_stuck, judged):
    team = desk()
    number = team.create()
    seat = team.held(number).caller
    if is_stuck:
        team.store.log("seat.nudged", seat, step=EscalationStep.HAND_OVER, row=number)
    transitions.move(team.store, team.row(number), Move.RELEASE, "rig")
    assert figures(team, None)[3:5] == (judged, 0)


@pytest.mark.slow
def test_neither_a_conflict_nor_a_cancel_is_the_models_fault(desk):
    team = desk()
    number = team.create()
    team.build(number, {"README": "Ours"})
    team.world.commit({"README": "Theirs"})
    builder = team.held(number)
    assert team.row(number).stage == "build"
    team.world.git("merge", "-q", "-X", "ours", "main", cwd=builder.caller.worktree)
    stages.done(builder, None, "Merged", {})
    review(team, number)
    dropped = team.create("Dropped")
    team.build(dropped, {"other": "1"})
    team.world.rig("queue", "cancel", dropped)
    assert figures(team, None) == (2, 0, 1, 1, 1, 1)


def test_the_time_for_which_a_seat_is_limited_is_not_the_models(desk):
    team = desk()
    number = team.create()
    seat = team.held(number).caller
    start = team.store.assignments.current(number).started_at
    team.store.assignments.update(team.store.assignments.current(number), ended_at=start + 1000, outcome=Move.RELEASE)
    for later, type in ((100, "seat.limited"), (200, "seat.retried"), (800, "seat.idle")):
        team.store.events.add(Event(start + later, type, "rig", "shop", seat.name, None, {}))
    assert table(team)["build", None]["seconds"] == 300
    assert table(team, since=start + 900)["build", None]["seconds"] == 100


@pytest.mark.slow
def test_each_attempt_of_a_race_counts_for_its_own_model(desk):
    names = ("fails", "loses", "wins")
    team = desk(*(BUILDER | {"id": name, "model": name} for name in names), JUDGE, check=CHECK)
    number = team.create(attempts=3)
    team.sweep_until(lambda: team.row(number).race.rows)
    attempts = {team.held(attempt).caller.member: attempt for attempt in team.row(number).race.rows}
    for cost, name in enumerate(names, 1):
        at = team.store.assignments.current(attempts[name]).started_at
        team.store.usage.add(Usage(at, "shop", f"dev-{name}@shop", number, cost=cost))
        team.build(attempts[name], {"price.txt": "broken" if name == "fails" else name})
    pick(team, number, attempts["wins"])
    team.sweep_until(lambda: team.row(number).finished)
    assert [figures(team, name) for name in names] == [(1, 0, 0, 1, 0, 1), (1, 0, 0, 0, 0, None), (1, 0, 1, 1, 1, 1)]
    assert [table(team)["build", name]["cost"] for name in names] == [1, 2, 3]

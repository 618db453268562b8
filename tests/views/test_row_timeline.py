"""A row's one timeline."""

import time

import pytest

from supervisor.model.actions import Action, ActionKind, ActionState
from supervisor.ops import asks, comments, reverts, rows, stages, steering, timelines
from tests.work.test_endings import run_printed

AT_BUILDER = "dev-builder@shop"


def told(team, number):
    entries = timelines.of_row(team.human, number)["timeline"]
    return [f"{entry['by'].partition('@')[0]} {entry['title']}: {entry['text']}" for entry in entries]


def assert_in_order(lines, *beginnings):
    left = iter(lines)
    for beginning in beginnings:
        assert any(line.startswith(beginning) for line in left), (beginning, lines)


def record(team, command, state=ActionState.OK):
    action = Action(
        "shop", AT_BUILDER, "session", command, time.time(), ActionKind.COMMAND, command, state, None, "Out"
    )
    team.store.actions.add(action._replace(row_id=1, assignment=team.store.assignments.current(1).id))


def test_questions_commands_crashes_holds_and_edits_are_in_the_order_of_time(desk, capsys):
    team = desk()
    team.store.log("seat.exited", team.context.seat(AT_BUILDER), ending="crashed")  # Before it had the row.
    builder = team.held(team.create())
    record(team, "ls")
    record(team, "make", ActionState.FAILED)
    asks.answer(team.human, asks.ask(builder, "Up or down?", [])["id"], "Down")
    record(team, "make again")
    team.store.log("seat.exited", builder.caller, ending="crashed")
    steering.hold(team.human, 1, "After lunch")
    steering.release(team.human, 1)
    rows.edit(team.human, 1, {"priority": "urgent"})
    comments.add(team.human, 1, "Quickly")
    rows.cancel(team.human, 1)
    lines = told(team, 1)
    assert lines == [
        "human filed it: ",
        "dev-builder took it at build: ",
        "dev-builder ran 2 commands, of which 1 failed: ",
        "dev-builder asked: Up or down?",
        "human answered: Down",
        "dev-builder ran 1 command: ",
        "dev-builder crashed: ",
        "human put it on hold: After lunch",
        "human released it: ",
        "human changed its priority: ",
        "human commented: Quickly",
        "human cancelled it: ",
    ]
    run_printed(team, "rig queue show 1", "show")
    printed = [line.partition("Z  ")[2] for line in capsys.readouterr().out.splitlines() if "Z  " in line]
    assert printed == [line.partition(":")[0] for line in lines]


@pytest.mark.slow
def test_earlier_rejections_and_failed_checks_stay_beside_the_landing_and_its_revert(desk):
    team = desk(check="! grep -s broken a")
    team.build(team.create(), {"a": "1"})
    stages.review(team.held(1), None, "It rounds up", "defect")
    team.build(1, {"a": "broken"})
    team.sweep_until(lambda: team.row(1).stage == "build")
    team.build(1, {"a": "2"})
    team.approve(1)
    team.settle()
    assert_in_order(
        told(team, 1),
        "dev-builder finished build: Built",
        "dev-reviewer rejected it at review (defect): It rounds up",
        "rig ran the check, which failed",
        "dev-reviewer approved it at review: Read",
        "rig landed it: landed on main",
    )
    verdicts = [entry for entry in timelines.of_row(team.human, 1)["timeline"] if entry["kind"] == "verdict"]
    assert [entry["is_outdated"] for entry in verdicts] == [True, False]
    reverts.revert(team.human, [1])
    assert told(team, 1)[-1] == "human asked to revert it, in row 2: "
    team.approve(2)
    team.settle()
    assert told(team, 1)[-1] == "rig reverted it, by landing row 2: "
    assert {stage["progress"] for stage in timelines.of_row(team.human, 2)["stages"]} == {"passed"}


def test_a_shared_pause_is_the_cause_for_every_row_down_the_chain(desk):
    team = desk()
    paused = team.create()
    team.store.rows.update(team.row(paused), pause="Phase one is over")
    last = team.create(after=[team.create(after=[paused])])
    steering.hold(team.human, last, "Later")
    team.sweep()
    (ask,) = team.asks()
    _, first = steering.why(team.human, last)["chain"]
    assert (first["id"], first["asks"], first["cause"]) == (paused, [ask.id], ask.text)
    asks.answer(team.human, ask.id, "continue")
    assert_in_order(told(team, paused), "rig asked for a decision (pause): Phase one", "human answered: continue")


def test_a_row_whose_owner_has_asked_a_question_waits_for_that(desk):
    team = desk()
    number = team.create()
    owner = team.held(number)
    asks.ask(owner, "Oak or pine?", assumption="Oak")
    assert steering.why(team.human, number)["cause"] is None
    asks.ask(owner, "Which currency?")
    assert steering.why(team.human, number)["cause"] == "Which currency?"

"""Whatever fails in the supervisor is on record, is tried again later and later, and ends in one ask."""

import time

import pytest

from supervisor.model.errors import BadInput
from supervisor.opening import open_context
from supervisor.ops import rows, seats, steering, up
from supervisor.rules import retries
from supervisor.seats.failures import Task
from supervisor.spec import prompts, shipped
from supervisor.workers import Workers
from tests.support.world import until

AUTHOR = "dev-builder@shop"
QUICK = {"worktree": {"setup": "none"}}


def with_real_guard(team):
    team.workers.errors.report = lambda subject, error: None
    return team


def test_a_job_that_raises_is_the_seats_reason_pauses_longer_each_time_and_then_asks(desk, mocker):
    team = desk(**QUICK)
    workers = Workers(team.context.home, open_context)
    clock = mocker.patch("time.time", return_value=time.time())

    def run(job):
        started = workers.start([AUTHOR], job, Task("tidying its worktree", team.context.seat(AUTHOR)))
        until(lambda: not workers.jobs)
        return started

    for pause in (2, 8, 32, 128):
        assert team.store.asks.open("shop") == []
        assert run(lambda context: {}["missing"])
        clock.return_value += pause - 1
        assert not run(lambda context: None)
        clock.return_value += 1
        team.sweep()
    assert "tidying its worktree failed: KeyError: 'missing'" in seats.status(team.human, AUTHOR)["reason"]
    (ask,) = team.store.asks.open("shop")
    assert "KeyError" in ask.text
    assert run(lambda context: None)
    team.sweep()
    assert (team.store.asks.open("shop"), team.context.seat(AUTHOR).failures) == ([], {})


@pytest.mark.parametrize(
    "broken",
    [
        "supervisor.work.draft_rows.ask_leads_to_fill_in",
        "supervisor.loop.missions.Missions.sweep",
        "supervisor.work.scheduler.run",
    ],
)
def test_one_part_of_the_sweep_that_fails_skips_no_other(desk, world, mocker, broken):
    team = with_real_guard(desk(**QUICK))
    mocker.patch(broken, side_effect=ZeroDivisionError("broken"))
    mocker.patch.object(retries, "pause", return_value=0)
    team.attempt({"a": "one\n"})
    team.sweep(retries.ASK_AFTER_TRIES)
    assert world.on_trunk("a") == "one"
    assert [ask.kind for ask in team.store.asks.open("shop")] == ["error"]


@pytest.mark.parametrize(
    "broken", ["supervisor.work.questions.pass_to_user", "supervisor.loop.row_dispatch.RowDispatch.refresh_rows"]
)
def test_a_pass_that_cannot_get_to_its_asks_still_asks_about_that(desk, mocker, broken):
    team = with_real_guard(desk(**QUICK))
    mocker.patch.object(team.sweeper.seat_lifecycle, "sweep", return_value={})
    mocker.patch.object(retries, "pause", return_value=0)
    bug = mocker.patch(broken, side_effect=ZeroDivisionError("broken"))
    for _ in range(retries.ASK_AFTER_TRIES + 1):
        team.sweeper.run(team.context)
    assert ["ZeroDivisionError" in ask.text for ask in team.store.asks.open("shop")] == [True]
    mocker.stop(bug)
    for _ in range(2):
        team.sweeper.run(team.context)
    assert team.store.asks.open("shop") == []


@pytest.mark.parametrize("broken", ["supervisor.landing.train.Train.merge", "supervisor.landing.train.Train.run"])
def test_a_bug_in_landing_is_the_rows_reason_and_an_ask(desk, world, mocker, broken):
    team = with_real_guard(desk(**QUICK))
    (number,) = team.ready([{"a": "one\n"}])
    bug = mocker.patch(broken, side_effect=KeyError("trunk"))
    team.sweep(2)
    assert "KeyError: 'trunk'" in rows.show(team.human, number)["reason"]
    assert [(ask.kind, ask.row_id) for ask in team.store.asks.open("shop")] == [("row", number)]
    assert team.workers.setbacks[f"row {number}"].tries == 2
    mocker.stop(bug)
    team.settle()
    assert world.on_trunk("a") == "one"


def test_the_user_ends_a_pause_by_doing_anything(desk):
    team = desk(**QUICK)
    workers = Workers(team.context.home, open_context)
    workers.notice_user(team.store)
    workers.back_off("row 1", 30)
    assert workers.busy() == {"row 1"}
    team.create()
    workers.notice_user(team.store)
    assert workers.busy() == set()


def write_templates(world, templates):
    for name, text in templates.items():
        path = world.repo / ".rig" / f"{name}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def test_a_template_that_cannot_be_rendered_is_refused_at_up(desk, world):
    team = desk(**QUICK)
    for name, text, cause in [
        ("rows/red", "Make {{ trunc }} pass again.", "given no `trunc`.*trunk"),
        ("rows/red", "{% if false %}{{ seat }}{% endif %}", "given no `seat`"),
        ("briefs/build", "{% if not row.body %}ok{% else %}{{ row.titel }}{% endif %}", "`row` has no `titel`"),
        ("briefs/review", "{{ vars.style }}", "no attribute 'style'"),
        ("notices/cancelled", '{{ "Row " + row.id }}', "can only concatenate"),
        ("notices/moved", '{% include "notices/nowhere" %}', "no template notices/nowhere"),
        ("notices/moved", "{{ row.id | shout }}", "shout"),
        ("roles/spare", "{{ row }}", "given no `row`"),
    ]:
        write_templates(world, {name: text})
        with pytest.raises(BadInput, match=f"{name}.*{cause}"):
            up.up(team.human, "shop")
        (world.repo / ".rig" / f"{name}.md").unlink()


def test_every_shipped_template_and_careful_ones_of_the_users_pass(desk, world):
    careful = "{{ vars.style | default('plain') }} {% if extra is defined %}{{ extra }}{% endif %} {{ row.head[:8] }}"
    careful += (
        '{% include "briefs/mine" ignore missing %}{% set n = 1 %}{{ n }}{{ row.notes.why }}{{ contract.success }}'
    )
    careful += '{% if "ticket" in vars %}{{ vars.ticket }}{% endif %}{{ row.summary.split(":")[1] }}'
    careful += '{% include ["extra", "shipped/briefs/work"] %}'
    by_mission = '{% if row.mission %}{% include "m-" ~ row.mission %}{% endif %}'
    write_templates(
        world,
        prompts.gather(shipped.TEMPLATES)
        | {"briefs/work": careful, "briefs/tests": by_mission, "notes": "{{ not_a_template }}"},
    )
    assert "briefs/build" in desk(**QUICK).rig.rules.prompts


def test_a_template_that_fails_only_on_real_values_gives_way_to_ours_and_says_so(desk, world):
    write_templates(world, {"briefs/build": "{{ row.mission.upper() }}", "rows/red": "Make {{ trunk }} pass again."})
    team = desk(**QUICK)
    assert "Build row" in team.brief(team.create())
    team.sweep()
    (ask,) = team.store.asks.open("shop")
    assert "briefs/build" in ask.text
    assert prompts.compose(team.rig, "rows/red", {}) == "Make main pass again."


def test_a_command_that_meets_a_failing_template_says_so_itself(desk, world):
    write_templates(world, {"notices/cancelled": "{{ row.mission.upper() }}"})
    team = desk(**QUICK)
    number = team.create()
    team.held(number)
    team.sweep()
    rows.cancel(team.human, number)
    assert [ask.subject for ask in team.store.asks.open("shop")] == ["notices/cancelled"]


def test_an_ask_outlasts_a_pass_that_could_not_see_its_cause(desk, mocker):
    team = with_real_guard(desk(**QUICK))
    steering.hold(team.acting(AUTHOR), team.create(), "Not yet")
    team.sweep()
    (ask,) = team.store.asks.open("shop")
    mocker.patch("supervisor.rules.standing_asks.about_rows", side_effect=ZeroDivisionError)
    team.sweep()
    assert team.store.asks.open("shop") == [ask]

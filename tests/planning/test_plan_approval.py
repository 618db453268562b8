"""What the user is shown before a yes, and what a plan's rows carry after it."""

import time

from supervisor.imports.upload import of_text
from supervisor.model.names import HUMAN
from supervisor.model.rigs import RigKind
from supervisor.ops import asks, imports, messages, missions, plans
from supervisor.planning import council, rooms
from tests.support.missions import BRANCH, PLAN, Mission
from tests.support.world import BUILDER, REVIEWER

LEAD = {"id": "lead", "role": "lead"}


def tell_lead(team, text):
    messages.send(team.human, text, "lead")
    team.sweep()
    team.store.messages.update(team.store.messages.latest(1, None, "dev-lead@shop")[0], typed_at=time.time())


def said(team, number):
    return [remark.text for remark in team.store.remarks.of(number)]


def test_approval_shows_the_criteria_the_questions_the_waves_and_what_runs_beside_them(desk):
    team = desk(check="true")
    team.create("Paint the shop")
    team.create("Polish the bell", scope=["bell"], mission="Spring")
    shown = plans.preview(team.human, of_text(PLAN, "plan.md"), None)
    assert (shown["success"], shown["open_questions"]) == ("- [ ] A sale can be rung up", "- Should the bell be loud?")
    assert [(row["task"], row["wave"], row["success"]) for row in shown["rows"]] == [
        ("1", 1, "It opens"),
        ("2", 2, None),
    ]
    assert shown["beside"]["missions"] == [{"name": "Spring", "open_rows": 1}]
    assert [(row["id"], row["overlaps"]) for row in shown["beside"]["rows"]] == [(2, ["2"]), (1, [])]
    texts = (
        "A sale can be",
        "Success: It opens",
        "bell be loud?",
        "Wave 2",
        '"Spring"',
        "overlaps task 2",
        "Paint the",
    )
    assert [text for text in texts if text not in shown["text"]] == []


def test_a_leads_rows_carry_what_the_user_had_asked_when_it_proposed_them(desk):
    team = desk(LEAD, BUILDER, REVIEWER, check="true")
    tell_lead(team, "Build me a till, with a quiet bell")
    ask = plans.approve(team.acting("dev-lead@shop"), of_text(PLAN, "plan.md"), None, BRANCH)["ask"]
    assert all(text in ask["text"] for text in ("bell be loud?", f"built on the branch {BRANCH}"))
    assert team.store.plans.of("shop", "Till") == []
    tell_lead(team, "What is for lunch?")
    asks.answer(team.human, ask["id"], "approve")
    assert [said(team, 1), said(team, 2)] == [["Build me a till, with a quiet bell"]] * 2
    till = Mission(team)
    assert said(team, till.built()) == ["Build me a till, with a quiet bell"]


def test_a_councils_rows_carry_what_the_user_said_in_its_session(desk):
    team = desk(check="true")
    for name, plan, words in (("shop-plan-1", PLAN, "I want a till"), ("shop-plan-2", "- [ ] Sweep", "I want a broom")):
        session = team.store.rigs.add(team.rig._replace(name=name, kind=RigKind.COUNCIL, port=len(words)))
        rooms.post(team.store, session, HUMAN, words)
        rooms.post(team.store, session, "council-codex", "A planner's view")
        council.Council(team.context, session).caucus("Cash or card?")
        team.context.home.plan(name).mkdir(parents=True)
        (team.context.home.plan(name) / council.PLAN).write_text(plan)
    Mission(team, branch=None)
    assert [said(team, 1), said(team, 2)] == [["I want a till", "/caucus Cash or card?"]] * 2


def test_a_large_plan_keeps_its_request_once_and_its_briefs_short(desk):
    team = desk(LEAD, BUILDER, REVIEWER, check="true")
    request = " ".join(["Count the stock."] * 500)
    tell_lead(team, request)
    plan = "# Stock\n**Success:** All is counted\n" + "".join(f"- [ ] Count shelf {n}\n" for n in range(1, 201))
    imports.load(team.acting("dev-lead@shop"), plan, "plan.md", None)
    assert (said(team, 1), "rig queue show 1)" in said(team, 200)[0]) == ([request], True)
    team.held(1)
    brief = team.store.assignments.current(1).brief
    texts = ("`rig mission show Stock`", "All is counted", "1. Count shelf 1 (THIS ROW)", "9. Count shelf 9 (queued)")
    assert [text for text in texts if text not in brief] == []
    assert ("191 more" in brief, "shelf 10" in brief) == (True, False)


def test_an_edited_plan_replaces_the_one_that_is_kept_and_another_joins_it(desk):
    team = desk(check="true")
    edited = PLAN.replace("Add the bell", "Add a gong")
    other = "# Till\n- [ ] Add a light\n"
    for text in (PLAN, edited, other):
        imports.load(team.human, text, "plan.md", None)
    assert missions.show(team.human, "Till", None)["plan"] == f"{edited}\n{other}".strip()

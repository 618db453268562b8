"""The summary: that each thing it says is true, and that it begins at the user's last look."""

import re
import time
from collections import Counter

import click
import pytest
from markdown_it import MarkdownIt

from supervisor.inbox.asks import raise_ask
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.model.errors import BadInput
from supervisor.model.rigs import Looked
from supervisor.ops import comments, reverts, rows, stages, summary
from supervisor.rules import looks
from supervisor.views.summary import gathering
from supervisor.views.summary.outline import FEW, outline
from supervisor.views.summary.printing import as_markdown
from tests.support import weekend
from tests.support.landed import land
from tests.support.missions import Mission
from tests.support.web import Served
from tests.support.world import until


def summed_up(desk, **how):
    (view,) = summary.summary(desk.human, "shop", **how)
    return view


def landed(desk, **how):
    return [row["id"] for row in summed_up(desk, **how)["landed"]]


def go_away(desk):
    """Make the last look, and all that has finished, an hour older."""
    hour = 2 * looks.SAME_VISIT
    looked = desk.rig.looked
    desk.store.rigs.update(desk.rig, looked=Looked(looked.at - hour, looked.since - hour))
    with desk.store.transaction():
        desk.store.database.query("UPDATE rigs SET created_at = created_at - ?", [hour])
        desk.store.database.query('UPDATE "rows" SET moved_at = moved_at - ?', [hour])


@pytest.mark.both_engines(slow_on_postgres=True)
def test_a_weekend_is_told_truly(desk, world):
    team = desk(*weekend.TEAM, **weekend.SETTINGS)
    left = weekend.seed(team, weekend.OPEN + 7)
    view = summed_up(team)

    listed = rows.list_rows(team.human, "shop", everything=True)["items"]
    states = Counter(row["state"] for row in listed)
    finished = {ending: count for ending, count in view["finished"].items() if count}
    assert finished == {"landed": 5, "not_needed": 1, "cancelled": 1}
    assert (states.pop("done"), states.pop("cancelled"), states) == (6, 1, view["row_states"])
    on_trunk = world.git("log", "--first-parent", "--format=%H", "main").split()
    assert [row["commit"] for row in view["landed"]] == on_trunk[:-1]

    assert [(ask["row"], ask["rows_waiting"]) for ask in view["asks"]] == [(left["root"], 4), (left["lone"], 1)]
    stuck = {row["id"]: (row["reason"].split(":")[0], row["rows_waiting"]) for row in view["stuck"] if not row["ask"]}
    assert stuck == {left["held"]: ("is on hold", 1), left["slow"]: ("is with dev-builder-3, which is stuck", 0)}
    assert [(concern["kind"], concern["row"]) for concern in view["second_look"]] == [
        ("waived_gate", 7),
        ("assumption", 2),
        ("gap", 4),
        ("rounds", 3),
        ("not_needed", 5),
        ("follow_up", left["found"]),
    ]

    groups = {group["mission"]: group["rows"] for group in view["landed_by_mission"]}
    assert groups == {"checkout": [1], "search": [2], "accounts": [3, 7], None: [4]}
    stories = {row["id"]: row["story"] for row in view["landed"]}
    reworked = stories[3]
    assert reworked["asked"] == "Customers complain about the address form. Success: An empty list is handled."
    assert (reworked["changed"][:12], reworked["files"]) == ("Added part_3", ["docs/part_3.md", "src/part_3.py"])
    assert reworked["evidence"] == [
        f"test ! -e broken passed on {team.row(3).landing.checked[:7]}",
        "dev-reviewer passed its review: 1. Met: I ran it with an empty list and a full one.",
    ]
    assert reworked["cost"]["text"] == "$0.75 (leaves out dev-reviewer), 60,000 tokens"
    assert stories[7]["evidence"][1:] == ["no seat reviewed it"]
    assert (view["cost"], "dev-reviewer@shop" in view["spent"]["dollars_leave_out"]) == (1.75, True)

    brief = summed_up(team, brief=True)
    assert brief["text"].partition("\nLanded")[0].count("\n") == view["text"].partition("\nLanded")[0].count("\n")
    assert ("Evidence:" in view["text"], "Evidence:" in brief["text"]) == (True, False)


def test_it_begins_at_the_last_look_and_holds_still_for_one_visit(desk, world):
    team = desk()
    first = team.attempt({"a": "1"}).id
    for not_a_look in (["--json"], ["--brief"], ["--since", "1h"]):
        world.rig("summary", *not_a_look)
    summary.look(team.acting("dev-builder@shop"), "shop", time.time(), True)
    assert team.rig.looked == Looked()

    assert f"Row {first}: A change" in world.rig("summary").stdout
    second = team.attempt({"b": "2"}).id
    assert landed(team) == [second, first]
    go_away(team)
    assert (landed(team), landed(team, period="1d")) == ([second], [second, first])

    assert f"Row {second}: A change" in world.rig("summary", "--read").stdout
    assert landed(team) == []
    summary.look(team.human, "shop", 5, True)  # From a page that was drawn long ago.
    assert landed(team) == []
    with pytest.raises(BadInput, match="not a time"):
        summary.look(team.human, "shop", float("nan"))


def test_it_claims_no_check_that_did_not_run_and_no_landing_that_was_undone(desk):
    team = desk()
    number = team.attempt({"a": "1"}).id
    (row,) = summed_up(team)["landed"]
    assert (row["story"]["evidence"][0], row["caveat"]) == ("no check by rig is on record", None)
    assert row["story"]["cost"]["text"] == "not reported by dev-builder, dev-reviewer"

    revert = reverts.revert(team.human, [number])["id"]
    assert summed_up(team)["landed"][0]["caveat"] is None
    team.approve(revert)
    team.settle()
    assert f"Row {number}: A change (since reverted by row {revert})" in summed_up(team)["text"]


def test_a_mission_that_was_reverted_is_not_told_as_if_it_stood(desk):
    team = desk()
    first, _ = (land(team, team.create(mission="till"), {name: "1"}) for name in "ab")
    revert = reverts.revert(team.human, [first])["id"]
    team.approve(revert)
    team.settle()
    team.create(mission="till")
    text = summed_up(team)["text"]
    assert "3 rows finished: 3 landed; 1 since reverted." in text
    assert "Landed in till (2 rows; 1 since reverted; " in text
    assert "Mission till: 2 of 3 rows done, 1 of them since reverted" in text
    assert f"row {revert} has reverted it" in comments.add(team.human, first, "Try it again")["body"]


@pytest.mark.slow
def test_work_on_a_missions_branch_has_not_landed_until_the_mission_has(desk):
    team = desk()
    mission = Mission(team)
    final = mission.built()
    view = summed_up(team)
    assert (view["landed"], view["finished"]["on_mission_branch"]) == ([], 2)
    assert "Row 1: Add the drawer (only on feature/till, not on main)" in view["text"]
    mission.land(final)
    view = summed_up(team)
    assert "3 rows finished: 1 landed, 2 landed within a mission." in view["text"]
    assert [(group["mission"], group["rows"]) for group in view["landed_by_mission"]] == [("Till", [1, 2, final])]


def test_the_counts_are_whole_when_the_lists_are_cut(desk, mocker):
    mocker.patch.object(gathering, "MOST_ENTRIES", 1)
    team = desk()
    team.ready([{"a": "1"}, {"b": "2"}])
    team.settle()
    text = summed_up(team)["text"]
    assert all(part in text for part in ("2 rows finished: 2 landed.", "Landed earlier\n  1 more row."))


def test_what_people_and_agents_wrote_stays_text_in_markdown(desk):
    hostile = "<img src=x> ![a](http://x.invalid) **b** _c_ `d` snake_case &amp; www.x.invalid @all #1 \\"
    team = desk()
    number = team.create(hostile, mission="# [m](n)", body="- item\n\n# Title\n<b>")
    builder = team.held(number)
    team.commit(builder, {"a": "1"})
    stages.done(builder, None, f"{hostile}\n\n| a |\n|---|")
    team.approve(number)
    team.settle()
    markdown = as_markdown(outline(summed_up(team)))
    inlines = [token for token in MarkdownIt().parse(markdown) if token.type == "inline"]
    assert {child.type for token in inlines for child in token.children} == {"text", "strong_open", "strong_close"}
    texts = ["".join(child.content for child in token.children) for token in inlines]
    assert f"Row {number}: {hostile}" in texts
    assert [text for text in ("://", "www.", " @all", " #1") if text in markdown.replace("\\:", "")] == []


@pytest.mark.slow
def test_the_terminal_the_api_and_the_board_give_the_same(desk, world):
    team = desk(*weekend.TEAM, **weekend.SETTINGS)
    left = weekend.seed(team, weekend.OPEN + 4)
    entries = [entry.text for section in outline(summed_up(team)).sections[2:] for entry in section.entries]
    assert len(entries) > 10

    screen = world.terminal("user", f"PAGER=cat {world.rig_program} summary; echo Ended", size=(200, 120))
    shown = until(lambda: "Ended" in screen() and " ".join(screen().split()))
    with Served(world) as served:
        (from_api,) = served.get("/api/summary").json
        page = served.get("/").text
    for text in entries:
        assert text in shown
        assert text in from_api["text"]
        assert text in re.sub("<[^>]*>", "", page)
    assert page.index("Should saved cards") < page.index("Blue or green")
    assert page.index(f'id="row-{left["root"]}"') < page.index(f'id="row-{left["slow"]}"')


@pytest.mark.slow
def test_every_form_goes_through_gits_pager_and_a_brief_one_is_short_in_each(desk, world):
    team = desk()
    for number in range(FEW + 2):
        raise_ask(team.store, Ask("shop", AskKind.QUESTION, f"Question {number}?"))
    paged = world.root / "paged"
    world.git("config", "--global", "core.pager", f"cat >{paged}")

    def through_pager(variables, options):
        paged.write_text("")
        name = f"user{len(world.tmux('ls', status=None).splitlines())}"
        screen = world.terminal(name, f"cd /; {variables} {world.rig_program} summary {options}; echo Ended")
        until(lambda: "Ended" in screen())
        return paged.read_text()

    coloured = through_pager("", "")
    assert ("\x1b[" in coloured, f"Question {FEW + 1}?" in coloured) == (True, True)
    assert through_pager("NO_COLOR=1", "") == click.unstyle(coloured)
    for options in ("--brief", "--brief --markdown"):
        assert "And 2 more" in through_pager("", options)
    assert through_pager("", "--json") == ""

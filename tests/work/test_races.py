"""A row that is built by several seats at once, and lands as one."""

import json
import re
import time
from pathlib import Path

import pytest

from supervisor.model.errors import RigError
from supervisor.model.usage import Usage
from supervisor.ops import (
    actions,
    asks,
    comments,
    diffs,
    events,
    gates,
    imports,
    missions,
    proofs,
    rigs,
    rows,
    salvage,
    stages,
    steering,
    summary,
    timelines,
)
from supervisor.seats import metering
from supervisor.views import dashboard
from supervisor.work import race_results, races
from tests.support.world import kill, until

ANNE = {"id": "anne", "role": "implementer", "family": "north"}
BORIS = {"id": "boris", "role": "implementer", "family": "south"}
CLEO = {"id": "cleo", "role": "implementer", "family": "east"}
JUDGE = {"id": "judge", "role": "reviewer", "family": "west"}
CHECK = "! grep -rq broken --include=*.txt ."


@pytest.fixture
def race(desk):
    def start(*members, attempts=2, fields=(), **settings):
        made = desk(*(members or (ANNE, BORIS, JUDGE)), **settings)
        number = made.create("Add a price", attempts=attempts, **dict(fields))
        made.sweep_until(lambda: made.row(number).race.rows)
        return made, number, made.row(number).race.rows

    return start


def build_all(desk, attempts):
    for attempt in attempts:
        desk.build(attempt, {"price.txt": f"by {attempt}"})


def label_of(desk, number, attempt):
    desk.held(number)
    return next(one.label for one in desk.row(number).race.finalists if one.row == attempt)


def pick(desk, number, attempt, words="It is the best"):
    return stages.review(desk.held(number), None, words, None, label_of(desk, number, attempt))


def outlast_patience(desk, number):
    desk.sweep_until(lambda: desk.row(number).race.stalled_at)
    row = desk.row(number)
    desk.store.rows.update(row, race=row.race._replace(stalled_at=time.time() - desk.rig.rules.stuck_after))


def test_the_check_discards_one_a_reviewer_picks_blind_and_that_commit_lands(race):
    desk, number, attempts = race(ANNE, BORIS, CLEO, JUDGE, attempts=3, fields={"scope": ["*.txt"]}, check=CHECK)
    following = desk.create("Use the price", after=[number])
    failing, loser, winner = attempts
    assert len({desk.held(attempt).caller.family for attempt in attempts}) == 3
    assert [row["id"] for row in rows.list_rows(desk.human, "shop")["items"]] == [number, following]
    desk.build(failing, {"price.txt": "broken"})
    desk.build(loser, {"price.txt": "nine"})
    builder = desk.held(winner)
    desk.commit(builder, {"price.txt": "ten"})
    signed = ["--author=Cleo <cleo@east>", "-m", "Price\n\nCo-Authored-By: Cleo <cleo@east>"]
    desk.world.git("commit", "--amend", *signed, cwd=builder.caller.worktree)
    stages.done(builder, None, "Cleo made it ten")

    judge = desk.held(number)
    assert (desk.row(failing).state, len(desk.store.assignments.of(failing))) == ("cancelled", 1)
    finalists = desk.row(number).race.finalists
    assert {one.row for one in finalists} == {loser, winner}
    seen = [
        stages.whoami(judge),
        timelines.of_row(judge, number),
        diffs.whole(judge, number),
        proofs.list_proofs(judge, None, None),
        actions.of_row(judge, number),
        salvage.list_salvaged(judge, "shop"),
        [events.list_events(judge, "shop", {"row": attempt}) for attempt in attempts],
        [desk.world.git("log", "-1", "--format=fuller", "--decorate", one.head) for one in finalists],
    ]
    clues = ["anne", "boris", "cleo", "north", "south", "east", *(f"row/{one}" for one in attempts)]
    assert re.findall(rf".{{0,80}}\b(?:{'|'.join(clues)})\b", json.dumps(seen).lower()) == []
    assert [view["attempt"] for view in diffs.whole(judge, number)["rows"]] == ["A", "B"]
    for look in (timelines.of_row, rows.show, diffs.whole, diffs.of_row, actions.of_row, gates.show):
        with pytest.raises(RigError, match="still racing"):
            look(judge, winner)
    for label in (None, "C"):
        with pytest.raises(RigError, match="one of: A, B"):
            stages.review(judge, None, "Fine", None, label)

    pick(desk, number, winner)
    desk.settle()
    row = desk.row(number)
    picked = next(one.head for one in finalists if one.row == winner)
    (verdict,) = [proof for proof in desk.store.proofs.of(number) if proof.kind == "review"]
    assert (row.ending, row.head, row.authors) == ("landed", picked, (builder.actor,))
    assert (verdict.commit, verdict.by) == (picked, judge.actor)
    assert desk.world.git("rev-parse", "main^2") == picked
    assert "Cleo made it ten" in desk.world.git("log", "-1", "main")
    assert [event.row_id for event in desk.events("row.done") + desk.events("row.cancelled")] == [number]
    (report,) = summary.summary(desk.human, "shop")
    assert {name: count for name, count in report["finished"].items() if count} == {"landed": 1}
    kept = salvage.list_salvaged(desk.human, "shop")
    assert [desk.world.git("show", f"{entry['ref']}:price.txt") for entry in kept] == ["broken", "nine"]
    assert "+nine" in diffs.whole(desk.human, loser)["rows"][0]["text"]
    desk.held(following)


@pytest.mark.slow
@pytest.mark.parametrize("own_files", [[], ["notes.txt"]])
def test_a_picker_that_stays_on_a_loser_has_only_its_own_files_salvaged(race, own_files):
    desk, number, (loser, winner) = race()
    build_all(desk, (loser, winner))
    judge = desk.held(number).caller
    desk.world.git("checkout", "--detach", desk.row(loser).head, cwd=judge.worktree)
    for name in own_files:
        Path(judge.worktree, name).write_text("mine")
    pick(desk, number, winner)
    desk.sweep_until(lambda: not desk.store.seats.get(judge.name).checkout)
    kept = [event.data["ref"] for event in desk.events("work.salvaged")]
    assert [desk.world.git("diff", "--name-only", f"{ref}^", ref) for ref in kept] == own_files


@pytest.mark.slow
@pytest.mark.parametrize("strategy", ["merge", "squash"])
def test_removing_the_team_keeps_only_the_loser_as_unmerged(race, strategy):
    desk, number, (loser, winner) = race(land={"strategy": strategy})
    build_all(desk, (loser, winner))
    pick(desk, number, winner)
    desk.settle()
    rigs.down(desk.human, "shop")
    for seat in desk.store.seats.all("shop"):
        desk.store.seats.update(seat, launch=None, reconciled=True)
    assert rigs.remove(desk.human, "shop")["kept"] == [f"rig/shop/row/{loser}"]
    assert desk.world.git("branch", "--format=%(refname:short)").split() == ["main", f"rig/shop/row/{loser}"]


@pytest.mark.slow
def test_one_builder_makes_the_attempts_in_turn_and_the_row_says_what_it_waits_for(race):
    desk, number, (first, second) = race(ANNE, JUDGE)
    desk.held(first)
    desk.sweep(2)
    waits = f"2 attempts: 1 being built, 1 waiting. Row {second}: waits for a seat: dev-anne holds row {first}"
    assert desk.row(number).reason == waits
    assert [card["id"] for column in dashboard.columns(desk.human, "shop")["columns"] for card in column["rows"]] == [
        number
    ]
    desk.build(first, {"first.txt": "one"})
    assert not Path(desk.held(second).caller.worktree, "first.txt").exists()
    desk.build(second, {"second.txt": "two"})
    assert "Pick the best attempt" in desk.brief(number)


@pytest.mark.slow
def test_the_only_survivor_has_an_ordinary_review_and_can_be_reworked(race):
    desk, number, (failing, survivor) = race(check=CHECK)
    desk.build(failing, {"price.txt": "broken"})
    author = desk.held(survivor).actor
    desk.build(survivor, {"price.txt": "nine"})
    assert desk.brief(number).startswith(f"Review row {number}")
    with pytest.raises(RigError, match="no attempts to pick from"):
        stages.review(desk.held(number), None, "Fine", None, "A")
    stages.review(desk.held(number), None, "It should be ten", "defect")
    builder = desk.held(number)
    assert (builder.actor, Path(builder.caller.worktree, "price.txt").read_text()) == (author, "nine")
    desk.build(number, {"price.txt": "ten"})
    desk.approve(number)
    desk.settle()
    assert (desk.world.on_trunk("price.txt"), desk.row(number).authors) == ("ten", (author,))


@pytest.mark.parametrize("how", ["fail", "rejected"])
@pytest.mark.slow
def test_with_no_winner_one_seat_goes_on_with_the_findings_and_it_never_races_again(race, how):
    desk, number, (first, second) = race(check=CHECK)
    if how == "fail":
        desk.build(first, {"price.txt": "broken"})
        stages.done(desk.held(second), None, "There is no currency", outcome="cannot-do")
        expected = ["it fails the check", "There is no currency"]
    else:
        build_all(desk, (first, second))
        stages.review(desk.held(number), None, "A rounds down, and B has no test", "defect")
        expected = ["A rounds down", "To read attempt A: rig diff"]
    brief = desk.brief(number)
    assert [words for words in expected if words not in brief] == []
    assert (desk.row(number).stage, desk.row(number).rounds, desk.asks()) == ("build", 1, [])
    assert not Path(desk.held(number).caller.worktree, "price.txt").exists()
    assert races.begin(desk.store, desk.row(number), 3) == desk.row(number)
    desk.build(number, {"price.txt": "ten"})
    desk.approve(number)
    desk.settle()
    assert (desk.world.on_trunk("price.txt"), len(desk.store.rows.attempts_at(desk.row(number)))) == ("ten", 2)


@pytest.mark.slow
def test_an_attempt_that_stands_still_is_dropped_and_its_uncommitted_files_are_kept(race):
    desk, number, (quick, slow) = race()
    seat = desk.held(slow).caller
    Path(seat.worktree, "draft.txt").write_text("half")
    desk.build(quick, {"price.txt": "ten"})
    outlast_patience(desk, number)
    desk.approve(number)
    desk.settle()
    shown = rows.show(desk.human, number)["race"][1]
    assert "stood still" in shown["standing"]
    assert desk.world.git("show", f"{shown['uncommitted']}:draft.txt") == "half"
    assert shown["uncommitted"] in [entry["ref"] for entry in salvage.list_salvaged(desk.human, "shop")]
    assert "Stop work on it" in desk.told(seat.name)


@pytest.mark.slow
def test_one_budget_stops_every_attempt_and_the_answer_lets_them_go_on(race):
    desk, number, attempts = race(fields={"budget": "$5"})
    seats = [desk.held(attempt).caller for attempt in attempts]
    for seat in seats:
        metering._record_spending(desk.store, seat, None, Usage(time.time(), "shop", seat.name, None, 1, 0, 1, 3.0))
    desk.sweep(3)
    (ask,) = desk.asks()
    assert (ask.row_id, desk.row(number).state) == (number, "blocked")
    assert "$6.00" in ask.text
    assert [desk.row(attempt).owner for attempt in attempts] == [None, None]
    asks.answer(desk.human, ask.id, "continue")
    assert [desk.held(attempt).actor for attempt in attempts] == [seat.name for seat in seats]


@pytest.mark.slow
def test_a_race_that_meets_its_budget_twice_keeps_its_files_and_lands(race):
    desk, number, (first, second) = race(fields={"budget": "$5"})

    def overspend(seat):
        metering._record_spending(desk.store, seat, None, Usage(time.time(), "shop", seat.name, None, 1, 0, 1, 6.0))
        desk.sweep_until(lambda: desk.row(number).state == "blocked")
        desk.sweep_until(lambda: not desk.store.seats.get(seat.name).checkout)
        (ask,) = desk.asks()
        asks.answer(desk.human, ask.id, "continue")

    desk.build(first, {"price.txt": "nine"})
    builder = desk.held(second).caller
    Path(builder.worktree, "price.txt").write_text("half")
    overspend(builder)
    assert Path(desk.held(second).caller.worktree, "price.txt").read_text() == "half"
    desk.build(second, {"price.txt": "ten"})
    overspend(desk.held(number).caller)
    pick(desk, number, second)
    desk.settle()
    assert (desk.world.on_trunk("price.txt"), len(desk.store.assignments.of(first))) == ("ten", 1)


@pytest.mark.slow
def test_a_hold_an_edit_and_a_cancel_are_for_the_whole_race(race):
    desk, number, (first, second, third) = race(attempts=3)
    names = [desk.held(attempt).actor for attempt in (first, second)]
    rows.edit(desk.human, number, {"success": "It is in euros", "priority": "urgent"})
    assert all("It is in euros" in desk.told(name) for name in names)
    with pytest.raises(RigError, match=f"attempt at row {number}"):
        rows.edit(desk.human, first, {"summary": "Other"})
    with pytest.raises(RigError, match="is racing"):
        rows.edit(desk.human, number, {"attempts": 2})
    with pytest.raises(RigError, match="only an attempt"):
        desk.create(after=[first])
    steering.hold(desk.human, number, "Wait")
    desk.build(first, {"price.txt": "ten"})
    desk.sweep(3)
    assert desk.row(third).state == "queued"
    steering.release(desk.human, number)
    assert "It is in euros" in desk.brief(third)
    rows.cancel(desk.human, number)
    assert desk.store.rows.open("shop") == []
    assert all("Stop work on it" in desk.told(name) for name in names)


@pytest.mark.slow
def test_a_comment_during_the_pick_reaches_every_attempt_and_the_old_pick_no_longer_counts(race):
    desk, number, attempts = race()
    build_all(desk, attempts)
    judge = desk.held(number)
    comments.add(desk.human, number, "Show it in euros")
    with pytest.raises(RigError, match="You own no row"):
        stages.review(judge, None, "Fine", None, "A")
    for attempt in attempts:
        assert "Show it in euros" in desk.brief(attempt)
        desk.build(attempt, {"price.txt": f"{attempt} euros"})
    assert "Show it in euros" in desk.brief(number)
    pick(desk, number, attempts[0])
    desk.settle()
    assert desk.world.on_trunk("price.txt") == f"{attempts[0]} euros"


@pytest.mark.slow
def test_new_commands_to_verify_are_run_on_the_attempts_before_any_is_picked(race):
    desk, number, (first, second) = race()
    build_all(desk, (first, second))
    desk.held(number)
    rows.edit(desk.human, number, {"verify": [f"grep -q {second} price.txt"]})
    desk.sweep_until(lambda: desk.row(first).finished)
    desk.approve(number)
    desk.settle()
    assert desk.world.on_trunk("price.txt") == f"by {second}"


def test_the_answer_to_one_attempt_reaches_the_others(race):
    desk, _, (first, second) = race()
    other = desk.held(second).actor
    stages.block(desk.held(first), None, None, None, "Which currency?")
    asks.answer(desk.human, desk.asks()[0].id, "Euros")
    assert "Euros" in desk.brief(first)
    assert "Euros\n\nThat answers the question: Which currency?" in desk.told(other)


@pytest.mark.slow
def test_a_winner_of_the_pickers_own_family_is_reviewed_by_another(race):
    reviewers = [{"id": family, "role": "reviewer", "family": family} for family in ("north", "south")]
    desk, number, attempts = race(ANNE, BORIS, *reviewers)
    build_all(desk, attempts)
    picker = desk.held(number).caller
    pick(desk, number, next(one.row for one in desk.row(number).race.finalists if one.family == picker.family))
    assert desk.held(number).caller.family != picker.family
    assert desk.world.on_trunk("price.txt") is None
    desk.approve(number)
    desk.settle()
    assert desk.row(number).ending == "landed"


@pytest.mark.parametrize(("path", "stage"), [("index.html", "review"), ("price.txt", "land")])
@pytest.mark.slow
def test_a_winner_with_pages_is_reviewed_again_by_a_seat_that_must_look_at_them(race, path, stage):
    desk, number, (winner, loser) = race(land={"visual": ["*.html"]})
    desk.build(winner, {path: "<p>Ten</p>"})
    desk.build(loser, {"other.html": "<p>Nine</p>"})
    pick(desk, number, winner)
    assert (desk.row(number).stage, desk.row(number).rounds) == (stage, 0)
    if stage == "review":
        assert all(words in desk.brief(number) for words in ("nobody has looked at its pages", "rig proof visual"))
        with pytest.raises(RigError, match="rig proof visual"):
            desk.approve(number)
        assert desk.world.on_trunk(path) is None


@pytest.mark.slow
def test_a_reviewers_own_edit_stops_its_pick(race):
    desk, number, attempts = race()
    build_all(desk, attempts)
    worktree = desk.held(number).caller.worktree
    desk.world.git("checkout", "--detach", desk.row(attempts[0]).head, cwd=worktree)
    desk.world.commit({"price.txt": "mine"}, Path(worktree))
    with pytest.raises(RigError, match="a change of your own"):
        pick(desk, number, attempts[0])


@pytest.mark.slow
def test_only_the_build_is_raced_and_later_reviews_and_risky_files_still_hold(desk):
    others = [{"id": role, "role": role, "family": "west"} for role in ("qa", "test-author")]
    check = "test ! -e tests/test_price.sh || sh tests/test_price.sh"
    desk = desk(ANNE, BORIS, JUDGE, *others, check=check, land={"risky": ["price.txt"]})
    number = desk.create("Add a price", flow="feature", attempts=2)
    tester = desk.held(number).actor
    desk.build(number, {"tests/test_price.sh": "test -e price.txt"})
    tests = desk.row(number).head
    desk.sweep_until(lambda: desk.row(number).race.rows)
    attempts = desk.row(number).race.rows
    author = desk.held(attempts[1]).actor
    for attempt in attempts:
        assert "tests/test_price.sh" in desk.brief(attempt)
        desk.build(attempt, {"price.txt": f"by {attempt}"}, blast_radius="Every price")
    assert desk.held(number).caller.role == "qa"
    pick(desk, number, attempts[1])
    row = desk.row(number)
    assert desk.world.git("rev-parse", f"{row.branch}", f"{row.head}^").split() == [row.head, tests]
    assert row.authors == (tester, author)
    assert desk.held(number).caller.role == "reviewer"
    desk.approve(number)
    desk.settle()
    (ask,) = desk.asks()
    assert (ask.kind, ask.commit, desk.world.on_trunk("price.txt")) == ("approval", row.head, None)


@pytest.mark.slow
def test_a_changed_test_must_be_accepted_by_name_in_the_pick(desk):
    desk = desk(ANNE, BORIS, JUDGE, check="sh tests/test_price.sh")
    desk.world.commit({"price.txt": "nine", "tests/test_price.sh": "grep -q nine price.txt"})
    number = desk.create("Raise the price to ten", attempts=2)
    desk.sweep_until(lambda: desk.row(number).race.rows)
    attempts = desk.row(number).race.rows
    for attempt in attempts:
        files = {"price.txt": f"ten {attempt}", "tests/test_price.sh": "grep -q ten price.txt"}
        desk.build(attempt, files, why="In my own words, it rises")
    brief = desk.brief(number)
    assert "In my own words" not in brief
    with pytest.raises(RigError, match="fails tests of the trunk"):
        pick(desk, number, attempts[0])
    assert [desk.row(attempt).state for attempt in attempts] == ["queued", "queued"]
    pick(desk, number, attempts[0], "ACCEPT: tests/test_price.sh\nQUOTE: Raise the price to ten")
    desk.settle()
    assert desk.world.on_trunk("price.txt") == f"ten {attempts[0]}"


@pytest.mark.slow
def test_a_row_that_has_come_back_races_from_its_work_with_its_findings(desk):
    desk = desk(ANNE, BORIS, JUDGE)
    number = desk.create("Add a price")
    desk.build(number, {"price.txt": "nine", "tax.txt": "none"})
    stages.review(desk.held(number), None, "It should be ten", "defect")
    races.begin(desk.store, desk.row(number), 2)
    desk.sweep_until(lambda: desk.row(number).race.rows)
    attempts = desk.row(number).race.rows
    assert len({desk.held(attempt).actor for attempt in attempts}) == 2
    for attempt in attempts:
        assert "It should be ten" in desk.brief(attempt)
    build_all(desk, attempts)
    pick(desk, number, attempts[1])
    desk.settle()
    assert (desk.world.on_trunk("price.txt"), desk.world.on_trunk("tax.txt")) == (f"by {attempts[1]}", "none")


@pytest.mark.slow
def test_a_picker_that_doubts_the_row_asks_the_user_and_the_attempts_wait(race):
    qa = {"id": "qa", "role": "qa", "family": "west"}
    stages_of = [("build", "build", "implementer"), ("qa", "review", "qa"), ("review", "review", "reviewer")]
    flow = [
        *({"name": name, "kind": kind, "role": role} for name, kind, role in stages_of),
        {"name": "land", "kind": "land"},
    ]
    desk, number, attempts = race(ANNE, BORIS, JUDGE, qa, flows={"tried": {"stages": flow}}, fields={"flow": "tried"})
    build_all(desk, attempts)
    stages.done(desk.held(number), None, "It has a price", outcome="not-needed")
    desk.sweep(2)
    assert [desk.row(attempt).state for attempt in attempts] == ["queued", "queued"]
    asks.answer(desk.human, desk.asks()[0].id, "close")
    desk.sweep()
    assert (desk.row(number).ending, desk.store.rows.open("shop")) == ("not_needed", [])


@pytest.mark.slow
def test_a_race_lands_on_its_missions_branch(desk):
    desk = desk(ANNE, BORIS, JUDGE)
    number = desk.create("Add a price", mission="shelf", attempts=2)
    missions.branch(desk.human, "shelf", "feature/shelf", "shop")
    desk.sweep_until(lambda: desk.row(number).race.rows)
    winner, loser = desk.row(number).race.rows
    build_all(desk, (winner, loser))
    assert missions.show(desk.human, "shelf", "shop")["total"] == 1
    pick(desk, number, winner)
    desk.settle()
    assert desk.world.git("show", "feature/shelf:price.txt") == f"by {winner}"
    assert desk.world.on_trunk("price.txt") is None


@pytest.mark.slow
def test_a_pick_that_is_cut_short_after_its_branch_is_made_leaves_the_race_open(race, mocker):
    desk, number, attempts = race()
    build_all(desk, attempts)
    put_on_branch = race_results.put_on_branch

    def cut_short(*arguments):
        put_on_branch(*arguments)
        raise OSError("killed")

    mocker.patch.object(race_results, "put_on_branch", cut_short)
    with pytest.raises(OSError, match="killed"):
        pick(desk, number, attempts[0])
    mocker.stopall()
    desk.open()
    pick(desk, number, attempts[1])
    desk.settle()
    assert desk.world.on_trunk("price.txt") == f"by {attempts[1]}"


@pytest.mark.slow
def test_a_rehearsal_is_raced_and_picked_and_its_placeholder_does_not_land(world):
    trunk = world.git("rev-parse", "main")
    world.rig("up", world.team_file(ANNE, BORIS, JUDGE), "--runtime", "scripted")
    world.rig("queue", "create", "--summary", "Add a price", "--attempts", "2")
    world.rig("wait", 1, "--timeout", "120s")
    shown = world.json("queue", "show", 1)
    assert sorted(one["label"] for one in shown["race"]) == ["A", "B"]
    assert (shown["reason"].partition(":")[0], world.git("rev-parse", "main")) == ("rehearsed", trunk)


def test_only_the_user_asks_for_a_race_within_the_limit_and_an_export_keeps_it(desk):
    desk = desk(ANNE, JUDGE)
    with pytest.raises(RigError, match="Only the user"):
        rows.create(desk.acting("dev-anne@shop"), {"summary": "Mine", "attempts": 2})
    for count in (0, 6):
        with pytest.raises(RigError, match="from 1 to 5"):
            desk.create(attempts=count)
    with pytest.raises(RigError, match="lands nothing"):
        desk.create(attempts=2, flow="task")
    desk.create(attempts=3)
    desk.sweep()
    assert [row["attempts"] for row in imports.export(desk.human, "shop")["items"]] == [3]


@pytest.mark.slow
def test_a_race_lands_once_though_the_supervisor_is_killed_at_each_step(world):
    anne, boris, judge = world.up(ANNE, BORIS, JUDGE, check=CHECK)
    number = world.json("queue", "create", "--summary", "Add a price", "--attempts", "2")["id"]

    def kill_and_start():
        kill(world.supervisor())
        world.rig("supervisor", "start")

    def owners():
        return {one["seat"]: one["row"] for one in world.look(rows.show, number)["race"] if one["seat"]}

    until(lambda: len(owners()) == 2)
    for seat in (anne, boris):
        kill_and_start()
        seat.build(owners()[seat.name], "price.txt", seat.name)
    kill_and_start()
    judge.holds(number, "review")
    assert "Attempt B at row" in judge.sh(f"rig diff {number}")
    assert "closed to you" in judge.sh("rig capture anne || rig inbox --seat anne || true")
    judge.sh("rig approve --pick b --summary 'Read both'")
    kill_and_start()
    world.rig("wait", number, "--state", "done")
    (winner,) = [one for one in world.json("queue", "show", number)["race"] if one["state"] == "done"]
    assert (winner["label"], world.on_trunk("price.txt")) == ("B", winner["seat"])
    assert world.git("rev-list", "--count", "--merges", "main") == "1"
    world.rig("down")
    world.rig("gc", "--apply")
    (loser,) = set(owners().values()) - {winner["row"]}
    assert world.git("branch", "--format=%(refname:short)", "--list", "rig/shop/row/*") == f"rig/shop/row/{loser}"

"""Undoing several rows, or a mission, in one step."""

import pytest

from supervisor.model.errors import RigError
from supervisor.model.rows import RowState
from supervisor.ops import reverts, rows
from supervisor.work import reverted
from tests.support.landed import land
from tests.support.missions import Mission
from tests.support.world import until
from tests.surface.user import User

LINES = "".join(f"line {number}\n" for number in range(20))


def ties(preview):
    return {row["id"]: [(tie["kind"], tie["row"]) for tie in row["ties"]] for row in preview["dependents"]}


def test_rows_go_out_latest_first_as_one_row_and_count_as_reverted_only_once_that_lands(world, desk):
    team = desk()
    user = User(world)
    first, second = team.create("First"), team.create("Second")
    land(team, second, {"a": "one\n"})
    land(team, first, {"a": "two\n", "b": "b\n"})
    kept = land(team, team.create(), {"c": "c\n"})

    called_off = user.json(f"revert {first} {second}")["id"]
    assert rows.show(team.human, first)["open_revert"] == called_off
    rows.cancel(team.human, called_off)
    assert "was made to revert" in user.run(f"queue show {called_off}")
    told = user.run(f"queue show {first}")
    assert ("reverted by" in told, f"row {called_off} never landed" in told) == (False, True)

    undo = user.json(f"revert {second} {first} {second}")
    assert (undo["reverts"], undo["stage"], team.row(first).reverted_by) == ([first, second], "review", None)
    assert user.json(f"revert {first}")["id"] == undo["id"]
    team.approve(undo["id"])
    team.settle()
    assert [world.on_trunk(name) for name in "abc"] == [None, None, "c"]
    message = world.git("log", "-1", "--format=%B", "main")
    assert ("The user accepted what" in message, "says:" in message) == (True, False)
    shown = [rows.show(team.human, number)["reverted_by"] for number in (first, second, kept)]
    assert shown == [undo["id"], undo["id"], None]
    assert [row.id for row in team.store.rows.reverts_of(team.row(first))] == [called_off, undo["id"]]

    again = reverts.revert(team.human, [first, kept], "It is too slow")
    assert team.row(again["id"]).body.endswith("back out.\n\nThe user says: It is too slow")
    assert (again["reverts"], again["left_out"][0]["text"]) == ([kept], f"is already reverted, by row {undo['id']}")
    with pytest.raises(RigError, match=f"would put row {first} back"):
        reverts.revert(team.human, [first, undo["id"]])


def test_a_revert_of_a_revert_puts_the_row_back_and_it_can_be_reverted_again(world, desk):
    team = desk()
    chain = [land(team, team.create(), {"a": "a\n"})]
    for expected in ([2], [None, 3], [2, None, 4]):
        made = reverts.revert(team.human, chain[-1:])
        chain.append(land(team, made["id"], head=made["head"]))
        assert [team.row(number).reverted_by for number in chain[:-1]] == expected
    reverted.lose_effect(team.store, team.row(4))  # As when a rewrite of the trunk drops it.
    world.git("reset", "-q", "--hard", "HEAD^")
    assert reverts.revert(team.human, [1])["is_new"]


def test_the_preview_names_what_depends_on_the_rows_and_changes_nothing(world, desk):
    team = desk()
    world.commit({"long": LINES})
    earlier = land(team, team.create(), {"long": LINES.replace("line 9", "nine")})
    text = world.on_trunk("long").replace("line 1\n", "one\n") + "\n"
    target = land(team, team.create("The culprit"), {"long": text})
    same_file = land(team, team.create(), {"long": text.replace("line 18", "eighteen")})
    same_line = land(team, team.create(), {"long": text.replace("line 18", "eighteen").replace("one", "uno")})
    named = land(team, team.create(after=[target]), {"x": "x"})
    follower = land(team, team.create(), {"y": "y"})
    team.store.rows.update(team.row(follower), follows_up=target)
    land(team, team.create(), {"unrelated": "z"})
    building = team.create()
    team.commit(team.held(building), {"new": "new"})
    waiting = team.create(after=[target])
    before = (team.store.events.newest_id(), world.git("for-each-ref"))

    preview = reverts.preview(team.human, [target])
    assert ties(preview) == {
        same_file: [("same-files", target)],
        same_line: [("same-lines", target)],
        named: [("after", target)],
        follower: [("follows-up", target)],
        building: [("built-on", target)],
        waiting: [("after", target)],
    }
    assert preview["conflicts"] == ["long"]
    said = User(world).run(f"revert {target} --dry-run")
    assert f"changes lines that row {target} wrote, in long" in said
    assert f"  is built on row {target}, {earlier}" in User(world).run(f"revert {earlier} {target} --dry-run")
    assert (team.store.events.newest_id(), world.git("for-each-ref")) == before
    assert reverts.preview(team.human, [target, same_line])["conflicts"] == []

    with pytest.raises(RigError, match=f"has not landed row {waiting}, so nothing was done"):
        reverts.revert(team.human, [target, waiting])
    with pytest.raises(RigError, match="not what you were shown"):
        reverts.revert(team.human, [target, earlier], shown=[target])
    whole = reverts.revert(team.human, [earlier, target])
    assert (whole["stage"], whole["head"], whole["reverts"]) == ("build", None, [target, earlier])


def test_a_missions_landed_rows_go_out_and_its_open_rows_are_held(world, desk):
    team = desk()
    waiting = team.create(mission="till")
    with pytest.raises(RigError, match=r"Nothing of mission till has reached main.*rig queue cancel --mission till"):
        reverts.revert(team.human, [], mission="till")
    with pytest.raises(RigError, match="Did you mean till"):
        reverts.preview(team.human, [], mission="til")
    first = land(team, team.create(mission="till"), {"a": "a"})
    land(team, team.create(), {"other": "b"})
    second = land(team, team.create(mission="till"), {"c": "c"}, squash=True)
    dropped = rows.cancel(team.human, team.create(mission="till"))["id"]

    undo = reverts.revert(team.human, [], mission="till")
    assert (undo["reverts"], undo["held"], undo["hold"]) == ([second, first], [waiting], None)
    assert [(row["id"], row["why"]) for row in undo["left_out"]] == [(dropped, "not-landed")]
    assert world.git("diff", "--name-only", "main", undo["head"]).split() == ["a", "c"]
    assert (team.row(waiting).state, bool(team.row(waiting).hold)) == (RowState.QUEUED, True)
    assert reverts.revert(team.human, [], mission="till")["id"] == undo["id"]


@pytest.mark.slow
@pytest.mark.parametrize("strategy", ["merge", "squash"])
def test_a_mission_that_landed_through_its_branch_goes_out_by_its_final_row(world, desk, strategy):
    team = desk(land={"strategy": strategy})
    till = Mission(team)
    whole = till.built()
    with pytest.raises(RigError, match="Nothing of mission Till has reached main"):
        reverts.revert(team.human, [], mission="Till")
    till.land(whole)
    preview = reverts.preview(team.human, [], mission="Till")
    assert ([(row["id"], row["brought"]) for row in preview["rows"]], ties(preview)) == ([(whole, [1, 2])], {})
    undo = reverts.revert(team.human, [], mission="Till")["id"]
    till.land(undo)
    assert (till.files(), {team.row(number).reverted_by for number in (1, 2, whole)}) == (set(), {undo})
    assert reverts.revert(team.human, [2])["id"] == undo


@pytest.mark.slow
def test_at_a_terminal_it_shows_and_asks(world, desk):
    team = desk()
    number = land(team, team.create("The culprit"), {"a": "a"})
    team.store.rigs.update(team.rig, state="down")
    command = f"{world.rig_program} revert {number}"
    screen = world.terminal("user", f"{command}; {command}; echo ended")
    until(lambda: "Revert? [y/N]" in screen())
    assert "Row 1 (The culprit), landed as" in screen()
    world.tmux("send-keys", "-t", "user", "Enter")
    until(lambda: screen().count("Revert? [y/N]") == 2)
    assert team.row(number + 1) is None
    world.tmux("send-keys", "-t", "user", "y", "Enter")
    until(lambda: "ended" in screen())
    assert team.row(number + 1).reverts == (number,)

"""Whose row an action belongs to, what is kept of it, and who is told."""

import json
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from supervisor.model.seats import Launch, LaunchCause, Relay, RelayStage
from supervisor.ops import actions as record
from supervisor.ops import stages, steering
from supervisor.rules import actions
from supervisor.seats import handover, recording
from tests.support.builder import noise
from tests.support.world import BUILDER, REVIEWER, until

SEAT = "dev-builder@shop"


class Log:
    """A session file as Claude Code writes one, for the builder at the desk."""

    def __init__(self, desk, name="conversation"):
        self.desk = desk
        self.calls = 0
        self.path = desk.world.root / f"{name}.jsonl"
        launch = desk.store.launches.add(Launch(name, SEAT, "", LaunchCause.ASKED, time.time(), log=str(self.path)))
        self.launch = launch

    def write(self, kind, content, path=None):
        entry = {"type": kind, "timestamp": datetime.now(UTC).isoformat(), "message": {"content": content}}
        (path or self.path).parent.mkdir(parents=True, exist_ok=True)
        with (path or self.path).open("a") as file:
            file.write(json.dumps(entry) + "\n")

    def prompt(self, path=None):
        self.write("user", "Go on", path)

    def run(self, command, output="", status=0, path=None):
        self.calls += 1
        call = {"type": "tool_use", "id": f"call{self.calls}", "name": "Bash", "input": {"command": command}}
        self.write("assistant", [call], path)
        if status is not None:
            text = f"Exit code {status}\n{output}" if status else output
            result = {"type": "tool_result", "tool_use_id": call["id"], "content": text, "is_error": bool(status)}
            self.write("user", [result], path)

    def read(self, **spec):
        seat = self.desk.context.seat(SEAT)
        seat = self.desk.store.seats.update(seat, runtime="claude", spec=seat.spec._replace(**spec))
        recording.catch_up(self.desk.context, seat, self.launch)


def recorded(desk, row, key="command", **options):
    return [action[key] for action in record.of_row(desk.human, row, **options)["actions"]]


def task(desk):
    row = desk.create(flow="task")
    desk.held(row)
    return row


@pytest.mark.both_engines
def test_each_action_goes_to_its_own_row_however_late_it_is_read(world, desk):
    desk = desk()
    log = Log(desk)
    helper = log.path.with_suffix("") / "subagents/helper.jsonl"
    first = task(desk)
    log.prompt()
    log.run("one")
    log.prompt(helper)
    stages.done(desk.acting(SEAT), None, "Done")
    log.run("same turn")
    log.prompt()
    log.run("a question between rows")
    second = task(desk)
    log.prompt()
    log.run("two", status=None)
    log.run("the first row's helper", path=helper)
    for _ in range(2):
        log.read()
        assert recorded(desk, first) == ["one", "same turn", "the first row's helper"]
        assert (recorded(desk, second), recorded(desk, second, "state")) == (["two"], ["unfinished"])
        (desk.context.home.seat(SEAT) / "record.json").unlink()
    desk.store.seats.delete(desk.context.seat(SEAT))
    assert recorded(desk, first, grep="turn|one", tail=1) == ["same turn"]
    desk.store.rigs.delete(desk.rig)
    assert desk.store.actions.count_all() == 0


@pytest.mark.parametrize("read_early", [False, True])
def test_work_from_before_there_was_a_row_becomes_that_rows(world, desk, read_early):
    desk = desk()
    log = Log(desk)
    log.prompt()
    log.run("before another row")
    other = task(desk)
    stages.done(desk.acting(SEAT), None, "Done")
    desk.sweep(2)
    for command in ("first try", "second try"):
        log.prompt()
        log.run(command)
    if read_early:
        log.read()
    world.commit({"a": "a\n"}, Path(desk.context.seat(SEAT).worktree))
    row = stages.done(desk.acting(SEAT), None, "Added a")["id"]
    log.run("git status")
    log.read()
    assert (recorded(desk, row), recorded(desk, other)) == (["first try", "second try", "git status"], [])


@pytest.mark.slow
def test_secrets_are_masked_before_anything_is_cut_or_stored(world, desk):
    dotenv = noise(24, 1)
    token = "ghp_" + noise(36, 2)
    own = noise(24, 3)
    pem = noise(64, 4)
    (world.repo / ".env").write_text(f"API_TOKEN={dotenv}\nDB_PASSWORD='postgres'\n")
    world.rig("secret", "set", "SHOP", input="open-sesame")
    desk = desk(BUILDER | {"env": {"VENDOR_KEY": own, "PWD": str(world.repo)}}, REVIEWER, worktree={"copy": [".env"]})
    log = Log(desk)
    row = task(desk)
    shown = f"\x1b[31mopen-\x1b[0msesame {token} {own} DB_PASSWORD=postgres postgres {world.repo}\0"
    log.run(f"curl -H {dotenv}", f"{shown}\n-----BEGIN RSA PRIVATE KEY-----\n{pem}")
    log.run("long", "x" * 490 + dotenv + " y" * 200_000 + " the end")
    log.read()
    first, second = desk.store.actions.of(row)
    assert (first.command, first.output) == ("curl -H *", f"[secret SHOP] * * DB_PASSWORD=* postgres {world.repo}\n*")
    assert (dotenv[:8] in second.output, second.output[-7:], len(second.output) < 2100) == (False, "the end", True)


@pytest.mark.slow
def test_a_password_in_an_address_a_phrase_and_a_key_in_any_copied_file_are_masked(world, desk):
    password = noise(14, 1)
    master = f"a1{noise(30, 2)}"
    fresh = f"a1{noise(14, 3)}"
    world.commit({".gitignore": "master.key\n"})
    (world.repo / "master.key").write_text(master)
    variables = {"DATABASE_URL": f"postgres://me:{password}@localhost/shop", "PASSWORD": "the blue horse"}
    desk = desk(BUILDER | {"env": variables}, REVIEWER, worktree={"copy": ["master.key"]})
    log = Log(desk)
    row = task(desk)
    log.run(f"TOKEN={fresh} make", f"{password}, the blue horse, {master}")
    log.read()
    assert (recorded(desk, row), recorded(desk, row, "output")) == (["TOKEN=* make"], ["*, *, *"])


def test_odd_and_unfinished_entries_lose_nothing_and_only_the_latest_actions_are_kept(desk, mocker):
    mocker.patch.object(actions, "MOST_ACTIONS", 3)
    mocker.patch.object(recording, "LONGEST_LINE", 1000)
    desk = desk()
    log = Log(desk)
    row = task(desk)
    log.path.write_text('[]\nnot json\n{"type": "user"}\n' + "x" * 2500 + "\n")
    for number in range(5):
        log.run(str(number), "out")
    whole = log.path.read_bytes()
    log.path.write_bytes(whole[:-20])
    log.read()
    assert recorded(desk, row, "state") == ["ok", "ok", "unfinished"]
    log.path.write_bytes(whole)
    log.read()
    assert (recorded(desk, row), recorded(desk, row, "status")) == (["2", "3", "4"], [0, 0, 0])
    assert record.of_row(desk.human, row)["notes"] == ["Only a row's latest 3 actions are kept."]


def test_a_sandboxed_seat_is_shown_no_session_file_from_outside(desk):
    desk = desk()
    log = Log(desk)
    row = task(desk)
    log.run("the user's own")
    log.read(sandbox=True)
    assert recorded(desk, row) == []


def test_whoever_takes_over_is_told_the_last_steps_and_a_reviewer_where_they_are(desk):
    desk = desk(BUILDER, BUILDER | {"id": "other"}, REVIEWER)
    log = Log(desk)
    row = desk.create(destination="builder")
    desk.held(row)
    log.run("make test", "3 failed", status=2)
    log.run("make serve", status=None)
    log.read()
    steps = "  $ make test -> exit 2\n    | 3 failed\n  $ make serve -> unfinished"
    seat = desk.context.seat(SEAT)
    assert steps in handover.compose(desk.context, desk.rig, seat).note
    seat = desk.store.seats.update(seat, relay=Relay(RelayStage.SELF))
    handover.advance(desk.store, desk.rig, seat, False, [desk.context.seat("dev-other@shop")])
    assert f"rig transcript --row {row}" in desk.store.messages.pending("dev-other@shop")[0].text
    steering.reassign(desk.human, row, "other")
    desk.held(row)
    assert steps in desk.store.assignments.current(row).brief
    desk.build(row, {"a": "a\n"})
    desk.held(row)
    brief = desk.store.assignments.current(row).brief
    assert (f"rig transcript --row {row}" in brief, "make test" in brief) == (True, False)


@pytest.mark.slow
def test_a_runtime_with_no_session_file_has_what_its_pane_showed_for_each_row(world):
    builder, _ = world.up()
    rows = []
    for word, filler in (("apples", ""), ("pears", "\x1b[0m" * 10_000)):
        rows.append(world.create("Count", "--flow", "task"))
        builder.holds(rows[-1], "work")
        builder.act(print=f"{filler}counted {word}")
        until(lambda word=word: f"counted {word}" in builder.screen())
        builder.act()  # Or it would print that again in the next row's conversation.
        builder.sh("rig done --summary Counted")
    first, second = (world.rig("transcript", "--row", row) for row in rows)
    assert "no session file" in first.stderr
    assert first.stdout.startswith(f"--- work, by {SEAT}, from ")
    assert [word in shown.stdout for shown in (first, second) for word in ("apples", "pears")] == [1, 0, 0, 1]
    assert "apples" in builder.sh(f"rig transcript --row {rows[0]} --grep apples")
    for words in ((), ("builder", "--row", 1), ("--row", 1, "-f")):
        assert "either a seat or a row" in world.refusal("transcript", *words, status=2)
    assert "no row 9" in world.refusal("transcript", "--row", 9)


def test_a_hand_over_note_has_the_steps_that_were_not_recorded_yet(desk):
    desk = desk()
    log = Log(desk)
    task(desk)
    log.read()
    log.run("make test", "3 failed", status=2)
    assert "make test -> exit 2" in handover.compose(desk.context, desk.rig, desk.context.seat(SEAT)).note

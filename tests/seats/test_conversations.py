"""Each row has a conversation of its own, leaves no process behind, and is not left unfinished in silence."""

import json
import time

import pytest

from supervisor.rules import focus
from tests.support.world import BUILDER, REVIEWER, SPINNER, running, until

LEAD = {"id": "lead", "role": "lead"}
UNFINISHED = "You stopped with no"
# Each prints its id. The last has dropped our tag, and is known by the pane's session.
SERVERS = """
sleep 600 >/dev/null 2>&1 & echo $!
setsid nohup sh -c 'echo $$; exec sleep 600 >/dev/null 2>&1' 2>/dev/null </dev/null &
(sh -c 'trap "" HUP; sleep 600 >/dev/null 2>&1 & echo $!' &)
env -i sleep 600 >/dev/null 2>&1 & echo $!
"""


def conversation_of(seat, text):
    """The one in which the seat last heard this."""
    seat.hears(text)
    found = None
    for entry in map(json.loads, (seat.folder / "heard").read_text().split("\n")[:-1]):
        if "start" in entry:
            current = entry["start"]["conversation"]
        elif text in entry.get("prompt", ""):
            found = current
    return found


def type_in_pane(seat, text):
    seat.world.rests(seat)
    seat.keys("-l", text)
    seat.keys("Enter")
    seat.hears(text)
    seat.world.rests(seat)


def back_on_trunk(world, seat):
    until(lambda: not world.look(lambda session: session.context.seat(seat.name).checkout))


def reject(reviewer, row, finding):
    reviewer.holds(row, "review")
    reviewer.sh(f"rig reject --reason defect --summary '{finding}'")


@pytest.mark.both_engines(slow_on_postgres=True)
def test_each_row_has_its_own_conversation_and_rework_returns_to_it(world, engine):
    builder, reviewer = world.up(BUILDER | {"startup": ["Wash your hands"]}, REVIEWER, supervise={"max_restarts": 1})
    world.rests(builder)
    first = world.create("Greet")
    builder.build(first, "a.txt")
    assert len(builder.heard("start")) == 1
    second = world.create("Wave")
    builder.build(second, "b.txt")
    greeting = conversation_of(builder, "Greet")
    waving = conversation_of(builder, "Wave")
    assert greeting != waving == conversation_of(builder, "Wash your hands")
    assert ["Wave" in text for text in builder.prompts() if "Wash" in text or "Wave" in text] == [False, False, True]

    reject(reviewer, first, "Misspelt")
    assert conversation_of(builder, "Misspelt") == greeting
    reviewing = conversation_of(reviewer, "Greet")
    reviewer.approve(second)
    assert conversation_of(reviewer, "Wave") != reviewing
    builder.build(first, "a.txt", "mended")
    reviewer.holds(first, "review")
    world.rests(reviewer)
    assert (len(reviewer.prompts("Greet")), conversation_of(reviewer, "Greet")) == (2, reviewing)
    recorded = world.look(lambda session: [past.conversation for past in session.store.assignments.of(first)])
    assert recorded == [greeting, reviewing, greeting, reviewing]
    assert {event["data"]["ending"] for event in world.events("seat.exited")} == {"stopped"}
    assert builder.prompts("News from rig") == reviewer.prompts("News from rig") == []


@pytest.mark.parametrize("acts", [{"die_resuming": "unheard-of words"}, {"forget": True}])
@pytest.mark.slow
def test_rework_whose_conversation_is_gone_gets_the_whole_brief_in_a_new_one(world, acts):
    builder, reviewer = world.up()
    first = world.create("Greet")
    builder.build(first, "a.txt")
    builder.build(world.create("Wave"), "b.txt")
    used = {start["conversation"] for start in builder.heard("start")}
    builder.act(**acts)
    reject(reviewer, first, "Misspelt")
    assert conversation_of(builder, "Misspelt") not in used
    assert "Greet" in builder.hears("Misspelt")
    assert len(world.events("seat.conversation_lost")) == 1


@pytest.mark.slow
def test_a_runtime_that_cannot_resume_keeps_a_conversation_for_rework_that_follows_at_once(world):
    builder, reviewer = world.up(runtime={"resume": []})
    first = world.create("Greet")
    builder.build(first, "a.txt")
    reject(reviewer, first, "Misspelt")
    assert conversation_of(builder, "Misspelt") == builder.starts(1)["conversation"]
    builder.build(first, "a.txt", "mended")
    world.create("Wave")
    assert conversation_of(builder, "Wave") == builder.starts(2)["conversation"]
    assert "Hand-over" not in world.json("prompt", builder.name)["prompt"]


@pytest.mark.slow
def test_work_that_began_as_a_message_keeps_its_conversation_and_a_much_later_message_gets_a_new_one(world):
    builder, reviewer = world.up()
    builder.send("add a flag", "--wait")
    builder.commit("flag.txt", "quiet", then="rig done --summary 'Added it'")
    builder.build(world.create("Wave"), "b.txt")
    reject(reviewer, 1, "Misspelt")
    assert conversation_of(builder, "Misspelt") == builder.starts(1)["conversation"]
    builder.build(1, "flag.txt", "mended")
    for row in (1, 2):
        world.rig("queue", "cancel", row)
    world.rests(builder)
    back_on_trunk(world, builder)
    used = {start["conversation"] for start in builder.heard("start")}
    long_ago = time.time() - focus.LINGER
    world.look(lambda session: session.store.seats.update(session.context.seat(builder.name), rested_at=long_ago))
    builder.send("something else", "--wait")
    assert conversation_of(builder, "something else") not in used
    assert builder.prompts("something else")[0].split("\n")[1:-1] == ["something else"]


def test_a_lead_gets_its_own_conversation_back_after_a_row(world):
    (lead,) = world.up(LEAD)
    lead.send("let us plan", "--wait")
    row = world.create("It is broken", "--flow", "feedback")
    lead.holds(row, "triage")
    assert conversation_of(lead, "It is broken") != (own := conversation_of(lead, "let us plan"))
    lead.sh("rig done --outcome answered --summary 'It is not'")
    assert lead.starts(3)["resumed"] == own
    lead.send("where were we", "--wait")
    assert conversation_of(lead, "where were we") == own
    assert "rows in other conversations" in lead.hears("where were we")


@pytest.mark.slow
def test_a_parked_row_and_a_follow_up_go_back_to_the_rows_conversation(world):
    (builder,) = world.up(BUILDER)
    first = world.create("Greet")
    builder.holds(first, "build")
    builder.sh("rig ask 'In which language?'")
    builder.build(world.create("Wave"))
    world.rig("answer", world.ask("question")["id"], "In Welsh")
    assert conversation_of(builder, "In Welsh") == (greeting := builder.starts(1)["conversation"])
    builder.build(first, "a.txt")
    builder.send("and loudly", "--wait")
    builder.build(first, "a.txt", "loud")
    assert conversation_of(builder, "and loudly") == greeting
    assert len(builder.heard("start")) == 3


@pytest.mark.slow
def test_a_row_leaves_alone_a_seat_that_a_human_is_typing_to(world):
    (builder,) = world.up(BUILDER)
    type_in_pane(builder, "my own words")
    world.terminal("user", f"env -u TMUX {world.rig_program} attach {builder.name}")
    until(lambda: world.tmux("list-clients"))
    world.row_becomes(world.create("Greet"), reason="is being talked to")
    world.tmux("detach-client", "-s", f"={builder.name}")
    assert conversation_of(builder, "Greet") != conversation_of(builder, "my own words")


def test_a_sleeping_seat_wakes_straight_into_a_new_conversation(world):
    (builder,) = world.up(BUILDER)
    builder.build(world.create("Greet"))
    world.limit(sleep_after=0.1)
    builder.becomes("asleep")
    world.create("Wave")
    builder.hears("Wave")
    assert [start["resumed"] for start in builder.heard("start")] == [None, None]


@pytest.mark.parametrize("options", [(), ("--no-fresh",)])
@pytest.mark.slow
def test_a_row_claimed_in_the_turn_of_the_last_one(world, options):
    (builder,) = world.up(BUILDER)
    builder.holds(world.create("Greet"), "build")
    world.create("Wave", *options)
    serve = "sleep 600 >/dev/null 2>&1 & echo $!"
    said = builder.commit("a.txt", "a", then=f"{serve}; rig done --summary Done; rig queue claim; {serve}")
    old, *_, new = said.strip().split("\n")
    until(lambda: not running(int(old)))
    if options:
        assert ("Wave" in said, running(int(new)), len(builder.heard("start"))) == (True, True, 1)
    else:
        assert "Wave" not in said
        assert conversation_of(builder, "Wave") == builder.starts(2)["conversation"]


@pytest.mark.parametrize("ending", ["done", "no-fresh", "cancel"])
def test_what_an_agent_started_ends_with_its_row_and_what_serves_the_seat_stays(world, ending):
    service = world.root / "service"
    (builder,) = world.up(BUILDER, worktree={"setup": f"sleep 600 & echo $! >{service}"})
    row = world.create("Greet")
    builder.holds(row, "build")
    world.rests(builder)
    builder.act(starts=SERVERS, helper=True)
    builder.send("serve", "--wait")
    started = [int(pid) for pid in until(lambda: builder.heard("started"))[0]]
    builder.act()
    assert list(map(running, started)) == [True] * 4
    if ending == "no-fresh":
        world.create("Wave", "--no-fresh")
    if ending == "cancel":
        world.rig("queue", "cancel", row)
    else:
        builder.commit("a.txt", "a", then="rig done --summary Done")
    until(lambda: not any(map(running, started)))
    if ending == "no-fresh":
        builder.hears("Wave")
    (start,) = builder.heard("start")
    assert all(map(running, (start["pid"], builder.heard("helper")[0], int(service.read_text()))))


@pytest.mark.slow
def test_the_next_prompt_says_that_the_worktree_was_switched(world):
    (builder,) = world.up(BUILDER)
    row = world.create("Greet")
    builder.holds(row, "build")
    builder.commit("a.txt", "a", then="rig done --summary Done; echo late >late.txt")
    world.rig("queue", "cancel", row)
    back_on_trunk(world, builder)
    builder.send("first", "--wait")
    (kept,) = world.json("salvage", "list")
    assert all(text in builder.hears("first") for text in (f"no longer hold row {row}", kept["ref"], "\n\nfirst\n"))
    world.commit({"news.txt": "new\n"})
    until(lambda: world.look(lambda session: session.context.seat(builder.name).news))
    builder.send("second", "--wait")
    assert "moved to the tip of main" in builder.hears("second")
    builder.send("third", "--wait")
    assert "News" not in builder.hears("third")


@pytest.mark.slow
def test_a_turn_with_no_verdict_or_hand_in_is_told_so_once_for_each_message(world):
    builder, reviewer = world.up()
    row = world.create("Greet")
    assert "rig done" in builder.hears(UNFINISHED)
    type_in_pane(builder, "my own words")
    assert len(builder.prompts(UNFINISHED)) == 1
    builder.act(banner=SPINNER)
    builder.becomes("working")
    builder.send("one"), builder.send("two")
    builder.act()
    world.rests(builder)
    assert [UNFINISHED in prompt for prompt in builder.prompts()[-3:]] == [False, False, True]
    builder.build(row)
    assert all(command in reviewer.hears(UNFINISHED) for command in ("rig approve", "rig reject"))
    reviewer.sh("rig ask 'Is it meant so?'")
    reviewer.send("take your time", "--wait")
    world.rests(reviewer)
    assert len(reviewer.prompts(UNFINISHED)) == 1


def test_commits_without_a_row_are_brought_up_once(world):
    (builder,) = world.up(BUILDER)
    builder.send("add a flag", "--wait")
    builder.sh("echo quiet >flag.txt")
    world.rests(builder)
    assert builder.prompts("not handed in") == []
    builder.commit("flag.txt", "quiet")
    assert "rig done" in builder.hears("not handed in")
    builder.send("how does it look", "--wait")
    world.rests(builder)
    assert len(builder.prompts("not handed in")) == 1


@pytest.mark.slow
def test_a_reviewer_starts_its_next_conversation_while_the_row_is_being_built(world):
    builder, reviewer = world.up()
    first = world.create("Greet")
    builder.build(first, "a.txt")
    reviewer.approve(first)
    world.row_becomes(first, state="done")
    second = world.create("Wave")
    ready = reviewer.starts(2)["conversation"]
    builder.build(second, "b.txt")
    assert conversation_of(reviewer, "Wave") == ready != conversation_of(reviewer, "Greet")
    assert len(reviewer.heard("start")) == 2

"""Answering from a phone, against the real ntfy server."""

import json
import re
from contextlib import closing
from urllib.parse import quote

import pytest

from supervisor.cluster.peers import Peers
from supervisor.host import ntfy
from supervisor.inbox.asks import raise_ask
from supervisor.loop.notifications import Notifier
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.ops import asks, secrets
from supervisor.rules import buttons
from supervisor.teams import preflight
from supervisor.work import buttons as sending
from tests.support.ntfy import PASSWORD, TOPIC, Ntfy
from tests.support.world import kill, until

NOTIFY = {"to": "PHONE", "on": "ask", "answers": True}


@pytest.fixture
def server(world):
    with closing(Ntfy(world)) as made:
        yield made


def team_with(desk, address, **settings):
    team = desk(**{"notify": NOTIFY} | settings)
    secrets.put(team.human, "PHONE", address)
    return team


def sweep(team, times=2):
    for _ in range(times):
        team.sweeper.notifier.sweep(team.context, Peers(), {"shop": team.rig}, {"shop": []}, set())
        while team.workers.queued:
            team.workers.queued.pop(0)(team.context)


def question(team, *options, **fields):
    return raise_ask(team.store, Ask("shop", AskKind.QUESTION, "Which?", options=options, **fields)).id


def answer_of(team, number):
    return team.store.asks.get(number).answer


def test_a_tap_approves_the_commit_once_and_the_secret_is_stored_nowhere(world, desk, server):
    team = team_with(desk, server.address, land={"approval": True})
    (number,) = team.ready([{"a": "a"}])
    team.settle()
    (ask,) = team.asks()
    sweep(team)
    sent = server.buttons()
    assert "May row 1 (A change) land?" in server.texts()[0]
    server.tap(sent["approve"])
    server.tap(sent["reject"])
    sweep(team)
    team.settle()
    assert (answer_of(team, ask.id), team.row(number).state) == ("approve", "done")
    first, closing_notice, refusal = server.messages()
    assert closing_notice["message"].startswith(f"Ask {ask.id} was answered: approve")
    assert (closing_notice["sequence_id"], closing_notice["priority"]) == (first["sequence_id"], ntfy.SILENT)
    assert refusal["message"].startswith(f'Your tap on "reject" for ask {ask.id} did nothing. Before that, it was')
    assert team.store.buttons.live() == []
    stored = b"".join(path.read_bytes() for path in world.state.rglob("*") if path.is_file())
    assert [button for button in sent.values() if button["body"].split()[1].encode() in stored] == []


@pytest.mark.slow
def test_it_is_off_until_it_is_turned_on_and_nothing_is_polled_without_an_open_ask(desk, server, mocker):
    polls = mocker.spy(ntfy, "poll")
    team = team_with(desk, server.address, notify=NOTIFY | {"answers": False})
    question(team, "red", "blue")
    sweep(team, 3)
    assert (len(server.messages()), server.buttons(), polls.call_count) == (1, {}, 0)

    def turn(on):
        team.store.rigs.update(
            team.rig, rules=team.rig.rules._replace(notify=team.rig.rules.notify._replace(answers=on))
        )

    turn(True)
    number = question(team, "red", "blue")
    sweep(team)
    asks.answer(team.human, number, "green")
    sweep(team, 3)
    assert (server.texts()[-1].split("\n")[0], polls.call_count) == (f"Ask {number} was answered: green", 0)

    number = question(team, "left")
    sweep(team)
    turn(False)
    server.tap(server.buttons()["left"])
    sweep(team)
    assert (answer_of(team, number), polls.call_count) == (None, 0)


@pytest.mark.slow
@pytest.mark.both_engines
def test_a_tap_after_the_commit_or_the_text_has_changed_does_nothing_and_new_buttons_come(desk, server):
    team = team_with(desk, server.address)
    row = team.store.rows.update(team.row(team.create()), head="a" * 40)
    number = question(team, "ship", row_id=row.id)
    sweep(team)
    first = server.buttons()["ship"]
    team.store.rows.update(row, head="b" * 40)
    server.tap(first)
    sweep(team)
    assert (answer_of(team, number), "has changed since that button" in server.texts()[-1]) == (None, True)

    second = server.buttons()["ship"]
    team.store.asks.update(team.store.asks.get(number), text="Which, now that it costs more?")
    server.tap(second)
    sweep(team)
    assert answer_of(team, number) is None
    third = server.buttons()["ship"]
    assert len({first["body"], second["body"], third["body"]}) == 3

    for _ in range(2 * buttons.MOST_TAPS):
        server.tap(first)
    sweep(team)
    assert len(team.events("ask.tapped")) == buttons.MOST_TAPS + 1
    server.tap(third)
    sweep(team)
    assert answer_of(team, number) == "ship"


@pytest.mark.slow
def test_the_fifth_option_is_taken_through_junk_an_outage_and_a_new_supervisor(desk, server):
    team = team_with(desk, server.address)
    options = [f"Keep the table, and move the rows of tenant {name}; then, «done»" for name in "ABCDE"]
    number = question(team, *options)
    other = question(team, "yes", "no")
    sweep(team)
    assert [len(message["actions"]) for message in server.messages()] == [3, 2, 2]
    assert f"5. {options[4]}" in server.texts()[1]
    button = next(button for label, button in server.buttons().items() if label.startswith("5. "))
    for junk in ("yes", f"{number} yes", "rig " + "0" * 32, button["body"] + " and more", *["x" * 4000] * 300):
        server.request(button["url"], junk)
    server.tap(button)

    server.close()
    sweep(team, 3)
    assert (len(team.events("taps.delayed")), answer_of(team, number)) == (1, None)
    server.start()
    sweep(team, 1)
    assert answer_of(team, number) is None  # One look reads only so much.
    sweep(team)
    assert (answer_of(team, number), answer_of(team, other)) == (options[4], None)

    told = len(server.messages())
    team.sweeper.notifier = Notifier(team.workers)
    sweep(team, 3)
    assert (len(server.messages()), len(team.events("ask.tapped"))) == (told, 1)

    button = server.buttons()["no"]
    server.close()
    for path in server.folder.glob("cache.db*"):  # As with a server that keeps its messages only in memory.
        path.unlink()
    server.start()
    server.tap(button)
    sweep(team)
    assert answer_of(team, other) == "no"


@pytest.mark.slow
@pytest.mark.parametrize("login", ["password", "token"])
def test_on_a_locked_server_no_button_has_the_login(world, desk, login):
    with closing(Ntfy(world, locked=True)) as server:
        secret = quote(PASSWORD, safe="")
        if login == "token":
            secret = re.search(r"tk_\w+", server.manage("token", "add", "ann"))[0]
        team = team_with(desk, f"ntfy://{'ann:' * (login == 'password')}{secret}@{server.host}/{TOPIC}")
        question(team, "red")
        sweep(team)
        assert (server.buttons(), "ntfy access everyone TOPIC-answers write-only" in server.texts()[0]) == ({}, True)
        assert "PHONE gets no buttons" in world.rig("doctor", "--no-canary", "--notify", status=1).stdout

        server.manage("access", "ann", f"{TOPIC}-answers", "read-only")
        server.manage("access", "everyone", f"{TOPIC}-answers", "write-only")
        server.close()
        server.start()
        number = question(team, "blue")
        sweep(team)
        button = server.buttons()["blue"]
        assert (secret in json.dumps(server.messages()), "headers" in button) == (False, False)
        server.tap(button)
        sweep(team)
        assert answer_of(team, number) == "blue"


@pytest.mark.slow
def test_a_real_supervisor_takes_a_tap_that_was_made_while_it_was_dead(world, server):
    world.rig("secret", "set", "PHONE", input=server.address)
    builder, _ = world.up(notify=NOTIFY)
    builder.sh("rig ask 'Which colour?' --option red --option blue")
    button = until(lambda: server.buttons().get("blue"))
    kill(world.supervisor())
    server.tap(button)
    world.rig("tick")
    builder.hears("blue")
    until(lambda: "was answered: blue" in server.texts()[-1])
    assert button["body"] not in world.log() + world.rig("events").stdout


@pytest.mark.slow
def test_rigs_own_topic_has_buttons_and_a_guessable_or_readable_address_is_named(world, desk):
    # Reading an address contacts nobody, and nor does `obstacle` for ntfy.sh without a login.
    own = f"rig-{'0' * 32}"
    located = ntfy.locate(f"ntfys://{own}", world.env)
    assert (located.url, located.answers, located.authorization) == ("https://ntfy.sh", f"{own}-answers", "")
    assert sending.obstacle(f"ntfys://{own}", world.env) is None
    assert "guesses" in sending.obstacle("ntfys://shop", world.env)
    team = desk(notify=NOTIFY)
    (warning,) = preflight.destinations(team.context.home, {"PHONE": "ntfy://127.0.0.1:1/shop"}, team.rig)
    assert warning.startswith("Seats can read your ntfy address")


def test_a_plan_whose_commands_do_not_fit_can_only_be_rejected():
    plan = Ask("shop", AskKind.PLAN, "é" * buttons.MOST_TEXT, options=("approve", "reject"), verify=("make",))
    assert buttons.offered(plan) == ["reject"]
    assert buttons.offered(plan._replace(text="Short")) == ["approve", "reject"]
    (page,) = buttons.pages(plan, "Ask 1", plan.text, {"reject": "reject"})
    assert (len(page.text.encode()) < 4096, "cut short" in page.text, "Not every option" in page.text) == (True,) * 3


def test_running_counts_do_not_change_what_a_standing_ask_means_but_its_words_do():
    ask = Ask("shop", AskKind.FALLBACK, "They have been away for 59s", cause="fallback")
    same, other = (ask._replace(text=text) for text in ("They have been away for 2m", "Others have been away for 59s"))
    assert buttons.fingerprint(ask, None) == buttons.fingerprint(same, None) != buttons.fingerprint(other, None)

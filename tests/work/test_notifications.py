"""With the real apprise, against a receiver on loopback."""

import base64
import json
import re
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import apprise
import pytest

from supervisor.cluster.peers import Peers
from supervisor.host.home import Home
from supervisor.inbox import asks
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.model.seats import ContextUsage, Quota
from supervisor.ops import up
from supervisor.rules import notifications as rules
from supervisor.work import notifications
from tests.support.world import BUILDER, REVIEWER, until

TOKEN = "tok-5ecret-77"


class Receive(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.tries += 1
        self.server.awake.wait()
        status = 413 if "too large" in request["message"] else self.server.status
        self.server.got += [request] * (status == 200)
        self.send_response(status)
        self.end_headers()

    def log_message(self, *args):
        pass


class Receiver(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Receive)
        self.got = []
        self.tries = 0
        self.status = 200
        self.awake = threading.Event()
        self.url = f"json://127.0.0.1:{self.server_port}/{TOKEN}?rto=50"
        self.awake.set()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def titles(self):
        return [one["title"] for one in self.got]

    def close(self):
        self.awake.set()
        self.shutdown()
        self.server_close()


@pytest.fixture
def receiver():
    with closing(Receiver()) as made:
        yield made


def notify(team):
    """Queue what is new, then send what is due."""
    for _ in range(2):
        team.sweeper.notifier.sweep(team.context, Peers(), {"shop": team.rig}, {"shop": team.store.seats.all()}, set())
        while team.workers.queued:
            team.workers.queued.pop(0)(team.context)


@pytest.mark.slow
def test_an_ask_arrives_once_with_its_screenshot_and_a_service_that_hangs_or_is_down_delays_nothing(world, receiver):
    with closing(Receiver()) as hanging:
        hanging.awake.clear()
        receiver.status = 503
        world.rig("secret", "set", "HOOK", input=receiver.url)
        builder, reviewer = world.up(notify=[hanging.url, "HOOK"], land={"approval": True})
        row = world.create()
        builder.build(row)
        reviewer.holds(row, "review")
        picture = world.root / "page.png"
        picture.write_bytes(b"\x89PNG\r\n\x1a\n\xff")
        reviewer.sh(f"rig proof add {row} --kind qa --verdict pass --summary Looked --file {picture}")
        reviewer.approve(row)
        ask = world.ask("approval")
        assert "503" in until(lambda: world.events("notification.delayed"))[0]["data"]["reason"]
        assert "HOOK is being tried again" in world.rig("doctor", "--no-canary", status=None).stdout
        receiver.status = 200
        until(lambda: world.events("notification.sent"))
        world.rig("answer", ask["id"], "yes")
        world.row_becomes(row, state="done")
        assert (hanging.tries > 0, hanging.got) == (True, [])
    (got,) = receiver.got
    assert (got["title"], f"rig answer {ask['id']} approve|" in got["message"]) == ("shop: something needs you", True)
    assert [base64.b64decode(one["base64"]) for one in got["attachments"]] == [picture.read_bytes()]
    kept = [*world.state.glob("store.db*"), world.state / "supervisor.log"]
    assert not [path for path in kept if TOKEN.encode() in path.read_bytes()]


@pytest.mark.slow
def test_each_cause_is_sent_once_whatever_restarts_and_only_for_the_topics_chosen(desk, receiver, mocker):
    team = desk(BUILDER | {"count": 2}, REVIEWER, notify={"to": receiver.url, "on": ["Failed", "quota", "budgets"]})
    for kind in (AskKind.QUESTION, AskKind.FAILED, AskKind.DAY_BUDGET):
        asks.raise_ask(team.store, Ask("shop", kind, "<b>\x1b[31m$(it)"))

    def read_quota(used):
        for n, seat in enumerate(team.store.seats.all()):
            team.store.seats.update(seat, usage=ContextUsage(quota={"5h": Quota(used, time.time() + 3600 + n)}))
        notify(team)

    read_quota(79)
    assert receiver.titles() == ["shop: a seat has failed", "shop: a budget is used up"]
    assert receiver.got[0]["message"].startswith("Ask 2: <b>$(it)\n")
    read_quota(85)
    team.open()
    read_quota(99)
    assert receiver.titles()[2:] == ["shop: a quota is running out"]
    mocker.patch("time.time", return_value=time.time() + 6 * 3600)
    read_quota(90)
    assert receiver.titles()[2:] == ["shop: a quota is running out"] * 2


def test_the_summary_comes_once_a_day_and_a_crowd_comes_as_one(desk, receiver, mocker):
    team = desk(notify={"to": receiver.url, "summary_at": "12am"})
    team.create("Left open")
    notify(team)
    assert receiver.got == []  # The rig was not there at today's time.
    mocker.patch("time.time", return_value=time.time() + 25 * 3600)
    notify(team)
    team.open()
    notify(team)
    assert (receiver.titles(), "1 queued" in receiver.got[0]["message"]) == (["shop: since you last looked"], True)
    for n in range(8):
        asks.raise_ask(team.store, Ask("shop", AskKind.FAILED, f"Seat {n} failed"))
    notify(team)
    assert (receiver.titles()[1:], receiver.got[1]["message"].count("failed")) == (["shop: 8 things to know"], 8)


@pytest.mark.slow
def test_retries_end_in_one_ask_and_what_was_settled_meanwhile_is_not_sent(desk, receiver, mocker):
    mocker.patch.multiple(rules, MOST_TRIES=2, LONGEST_WAIT=0)
    team = desk(notify={"to": receiver.url, "on": "failed"})
    receiver.status = 500
    first, second, _ = (asks.raise_ask(team.store, Ask("shop", AskKind.FAILED, text)) for text in "abc")
    notify(team)
    asks.close(team.store, first, None)
    notify(team)
    assert (receiver.tries, team.store.notifications.waiting()) == (5, [])
    assert [team.store.notifications.get(one.id).tries for one in (first, second)] == [1, 2]
    (given_up,) = [ask.text for ask in team.asks() if ask.kind == "notify"]
    assert ("500" in given_up, TOKEN in given_up) == (True, False)


def test_one_that_is_refused_holds_up_no_other_and_an_address_goes_with_its_rig(world, desk, receiver):
    team = desk(notify=receiver.url)
    for text in ("too large", "urgent"):
        asks.raise_ask(team.store, Ask("shop", AskKind.QUESTION, text))
    notify(team)
    assert (["urgent" in one["message"] for one in receiver.got], receiver.tries) == ([True], 2)
    assert len(list(team.context.home.secrets.iterdir())) == 1
    up.up(team.human, str(world.team_file()))
    assert list(team.context.home.secrets.iterdir()) == []


@pytest.mark.slow
def test_doctor_sends_a_real_one_and_names_what_is_wrong(world, receiver):
    def findings():
        found = world.json("doctor", "--notify", status=None)
        return [(one["status"], one["detail"]) for one in found if one["check"] == "notify"]

    assert findings() == [("problem", "no rig has a destination")]
    desktop = world.root / "notify-send"
    desktop.write_text(f'#!/bin/sh\nprintf "%s\\n" "$@" >{world.root}/shown\n')
    desktop.chmod(0o700)
    world.install("notify-send", desktop)
    with closing(Receiver()) as gone:
        pass
    world.commit({"rig.yaml": json.dumps({"notify": [receiver.url, "Desktop", gone.url, "UNSET", f"nope://{TOKEN}"]})})
    found = findings()
    assert [status for status, _ in found] == ["ok", "ok", "problem", "problem", "problem"]
    assert ("rig secret set UNSET" in found[3][1], TOKEN in str(found)) == (True, False)
    assert (receiver.titles(), "--\nrig: a test\n" in (world.root / "shown").read_text()) == (["rig: a test"], True)
    planned = world.json("up", "pair", "--runtime", "scripted", "--dry-run")
    assert sum("Nothing can be sent" in warning for warning in planned["warnings"]) == 2
    world.commit({"rig.yaml": f"notify: hooks.example/{TOKEN}"})
    error = world.refusal("up", "pair", status=2)
    assert ("rig.yaml:1" in error, TOKEN in error) == (True, False)


@pytest.mark.slow
def test_rig_makes_a_topic_that_nobody_can_guess_and_keeps_to_it(world):
    def plan(notify):
        return world.json("up", world.team_file(notify=notify), "--dry-run")

    link = plan("ntfy")["subscribe"]
    assert re.fullmatch(r"https://ntfy\.sh/rig-[0-9a-f]{32}", link)
    assert (plan("ntfy://")["subscribe"], plan("ntfy")["warnings"]) == (link, plan("desktop")["warnings"])
    address = notifications.address(Home(world.state), {}, "ntfy")
    assert apprise.Apprise.instantiate(address).topics == [link.rpartition("/")[2]]
    assert "Whoever guesses" in str(plan("ntfy://shop")["warnings"])

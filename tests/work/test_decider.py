"""With the real typesafe-sdk, against a stand-in for its service on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from supervisor.ops import asks
from tests.support.world import BUILDER, REVIEWER, SPINNER, until


class Jev(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        sure = self.server.confidence
        question = request["questions"]["answer"]
        answer = {"type": "noul", "noul": sure}
        if question["type"] == "choice":
            choice = max(question["criteria"])
            answer = {"type": "choice", "choice": choice, "confidence": sure, "probabilities": {choice: sure}}
        body = {"model": "jev-1", "answers": {"answer": answer}, "usage": {"input_tokens": 1, "output_tokens": 1}}
        self.send_response(401 if sure is None else 200)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def jev(world):
    with ThreadingHTTPServer(("127.0.0.1", 0), Jev) as server:
        server.requests = []
        server.confidence = 0.9
        world.env |= {"TYPESAFE_API_KEY": "dummy", "TYPESAFE_BASE_URL": f"http://127.0.0.1:{server.server_port}"}
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


def asking(*questions):
    return {"runtime": "jev", "questions": list(questions)}


@pytest.mark.parametrize(("confidence", "lands"), [(0.6, True), (0.59, False), (0.1, False)])
def test_a_merge_that_the_decider_is_not_sure_of_goes_to_the_human(desk, jev, confidence, lands):
    jev.confidence = confidence
    desk = desk(decider=asking("merge"))
    (number,) = desk.ready([{"a": "the change\n"}])
    desk.settle()
    assert (desk.row(number).state == "done") == lands
    assert "+the change" in jev.requests[0]["state"]["diff"]
    assert [event.actor for event in desk.events("decider.answered")] == ["jev (jev-1)"]
    for ask in desk.asks():
        asks.answer(desk.human, ask.id, "approve")
    desk.settle()
    assert desk.row(number).state == "done"


def test_it_can_hold_a_merge_but_not_pass_one_and_holds_it_when_unreachable(desk, jev):
    jev.confidence = None
    desk = desk(decider=asking("merge"), check="test ! -e bad -o ! -e newer")
    (number,) = desk.ready([{"bad": "x"}])
    desk.world.commit({"newer": "x"})
    desk.sweep(3)
    assert "cannot be reached" in desk.asks()[0].text
    jev.confidence = 1
    desk.settle()
    assert desk.row(number).stage == "build"


@pytest.mark.slow
def test_the_review_band_goes_to_the_lead_and_then_to_the_human(world, jev):
    jev.confidence = 0.5
    builder, reviewer, lead = world.up(BUILDER, REVIEWER, {"id": "lead"}, decider=asking("merge"))
    lead.act(hang=True)
    decide = ("--kind", "decider", "--verdict", "pass", "--summary", "Sound")
    for row in (world.create(), world.create()):
        builder.build(row, f"file{row}")
        reviewer.approve(row)
        lead.hears(f"Row {row} ")
        world.refusal("proof", "add", row, *decide, env=builder.env)
        if row == 1:
            world.rig("proof", "add", row, *decide, env=lead.env)
        lead.hook("idle")
    assert (world.ask("approval")["row"], world.row_becomes(1, state="done")["id"]) == (2, 1)


@pytest.mark.parametrize(
    ("confidence", "seat", "asked"), [(0.9, "second", 0), (0.2, "builder", 1), (None, "builder", 0)]
)
def test_it_picks_among_eligible_seats_only_when_it_is_sure(desk, jev, confidence, seat, asked):
    jev.confidence = confidence
    desk = desk(BUILDER, BUILDER | {"id": "second"}, REVIEWER, decider=asking("seat"))
    assert (desk.held(desk.create()).actor, len(desk.asks())) == (f"dev-{seat}@shop", asked)
    assert len(jev.requests[0]["questions"]["answer"]["criteria"]) == 2


@pytest.mark.slow
def test_it_can_give_a_stuck_seat_more_time(world, jev):
    jev.confidence = 0.05
    (seat,) = world.up(BUILDER, decider=asking("stuck"), supervise={"stuck_after": "2s"})
    seat.act(banner=SPINNER, listens=True, hang=True)
    until(lambda: len(world.events("decider.answered")) > 1)
    assert seat.nudges() == ["remind"]
    jev.confidence = 0.95
    until(lambda: seat.heard("escape"))

"""What the real agent CLIs draw as they work, recorded against the scripted model."""

import os
import random
import time
from contextlib import ExitStack, closing, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from supervisor.host.home import Home
from tests.support.model_server import Model
from tests.support.world import Seat, World, until

WORDS = "the a queue row seat branch test check merge review fails passes returns because module import cache".split()  # noqa: SIM905
THINKS_FOR = 1.5  # Seconds for each reply, in which the CLI draws its spinner.
TURNS = 8


class SlowModel(Model):
    def reply(self, request):
        if not request.is_aside:
            time.sleep(THINKS_FOR)
        return super().reply(request)


def answer(turn):
    """Prose and code, with a mark on each line by which it is found again."""
    choose = random.Random(turn)
    prose = [f"mark-{turn}-{number} {' '.join(choose.choices(WORDS, k=10))}." for number in range(12)]
    code = [f"total_{turn}_{number} = {choose.choice(WORDS)}({number})" for number in range(10)]
    return "\n\n".join([*prose, "\n".join(["```python", *code, "```"])])


def marks():
    return [f"mark-{turn}-{number} " for turn in range(TURNS) for number in range(12)]


class Recording(NamedTuple):
    start: bytes  # Until its input box is drawn.
    turns: bytes
    seconds: float  # That the turns took.
    log: bytes  # Its own record of the conversation.


@cache
def record(runtime):
    """Have a CLI take some turns, each with a command and a long answer."""
    with closing(World()) as world, closing(SlowModel()) as model, ExitStack() as opened:
        world.use_agents(model, runtime)
        world.rig("up", world.team_file({"id": "builder", "runtime": runtime}))
        seat = Seat(world, "dev-builder@shop")
        path = Home(world.state).transcript(seat.name)
        start = path.read_bytes()
        began = time.monotonic()
        parts = {}  # The supervisor moves a full file aside, so each is held open until the end.

        def hold():
            with suppress(FileNotFoundError):
                part = opened.enter_context(path.open("rb"))
                return parts.setdefault(os.fstat(part.fileno()).st_ino, part)

        until(hold)
        for turn in range(TURNS):
            model.on(f"turn {turn}!", run="seq 30", say=answer(turn))
            seat.send(f"turn {turn}!", "--reply")
            until(hold)
        world.rests(seat)
        seconds = time.monotonic() - began
        log = world.look(lambda session: session.store.launches.get(session.context.seat(seat.name).launch).log)
        raw = b"".join(part.read() for part in parts.values())
        return Recording(start, raw[len(start) :], seconds, Path(log).read_bytes() if log else b"")

"""The supervisor's CPU and memory, with its children's, when there is ten times as much to do."""

import threading
import time
from contextlib import contextmanager

from supervisor.loop.intervals import BRISK
from supervisor.ops import rows
from supervisor.runtimes.claude import Claude
from supervisor.seats import transcript
from supervisor.session import Session
from tests.bench.crew import Crew, megabytes, used
from tests.support.world import BUILDER, RIG, until

SEATS = 30
ROWS = 20
EVENTS = 50
FILES = 1
LINE = "A line such as an agent prints, of which each differs from the last: %g"
PRINT = f"run: seq -f '{LINE}' {transcript.FILE_BYTES // len(LINE)} | sed 's/$/\\r/'"


@contextmanager
def metered(crew, into, name):
    """Records the seconds of CPU that the block took, and the most memory."""
    sizes = [megabytes(crew.supervisor)]
    over = threading.Event()

    def sample():
        while not over.wait(0.25):
            sizes.append(megabytes(crew.supervisor))

    before = used(crew.supervisor)
    sampler = threading.Thread(target=sample, daemon=True)
    sampler.start()
    try:
        yield
    finally:
        over.set()
        sampler.join()
    into[name] = used(crew.supervisor) - before, max(sizes)


def seats(times):
    found = {}
    with Crew(Claude.paste_delay) as crew:
        with metered(crew, found, "seats, starting"):
            crew.up(BUILDER | {"count": SEATS * times})
        time.sleep(BRISK + 1)
        with metered(crew, found, "seats, idle"):
            time.sleep(15)
        with metered(crew, found, "seats, a message to each"):
            for _ in range(3):
                crew.call(RIG, "send", "--all", "--wait", "hello")
                crew.heard(SEATS * times)
                crew.rests()
    return found


def work(times):
    found = {}
    with Crew(Claude.paste_delay) as crew:
        names = crew.up(BUILDER | {"count": 4}, flow="task")
        human = Session(crew.context, None, actor="human")
        with metered(crew, found, "rows"):
            with crew.store.transaction():
                for _ in range(ROWS * times):
                    rows.create(human, {"summary": "A task", "body": "run: rig done --summary Done >/dev/null"})
            crew.heard(ROWS * times)
            until(lambda: not crew.store.rows.open("shop"))
            crew.rests()
        with metered(crew, found, "events"):
            for _ in range(EVENTS * times):
                crew.store.publish("counted", "human", "shop", None, None, {})
                time.sleep(0.04)  # So that each one wakes the supervisor.
        with metered(crew, found, "transcript bytes"):
            path = crew.context.home.transcript(names[0])
            for _ in range(FILES * times):
                archived = transcript.archive(path)["took"]
                crew.call(RIG, "send", names[0], PRINT)
                crew.heard()
                until(
                    lambda was=archived: not transcript.needs_rotating(path) and was != transcript.archive(path)["took"]
                )
                crew.rests()
    return found


def measure():
    for run in (seats, work):
        small = run(1)
        large = run(10)
        for name in small:
            (cpu, size) = small[name]
            (more_cpu, more) = large[name]
            yield f"CPU, ten times the {name}", more_cpu / cpu, 10, f"{more_cpu:.2f} s against {cpu:.2f} s"
            yield f"memory, ten times the {name}", more / size, 10, f"{more:.0f} MB against {size:.0f} MB"
